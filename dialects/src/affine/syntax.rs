//! The pieces of syntax that the dialect's ops share.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Brackets, Context, Mark, Parser, Printer, Result, Type, TypeKind, Value};

/// Reads `(%i, %j)[%n]`: the operands of the map or set at `start`, which has that many dimensions and symbols.
pub(super) fn parse_inputs(p: &mut Parser<'_>, start: Mark, dims: usize, symbols: usize) -> Result<Vec<Value>> {
    let mut operands = p.operand_list(Brackets::Round)?;
    if operands.len() != dims {
        return Err(p.error_at(start, format!("expected {dims} dimension operands, found {}", operands.len())));
    }
    if p.is_at("[") {
        operands.extend(p.operand_list(Brackets::Square)?);
    }
    if operands.len() != dims + symbols {
        return Err(p.error_at(start, format!("expected {symbols} symbol operands, found {}", operands.len() - dims)));
    }
    p.resolve_all(&operands, Type::INDEX)
}

/// Writes `(%i, %j)[%n]`.
pub(super) fn print_inputs(p: &mut Printer<'_>, operands: &[Value], dims: usize) {
    let (dims, symbols) = operands.split_at(dims);
    p.text("(").values(dims).text(")");
    if !symbols.is_empty() {
        p.text("[").values(symbols).text("]");
    }
}

/// Reads `#map(%i)[%n]`.
pub(super) fn parse_applied(p: &mut Parser<'_>) -> Result<(AffineMap, Vec<Value>)> {
    let cx = p.context();
    let start = p.mark();
    let map = p.attr()?.as_affine_map(cx).ok_or_else(|| p.error_at(start, "expected an affine map"))?;
    Ok((map, parse_inputs(p, start, map.dim_count(cx), map.symbol_count(cx))?))
}

/// Writes `#map(%i)[%n]`.
pub(super) fn print_applied(p: &mut Printer<'_>, cx: &Context, map: AffineMap, operands: &[Value]) {
    print_inputs(p.attr(map.into()), operands, map.dim_count(cx));
}

/// Reads a ranked memref type.
pub(super) fn parse_memref_type(p: &mut Parser<'_>) -> Result<Type> {
    let start = p.mark();
    let ty = p.ty()?;
    let is_memref = matches!(ty.kind(p.context()), TypeKind::MemRef { .. });
    if is_memref { Ok(ty) } else { Err(p.error_at(start, "expected a ranked memref type")) }
}

/// Writes ` -> (f32, i1)` for `results`, with parentheses even around one; nothing if there is none.
pub(super) fn print_loop_results(p: &mut Printer<'_>, results: &[Value]) {
    if !results.is_empty() {
        p.text(" -> (").types_of(results).text(")");
    }
}
