//! Common subexpression elimination, in one walk.
//!
//! It keeps a scoped hash table along the dominator tree. Like LLVM's EarlyCSE, it numbers the states of memory:
//! anything that may write starts a new *epoch*, and a read is keyed on its epoch.
//!
//! ```mlir
//! %a = memref.load %m[%i] : memref<8xf32>
//! %b = memref.load %m[%i] : memref<8xf32>
//! memref.store %x, %n[%j] : memref<8xf32>
//! %c = memref.load %m[%i] : memref<8xf32>
//! ```
//!
//! `%b` becomes `%a`, and `%c` stays. The invariant is that nothing is written between two points of one epoch, so no
//! read has to look at the ops since an earlier one. A block with one predecessor starts in the epoch in which that
//! ends.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashMap, HashSet, HashTable};
use tessir_dialects::interfaces::{Recurrence, recurrence_of};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Block, DominatorTree, EffectKind, Id, Ir, Op, Predecessors, Region, Result, Trait, Value, pass};

/// Comparing larger ops at every level of a nest would be quadratic, and they hardly ever repeat.
const LARGEST_COMPARED_OP: usize = 128;

pass! {
    /// Replaces each op with an equal one that dominates it, and erases dead ops.
    pub struct Cse("cse", Function);
}

impl Pass for Cse {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mut eliminator = Eliminator { writers: ops_holding_writes(ir, root), ..Eliminator::default() };
        eliminator.regions_of(ir, root);
        log.count("replaced-ops", eliminator.replaced);
        log.count("erased-ops", eliminator.erased);
        Ok(())
    }
}

/// What an op itself, apart from those in it, does to memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purity {
    Pure,
    Reads,
    /// Cannot be merged with another op, yet changes nothing that others read.
    Unique,
    Writes,
}

impl Purity {
    fn of(ir: &Ir, op: Op) -> Self {
        let Some(effects) = op.effects(ir) else { return Self::Writes };
        let least = if op.has(ir, Trait::Observable) { Self::Unique } else { Self::Pure };
        effects.fold(least, |worst, (kind, _)| {
            worst.max(match kind {
                EffectKind::Reads => Self::Reads,
                EffectKind::Allocates => Self::Unique,
                EffectKind::Writes | EffectKind::Frees => Self::Writes,
            })
        })
    }

    /// The worst purity of `op` and the ops in it, if they are few and do not branch.
    fn of_comparable(ir: &Ir, op: Op) -> Option<Self> {
        op.walk(ir).enumerate().try_fold(Self::Pure, |worst, (count, inner)| {
            let is_straight = inner.regions(ir).iter().all(|region| region.entry(ir) == region.last_block(ir));
            (count < LARGEST_COMPARED_OP && is_straight).then(|| worst.max(Self::of(ir, inner)))
        })
    }
}

/// The ops within `root` in whose regions something may write.
fn ops_holding_writes(ir: &Ir, root: Op) -> HashSet<Op> {
    let mut holders = HashSet::new();
    for op in root.walk(ir).skip(1).filter(|&op| Purity::of(ir, op) == Purity::Writes) {
        for holder in op.ancestors(ir).skip(1) {
            if !holders.insert(holder) {
                break;
            }
        }
    }
    holders
}

#[derive(Default)]
struct Eliminator {
    writers: HashSet<Op>,
    known: KnownOps,
    epoch: usize,
    /// How many epochs have been started.
    epochs: usize,
    /// Tells the regions that can see each other's values from those that cannot.
    isolated_scope: usize,
    replaced: usize,
    erased: usize,
}

impl Eliminator {
    fn regions_of(&mut self, ir: &mut Ir, op: Op) {
        let outer_scope = self.isolated_scope;
        if op.has(ir, Trait::IsolatedFromAbove) || !op.is_registered(ir) {
            self.isolated_scope = op.index() + 1;
        }
        let writes_itself = Purity::of(ir, op) == Purity::Writes;
        let changes_memory = writes_itself || self.writers.contains(&op);
        let runs_once = !writes_itself && recurrence_of(ir, op) == Some(Recurrence::AtMostOne);
        let outer_epoch = self.epoch;
        for region in op.regions(ir).to_vec() {
            self.epoch = outer_epoch;
            // A region may run again after its own writes, or at a time that we know nothing of.
            if changes_memory && !runs_once {
                self.start_epoch();
            }
            self.region(ir, region, changes_memory);
        }
        if changes_memory {
            self.start_epoch();
        }
        self.isolated_scope = outer_scope;
    }

    fn start_epoch(&mut self) {
        self.epochs += 1;
        self.epoch = self.epochs;
    }

