//! The three transforms around the batch product of a Winograd convolution.

mod matrices;
mod transform;

pub use matrices::Matrix;
use tessir_ir_core::define::*;
use tessir_ir_core::{EnumStorage, Ir, Op, Result, Type};
pub(super) use transform::Model;
pub use transform::TileTransform;

use super::structured::shape_of;

enum_attr! {
    /// `F_m_r` computes `m` outputs of a filter of length `r` at a time.
    pub enum WinogradKind: EnumStorage::Integer(Type::I32) => { F2x3 "F_2_3" = 0, F4x3 "F_4_3" = 1, F2x5 "F_2_5" = 2 }
}

type_constraints! {
    Images "4D tensor of floating-point values"
        where |cx, ty| ty.is_tensor(cx) && ty.rank(cx) == Some(4) && ty.element_or_self(cx).is_float(cx);
    Tiles "6D tensor of floating-point values"
        where |cx, ty| ty.is_tensor(cx) && ty.rank(cx) == Some(6) && ty.element_or_self(cx).is_float(cx);
}

macro_rules! transforms {
    ($($(#[doc = $doc:expr])* $handle:ident $name:literal: $from:ident -> $to:ident;)*) => {
        op! {
            list OPS;
            $($(#[doc = $doc])* $handle = $name {
                operands { input: $from, output: $to }
                results { result: $to = same(output) }
                attributes { fmr: WinogradKind }
                traits [NoMemoryEffect]
                syntax "attr-dict `fmr` `(` $fmr `)` `ins` `(` $input `:` type($input) `)` \
                        `outs` `(` $output `:` type($output) `)` `->` type($result)";
                verify verify;
            })*
        }
    };
}

transforms! {
    /// Transforms filters, indexed `[f, row, column, c]`, to tiles indexed `[row, column, c, f]`.
    WinogradFilterTransform "linalg.winograd_filter_transform": Images -> Images;
    /// Transforms images, indexed `[n, h, w, c]`, to overlapping tiles indexed `[row, column, down, across, n, c]`.
    WinogradInputTransform "linalg.winograd_input_transform": Images -> Tiles;
    /// Transforms tiles, indexed `[row, column, down, across, n, f]`, and adds them to images indexed `[n, h, w, f]`.
    WinogradOutputTransform "linalg.winograd_output_transform": Tiles -> Images;
}

fn verify(ir: &Ir, op: Op) -> Result {
    let &[input, output] = op.operands(ir) else { unreachable!("the three ops have these operands") };
    let transform = TileTransform::of(ir, op);
    let element = output.ty(ir).element_or_self(ir);
    op.require(ir, input.ty(ir).element(ir) == Some(element), "expected one element type")?;
    let expected = transform.output_shape(shape_of(ir, input));
    let expected = expected.ok_or_else(|| op.error(ir, "has an input whose shape does not suit its 'fmr'"))?;
    let expected = ir.tensor_type(&expected, element);
    let fits = output.ty(ir).has_compatible_shape(ir, expected);
    op.require(ir, fits, format_args!("expected the output to fit '{}'", expected.to_text(ir)))
}
