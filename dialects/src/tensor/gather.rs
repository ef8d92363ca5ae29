//! Reads and writes at coordinates that a tensor lists.

use tessir_ir_core::define::*;
use tessir_ir_core::{Extent, Folded, Ir, Op, Result, Value};

type_constraints! {
    Coordinates "ranked tensor of signless integer or index values" where |cx, ty| {
        RankedTensor::accepts(cx, ty) && SignlessIntegerOrIndex::accepts(cx, ty.element_or_self(cx))
    };
}

op! {
    list OPS;

    /// Collects the slices at listed coordinates.
    Gather = "tensor.gather" {
        operands { source: RankedTensor, indices: Coordinates }
        results { result: RankedTensor }
        attributes { gather_dims: DenseI64ArrayAttr }
        flags { is_unique as "unique" }
        traits [NoMemoryEffect]
        syntax "$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)? attr-dict
                `:` functional-type(operands, results)";
        verify |ir, op: Gather| verify_slices(ir, *op, op.source(ir), op.indices(ir), op.gather_dims(ir), op.result(ir));
        fold fold_gather;
        names &["gather"];
    }

    /// A tensor with the slices at listed coordinates replaced.
    Scatter = "tensor.scatter" {
        operands { source: RankedTensor, dest: RankedTensor, indices: Coordinates }
        results { result: RankedTensor }
        attributes { scatter_dims: DenseI64ArrayAttr }
        flags { is_unique as "unique" }
        traits [NoMemoryEffect]
        syntax "$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)` (`unique` $unique^)? attr-dict
                `:` functional-type(operands, results)";
        verify verify_scatter;
        names &["scatter"];
    }
}

/// Checks that `slices` holds a slice of `whole` for each of `indices`, whose coordinates are in the dimensions `dims`.
fn verify_slices(ir: &Ir, op: Op, whole: Value, indices: Value, dims: &[i64], slices: Value) -> Result {
    let [whole_shape, indices, found] =
        [whole, indices, slices].map(|value| value.ty(ir).shape(ir).unwrap_or_default());
    op.require(ir, !dims.is_empty(), "expects a non-empty list of dimensions")?;
    let are_dims =
        dims.is_sorted_by(|a, b| a < b) && dims.iter().all(|&dim| (0..whole_shape.len() as i64).contains(&dim));
    op.require(ir, are_dims, format_args!("expects increasing dimensions below the rank, {}", whole_shape.len()))?;
    let batch = indices.split_last().filter(|(length, _)| length.fixed() == Some(dims.len() as i64));
    let (_, batch) =
        batch.ok_or_else(|| op.error(ir, "expects the last size of the indices to be the number of dimensions"))?;
    let has_shape = |indexed: Option<Extent>| {
        let slice = whole_shape
            .iter()
            .zip(0..)
            .filter_map(|(&size, dim)| if dims.contains(&dim) { indexed } else { Some(size) });
        batch.iter().copied().chain(slice).eq(found.iter().copied())
    };
    let fits =
        whole.ty(ir).element(ir) == slices.ty(ir).element(ir) && (has_shape(Some(Extent::new(1))) || has_shape(None));
    op.require(ir, fits, "expects the slices to have the leading sizes of the indices, then the sizes of one slice")
}

fn verify_scatter(ir: &Ir, op: Scatter) -> Result {
    verify_slices(ir, *op, op.dest(ir), op.indices(ir), op.scatter_dims(ir), op.source(ir))?;
    op.require(ir, op.is_unique(ir), "requires 'unique' attribute to be set")
}

fn fold_gather(ir: &Ir, gather: Gather) -> Option<Folded> {
    Some(ir.uniform_attr(gather.source(ir).constant(ir)?.as_uniform(ir)?, gather.result(ir).ty(ir))?.into())
}
