//! The checks that stand between a function and the callers that the compiler cannot see.
//!
//! Nothing is assumed of such a caller that the types do not say. A pass that gains from memref arguments being apart
//! is a [`StoragePass`], and [`Versioned`] gives it a test at the function's entry and a body to fall back on.
//! [`CheckArgumentSizes`] makes sure that dynamic sizes fit each other, and [`AddCEntries`] that descriptors fit types.

mod c_entries;
mod entry_values;
mod evident;
mod helpers;
mod index_ops;
mod overlap_test;
mod proved_calls;
mod proved_checks;
mod same_code;
mod size_checks;
mod versions;

pub use c_entries::AddCEntries;
pub(crate) use c_entries::{TENSOR_INPUT, TENSOR_OUTPUT};
pub use proved_calls::SkipProvedEntryTests;
pub use size_checks::CheckArgumentSizes;
use tessir_ir_core::pass::{Declared, PassDef};
pub use versions::{FALLBACK, StoragePass, Versioned, is_fallback};

pub(crate) const PASSES: &[&PassDef] = &[AddCEntries::DEF, CheckArgumentSizes::DEF, SkipProvedEntryTests::DEF];
