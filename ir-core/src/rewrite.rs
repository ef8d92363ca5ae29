//! Applies rewrites until none applies.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};

use crate::{Attr, Block, Builder, Id, InsertPoint, Ir, Op, OpDef, Trait, Type, Use, Value};

/// What an op's only result is known to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded {
    /// A value of the same type that is there already.
    Value(Value),
    /// A constant.
    Constant(Attr),
}

impl From<Value> for Folded {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Attr> for Folded {
    fn from(constant: Attr) -> Self {
        Self::Constant(constant)
    }
}

/// Says that a rewrite applied. One that gives `None` instead has left the IR as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Changed;

impl Op {
    /// What the op's only result is known to be, if that is simpler than the op.
    pub fn fold(self, ir: &Ir) -> Option<Folded> {
        let fold = self.def(ir).hooks.fold?;
        let &[result] = self.results(ir) else { return None };
        fold(ir, self).filter(|folded| match *folded {
            Folded::Value(value) => value != result && value.ty(ir) == result.ty(ir),
            Folded::Constant(_) => true,
        })
    }

    /// Applies one of the op's own canonical rewrites; `builder` is before the op.
    pub fn canonicalize(self, builder: &mut Builder<'_>) -> Option<Changed> {
        self.def(builder).hooks.canonicalize?(builder, self)
    }
}

/// The order in which ops are first offered to a rewrite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VisitOrder {
    /// As they are written.
    TopDown,
    /// The reverse: users before what they use.
    BottomUp,
}

/// Rewrites that undo each other would run for ever, so there is a limit for each op that there is to begin with.
const REWRITES_PER_OP: usize = 64;

