#![doc = include_str!("../README.md")]

pub mod affine;
pub mod arith;
mod arrays;
mod blocks;
mod bufferizable;
pub mod bufferization;
mod bytecode;
pub mod cf;
pub mod complex;
pub mod core;
pub mod func;
mod geometry;
pub mod index;
pub mod interfaces;
pub mod linalg;
pub mod math;
pub mod memref;
pub mod ml_program;
pub mod requirements;
pub mod scf;
pub mod shaped;
pub mod tensor;
pub mod tm_tensor;
mod typing;
pub mod ub;
pub mod vector;

pub use bufferizable::attach_elementwise;
use tessir_ir_core::{Dialect, Registry};

/// A registry with all dialects of this crate.
pub fn registry() -> Registry {
    let mut registry = Registry::new();
    affine::register(&mut registry);
    arith::register(&mut registry);
    bufferization::register(&mut registry);
    cf::register(&mut registry);
    complex::register(&mut registry);
    core::register(&mut registry);
    func::register(&mut registry);
    index::register(&mut registry);
    linalg::register(&mut registry);
    math::register(&mut registry);
    memref::register(&mut registry);
    ml_program::register(&mut registry);
    scf::register(&mut registry);
    tensor::register(&mut registry);
    tm_tensor::register(&mut registry);
    ub::register(&mut registry);
    vector::register(&mut registry);
    // Functions and globals state their linkage with an attribute of this dialect.
    registry.add(Dialect::new("llvm").partial().with_attributes(&["linkage"]));
    bufferizable::attach(&mut registry);
    requirements::attach(&mut registry);
    bytecode::attach(&mut registry);
    registry
}
