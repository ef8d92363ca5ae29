//! Ops that read and write buffers.

use tessir_ir_core::define::*;
use tessir_ir_core::{Attr, Brackets, Builder, Changed, Ir, Op, OpState, Parser, Printer, Result, Type, Value};

use super::{AlignmentAttr, fold_operand_casts, sharper_source};
use crate::interfaces::rewrite_by_source;

op! {
    list OPS;

    /// Reads one element.
    Load = "memref.load" {
        operands { memref: RankedMemRef, indices: Variadic<Index> }
        results { result: Any = element_of(memref) }
        optional { nontemporal: BoolAttr = false, alignment: AlignmentAttr }
        effects [Reads(memref)]
        syntax "$memref `[` $indices `]` attr-dict `:` type($memref)";
        verify |ir, load: Load| verify_indices(ir, *load, load.memref(ir), load.indices(ir));
        canonicalize |builder: &mut Builder, load: Load| rewrite_by_source(builder, *load).or_else(|| fold_operand_casts(builder, *load));
    }

    /// Writes one element.
    Store = "memref.store" {
        operands { value: Any = element_of(memref), memref: RankedMemRef, indices: Variadic<Index> }
        optional { nontemporal: BoolAttr = false, alignment: AlignmentAttr }
        effects [Writes(memref)]
        syntax "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)";
        verify |ir, store: Store| verify_indices(ir, *store, store.memref(ir), store.indices(ir));
        canonicalize |builder, store: Store| super::casts::fold_casts_from(builder, *store, 1);
    }

    /// Copies all elements to a buffer of the same shape.
    Copy = "memref.copy" {
        operands { source: AnyMemRef, target: AnyMemRef }
        effects [Reads(source), Writes(target)]
        syntax "$source `,` $target attr-dict `:` type($source) `to` type($target)";
        verify verify_copy;
        canonicalize simplify_copy;
    }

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

pub(super) fn verify_indices(ir: &Ir, op: Op, memref: Value, indices: &[Value]) -> Result {
    let rank = memref.ty(ir).rank(ir).unwrap_or_default();
    let found = indices.len();
    op.require(ir, rank == found, format_args!("incorrect number of indices, expected {rank} but got {found}"))
}

fn verify_copy(ir: &Ir, copy: Copy) -> Result {
    let source = copy.source(ir).ty(ir);
    let target = copy.target(ir).ty(ir);
    copy.require(ir, source.element(ir) == target.element(ir), "requires the same element type for all operands")?;
    copy.require(ir, source.has_compatible_shape(ir, target), "requires the same shape for all operands")
}

fn simplify_copy(builder: &mut Builder, copy: Copy) -> Option<Changed> {
    let source = copy.source(builder);
    let target = copy.target(builder);
    let is_empty =
        |side: Value| side.ty(builder).shape(builder).is_some_and(|shape| shape.iter().any(|size| size.raw() == 0));
    if source == target || is_empty(source) || is_empty(target) {
        builder.erase(copy);
        return Some(Changed);
    }
    // Behind their casts the two may have sizes that contradict each other, in code that never runs.
    let [from, to] = [source, target].map(|side| sharper_source(builder, side).unwrap_or(side).ty(builder));
    if from.has_compatible_shape(builder, to) { fold_operand_casts(builder, *copy) } else { None }
}

fn parse_prefetch(parser: &mut Parser, state: &mut OpState) -> Result {
    let choice = |parser: &mut Parser, what: &str, yes: &str, no: &str| {
        parser.expect(",")?;
        match parser.keyword()? {
            word if word == yes || word == no => Ok(Attr::from_bool(word == yes)),
            _ => Err(parser.op_error(format_args!("{what} has to be '{yes}' or '{no}'"))),
        }
    };
    let memref = parser.operand()?;
    let indices = parser.operand_list(Brackets::Square)?;
    let is_write = choice(parser, "rw specifier", "write", "read")?;
    [",", "locality", "<"].into_iter().try_for_each(|token| parser.expect(token))?;
    let locality = parser.attr_of_type(Type::I32)?;
    parser.expect(">")?;
    let is_data_cache = choice(parser, "cache type", "data", "instr")?;
    let cx = parser.context();
    state.set_attr(cx, "isWrite", is_write).set_attr(cx, "localityHint", locality).set_attr(
        cx,
        "isDataCache",
        is_data_cache,
    );
    parser.attr_dict(state)?;
    let ty = parser.colon_type()?;
    state.add_operands(&[parser.resolve(memref, ty)?]).add_operands(&parser.resolve_all(&indices, Type::INDEX)?);
    Ok(())
}

fn print_prefetch(printer: &mut Printer, ir: &Ir, prefetch: Prefetch) {
    printer.text(" ").value(prefetch.memref(ir)).text("[").values(prefetch.indices(ir));
    printer.text(if prefetch.is_write(ir) { "], write" } else { "], read" });
    printer.text(", locality<").integer(prefetch.locality(ir));
    printer.text(if prefetch.is_data_cache(ir) { ">, data" } else { ">, instr" });
    printer.attr_dict(prefetch, &["isWrite", "localityHint", "isDataCache"]).text(" : ").type_of(prefetch.memref(ir));
}

fn verify_prefetch(ir: &Ir, prefetch: Prefetch) -> Result {
    prefetch.require(ir, (0..=3).contains(&prefetch.locality(ir)), "locality hint must be from 0 to 3")?;
    verify_indices(ir, *prefetch, prefetch.memref(ir), prefetch.indices(ir))
}
