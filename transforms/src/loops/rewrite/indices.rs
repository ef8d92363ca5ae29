//! Writes the analyses' indices as operands of affine ops.

use tessir_analysis::access::{Index, Variable};
use tessir_dialects::affine::{self, AppliedMap, Composer};
use tessir_dialects::{arith, memref};
use tessir_ir_core::{Builder, Ir, Op, Value};

/// How many ops at the start of a block are searched for the size of an argument.
const MAX_LEADING_OPS: usize = 64;

/// A map to `indices`, which are [affine](Index::is_affine), given the induction variable of each level.
pub(crate) fn applied<'a>(ir: &mut Ir, indices: impl IntoIterator<Item = &'a Index>, loops: &[Value]) -> AppliedMap {
    let cx = ir.context().clone();
    let mut composer = Composer::new();
    let mut expr_of = |variable| {
        let value = match variable {
            Variable::Loop(level) => loops[level as usize],
            Variable::Symbol(value) => value,
            Variable::Size(argument, dimension) => size_of_argument(ir, argument, dimension as usize),
        };
        composer.value(ir, value)
    };
    let exprs: Vec<_> = indices.into_iter().map(|index| index.to_expr(&cx, &mut expr_of)).collect();
    composer.finish(ir, exprs)
}

/// A `memref.dim` of a block argument that stands before all loops: one that is there, or else a new one.
fn size_of_argument(ir: &mut Ir, argument: Value, dimension: usize) -> Value {
    let ops = argument.block(ir).into_iter().flat_map(|block| block.ops(ir)).take(MAX_LEADING_OPS);
    let is_size_or_constant = |op: &Op| [memref::Dim::DEF, arith::Constant::DEF].contains(&op.def(ir));
    let is_wanted = |dim: &memref::Dim| dim.source(ir) == argument && dim.dimension(ir) == Some(dimension);
    let known = ops.take_while(is_size_or_constant).filter_map(|op| memref::Dim::cast(ir, op)).find(is_wanted);
    if let Some(dim) = known {
        return dim.result(ir);
    }
    let builder = &mut Builder::after_definition(ir, argument);
    memref::dim(builder, argument, dimension).to_value(builder)
}

/// Makes the uses of an induction variable use `value`. If that is a constant or an `affine.apply`, affine ops take it
/// into their maps, and it is erased unless another op needs it.
pub(crate) fn replace_variable(ir: &mut Ir, variable: Value, value: Value) {
    let users: Vec<Op> = variable.users(ir).collect();
    ir.replace_uses(variable, value);
    compose_users(ir, &users, value);
}

/// Lets the affine ops among the `users` of `value` take it into their maps, and erases it if no other op needs it.
pub(crate) fn compose_users(ir: &mut Ir, users: &[Op], value: Value) {
    if value.constant(ir).is_none() && affine::Apply::defining(ir, value).is_none() {
        return;
    }
    for &user in users {
        if let Some(access) = affine::AccessOp::cast(ir, user) {
            let subscripts = access.subscripts(ir).composed(ir);
            access.retarget(ir, access.memref(ir), &subscripts);
        } else if let Some(for_loop) = affine::For::cast(ir, user) {
            let range = for_loop.range(ir).simplified(ir);
            for_loop.set_range(ir, &range);
        } else if let Some(conditional) = affine::If::cast(ir, user) {
            conditional.simplify_condition(ir);
        }
    }
    if let Some(definer) = value.defining_op(ir).filter(|definer| definer.is_dead(ir)) {
        ir.erase(definer);
    }
}
