//! Ops that read, change and write an element in one step.

use tessir_ir_core::define::*;
use tessir_ir_core::{Brackets, EntryArguments, Ir, OpState, Parser, Printer, Result, Terminator, Type};

use super::access::verify_indices;
use super::fold_operand_casts;
use crate::arith::AtomicRmwKind;

type_constraints! {
    Numbers "memref of signless integer or floating-point values" where |cx, ty| {
        RankedMemRef::accepts(cx, ty) && ty.element(cx).is_some_and(|element| element.is_signless_int(cx) || element.is_float(cx))
    };
}

op! {
    list OPS;

    /// Combines an element with a value, and gives what the element was.
    AtomicRmw = "memref.atomic_rmw" {
        operands { value: Any = element_of(memref), memref: Numbers, indices: Variadic<Index> }
        results { result: Any = same(value) }
        attributes { kind: AtomicRmwKind }
        effects [Reads(memref), Writes(memref)]
        syntax "$kind $value `,` $memref `[` $indices `]` attr-dict `:` `(` type($value) `,` type($memref) `)` `->` type($result)";
        verify verify_rmw;
        canonicalize fold_operand_casts;
    }

    /// Replaces an element with what its region makes of it.
    GenericAtomicRmw = "memref.generic_atomic_rmw" {
        operands { memref: Numbers, indices: Variadic<Index> }
        results { result: Any = element_of(memref) }
        regions { body: SingleBlock }
        effects [Reads(memref), Writes(memref)]
        parse parse_generic;
        print print_generic;
        verify_regions verify_generic;
        terminator AtomicYield::DEF;
    }

    /// Gives the new element of a `memref.generic_atomic_rmw`.
    AtomicYield = "memref.atomic_yield" {
        operands { value: Any }
        traits [Pure, Terminator, ReturnLike]
        syntax "$value attr-dict `:` type($value)";
        verify verify_yield;
        parent &["memref.generic_atomic_rmw"];
    }
}

fn verify_rmw(ir: &Ir, rmw: AtomicRmw) -> Result {
    verify_indices(ir, *rmw, rmw.memref(ir), rmw.indices(ir))?;
    let kind = rmw.kind(ir);
    let ty = rmw.value(ir).ty(ir);
    let wanted = if ty.is_float(ir) { "an integer" } else { "a floating-point" };
    rmw.require(ir, kind.accepts(ir, ty), format_args!("with kind '{}' expects {wanted} type", kind.keyword()))
}

fn parse_generic(parser: &mut Parser, state: &mut OpState) -> Result {
    let memref = parser.operand()?;
    let indices = parser.operand_list(Brackets::Square)?;
    let ty = parser.colon_type()?;
    state.add_operands(&[parser.resolve(memref, ty)?]).add_operands(&parser.resolve_all(&indices, Type::INDEX)?);
    state.add_results(&[ty.element_or_self(parser.context())]).add_region(parser.region(&[])?);
    parser.attr_dict(state)
}

fn print_generic(printer: &mut Printer, ir: &Ir, rmw: GenericAtomicRmw) {
    printer.text(" ").value(rmw.memref(ir)).text("[").values(rmw.indices(ir)).text("] : ").type_of(rmw.memref(ir));
    printer.text(" ").region(rmw.regions(ir)[0], EntryArguments::Shown, Terminator::Shown).attr_dict(rmw, &[]);
}

fn verify_generic(ir: &Ir, rmw: GenericAtomicRmw) -> Result {
    verify_indices(ir, *rmw, rmw.memref(ir), rmw.indices(ir))?;
    let &[current] = rmw.body(ir).arguments(ir) else {
        return Err(rmw.error(ir, "expected single number of entry block arguments"));
    };
    rmw.require(ir, current.ty(ir) == rmw.result(ir).ty(ir), "expected block argument of the same type result type")?;
    rmw.body(ir).ops(ir).try_for_each(|op| {
        op.require(ir, op.is_effect_free(ir), "has side effects, which the body of 'memref.generic_atomic_rmw' may not")
    })
}

fn verify_yield(ir: &Ir, end: AtomicYield) -> Result {
    let Some(rmw) = end.parent(ir) else { return Ok(()) };
    let found = end.value(ir).ty(ir);
    let wanted = rmw.results(ir)[0].ty(ir);
    if found == wanted {
        return Ok(());
    }
    let found = found.to_text(ir);
    let wanted = wanted.to_text(ir);
    Err(end.error(ir, format_args!("types mismatch between yield op: '{found}' and its parent: '{wanted}'")))
}
