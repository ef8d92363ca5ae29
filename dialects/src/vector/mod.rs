//! The `vector` dialect. A scalable dimension has its smallest size on every target.

mod bufferize;
mod elements;
mod fold;
mod lanes;
mod masks;
mod memory;
mod ops;
mod rearrange;
mod transfer;
mod types;
mod verify;

pub use elements::{BitCast, FromElements, Step, ToElements, VScale};
pub use lanes::{POISON_LANE, flat_position, flat_shuffle, points};
pub use masks::{ConstantMask, CreateMask, uniform_mask};
pub use memory::{CompressStore, ExpandLoad, Gather, Load, MaskedLoad, MaskedStore, Scatter, Store, has_dense_rows};
pub use ops::*;
pub use rearrange::{
    Deinterleave, ExtractStridedSlice, InsertStridedSlice, Interleave, ScalableExtract, ScalableInsert, ShapeCast,
    Shuffle, Transpose,
};
use tessir_ir_core::{Dialect, Registry};
pub use transfer::{TransferRead, TransferWrite};
pub use types::{I64ArrayAttr, sizes};

use crate::interfaces::{Kernel, attach_semantics};

pub(crate) fn register(registry: &mut Registry) {
    let lists = [OPS, elements::OPS, masks::OPS, memory::OPS, rearrange::OPS, transfer::OPS];
    let dialect = lists.into_iter().fold(Dialect::new("vector").partial(), Dialect::with_ops);
    let dialect = dialect.with_enums(&[CombiningKind::DEF, Punctuation::DEF]);
    registry.add(dialect.with_constants(crate::arith::materialize_constant));
    attach_semantics(registry, SEMANTICS);
    bufferize::attach(registry);
}

static SEMANTICS: crate::interfaces::Semantics =
    &[(Fma::DEF, |_, _| Kernel::of_floats(|[a, b, c]| Ok(a.mul_add(b, c))))];