    fn region(&mut self, ir: &mut Ir, region: Region, changes_memory: bool) {
        let outer = self.known.len();
        if let Some(block) = region.single_block(ir) {
            self.block(ir, block);
        } else {
            let tree = DominatorTree::new(ir, region);
            let predecessors = Predecessors::new(ir, region);
            // The number of known ops, and the epoch, at the end of each block.
            let mut ends = HashMap::new();
            for block in tree.preorder() {
                let (known, epoch) = tree.parent(block).map_or((outer, self.epoch), |parent| ends[&parent]);
                self.known.truncate(known);
                self.epoch = epoch;
                if changes_memory && predecessors.of(block).len() > 1 {
                    self.start_epoch();
                }
                self.block(ir, block);
                ends.insert(block, (self.known.len(), self.epoch));
            }
        }
        self.known.truncate(outer);
    }

    fn block(&mut self, ir: &mut Ir, block: Block) {
        let mut next = block.first_op(ir);
        while let Some(op) = next {
            next = op.next(ir);
            if op.is_dead(ir) {
                ir.erase(op);
                self.erased += 1;
                continue;
            }
            if !op.regions(ir).is_empty() {
                self.regions_of(ir, op);
            } else if Purity::of(ir, op) == Purity::Writes {
                self.start_epoch();
            }
            if let Some(earlier) = self.earlier_equal(ir, op) {
                ir.replace_with_op(op, earlier);
                self.replaced += 1;
            }
        }
    }

    fn earlier_equal(&mut self, ir: &Ir, op: Op) -> Option<Op> {
        if op.results(ir).is_empty() || op.has(ir, Trait::Terminator) {
            return None;
        }
        let purity = if op.regions(ir).is_empty() { Purity::of(ir, op) } else { Purity::of_comparable(ir, op)? };
        if purity > Purity::Reads {
            return None;
        }
        let epoch = if purity == Purity::Reads { self.epoch } else { 0 };
        let parent = if op.depends_on_parent(ir) { op.parent(ir) } else { None };
        self.known.find_or_add(op, |words| {
            words.extend([self.isolated_scope, epoch, parent.map_or(usize::MAX, Id::index)]);
            describe(ir, op, words);
        })
    }
}

/// Appends words that are the same for two ops exactly if they compute the same from the same values.
fn describe(ir: &Ir, op: Op, words: &mut Vec<usize>) {
    // Values from within the op go by their order of definition, counted down from the top.
    let mut inner_values = HashMap::<Value, usize>::new();
    for inner in op.walk(ir) {
        let operands = inner.operands(ir);
        let results = inner.results(ir);
        words.extend([
            std::ptr::from_ref(inner.def(ir)).addr(),
            operands.len(),
            results.len(),
            inner.regions(ir).len(),
        ]);
        let first_operand = words.len();
        words.extend(operands.iter().map(|operand| inner_values.get(operand).copied().unwrap_or(operand.index())));
        if inner.has(ir, Trait::Commutative) {
            words[first_operand..].sort_unstable();
        }
        words.extend(inner.operand_group_sizes(ir));
        words.extend(inner.properties(ir).iter().map(|attr| attr.map_or(usize::MAX, Id::index)));
        words.push(inner.discardable_attrs(ir).len());
        words.extend(inner.discardable_attrs(ir).iter().flat_map(|(name, attr)| [name.index(), attr.index()]));
        words.extend(results.iter().map(|result| result.ty(ir).index()));
        for region in inner.regions(ir) {
            words.extend([region.ops(ir).count(), region.arguments(ir).len()]);
            words.extend(region.arguments(ir).iter().map(|argument| argument.ty(ir).index()));
        }
        let arguments = inner.regions(ir).iter().flat_map(|region| region.arguments(ir));
        for &value in arguments.chain(if inner == op { &[] } else { results }) {
            inner_values.insert(value, usize::MAX - inner_values.len());
        }
    }
}

/// A stack of ops that can be searched by their descriptions.
#[derive(Default)]
struct KnownOps {
    words: Vec<usize>,
    /// Each op with its part of `words` and the hash of that.
    stack: Vec<(Op, Range<usize>, u64)>,
    /// Positions in `stack`.
    table: HashTable<usize>,
    hasher: DefaultHashBuilder,
}

impl KnownOps {
    fn len(&self) -> usize {
        self.stack.len()
    }

    fn truncate(&mut self, len: usize) {
        while self.stack.len() > len
            && let Some((_, words, hash)) = self.stack.pop()
        {
            self.words.truncate(words.start);
            _ = self.table.find_entry(hash, |&position| position == self.stack.len()).map(|entry| entry.remove());
        }
    }

    fn find_or_add(&mut self, op: Op, describe: impl FnOnce(&mut Vec<usize>)) -> Option<Op> {
        let start = self.words.len();
        describe(&mut self.words);
        let description = &self.words[start..];
        let stack = &mut self.stack;
        let hash = self.hasher.hash_one(description);
        if let Some(&equal) = self.table.find(hash, |&other| self.words[stack[other].1.clone()] == *description) {
            self.words.truncate(start);
            return Some(stack[equal].0);
        }
        stack.push((op, start..self.words.len(), hash));
        self.table.insert_unique(hash, stack.len() - 1, |&position| stack[position].2);
        None
    }
}
