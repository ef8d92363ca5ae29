//! The `vector` dialect. The interpreter gives a scalable dimension its smallest size.

mod accumulation;
mod contraction;
mod elements;
mod fold;
mod lanes;
mod masking;
mod masks;
mod memory;
mod ops;
mod rearrange;
mod transfer;
mod type_cast;
mod types;
mod verify;

#[doc(hidden)]
pub use accumulation::{Accumulation, Round, ScanOrder, Start};
pub use contraction::{Contract, IteratorType, IteratorTypes, MultiReduction, OuterProduct, Scan};
pub use elements::{BitCast, FromElements, Step, ToElements, VScale};
#[doc(hidden)]
pub use lanes::{POISON_LANE, flat_shuffle};
pub use masking::{Mask, Yield, enclosing_mask};
pub use masks::{ConstantMask, CreateMask};
pub use memory::{CompressStore, ExpandLoad, Gather, Load, MaskedLoad, MaskedStore, Scatter, Store, has_dense_rows};
pub use ops::*;
pub use rearrange::{
    Deinterleave, ExtractStridedSlice, InsertStridedSlice, Interleave, ScalableExtract, ScalableInsert, ShapeCast,
    Shuffle, Transpose,
};
use tessir_ir_core::{Dialect, Registry};
pub use transfer::{TransferRead, TransferWrite};
pub use type_cast::TypeCast;
pub use types::sizes;

pub use crate::arrays::I64ArrayAttr;
#[doc(hidden)]
pub use crate::geometry::{flat_position, points};
use crate::interfaces::{Kernel, Semantics, ViewLike, attach_semantics};
pub use crate::typing::is_scalable;

pub(crate) fn register(registry: &mut Registry) {
    let lists = [
        OPS,
        &[TypeCast::DEF],
        contraction::OPS,
        elements::OPS,
        masking::OPS,
        masks::OPS,
        memory::OPS,
        rearrange::OPS,
        transfer::OPS,
    ];
    let dialect = lists.into_iter().fold(Dialect::new("vector"), Dialect::with_ops);
    let dialect = dialect.with_enums(&[CombiningKind::DEF, IteratorType::DEF, Punctuation::DEF]);
    registry.add(dialect.with_constants(crate::arith::materialize_constant));
    attach_semantics(registry, SEMANTICS);
    registry.attach::<dyn ViewLike>(TypeCast::DEF, &type_cast::ViewModel);
}

static SEMANTICS: Semantics = &[(Fma::DEF, |_, _| Kernel::of_floats(|[a, b, c]| Ok(a.mul_add(b, c))))];
