//! Builds SSA form for the slots of each region, as Cytron and others do: a block gets an argument where two
//! definitions meet, and one walk down the dominator tree then gives each load its value.
//!
//! ```mlir
//! ^then:  memref.store %x, %slot[]; cf.br ^join      // becomes cf.br ^join(%x)
//! ^else:  memref.store %y, %slot[]; cf.br ^join      // becomes cf.br ^join(%y)
//! ^join:  %v = memref.load %slot[]                   // %v becomes the argument of ^join
//! ```

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::Branch;
use tessir_dialects::memref::Alloca;
use tessir_dialects::ub;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Block, Builder, DominatorTree, Ir, Op, Predecessors, Region, Result, Value, pass};

use crate::buffers::ElementAccess;
use crate::cleanup::simplify_blocks;
use crate::loops::can_replace_load;

pass! {
    /// Replaces each `memref.alloca` of one element with values and block arguments, unless a nested region stores to it.
    pub struct Mem2Reg("mem2reg", Function) {
        /// Afterwards removes unreachable blocks and the block arguments that nothing needs.
        region_simplify: bool = true,
    }
}

impl Pass for Mem2Reg {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mut promoted = 0;
        for region in root.walk(ir).flat_map(|op| op.regions(ir)).copied().collect::<Vec<_>>() {
            let slots: Vec<Slot> = region.ops(ir).filter_map(|op| Slot::of(ir, op)).collect();
            if !slots.is_empty() && has_known_branches(ir, region) {
                promoted += slots.len();
                Promotion::new(ir, region, slots).run(ir, region);
            }
        }
        if promoted > 0 && self.region_simplify {
            simplify_blocks(ir, root);
        }
        log.count("promoted-slots", promoted);
        Ok(())
    }
}

fn has_known_branches(ir: &Ir, region: Region) -> bool {
    let mut ends = region.blocks(ir).filter_map(|block| block.last_op(ir));
    !region.is_graph(ir) && ends.all(|end| end.successors(ir).is_empty() || end.interface::<dyn Branch>(ir).is_some())
}

/// A buffer of one element that is only loaded from and stored to.
struct Slot {
    alloca: Alloca,
    accesses: Vec<ElementAccess>,
    /// The values that it has had on the way from the entry, each with the block that gave it.
    definitions: Vec<(Block, Value)>,
    /// What it holds before its first store.
    undefined: Option<Value>,
}

impl Slot {
    fn of(ir: &Ir, op: Op) -> Option<Self> {
        let alloca = Alloca::cast(ir, op)?;
        let ty = alloca.result(ir).ty(ir);
        if ty.element_count(ir) != Some(1) || ty.element_or_self(ir).is_memref(ir) {
            return None;
        }
        let accesses = ElementAccess::all_of(ir, alloca.result(ir))?;
        let can_forward = |access: &ElementAccess| {
            let is_direct = access.op().parent_region(ir) == op.parent_region(ir);
            access.stored(ir).is_none_or(|value| is_direct && can_replace_load(ir, value))
        };
        accesses.iter().all(can_forward).then_some(Self { alloca, accesses, definitions: Vec::new(), undefined: None })
    }

    /// The blocks that store to the slot; none if each load has a store that it follows on every path.
    ///
    /// That is so for most of a front end's temporaries, which would otherwise get a dead argument in each loop around.
    fn meeting_stores(&self, ir: &Ir, region: Region, tree: &DominatorTree) -> Vec<Block> {
        let (mut stores, loads): (Vec<_>, Vec<_>) =
            self.accesses.iter().partition(|access| access.stored(ir).is_some());
        stores.sort_by_key(|store: &&ElementAccess| store.op().order(ir));
        let mut blocks = Vec::new();
        let mut first_stores = HashMap::new();
        for store in stores.into_iter().map(|store| store.op()) {
            let (block, _) = place_in(ir, store, region);
            first_stores.entry(block).or_insert_with(|| {
                blocks.push(block);
                store
            });
        }
        let follows_store = |load: &ElementAccess| {
            let (block, outer) = place_in(ir, load.op(), region);
            match first_stores.get(&block) {
                Some(store) => store.is_before(ir, outer),
                None => matches!(blocks[..], [only] if tree.is_reachable(only) && tree.dominates(only, block)),
            }
        };
        if loads.into_iter().all(follows_store) { Vec::new() } else { blocks }
    }

    /// What the slot holds in `block`. The blocks must be asked about in the preorder of the dominator tree.
    fn value(&mut self, ir: &mut Ir, block: Block, tree: &DominatorTree) -> Value {
        let is_elsewhere = |from| from != block && !(tree.is_reachable(block) && tree.dominates(from, block));
        while self.definitions.pop_if(|(from, _)| is_elsewhere(*from)).is_some() {}
        if let Some(&(_, value)) = self.definitions.last() {
            return value;
        }
        let element = self.alloca.result(ir).ty(ir).element_or_self(ir);
        let poison = || ub::Poison::build(&mut Builder::before(ir, self.alloca), element).result(ir);
        *self.undefined.get_or_insert_with(poison)
    }
}

