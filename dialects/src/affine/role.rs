//! Which values may be the dimensions and the symbols of a map.
//!
//! A symbol stays the same throughout its function, and a dimension may also depend on the induction variables of
//! affine loops. An argument `%n` is a symbol, `affine.apply` of an induction variable is a dimension, and an index
//! that is loaded inside a loop is neither.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Ir, Op, Result, Trait, Type, Value};

use super::{Apply, DelinearizeIndex, For, LinearizeIndex, Parallel};
use crate::{memref, tensor};

/// How many definitions one question may look at, so that asking it along a chain of them is not quadratic.
const BUDGET: usize = 128;

/// What a value may be an operand of a map for. A valid symbol is a valid dimension too, hence the order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Neither,
    Dim,
    Symbol,
}

/// Whether `value` is known to be a valid symbol: an index that is defined at the top of its function, or computed
/// from such indices without effects.
pub fn is_valid_symbol(ir: &Ir, value: Value) -> bool {
    role_of(ir, value) == Some(Role::Symbol)
}

/// Whether `value` is known to be a valid dimension: a valid symbol, an affine loop's induction variable, or an affine
/// function of these.
pub fn is_valid_dim(ir: &Ir, value: Value) -> bool {
    role_of(ir, value) >= Some(Role::Dim)
}

/// The role of `value`, unless the answer lies too far up a chain of definitions.
pub(super) fn role_of(ir: &Ir, value: Value) -> Option<Role> {
    role_within(ir, value, &mut { BUDGET })
}

fn role_within(ir: &Ir, value: Value, budget: &mut usize) -> Option<Role> {
    if value.ty(ir) != Type::INDEX {
        return Some(Role::Neither);
    }
    if is_top_level(ir, value) {
        return Some(Role::Symbol);
    }
    let Some(op) = value.defining_op(ir) else {
        return Some(if is_induction_variable(ir, value) { Role::Dim } else { Role::Neither });
    };
    *budget = budget.checked_sub(1)?;
    if let Some((shaped, dimension)) = dim_op(ir, value) {
        return role_of_size(ir, shaped, dimension, budget);
    }
    if !op.regions(ir).is_empty() || !(op.has(ir, Trait::Pure) || op.is_speculatable(ir)) {
        return Some(Role::Neither);
    }
    let passes_dims = [Apply::DEF, DelinearizeIndex::DEF, LinearizeIndex::DEF].contains(&op.def(ir));
    let mut least = Role::Symbol;
    for &operand in op.operands(ir) {
        least = least.min(role_within(ir, operand, budget)?);
        if least == Role::Neither || (least == Role::Dim && !passes_dims) {
            return Some(Role::Neither);
        }
    }
    Some(least)
}

fn is_top_level(ir: &Ir, value: Value) -> bool {
    value.block(ir).and_then(|block| block.parent(ir)).is_some_and(|parent| parent.has(ir, Trait::AffineScope))
}

fn is_induction_variable(ir: &Ir, argument: Value) -> bool {
    let owner = argument.block(ir).and_then(|block| block.parent(ir)).map(|owner| owner.def(ir));
    owner == Some(Parallel::DEF) || (owner == Some(For::DEF) && argument.position(ir) == 0)
}

/// The memref or tensor, and the dimension, of which `value` is the size.
pub(super) fn dim_op(ir: &Ir, value: Value) -> Option<(Value, Value)> {
    let op = value.defining_op(ir).filter(|op| [memref::Dim::DEF, tensor::Dim::DEF].contains(&op.def(ir)))?;
    Some((op.operands(ir)[0], op.operands(ir)[1]))
}

fn role_of_size(ir: &Ir, shaped: Value, dimension: Value, budget: &mut usize) -> Option<Role> {
    if is_top_level(ir, shaped) {
        return Some(Role::Symbol);
    }
    let Some(op) = shaped.defining_op(ir) else { return Some(Role::Neither) };
    if let Some(cast) = memref::Cast::cast(ir, op) {
        *budget = budget.checked_sub(1)?;
        return role_of_size(ir, cast.source(ir), dimension, budget);
    }
    let dynamic_sizes = if let Some(subview) = memref::SubView::cast(ir, op) {
        subview.sizes(ir)
    } else if let Some(view) = memref::View::cast(ir, op) {
        view.dynamic_sizes(ir)
    } else if let Some(alloc) = memref::Alloc::cast(ir, op) {
        alloc.dynamic_sizes(ir)
    } else {
        return Some(Role::Neither);
    };
    let shape = shaped.ty(ir).shape(ir).unwrap_or_default();
    let through = dimension.constant_int(ir).and_then(|dimension| shape.get(..=usize::try_from(dimension).ok()?));
    let is_symbol = match through.and_then(<[_]>::split_last) {
        Some((size, before)) if size.is_dynamic() => {
            let operand = dynamic_sizes.get(before.iter().filter(|size| size.is_dynamic()).count())?;
            role_within(ir, *operand, budget)? == Role::Symbol
        }
        found => found.is_some(),
    };
    Some(if is_symbol { Role::Symbol } else { Role::Neither })
}

/// Checks that `op` gives `map` as many operands as it has inputs.
pub(super) fn verify_operand_count(ir: &Ir, op: Op, map: AffineMap, operands: &[Value]) -> Result {
    let fits = operands.len() == map.input_count(ir);
    op.require(ir, fits, "operand count and affine map dimension and symbol count must match")
}

/// Checks that the operands that `op` gives `map` are as many as its inputs, and valid as those.
pub(super) fn verify_operands(ir: &Ir, op: Op, map: AffineMap, operands: &[Value]) -> Result {
    verify_operand_count(ir, op, map, operands)?;
    let (dims, symbols) = operands.split_at(map.dim_count(ir));
    verify_role(ir, op, dims, Role::Dim)?;
    verify_role(ir, op, symbols, Role::Symbol)
}

/// Checks that none of `operands` is known to fall short of `needed`.
pub(super) fn verify_role(ir: &Ir, op: Op, operands: &[Value], needed: Role) -> Result {
    let is_from_outside_scope = |value: Value| {
        let scope = op.ancestors(ir).find(|ancestor| ancestor.has(ir, Trait::AffineScope));
        value.ty(ir) == Type::INDEX && scope.is_some_and(|scope| !value.is_defined_within(ir, scope))
    };
    let falls_short = |&&value: &&Value| role_of(ir, value).is_some_and(|role| role < needed);
    let Some(culprit) = operands.iter().filter(falls_short).find(|&&value| !is_from_outside_scope(value)) else {
        return Ok(());
    };
    let wanted = if needed == Role::Symbol { "a symbol" } else { "a dimension id" };
    let error = op.error(ir, format_args!("operand cannot be used as {wanted}"));
    Err(error.with_note(culprit.location(ir), "the operand is defined here"))
}
