#![doc = include_str!("../README.md")]

mod clang;
mod cranelift;
mod engine;
mod error;
mod header;
mod interface;
#[doc(hidden)]
pub mod numpy;

pub use clang::{Artifact, ArtifactKind, Clang};
pub use engine::{Access, Argument, Backend, Engine, Function, HostError, Program};
pub use error::{Error, Mismatch, Result};
pub use header::c_header;
pub use interface::{Exports, Form, Parameter, Signature};
pub use tessir_analysis::array::{Array, ArrayView, ArrayViewMut, ElementType};
use tessir_dialects::func::Func;
use tessir_ir_core::{Ir, Op};

/// Runs `work` in a span that `--mlir-timing` and the progress line know by `name`.
fn phase<T>(name: &str, work: impl FnOnce() -> T) -> T {
    tracing::info_span!("phase", name = %name).in_scope(work)
}

/// The functions, globals and whatever else `module` holds.
fn members(ir: &Ir, module: Op) -> impl Iterator<Item = Op> {
    module.regions(ir).iter().flat_map(|region| region.ops(ir))
}

fn functions(ir: &Ir, module: Op) -> impl Iterator<Item = Func> {
    members(ir, module).filter_map(|op| Func::cast(ir, op))
}