/// The block of `region`, and the op in it, that is `op` or holds it.
fn place_in(ir: &Ir, op: Op, region: Region) -> (Block, Op) {
    let mut places = op.ancestors(ir).filter_map(|outer| Some((outer.block(ir)?, outer)));
    places.find(|(block, _)| block.region(ir) == Some(region)).expect("a slot is used within its region")
}

struct Promotion {
    slots: Vec<Slot>,
    tree: DominatorTree,
    /// For each block, its new arguments with the positions of their slots.
    arguments: HashMap<Block, Vec<(usize, Value)>>,
}

impl Promotion {
    fn new(ir: &Ir, region: Region, slots: Vec<Slot>) -> Self {
        Self { slots, tree: DominatorTree::new(ir, region), arguments: HashMap::new() }
    }

    fn run(mut self, ir: &mut Ir, region: Region) {
        self.add_arguments(ir, region);
        let mut accesses = self.accesses_by_block(ir, region);
        let unreachable = region.blocks(ir).filter(|&block| !self.tree.is_reachable(block));
        for block in self.tree.preorder().into_iter().chain(unreachable).collect::<Vec<_>>() {
            for &(slot, argument) in self.arguments.get(&block).into_iter().flatten() {
                self.slots[slot].definitions.push((block, argument));
            }
            for (slot, access) in accesses.remove(&block).unwrap_or_default() {
                self.replace(ir, block, slot, access);
            }
            self.forward(ir, block);
        }
        self.slots.into_iter().for_each(|slot| ir.erase(slot.alloca));
    }

    /// Gives each slot an argument in the iterated dominance frontier of its stores.
    fn add_arguments(&mut self, ir: &mut Ir, region: Region) {
        let frontiers = self.frontiers(ir, region);
        for (position, slot) in self.slots.iter().enumerate() {
            let home = slot.alloca.block(ir).expect("the region holds the op");
            let element = slot.alloca.result(ir).ty(ir).element_or_self(ir);
            let mut pending = slot.meeting_stores(ir, region, &self.tree);
            let mut expanded = HashSet::new();
            let mut joins = HashSet::new();
            while let Some(block) = pending.pop() {
                if !expanded.insert(block) {
                    continue;
                }
                for &join in frontiers.get(&block).into_iter().flatten() {
                    // The slot does not exist in any other block.
                    if join != home && self.tree.dominates(home, join) && joins.insert(join) {
                        let argument = ir.add_argument(join, element, slot.alloca.location(ir));
                        self.arguments.entry(join).or_default().push((position, argument));
                        pending.push(join);
                    }
                }
            }
        }
    }

    /// For each block, those where its dominance ends.
    fn frontiers(&self, ir: &Ir, region: Region) -> HashMap<Block, Vec<Block>> {
        let predecessors = Predecessors::new(ir, region);
        let mut frontiers = HashMap::<Block, Vec<Block>>::new();
        for join in self.tree.preorder() {
            for edge in predecessors.of(join).iter().filter(|edge| self.tree.is_reachable(edge.from())) {
                let dominators = std::iter::successors(Some(edge.from()), |&block| self.tree.parent(block));
                for block in dominators.take_while(|&block| Some(block) != self.tree.parent(join)) {
                    let frontier = frontiers.entry(block).or_default();
                    if frontier.last() == Some(&join) {
                        break;
                    }
                    frontier.push(join);
                }
            }
        }
        frontiers
    }

    /// The accesses in and below each block of `region`, in the order in which they run, with their slots.
    fn accesses_by_block(&self, ir: &Ir, region: Region) -> HashMap<Block, Vec<(usize, ElementAccess)>> {
        let of_slots = self.slots.iter().enumerate().flat_map(|(position, slot)| {
            slot.accesses.iter().map(move |&access| (place_in(ir, access.op(), region), position, access))
        });
        let mut placed: Vec<_> = of_slots.collect();
        placed.sort_by_key(|((_, outer), ..)| outer.order(ir));
        let mut by_block = HashMap::<Block, Vec<_>>::new();
        for ((block, _), slot, access) in placed {
            by_block.entry(block).or_default().push((slot, access));
        }
        by_block
    }

    fn replace(&mut self, ir: &mut Ir, block: Block, slot: usize, access: ElementAccess) {
        let slot = &mut self.slots[slot];
        if let Some(value) = access.stored(ir) {
            if self.tree.is_reachable(block) {
                slot.definitions.push((block, value));
            }
            return ir.erase(access.op());
        }
        let value = slot.value(ir, block, &self.tree);
        ir.replace(access.op(), &[value]);
    }

    /// Makes the branch that ends `block` pass the slots' values to the new arguments.
    fn forward(&mut self, ir: &mut Ir, block: Block) {
        let Some(end) = block.last_op(ir) else { return };
        let Some(branch) = end.interface::<dyn Branch>(ir) else { return };
        let mut forwarded = Vec::new();
        for (range, successor) in branch.forwarded_ranges(ir, end).into_iter().zip(end.successors(ir).to_vec()) {
            let mut values = end.operands(ir)[range].to_vec();
            let arguments = self.arguments.get(&successor).into_iter().flatten();
            values.extend(arguments.map(|&(slot, _)| self.slots[slot].value(ir, block, &self.tree)));
            forwarded.push(values);
        }
        branch.set_all_forwarded(ir, end, &forwarded);
    }
}
