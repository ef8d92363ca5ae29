//! Concatenation.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Extent, Folded, Ir, Result, Value};

use super::casts::{merge_sizes, sharpen_result, sharper_source};
use crate::geometry::{has_static_operands, is_valid_shape};

op! {
    list OPS;

    /// Joins tensors along one dimension.
    Concat = "tensor.concat" {
        operands { inputs: Variadic<RankedTensor> }
        results { result: RankedTensor }
        attributes { dim: I64Attr }
        traits [Pure]
        syntax "`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)";
        verify verify_concat;
        speculatable has_static_operands;
fold fold_single;
        canonicalize sharpen;
        names &["concat"];
    }
}

impl Concat {
    /// The dimension along which the inputs are joined.
    pub fn dimension(self, ir: &Ir) -> usize {
        self.dim(ir) as usize
    }

    /// What the types of `inputs` and of the result say of the result's sizes, unless they contradict each other.
    fn joined_shape(self, ir: &Ir, inputs: &[Value]) -> Option<Vec<Extent>> {
        let joined = |(dim, &stated): (usize, &Extent)| {
            let mut sizes = inputs.iter().map(|input| input.ty(ir).shape(ir).unwrap_or_default()[dim]);
            if dim == self.dimension(ir) {
                merge_sizes(stated, sizes.fold(Extent::new(0), |sum, size| sum + size))
            } else {
                sizes.try_fold(stated, merge_sizes)
            }
        };
        self.result(ir).ty(ir).shape(ir)?.iter().enumerate().map(joined).collect()
    }
}

fn verify_concat(ir: &Ir, concat: Concat) -> Result {
    let inputs = concat.inputs(ir);
    let ty = concat.result(ir).ty(ir);
    concat.require(ir, !inputs.is_empty(), "requires at least one input")?;
    let is_alike = |input: &Value| input.ty(ir).rank(ir) == ty.rank(ir) && input.ty(ir).element(ir) == ty.element(ir);
    concat.require(ir, inputs.iter().all(is_alike), "expects inputs with the rank and element type of the result")?;
    let is_dimension = (0..ty.rank(ir).unwrap_or_default() as i64).contains(&concat.dim(ir));
    concat.require(ir, is_dimension, "concatenation dim must be less than the tensor rank")?;
    concat.require(ir, concat.joined_shape(ir, inputs).is_some(), "has static sizes that contradict each other")
}

fn fold_single(ir: &Ir, concat: Concat) -> Option<Folded> {
    let &[input] = concat.inputs(ir) else { return None };
    Some(input.into())
}

fn sharpen(builder: &mut Builder, concat: Concat) -> Option<Changed> {
    let inputs: Vec<_> =
        concat.inputs(builder).iter().map(|&input| sharper_source(builder, input).unwrap_or(input)).collect();
    let shape = concat.joined_shape(builder, &inputs).filter(|shape| is_valid_shape(shape))?;
    if inputs == concat.inputs(builder) && shape == concat.result(builder).ty(builder).shape(builder)? {
        return None;
    }
    builder.set_operands(concat, &inputs);
    sharpen_result(builder, *concat, &shape);
    Some(Changed)
}
