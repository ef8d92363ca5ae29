//! Sparse conditional constant propagation, after Wegman and Zadeck.
//!
//! Each value starts as "not reached", and each block as dead. Facts only fall, to a constant and then to "varies", so
//! each use is looked at twice at most. Being optimistic finds what folding cannot:
//!
//! ```mlir
//! %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %one) -> i32 {
//!   %square = arith.muli %x, %x : i32
//!   scf.yield %square : i32
//! }
//! ```
//!
//! Here `%x`, `%square` and `%r` are all 1.

mod edges;
mod facts;
mod solver;

use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{InsertPoint, Ir, Op, Result, Trait, Value, pass};

use self::facts::Facts;

pass! {
    /// Replaces each value that is one constant on all paths that can run, through branches, loops and private calls.
    pub struct Sccp("sccp", Module, nests_in_functions);
}

impl Pass for Sccp {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let facts = solver::solve(ir, root);
        let mut replaced = 0;
        for op in root.walk(ir).collect::<Vec<_>>() {
            // An op under a mask has no room beside it.
            if op.is_erased(ir) || op.has(ir, Trait::ConstantLike) || op.depends_on_parent(ir) {
                continue;
            }
            let blocks = op.regions(ir).iter().flat_map(|region| region.blocks(ir));
            let values: Vec<Value> =
                blocks.flat_map(|block| block.arguments(ir)).chain(op.results(ir)).copied().collect();
            let count = values.into_iter().filter(|&value| replace(ir, &facts, value)).count();
            if count > 0 && op.is_dead(ir) {
                ir.erase(op);
            }
            replaced += count;
        }
        log.count("replaced-values", replaced);
        Ok(())
    }
}

/// Makes the uses of `value` use its constant, and says whether it has one.
fn replace(ir: &mut Ir, facts: &Facts, value: Value) -> bool {
    if !value.is_used(ir) {
        return false;
    }
    let Some(constant) = facts.copy_constant(ir, value) else { return false };
    let point = value.defining_op(ir).map_or_else(|| InsertPoint::after_definition(ir, value), InsertPoint::Before);
    ir.move_op(constant, point);
    ir.set_location(constant, value.location(ir));
    ir.replace_uses(value, constant.results(ir)[0]);
    true
}
