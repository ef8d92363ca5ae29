//! Tests of the dialects through their public API.

mod declarations;
mod bytecode;
mod mutation;
mod named_ops;
