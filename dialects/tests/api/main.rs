//! Tests of the dialects through their public API.

mod bytecode;
mod declarations;
mod impossible_shapes;
mod mutation;
mod named_ops;
mod requirements;
