#![doc = include_str!("../README.md")]

mod clang;
mod error;
mod header;

pub use clang::{Artifact, ArtifactKind, Clang};
pub use error::{Error, Result};
pub use header::c_header;

/// Runs `work` in a span that `--mlir-timing` and the progress line know by `name`.
fn phase<T>(name: &str, work: impl FnOnce() -> T) -> T {
    tracing::info_span!("phase", name = %name).in_scope(work)
}
