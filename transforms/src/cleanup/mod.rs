//! Passes that simplify a program without changing its level.

mod blocks;
mod branches;
mod canonicalize;
mod cse;
mod inline;
mod sccp;
mod strip_debuginfo;
mod symbol_dce;

pub use canonicalize::{Canonicalize, RegionSimplification};
pub use cse::Cse;
pub use inline::Inline;
pub use sccp::Sccp;
pub use strip_debuginfo::StripDebugInfo;
pub use symbol_dce::SymbolDce;
use tessir_ir_core::pass::{Declared, PassDef};

pub(crate) const PASSES: &[&PassDef] =
    &[Canonicalize::DEF, Cse::DEF, Inline::DEF, Sccp::DEF, StripDebugInfo::DEF, SymbolDce::DEF];
