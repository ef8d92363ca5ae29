//! The `linalg` dialect: loop nests that are given by indexing maps and a scalar body.
//!
//! [`Structured`] views every such op alike, so a pass never needs to know a convolution from a [`Generic`].

mod attributes;
mod body;
mod bufferize;
mod canonicalize;
mod named;
mod ops;
mod row;
mod structured;
mod syntax;
mod verify;

pub use attributes::{ElementwiseKind, IndexingMaps, IteratorType, IteratorTypes, TypeFn, WindowSteps};
pub(crate) use bufferize::{ElementwiseModel, attach_elementwise, pointwise};
pub use named::*;
pub use ops::*;
pub use structured::{IterationSpace, Structured};
use tessir_ir_core::{Dialect, Registry};

use crate::arith::materialize_constant;
use crate::interfaces::{DestinationStyle, InitGroup};

pub(crate) fn register(registry: &mut Registry) {
    let mut structured: Vec<_> = ops::SPACES.to_vec();
    for &(def, ref row) in named::FAMILIES.iter().copied().flatten() {
        registry.attach::<row::Row>(def, row);
        structured.push((def, row));
    }
    let dialect = Dialect::new("linalg").partial().with_constants(materialize_constant).with_ops(BODY_OPS);
    let dialect = dialect.with_enums(&[IteratorType::DEF, TypeFn::DEF, ElementwiseKind::DEF]);
    registry.add(dialect.with_ops(&structured.iter().map(|&(def, _)| def).collect::<Vec<_>>()));
    for (def, space) in structured {
        registry.attach::<dyn IterationSpace>(def, space);
        registry.attach::<dyn DestinationStyle>(def, &InitGroup(1));
        bufferize::attach(registry, def);
    }
}
