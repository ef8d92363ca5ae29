//! Transfers that run beside the program.

use tessir_ir_core::define::*;
use tessir_ir_core::{Brackets, Ir, OpState, Operand, Parser, Printer, Result, Type, Value};

use super::access::verify_indices;
use super::fold_operand_casts;

op! {
    list OPS;

    /// Starts to copy elements, and signals a tag when it is done.
    ///
    /// The operands are the source and its indices, the destination and its indices, the number of elements, the tag
    /// and its indices, and optionally a stride and the number of elements for each stride.
    DmaStart = "memref.dma_start" {
        operands { parts: Variadic<Any> }
        parse parse_start;
        print print_start;
        verify |ir, start: DmaStart| start.transfer(ir).map(drop);
        canonicalize fold_operand_casts;
    }

    /// Waits for the transfer that signals a tag.
    DmaWait = "memref.dma_wait" {
        operands { tag: RankedMemRef, indices: Variadic<Index>, element_count: Index }
        syntax "$tag `[` $indices `]` `,` $element_count attr-dict `:` type($tag)";
        verify |ir, wait: DmaWait| verify_indices(ir, *wait, wait.tag(ir), wait.indices(ir));
        canonicalize fold_operand_casts;
    }
}

/// A memref, then its indices.
type Place<'a> = &'a [Value];

struct Transfer<'a> {
    source: Place<'a>,
    destination: Place<'a>,
    element_count: Value,
    tag: Place<'a>,
    stride: &'a [Value],
}

impl DmaStart {
    fn transfer(self, ir: &Ir) -> Result<Transfer<'_>> {
        let mut rest = self.parts(ir);
        let source = self.take_place(ir, &mut rest, "source")?;
        let destination = self.take_place(ir, &mut rest, "destination")?;
        let element_count = self.take_indices(ir, &mut rest, 1, "num elements")?[0];
        let tag = self.take_place(ir, &mut rest, "tag")?;
        self.require(ir, matches!(rest.len(), 0 | 2), "incorrect number of operands")?;
        let stride = self.take_indices(ir, &mut { rest }, rest.len(), "stride and num elements per stride")?;
        Ok(Transfer { source, destination, element_count, tag, stride })
    }

    fn take_place<'a>(self, ir: &Ir, rest: &mut &'a [Value], what: &str) -> Result<Place<'a>> {
        let all = *rest;
        let memref = rest.split_off_first().map(|memref| memref.ty(ir)).filter(|ty| ty.is_memref(ir));
        let rank = memref.and_then(|ty| ty.rank(ir));
        let rank = rank.ok_or_else(|| self.error(ir, format_args!("expected {what} to be of memref type")))?;
        self.take_indices(ir, rest, rank, format_args!("{what} indices"))?;
        Ok(&all[..=rank])
    }

    fn take_indices<'a>(
        self,
        ir: &Ir,
        rest: &mut &'a [Value],
        count: usize,
        what: impl std::fmt::Display,
    ) -> Result<&'a [Value]> {
        let indices =
            rest.split_off(..count).ok_or_else(|| self.error(ir, format_args!("lacks operands for the {what}")))?;
        let are_indices = indices.iter().all(|index| index.ty(ir) == Type::INDEX);
        self.require(ir, are_indices, format_args!("expected {what} to be of index type"))?;
        Ok(indices)
    }
}

fn parse_start(parser: &mut Parser, state: &mut OpState) -> Result {
    // Each operand, with the indices after it if it is a memref.
    let parts: Vec<(Operand, Option<Vec<Operand>>)> = parser.separated(|parser| {
        let operand = parser.operand()?;
        let indices = if parser.is_at("[") { Some(parser.operand_list(Brackets::Square)?) } else { None };
        Ok((operand, indices))
    })?;
    let are_memrefs: Vec<_> = parts.iter().map(|(_, indices)| indices.is_some()).collect();
    if !matches!(are_memrefs[..], [true, true, false, true] | [true, true, false, true, false, false]) {
        return Err(parser.op_error("expected a source, a destination, a size, a tag, and no or two stride operands"));
    }
    parser.attr_dict(state)?;
    parser.expect(":")?;
    let types = <[Type; 3]>::try_from(parser.types()?).map_err(|_| parser.op_error("expected three types"))?;
    let mut types = types.into_iter();
    let mut operands = Vec::new();
    for (operand, indices) in parts {
        operands.push(parser.resolve(operand, indices.as_ref().and_then(|_| types.next()).unwrap_or(Type::INDEX))?);
        operands.extend(parser.resolve_all(&indices.unwrap_or_default(), Type::INDEX)?);
    }
    state.add_operands(&operands);
    Ok(())
}

fn print_start(printer: &mut Printer, ir: &Ir, start: DmaStart) {
    let Ok(Transfer { source, destination, element_count, tag, stride }) = start.transfer(ir) else { return };
    let place =
        |printer: &mut Printer, place: Place| _ = printer.value(place[0]).text("[").values(&place[1..]).text("]");
    place(printer.text(" "), source);
    place(printer.text(", "), destination);
    place(printer.text(", ").value(element_count).text(", "), tag);
    if !stride.is_empty() {
        printer.text(", ").values(stride);
    }
    printer.attr_dict(start, &[]).text(" : ").types_of(&[source[0], destination[0], tag[0]]);
}
