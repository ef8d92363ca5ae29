#![doc = include_str!("../README.md")]

pub mod access;
pub mod array;
mod buffer_origins;
pub mod bufferization;
mod call_graph;
mod cfg_picture;
pub mod dependence;
mod dot;
pub mod escape;
mod forest;
pub mod fusion;
pub mod interpret;
mod liveness;
mod loop_depths;
pub mod presburger;
pub mod schedule;
pub mod statistics;
pub mod storage;
mod symbol_uses;

pub use buffer_origins::{BufferOrigins, Flow, Origin};
pub use call_graph::{CallGraph, Component, is_exported};
pub use cfg_picture::cfg_to_dot;
pub use liveness::Liveness;
pub use loop_depths::LoopDepths;
pub use symbol_uses::referenced_symbols;
use tessir_ir_core::Registry;

/// A registry with all dialects, and the models that the analyses attach to their ops.
pub fn registry() -> Registry {
    let mut registry = tessir_dialects::registry();
    interpret::register(&mut registry);
    registry
}
