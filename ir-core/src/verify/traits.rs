//! Checks what an op's traits, parent and terminator promise.

use hashbrown::HashMap;

use crate::symbols::symbols_of;
use crate::{Diagnostic, Ir, Op, Result, Trait, Type, TypeKind, Value};

/// The checks that come before those of the ops within.
#[inline]
pub(super) fn verify(ir: &Ir, op: Op) -> Result {
    let def = op.def(ir);
    if let Some(parents) = def.hooks.parent
        && !op.parent(ir).is_some_and(|parent| parents.contains(&parent.name(ir)))
    {
        return Err(op.error(ir, format_args!("expects parent op '{}'", parents.join("' or '"))));
    }
    if def.has(Trait::Terminator) {
        op.require(ir, op.next(ir).is_none(), "must be the last operation in the parent block")?;
    }
    if def.has(Trait::Symbol) && op.symbol_name(ir).is_some() {
        verify_symbol(ir, op)?;
    }
    Ok(())
}

/// The checks that come after those of the ops within.
pub(super) fn verify_regions(ir: &Ir, op: Op) -> Result {
    if let Some(expected) = op.def(ir).hooks.terminator {
        let mut last_ops = op.regions(ir).iter().filter_map(|region| region.entry(ir)?.last_op(ir));
        if let Some(found) = last_ops.find(|last| last.def(ir) != expected) {
            let expected = expected.name();
            let found = found.name(ir);
            return Err(op.error(ir, format_args!("expects regions to end with '{expected}', found '{found}'")));
        }
    }
    if op.has(ir, Trait::SymbolTable) { verify_unique_symbols(ir, op) } else { Ok(()) }
}

pub(super) fn verify_elementwise(ir: &Ir, op: Op) -> Result {
    let is_mapped = |ty: &Type| ty.is_tensor(ir) || ty.is_vector(ir);
    let operands = op.operands(ir);
    let results = op.results(ir);
    let ty = |value: &Value| value.ty(ir);
    let Some(first) = operands.iter().map(ty).find(is_mapped) else {
        let is_scalar = !results.iter().map(ty).any(|ty| is_mapped(&ty));
        return op.require(ir, is_scalar, "if a result is non-scalar, then at least one operand must be non-scalar");
    };
    let are_mapped = results.iter().map(ty).all(|ty| is_mapped(&ty));
    op.require(ir, are_mapped, "if an operand is non-scalar, then all results must be non-scalar")?;
    let agrees = |other: Type| match (first.kind(ir), other.kind(ir)) {
        (TypeKind::Vector { scalable: ours, .. }, TypeKind::Vector { scalable: theirs, .. }) if ours != theirs => false,
        (ours, theirs) => {
            std::mem::discriminant(ours) == std::mem::discriminant(theirs) && first.has_compatible_shape(ir, other)
        }
    };
    let all_agree = operands.iter().chain(results).map(ty).filter(is_mapped).all(agrees);
    op.require(ir, all_agree, "all non-scalar operands/results must have the same shape and base type")
}

fn verify_symbol(ir: &Ir, op: Op) -> Result {
    let visibility = op.attr(ir, "sym_visibility");
    let is_known = visibility.is_none_or(|attr| matches!(attr.as_str(ir), Some("public" | "private" | "nested")));
    op.require(ir, is_known, r#"visibility expected to be one of ["public", "private", "nested"]"#)?;
    let is_in_table =
        op.parent(ir).is_none_or(|parent| parent.has(ir, Trait::SymbolTable) || !parent.is_registered(ir));
    op.require(ir, is_in_table, "symbol's parent must have the SymbolTable trait")
}

fn verify_unique_symbols(ir: &Ir, table: Op) -> Result {
    let mut seen = HashMap::new();
    for (name, symbol) in symbols_of(ir, table) {
        if let Some(earlier) = seen.insert(name, symbol) {
            let message = format!("redefinition of symbol named '{}'", name.as_str(ir));
            let error = Diagnostic::error(symbol.location(ir), message);
            return Err(error.with_note(earlier.location(ir), "see existing symbol definition here"));
        }
    }
    Ok(())
}
