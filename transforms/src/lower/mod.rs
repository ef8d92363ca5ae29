//! Passes that replace structured ops with plainer ones, down to the [core].

mod affine;
mod aggregates;
mod arith_expand;
pub(crate) mod arithmetic;
mod c_wrappers;
mod complex;
pub mod core;
mod linalg_to_loops;
mod loops;
mod memref_expand;
mod outline;
mod scf_to_cf;
mod scopes;
mod small_floats;
mod strided;
mod strided_metadata;
mod threads;
mod to_linalg;
mod vector;
mod wider_floats;

pub use affine::{AffineExpandIndexOps, AffineExpandIndexOpsAsAffine, LowerAffine};
pub use aggregates::DecomposeAggregateOps;
pub use arith_expand::ArithExpand;
pub use c_wrappers::LlvmRequestCWrappers;
pub use complex::{ComplexRange, ConvertComplexToStandard};
pub use linalg_to_loops::{ConvertLinalgToAffineLoops, ConvertLinalgToLoops, ConvertLinalgToParallelLoops};
pub use memref_expand::MemRefExpand;
pub use scf_to_cf::ConvertScfToCf;
pub(crate) use scf_to_cf::replace_parallel_loop;
pub use scopes::OutlineAllocaScopes;
pub use strided_metadata::ExpandStridedMetadata;
use tessir_ir_core::pass::{Declared, PassDef};
pub use threads::{OutlineParallelLoops, THREADS};
pub(crate) use to_linalg::convert_pad;
pub use to_linalg::{ConvertElementwiseToLinalg, ConvertTensorToLinalg, LinalgGeneralizeNamedOps};
pub use vector::{ConvertVectorToScf, LowerVectorMask, LowerVectorMultiReduction, LowerVectorOps, ReductionStrategy};
pub use wider_floats::{ArithEmulateUnsupportedFloats, MathExtendToSupportedTypes, MathFloat, WideFloat};

pub(crate) const PASSES: &[&PassDef] = &[
    ArithEmulateUnsupportedFloats::DEF,
    ArithExpand::DEF,
    ConvertElementwiseToLinalg::DEF,
    AffineExpandIndexOps::DEF,
    AffineExpandIndexOpsAsAffine::DEF,
    ConvertComplexToStandard::DEF,
    ConvertLinalgToAffineLoops::DEF,
    ConvertLinalgToLoops::DEF,
    ConvertLinalgToParallelLoops::DEF,
    ConvertScfToCf::DEF,
    ConvertTensorToLinalg::DEF,
    ConvertVectorToScf::DEF,
    DecomposeAggregateOps::DEF,
    ExpandStridedMetadata::DEF,
    LinalgGeneralizeNamedOps::DEF,
    LlvmRequestCWrappers::DEF,
    LowerAffine::DEF,
    LowerVectorMask::DEF,
    LowerVectorMultiReduction::DEF,
    LowerVectorOps::DEF,
    MathExtendToSupportedTypes::DEF,
    MemRefExpand::DEF,
    OutlineAllocaScopes::DEF,
    OutlineParallelLoops::DEF,
];
