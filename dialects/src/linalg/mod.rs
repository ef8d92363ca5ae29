//! The `linalg` dialect: loop nests that are given by indexing maps and a scalar body.
//!
//! [`Structured`] views every such op alike, so a pass never needs to know a convolution from a [`Generic`].

mod attributes;
mod body;
mod build;
mod canonicalize;
mod expression;
mod fill_users;
mod named;
mod ops;
mod pack;
mod row;
mod softmax;
mod static_shapes;
mod structured;
mod syntax;
mod verify;
mod winograd;

pub use attributes::{ElementwiseKind, IndexingMaps, IteratorType, IteratorTypes, TypeFn, WindowSteps};
pub use body::make_body;
pub(crate) use build::{compute, filled, multiply_add, updated};
pub use build::{fill, generalize, generalize_where, generic, generic_with_body, named_op, transpose};
pub use named::*;
pub use ops::*;
pub use pack::{Pack, Relayout, UnPack};
#[doc(hidden)]
pub use softmax::EmptyRows;
pub use softmax::Softmax;
pub(crate) use softmax::softmax;
pub use structured::{IterationSpace, Structured};
use tessir_ir_core::{Dialect, Registry};
#[doc(hidden)]
pub use winograd::{Matrix, TileTransform};
pub use winograd::{WinogradFilterTransform, WinogradInputTransform, WinogradKind, WinogradOutputTransform};

use crate::arith::materialize_constant;
use crate::interfaces::{
    DestinationStyle, InitGroup, Requires, RequiresSizes, SimplifiesUsers, attach_decomposition, operands_agree,
};

pub(crate) fn register(registry: &mut Registry) {
    let mut structured: Vec<_> = ops::SPACES.to_vec();
    for &(def, ref row) in named::FAMILIES.iter().copied().flatten() {
        registry.attach::<row::Row>(def, row);
        structured.push((def, row));
    }
    let dialect = Dialect::new("linalg").with_constants(materialize_constant).with_ops(BODY_OPS);
    let dialect = dialect.with_ops(&[Softmax::DEF, Pack::DEF, UnPack::DEF]).with_ops(winograd::OPS);
    let dialect = dialect.with_enums(&[IteratorType::DEF, TypeFn::DEF, ElementwiseKind::DEF]);
    registry.add(dialect.with_ops(&structured.iter().map(|&(def, _)| def).collect::<Vec<_>>()));
    for (def, space) in structured {
        registry.attach::<dyn IterationSpace>(def, space);
        registry.attach::<dyn DestinationStyle>(def, &InitGroup(1));
    }
    registry.attach::<dyn SimplifiesUsers>(Fill::DEF, &fill_users::FillModel);
    attach_decomposition(registry, Softmax::DEF, &softmax::Model);
    attach_decomposition(registry, Pack::DEF, &pack::PackModel);
    attach_decomposition(registry, UnPack::DEF, &pack::UnPackModel);
    registry.attach::<dyn RequiresSizes>(Softmax::DEF, &Requires(operands_agree));
    registry.attach::<dyn RequiresSizes>(Pack::DEF, &pack::PackModel);
    registry.attach::<dyn RequiresSizes>(UnPack::DEF, &pack::UnPackModel);
    for def in winograd::OPS {
        attach_decomposition(registry, def, &winograd::Model);
        registry.attach::<dyn RequiresSizes>(def, &winograd::Model);
    }
}
