//! Prepares the pads of a time step, so that none of them is a copy in the end.

use tessir_dialects::linalg::{self, Structured};
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::tensor::{self, ExtractSlice, InsertSlice, Pad};
use tessir_ir_core::{Builder, Ir, Use, Value};

use super::carried::{FreshResult, MAX_USES};
use super::slices::{Margins, boundary, is_thin};

/// Makes a stencil that reads slices of `pad` take the source from there too.
///
/// The stencil then cannot overwrite the source, which `affine-fold-padding` needs to stay as it is. That is for
/// the temporaries of a step: a carried tensor that is still read is not overwritten anyway.
pub(super) fn read_source_through(ir: &mut Ir, pad: Pad) {
    let source = pad.source(ir);
    let padded = pad.result(ir);
    let is_slice = |&input: &Value| ExtractSlice::defining(ir, input).is_some_and(|slice| slice.source(ir) == padded);
    let is_stencil_input = |operand: &Use| {
        Structured::cast(ir, operand.user())
            .is_some_and(|op| operand.position() < op.inputs(ir).len() && op.inputs(ir).iter().any(is_slice))
    };
    let inputs: Vec<Use> = source.uses(ir).take(MAX_USES).filter(is_stencil_input).collect();
    let is_temporary = source.defining_op(ir).is_some();
    if !is_temporary || inputs.is_empty() || pad.uniform_value(ir).is_none() || margins_of(ir, pad).is_none() {
        return;
    }
    let builder = &mut Builder::after(ir, pad);
    let interior = Slice::contiguous(pad.low_sizes(builder), tensor::sizes(builder, source));
    let ty = source.ty(builder);
    let centre = ExtractSlice::create_typed(builder, padded, &interior, ty).result(builder);
    inputs.into_iter().for_each(|input| ir.set_operand(input, centre));
}

/// Computes the source of `pad` in the interior of a new tensor, and fills only the boundary of that.
pub(super) fn compute_within(ir: &mut Ir, pad: Pad) -> Option<()> {
    let source = pad.source(ir);
    let part = FreshResult::of(ir, source).filter(|part| part.op.block(ir) == pad.block(ir))?;
    let value = pad.uniform_value(ir).filter(|value| !value.is_defined_within(ir, *pad))?;
    let margins = margins_of(ir, pad)?;

    let builder = &mut Builder::before(ir, *part.op);
    let sizes = tensor::sizes(builder, part.empty(builder));
    let widened = |(size, [before, after]): (&Mixed, &Margins)| size.add(builder, Mixed::Static(before + after));
    let shape: Vec<Mixed> = sizes.iter().zip(&margins).map(widened).collect();
    let element = value.ty(builder);
    let empty = tensor::Empty::create(builder, &shape, element).result(builder);
    let interior = Slice::contiguous(margins.iter().map(|&[before, _]| Mixed::Static(before)).collect(), sizes);
    let ty = source.ty(builder);
    let destination = ExtractSlice::create_typed(builder, empty, &interior, ty).result(builder);
    part.redirect(ir, destination);

    let builder = &mut Builder::before(ir, pad);
    let mut result = InsertSlice::create(builder, source, empty, &interior).result(builder);
    for slab in boundary(builder, shape, &interior, &margins) {
        let old = ExtractSlice::create(builder, result, &slab).result(builder);
        let filled = linalg::fill(builder, value, old).results(builder)[0];
        result = InsertSlice::create(builder, filled, result, &slab).result(builder);
    }
    let ty = pad.result(builder).ty(builder);
    let result = tensor::cast(builder, result, ty);
    ir.replace(pad, &[result]);
    Some(())
}

fn margins_of(ir: &Ir, pad: Pad) -> Option<Vec<Margins>> {
    let sides = pad.low_sizes(ir).into_iter().zip(pad.high_sizes(ir));
    sides.map(|(low, high)| Some([low.constant(ir)?, high.constant(ir)?]).filter(is_thin)).collect()
}
