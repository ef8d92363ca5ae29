//! Whether an induction variable stays far enough below the greatest index for a tile or a strip to be added to it.
//!
//! The last tile of `for i in a..b` may start at `b - 1` and end a tile further on. That sum cannot wrap around if
//! a bound is small, or if `i` is a subscript: an access at so great an index would be out of bounds.

use tessir_dialects::affine::{AccessOp, AppliedMap, For};
use tessir_dialects::{arith, memref, tensor};
use tessir_ir_core::{Ir, Op, Type, Value};

use super::bounds;

/// No loop runs long enough to get from a small start to the greatest index in steps below this.
const SMALL_STEP: i64 = 1 << 15;

/// How many values are looked through for one loop, and how many ops are searched for a subscript.
const MAX_VALUES: usize = 256;
const MAX_OPS: usize = 4096;

pub(super) fn has_headroom(ir: &Ir, for_loop: For) -> bool {
    let mut search = Search { ir, budget: MAX_VALUES };
    search.has_small_bounds(for_loop) || search.is_subscript(for_loop)
}

/// A *small* value is far from both ends of the integers.
struct Search<'a> {
    ir: &'a Ir,
    budget: usize,
}

impl Search<'_> {
    fn has_small_bounds(&mut self, for_loop: For) -> bool {
        let ir = self.ir;
        let upper = for_loop.upper(ir);
        (for_loop.step(ir) < SMALL_STEP && self.is_small_map(&for_loop.lower(ir), None))
            || upper.results(ir).iter().any(|&bound| self.is_small_map(&upper.with_results(ir, [bound]), None))
    }

    /// Whether an access would be out of bounds if the variable of `for_loop` were not small.
    fn is_subscript(&mut self, for_loop: For) -> bool {
        let ir = self.ir;
        let variable = for_loop.induction_variable(ir);
        let unconditional = for_loop.walk_where(ir, |op: Op| For::cast(ir, op).is_some()).take(MAX_OPS);
        unconditional.filter_map(|op| AccessOp::cast(ir, op)).any(|access| {
            let subscripts = access.subscripts(ir);
            let slopes = bounds::slopes(ir, &subscripts, variable).unwrap_or_default();
            let mut moving = subscripts.results(ir).iter().zip(slopes).filter(|&(_, slope)| slope != 0);
            moving.any(|(&subscript, _)| {
                self.budget = MAX_VALUES;
                self.is_small_map(&subscripts.with_results(ir, [subscript]), Some(variable))
            })
        })
    }

    fn is_small_map(&mut self, map: &AppliedMap, except: Option<Value>) -> bool {
        map.composed(self.ir).operands().iter().all(|&operand| Some(operand) == except || self.is_small(operand))
    }

    fn is_small(&mut self, value: Value) -> bool {
        let ir = self.ir;
        let Some(budget) = self.budget.checked_sub(1) else { return false };
        self.budget = budget;
        if let Some(constant) = value.constant_int(ir) {
            return constant.unsigned_abs() < 1 << 47;
        }
        let Some(op) = value.defining_op(ir) else {
            let owner = value.block(ir).and_then(|block| For::cast(ir, block.parent(ir)?));
            return owner.is_some_and(|owner| owner.induction_variable(ir) == value && self.has_small_bounds(owner));
        };
        match op.def(ir) {
            def if def == memref::Dim::DEF || def == tensor::Dim::DEF => true,
            def if def == arith::IndexCast::DEF || def == arith::IndexCastUI::DEF => {
                let source = op.operands(ir)[0].ty(ir);
                source != Type::INDEX && source.bit_width(ir).is_some_and(|bits| bits <= 32)
            }
            def if def == arith::AddI::DEF || def == arith::SubI::DEF => {
                op.operands(ir).iter().all(|&operand| self.is_small(operand))
            }
            _ => false,
        }
    }
}
