//! From tensors to buffers.

mod annotate;
mod body;
mod borders;
mod concats;
mod empty_starts;
mod empty_tensors;
mod equivalent_results;
mod expand;
mod function_values;
mod globals;
mod layouts;
mod ml_program;
mod one_shot;
mod report;
mod rewriter;
mod signatures;
mod support;
mod types;

pub use empty_tensors::{EliminateEmptyTensors, EmptyTensorToAllocTensor};
pub use equivalent_results::DropEquivalentBufferResults;
pub use layouts::Layouts;
pub use one_shot::OneShotBufferize;
pub(crate) use signatures::edit_argument_attributes;
pub use tessir_analysis::bufferization::Heuristic;
use tessir_ir_core::pass::{Declared, PassDef};

pub(crate) const PASSES: &[&PassDef] = &[
    DropEquivalentBufferResults::DEF,
    EliminateEmptyTensors::DEF,
    EmptyTensorToAllocTensor::DEF,
    OneShotBufferize::DEF,
];
