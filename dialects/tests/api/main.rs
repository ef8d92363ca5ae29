//! Tests of the dialects through their public API.

mod bytecode;
mod declarations;
mod mutation;
mod named_ops;
