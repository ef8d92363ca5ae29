//! Ops that read and write buffers.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Ir, Op, Result, Value};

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
