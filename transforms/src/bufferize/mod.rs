//! From tensors to buffers.

mod annotate;
mod body;
mod borders;
mod globals;
mod layouts;
mod one_shot;
mod report;
mod rewriter;
mod signatures;
mod types;

pub use layouts::Layouts;
pub use one_shot::OneShotBufferize;
pub use tessir_analysis::bufferization::Heuristic;
