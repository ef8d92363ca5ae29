//! Tests of the dialects through their public API.

mod files;
mod mutation;
mod named_ops;
