//! Ops that tell a buffer's address and layout.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Extent, Ir, Op, OpState, Parser, Printer, Result, Type, Use, Value};

use super::casts::sharper_source;
use super::types::contiguous_like;
use crate::arith;
use crate::geometry::{Mixed, Slice};

op! {
    list OPS;

    /// The address of a buffer's allocation.
    ExtractAlignedPointerAsIndex = "memref.extract_aligned_pointer_as_index" {
        operands { source: AnyMemRef }
        results { result: Index = _ }
        traits [Pure]
        syntax "$source `:` type($source) `->` type($result) attr-dict";
        names &["intptr"];
    }

    /// A buffer's allocation as a memref of rank 0, its offset, its sizes and its strides.
    ExtractStridedMetadata = "memref.extract_strided_metadata" {
        operands { source: StridedMemRef }
        results { base_buffer: StridedMemRef, offset: Index, sizes: Variadic<Index>, strides: Variadic<Index> }
        traits [Pure]
        parse parse_metadata;
        print print_metadata;
        verify verify_metadata;
        canonicalize use_static_metadata;
        names &["base_buffer", "offset", "sizes", "strides"];
    }
}

impl ExtractStridedMetadata {
    /// Makes the op for the strided `source`.
    pub fn create(builder: &mut Builder<'_>, source: Value) -> Self {
        let ty = source.ty(builder);
        let base = contiguous_like(builder, ty, &[]);
        let indices = vec![Type::INDEX; ty.rank(builder).unwrap_or_default()];
        Self::build(builder, source, base, Type::INDEX, &indices, &indices)
    }

    /// The one offset, the sizes and the strides: static where the source's type has them.
    pub(super) fn layout(self, ir: &Ir) -> Slice {
        let mut items = self.items(ir).map(|(value, extent)| extent.fixed().map_or(value.into(), Mixed::Static));
        let mut take = |count: usize| items.by_ref().take(count).collect();
        let rank = self.sizes(ir).len();
        Slice { offsets: take(1), sizes: take(rank), strides: take(rank) }
    }

    /// Each result but the first, with what the source's type says of it.
    fn items(self, ir: &Ir) -> impl Iterator<Item = (Value, Extent)> {
        let ty = self.source(ir).ty(ir);
        let (strides, offset) = ty.strides_and_offset(ir).expect("the source is strided");
        let extents = [offset].into_iter().chain(ty.shape(ir).unwrap_or_default().iter().copied()).chain(strides);
        self.results(ir)[1..].iter().copied().zip(extents)
    }
}

fn parse_metadata(parser: &mut Parser, state: &mut OpState) -> Result {
    let source = parser.operand()?;
    let ty = parser.colon_type()?;
    parser.expect("->")?;
    state.add_operands(&[parser.resolve(source, ty)?]).add_results(&parser.types()?);
    parser.attr_dict(state)
}

fn print_metadata(printer: &mut Printer, ir: &Ir, op: Op) {
    printer.text(" ").typed_values(op.operands(ir)).text(" -> ").types_of(op.results(ir)).attr_dict(op, &[]);
}

fn verify_metadata(ir: &Ir, metadata: ExtractStridedMetadata) -> Result {
    let source = metadata.source(ir).ty(ir);
    let has_base = metadata.base_buffer(ir).ty(ir) == contiguous_like(ir, source, &[]);
    metadata.require(
        ir,
        has_base,
        "base buffer must be a memref of rank 0 with the source's elements and memory space",
    )?;
    metadata.require(
        ir,
        Some(metadata.sizes(ir).len()) == source.rank(ir),
        "must give a size and a stride for each dimension",
    )
}

fn use_static_metadata(builder: &mut Builder, metadata: ExtractStridedMetadata) -> Option<Changed> {
    if let Some(source) = sharper_source(builder, metadata.source(builder)) {
        builder.set_operand(Use::new(*metadata, 0), source);
        return Some(Changed);
    }
    let used = metadata.items(builder).filter(|(value, _)| value.is_used(builder));
    let known: Vec<_> = used.filter_map(|(value, extent)| Some((value, extent.fixed()?))).collect();
    for &(value, number) in &known {
        let constant = arith::index_constant(builder, number);
        builder.replace_uses(value, constant);
    }
    (!known.is_empty()).then_some(Changed)
}