impl Ir {
    /// Within `root`, erases dead ops, folds, gathers constants at the top of their function, and applies `rewrite`
    /// with a builder before the op, until nothing changes. Returns the number of changes.
    ///
    /// An op is looked at again only if something near it has changed, so the time is linear in the changes.
    pub fn rewrite_greedily(
        &mut self,
        root: Op,
        rewrite: impl FnMut(&mut Builder<'_>, Op) -> Option<Changed>,
    ) -> usize {
        self.rewrite_greedily_in(VisitOrder::TopDown, root, rewrite)
    }

    /// As [`rewrite_greedily`](Self::rewrite_greedily), with the first visits in this order.
    pub fn rewrite_greedily_in(
        &mut self,
        order: VisitOrder,
        root: Op,
        mut rewrite: impl FnMut(&mut Builder<'_>, Op) -> Option<Changed>,
    ) -> usize {
        let mut driver =
            Driver { root, worklist: Worklist::default(), constants: HashMap::new(), gathered: HashSet::new() };
        driver.worklist.extend(root.walk(self).skip(1), |_| true);
        if order == VisitOrder::BottomUp {
            driver.worklist.queue.make_contiguous().reverse();
        }
        let limit = REWRITES_PER_OP * (driver.worklist.queue.len() + 1);
        let mut outer_journal = self.set_journal(Some(Vec::new()));
        let mut changes = 0;
        while let Some(op) = driver.worklist.pop()
            && changes < limit
        {
            if op.is_erased(self) || op.block(self).is_none() {
                continue;
            }
            let changed = driver.simplify(self, op).or_else(|| rewrite(&mut Builder::before(self, op), op));
            if changed.is_some() {
                let mut touched = self.set_journal(None).unwrap_or_default();
                changes += 1;
                touched.push(op);
                driver.revisit(self, op, &touched);
                outer_journal.iter_mut().for_each(|journal| journal.extend(&touched));
                touched.clear();
                self.set_journal(Some(touched));
            }
        }
        self.set_journal(outer_journal);
        changes
    }
}

/// A queue that holds no op twice.
#[derive(Default)]
struct Worklist {
    queue: VecDeque<Op>,
    /// A bit for each op, in words of 64. A function's ids lie close together, but may start anywhere.
    queued: HashMap<usize, u64>,
}

impl Worklist {
    /// Appends those of `ops` that `is_wanted` accepts. Most are queued already, and are not asked about.
    fn extend(&mut self, ops: impl IntoIterator<Item = Op>, is_wanted: impl Fn(Op) -> bool) {
        for op in ops {
            let (word, bit) = self.bit_of(op);
            if *word & bit == 0 && is_wanted(op) {
                *word |= bit;
                self.queue.push_back(op);
            }
        }
    }

    fn pop(&mut self) -> Option<Op> {
        let op = self.queue.pop_front()?;
        let (word, bit) = self.bit_of(op);
        *word &= !bit;
        Some(op)
    }

    #[inline]
    fn bit_of(&mut self, op: Op) -> (&mut u64, u64) {
        (self.queued.entry(op.index() / 64).or_default(), 1 << (op.index() % 64))
    }
}

struct Driver {
    root: Op,
    worklist: Worklist,
    constants: HashMap<(Block, &'static OpDef, Attr, Type), Op>,
    /// The values of `constants`.
    gathered: HashSet<Op>,
}

impl Driver {
    /// Queues what a change to `rewritten` may have made simpler.
    fn revisit(&mut self, ir: &Ir, rewritten: Op, touched: &[Op]) {
        let root = self.root;
        let is_inside = |op: Op| op != root && root.contains(ir, op);
        self.worklist.extend(touched.iter().copied().filter(|op| !op.is_erased(ir)), is_inside);
        // A terminator's operands are its parent's business, and a changed op's users may now see through it.
        let ended = touched.iter().filter(|op| op.has(ir, Trait::Terminator)).filter_map(|op| op.parent(ir));
        self.worklist.extend(ended.filter(|op| !op.is_erased(ir)), is_inside);
        if !rewritten.has(ir, Trait::ConstantLike) {
            self.worklist.extend(rewritten.results(ir).iter().flat_map(|result| result.users(ir)), is_inside);
        }
    }

    fn simplify(&mut self, ir: &mut Ir, op: Op) -> Option<Changed> {
        if op.is_dead(ir) {
            ir.erase(op);
            return Some(Changed);
        }
        if op.has(ir, Trait::ConstantLike) {
            return self.gather_constant(ir, op);
        }
        let reordered = put_constant_last(ir, op);
        self.fold(ir, op).or(reordered)
    }

    fn fold(&mut self, ir: &mut Ir, op: Op) -> Option<Changed> {
        let value = match op.fold(ir)? {
            Folded::Value(value) => value,
            Folded::Constant(attr) => {
                let def = op.def(ir);
                let ty = op.results(ir)[0].ty(ir);
                Builder::before(ir, op).materialize(def, attr, ty)?
            }
        };
        ir.replace(op, &[value]);
        Some(Changed)
    }

    /// Replaces a constant with an equal one, or else moves it to the top of its function.
    fn gather_constant(&mut self, ir: &mut Ir, op: Op) -> Option<Changed> {
        let is_top = |inner: &Op| {
            inner.parent(ir).is_none_or(|parent| {
                parent == self.root || parent.has(ir, Trait::IsolatedFromAbove) || !parent.is_registered(ir)
            })
        };
        let block = op.ancestors(ir).find(is_top)?.parent_region(ir)?.entry(ir)?;
        let result = op.results(ir)[0];
        let key = (block, op.def(ir), result.constant(ir)?, result.ty(ir));
        match self.constants.get(&key).filter(|equal| !equal.is_erased(ir)) {
            Some(&equal) if equal == op => return None,
            Some(&equal) => ir.replace_with_op(op, equal),
            None => {
                self.constants.insert(key, op);
                // Gathered constants lead their block, so one that follows another is in its place.
                let is_gathered = |other: Op| self.gathered.contains(&other);
                let is_in_place = op.block(ir) == Some(block) && op.previous(ir).is_none_or(is_gathered);
                self.gathered.insert(op);
                if is_in_place {
                    return None;
                }
                ir.move_op(op, InsertPoint::start_of(ir, block));
            }
        }
        Some(Changed)
    }
}

/// Lets the folders of commutative ops look for a constant in one place.
fn put_constant_last(ir: &mut Ir, op: Op) -> Option<Changed> {
    let &[lhs, rhs] = op.operands(ir) else { return None };
    (op.has(ir, Trait::Commutative) && lhs.constant(ir).is_some() && rhs.constant(ir).is_none()).then(|| {
        ir.set_operand(Use::new(op, 0), rhs);
        ir.set_operand(Use::new(op, 1), lhs);
        Changed
    })
}
