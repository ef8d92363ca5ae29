//! Passes that simplify a program without changing its level.

mod blocks;
mod branches;
mod canonicalize;
mod casts;
mod cse;
mod dead_values;
mod fma;
mod forwarding;
mod inline;
mod sccp;
mod sink;
mod sizes;
mod strip_debuginfo;
mod symbol_dce;

pub(crate) use blocks::simplify as simplify_blocks;
pub use canonicalize::{Canonicalize, RegionSimplification};
pub use casts::ReconcileUnrealizedCasts;
pub use cse::Cse;
pub use dead_values::RemoveDeadValues;
pub use fma::MathUpliftToFma;
pub use inline::Inline;
pub use sccp::Sccp;
pub use sink::ControlFlowSink;
pub use sizes::{ResolveRankedShapedTypeResultDims, ResolveShapedTypeResultDims};
pub use strip_debuginfo::StripDebugInfo;
pub use symbol_dce::SymbolDce;
use tessir_ir_core::pass::{Declared, PassDef};

pub(crate) const PASSES: &[&PassDef] = &[
    Canonicalize::DEF,
    ControlFlowSink::DEF,
    Cse::DEF,
    Inline::DEF,
    MathUpliftToFma::DEF,
    ReconcileUnrealizedCasts::DEF,
    RemoveDeadValues::DEF,
    ResolveRankedShapedTypeResultDims::DEF,
    ResolveShapedTypeResultDims::DEF,
    Sccp::DEF,
    StripDebugInfo::DEF,
    SymbolDce::DEF,
];
