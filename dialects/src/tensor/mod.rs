//! The `tensor` dialect: makes, reads and rearranges immutable arrays.

mod casts;
mod concat;
mod elements;
mod gather;
mod generate;
mod pad;
mod requirements;
mod reshape;
mod sizes;
mod slices;

pub use casts::{Bitcast, Cast, cast};
pub(crate) use casts::{merge_sizes, replace_with_cast, sharper_source, with_shape};
pub use concat::Concat;
pub use elements::{Extract, FromElements, Insert, Splat};
pub use gather::{Gather, Scatter};
pub use generate::{Empty, Generate, Yield};
pub use pad::Pad;
pub use reshape::{CollapseShape, ExpandShape, Reshape};
pub use sizes::{Dim, Rank, dim, sizes};
pub use slices::{ExtractSlice, InsertSlice, ParallelInsertSlice};
use tessir_ir_core::{Dialect, Registry};

use crate::arith::materialize_constant;
use crate::interfaces::{DestinationStyle, InitGroup};

pub(crate) fn register(registry: &mut Registry) {
    let ops = [
        casts::OPS,
        concat::OPS,
        elements::OPS,
        gather::OPS,
        generate::OPS,
        pad::OPS,
        reshape::OPS,
        sizes::OPS,
        slices::OPS,
    ];
    registry.add(Dialect::new("tensor").with_ops(&ops.concat()).with_constants(materialize_constant));
    for def in [Insert::DEF, InsertSlice::DEF] {
        registry.attach::<dyn DestinationStyle>(def, &InitGroup(1));
    }
    requirements::attach(registry);
    sizes::attach(registry);
}
