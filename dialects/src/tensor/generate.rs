//! Tensors that are made from their sizes.

use tessir_ir_core::define::*;
use tessir_ir_core::{Block, Builder, Changed, Ir, Op, Result, Type, Value};

use super::casts::sharpen_result;
use crate::geometry::Mixed;

op! {
    list OPS;

    /// A tensor whose elements are unspecified. It only carries a shape.
    Empty = "tensor.empty" {
        operands { dynamic_sizes: Variadic<Index> }
        results { result: RankedTensor }
        traits [Pure]
        syntax "`(` $dynamic_sizes `)` attr-dict `:` type($result)";
        verify |ir, empty: Empty| verify_dynamic_sizes(ir, *empty, empty.dynamic_sizes(ir));
        speculatable |ir, empty: Empty| empty.dynamic_sizes(ir).is_empty();
        canonicalize |builder, op| fold_dynamic_sizes(builder, op, 0);
    }

    /// Computes each element from its indices.
    Generate = "tensor.generate" {
        operands { dynamic_sizes: Variadic<Index> }
        results { result: RankedTensor }
        regions { body: SingleBlock }
        traits [RecursiveEffects]
        syntax "$dynamic_sizes $body attr-dict `:` type($result)";
        verify |ir, generate: Generate| verify_dynamic_sizes(ir, *generate, generate.dynamic_sizes(ir));
        verify_regions |ir, generate: Generate| verify_element_body(ir, *generate, generate.body(ir));
        canonicalize |builder, op| fold_dynamic_sizes(builder, op, 0);
        names &["generated"];
    }

    /// Gives one element of a `tensor.generate` or a `tensor.pad`.
    Yield = "tensor.yield" {
        operands { value: Any }
        traits [Pure, Terminator, ReturnLike]
        syntax "$value attr-dict `:` type($value)";
        parent &["tensor.generate", "tensor.pad"];
    }
}

impl Empty {
    /// Makes the op, with a type that has no encoding.
    pub fn create(builder: &mut Builder<'_>, sizes: &[Mixed], element: Type) -> Self {
        let ty = builder.tensor_type(&Mixed::shape(sizes), element);
        Self::build(builder, &Mixed::operands(sizes), ty)
    }

    /// The sizes of the result.
    pub fn sizes(self, ir: &Ir) -> Vec<Mixed> {
        Mixed::sizes(ir, self.result(ir).ty(ir), self.dynamic_sizes(ir))
    }
}

pub(super) fn verify_dynamic_sizes(ir: &Ir, op: Op, sizes: &[Value]) -> Result {
    let found = sizes.len();
    let wanted = op.results(ir)[0].ty(ir).dynamic_dim_count(ir);
    op.require(ir, found == wanted, format_args!("incorrect number of dynamic sizes, has {found}, expected {wanted}"))
}

/// Checks that `body` takes the indices of an element of the result of `op`, and yields such an element.
pub(super) fn verify_element_body(ir: &Ir, op: Op, body: Block) -> Result {
    let ty = op.results(ir)[0].ty(ir);
    let indices = body.arguments(ir);
    op.require(ir, ty.rank(ir) == Some(indices.len()), "must have one body argument per dimension")?;
    op.require(ir, indices.iter().all(|index| index.ty(ir) == Type::INDEX), "expects all body arguments to be index")?;
    let element = body.last_op(ir).and_then(|last| Yield::cast(ir, last)).map(|last| last.value(ir).ty(ir));
    op.require(ir, element == ty.element(ir), "body must end with a 'tensor.yield' of the element type")
}

/// Moves constants into the result's type from the operands from `first` on, which are its dynamic sizes.
pub(super) fn fold_dynamic_sizes(builder: &mut Builder, op: Op, first: usize) -> Option<Changed> {
    let (others, dynamic_sizes) = op.operands(builder).split_at(first);
    let sizes = Mixed::sharper_sizes(builder, op.results(builder)[0].ty(builder), dynamic_sizes)?;
    let operands = [others, &Mixed::operands(&sizes)].concat();
    builder.set_operands(op, &operands);
    sharpen_result(builder, op, &Mixed::shape(&sizes));
    Some(Changed)
}
