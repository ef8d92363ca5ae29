//! Passes that simplify structured ops on tensors.

mod constants;
mod draft;
mod expand;
mod fuse;
mod inits;
mod prune;
mod scalars;
mod specialize;
mod unit_dims;

pub use constants::LinalgFoldConstantTransposes;
pub use fuse::LinalgFuseElementwiseOps;
pub use inits::LinalgSeparateInits;
pub use scalars::LinalgInlineScalarOperands;
pub use specialize::LinalgSpecializeGenericOps;
use tessir_dialects::linalg::Structured;
use tessir_ir_core::pass::{Declared, PassDef};
use tessir_ir_core::{Ir, Op, TypeKind, Value};
pub use unit_dims::LinalgFoldUnitExtentDims;

/// The structured ops on tensors within `root`, each after those that it uses.
fn tensor_ops(ir: &Ir, root: Op) -> Vec<Structured> {
    root.walk_post_order(ir).filter_map(|op| Structured::cast(ir, op)).filter(|op| !op.is_on_buffers(ir)).collect()
}

/// Whether `value` is a tensor with an encoding. That may speak of the dimensions, so it must not be reshaped.
fn has_encoding(ir: &Ir, value: Value) -> bool {
    matches!(value.ty(ir).kind(ir), TypeKind::Tensor { encoding: Some(_), .. })
}

pub(crate) const PASSES: &[&PassDef] = &[
    LinalgFoldConstantTransposes::DEF,
    LinalgFoldUnitExtentDims::DEF,
    LinalgFuseElementwiseOps::DEF,
    LinalgInlineScalarOperands::DEF,
    LinalgSeparateInits::DEF,
    LinalgSpecializeGenericOps::DEF,
];
