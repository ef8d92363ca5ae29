//! `memref.prefetch`, and the hints that it shares with `affine.prefetch`.

use tessir_ir_core::define::*;
use tessir_ir_core::{Attr, Brackets, Ir, Op, OpState, Parser, Printer, Result, Type};

use super::access::verify_indices;
use super::fold_operand_casts;

op! {
    list OPS;

    /// Hints that an element will soon be used.
    Prefetch = "memref.prefetch" {
        operands { memref: RankedMemRef, indices: Variadic<Index> }
        attributes {
            is_write as "isWrite": BoolAttr,
            locality as "localityHint": I32Attr,
            is_data_cache as "isDataCache": BoolAttr,
        }
        effects [Writes(memref)]
        parse parse_prefetch;
        print print_prefetch;
        verify verify_prefetch;
        canonicalize fold_operand_casts;
    }
}

/// Reads `, read, locality<3>, data`.
pub(crate) fn parse_prefetch_hints(parser: &mut Parser, state: &mut OpState) -> Result {
    let cx = parser.context();
    state.set_attr(cx, "isWrite", parse_choice(parser, "rw specifier", "write", "read")?);
    [",", "locality", "<"].into_iter().try_for_each(|token| parser.expect(token))?;
    state.set_attr(cx, "localityHint", parser.attr_of_type(Type::I32)?);
    parser.expect(">")?;
    state.set_attr(cx, "isDataCache", parse_choice(parser, "cache type", "data", "instr")?);
    Ok(())
}

/// Reads a comma and one of two keywords, as a boolean attribute.
fn parse_choice(parser: &mut Parser, what: &str, yes: &str, no: &str) -> Result<Attr> {
    parser.expect(",")?;
    match parser.keyword()? {
        word if word == yes || word == no => Ok(Attr::from_bool(word == yes)),
        _ => Err(parser.op_error(format_args!("{what} has to be '{yes}' or '{no}'"))),
    }
}

/// Writes `, read, locality<3>, data`.
pub(crate) fn print_prefetch_hints(printer: &mut Printer, ir: &Ir, op: Op) {
    let is_set = |name| op.attr(ir, name) == Some(Attr::TRUE);
    printer.text(if is_set("isWrite") { ", write" } else { ", read" });
    printer.text(", locality<").integer(locality(ir, op)).text(">");
    printer.text(if is_set("isDataCache") { ", data" } else { ", instr" });
}

pub(crate) fn verify_prefetch_hints(ir: &Ir, op: Op) -> Result {
    op.require(ir, (0..=3).contains(&locality(ir, op)), "locality hint must be from 0 to 3")
}

fn locality(ir: &Ir, op: Op) -> i64 {
    op.attr(ir, "localityHint").and_then(|hint| hint.as_int(ir)).expect("a prefetch has its locality")
}

fn parse_prefetch(parser: &mut Parser, state: &mut OpState) -> Result {
    let memref = parser.operand()?;
    let indices = parser.operand_list(Brackets::Square)?;
    parse_prefetch_hints(parser, state)?;
    parser.attr_dict(state)?;
    let ty = parser.colon_type()?;
    state.add_operands(&[parser.resolve(memref, ty)?]).add_operands(&parser.resolve_all(&indices, Type::INDEX)?);
    Ok(())
}

fn print_prefetch(printer: &mut Printer, ir: &Ir, prefetch: Prefetch) {
    printer.text(" ").value(prefetch.memref(ir)).text("[").values(prefetch.indices(ir)).text("]");
    print_prefetch_hints(printer, ir, *prefetch);
    printer.attr_dict(prefetch, &["isWrite", "localityHint", "isDataCache"]).text(" : ").type_of(prefetch.memref(ir));
}

fn verify_prefetch(ir: &Ir, prefetch: Prefetch) -> Result {
    verify_prefetch_hints(ir, *prefetch)?;
    verify_indices(ir, *prefetch, prefetch.memref(ir), prefetch.indices(ir))
}
