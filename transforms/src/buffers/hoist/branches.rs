//! Moves each allocation to a place that dominates all names of its buffer.
//!
//! ```mlir
//! %new = memref.alloc() : memref<8xf32>  // This stood in the first branch.
//! %r = scf.if %c -> memref<8xf32> { scf.yield %new : memref<8xf32> } else { scf.yield %old : memref<8xf32> }
//! ```
//!
//! One free after the last use of `%r` then serves on both paths, and needs no flag.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::escape::{Escapes, Event, Summaries};
use tessir_dialects::interfaces::{Recurrence, recurrence_of, returns};
use tessir_dialects::memref;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{InsertPoint, Ir, Op, Region, Result, Value, pass};

use super::step::{Hoist, can_be_speculated, has_cycle};
use crate::buffers::{EscapePass, escape_pass};

pass! {
    /// Moves the allocations whose buffers leave a branch to before it, but never out of a loop.
    ///
    /// It leaves alone a buffer that is freed or returned, so run it before deallocation.
    pub struct BufferHoisting("buffer-hoisting", SurveyedFunction);
}

escape_pass!(BufferHoisting);

impl EscapePass for BufferHoisting {
    fn transform(&self, ir: &mut Ir, root: Op, summaries: &Summaries, log: &mut Log) -> Result {
        let escapes = Escapes::new(ir, root, summaries);
        let mut allocs: Vec<_> = root.walk(ir).filter_map(|op| memref::Alloc::cast(ir, op)).collect();
        allocs.retain(|alloc| {
            let fate = escapes.fate(alloc.result(ir));
            fate.has(Event::Joined) && fate.is_local() && !fate.has(Event::Freed)
        });
        let mut hoister = Hoister { root, escapes: &escapes, regions: HashMap::new() };
        for alloc in allocs {
            let home = alloc.block(ir);
            while hoister.step(ir, alloc).is_some() {}
            log.count("hoisted-allocations", usize::from(alloc.block(ir) != home));
        }
        Ok(())
    }
}

struct Hoister<'a> {
    root: Op,
    escapes: &'a Escapes,
    /// `None` for a region with a cycle.
    regions: HashMap<Region, Option<Exits>>,
}

/// How buffers leave the blocks of a region.
struct Exits {
    /// The bases that may become an argument of one of its blocks.
    branched: HashSet<Value>,
    /// The bases that may become a result of its op.
    yielded: HashSet<Value>,
}

impl Hoister<'_> {
    /// Moves `alloc` to the entry of its region or out of it, if its buffer goes that far.
    fn step(&mut self, ir: &mut Ir, alloc: memref::Alloc) -> Option<()> {
        let buffer = alloc.result(ir);
        let block = alloc.block(ir)?;
        let region = block.region(ir)?;
        let around = region.parent(ir)?;
        let exits = self.regions.entry(region).or_insert_with(|| Exits::new(ir, region, self.escapes)).as_ref()?;
        if !block.is_entry(ir) {
            let leaves = exits.branched.contains(&buffer) || exits.yielded.contains(&buffer);
            let is_movable = can_be_speculated(ir, *alloc);
            let entry = region.entry(ir)?;
            return (leaves && is_movable).then(|| ir.move_op(alloc, InsertPoint::before_terminator(ir, entry)));
        }
        let runs_once = recurrence_of(ir, around) == Some(Recurrence::AtMostOne);
        if around == self.root || !runs_once || !exits.yielded.contains(&buffer) {
            return None;
        }
        Hoist::new(ir, *alloc).map(|hoist| hoist.apply(ir))
    }
}

impl Exits {
    fn new(ir: &Ir, region: Region, escapes: &Escapes) -> Option<Self> {
        if has_cycle(ir, region) {
            return None;
        }
        let around = region.parent(ir)?;
        let is_memref = |value: &Value| value.ty(ir).is_memref(ir);
        let is_within = |base: Value| base.is_defined_within(ir, around);
        let arguments = region.blocks(ir).skip(1).flat_map(|block| block.arguments(ir)).copied().filter(is_memref);
        let yielded = returns(ir, region).flat_map(|end| end.operands(ir)).copied().filter(is_memref);
        Some(Self {
            branched: escapes.leading_to(arguments, is_within),
            yielded: escapes.leading_to(yielded, is_within),
        })
    }
}
