//! The formats of the result.

use clap::ValueEnum;
use tessir_analysis::{CallGraph, cfg_to_dot};
use tessir_ir_core::{Ir, Op, PrintOptions, Result};
use tessir_transforms::llvm::to_llvm_ir;

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    /// MLIR text
    Mlir,
    /// LLVM IR text, for clang
    LlvmIr,
    /// The blocks and branches of each function, for Graphviz
    CfgDot,
    /// The calls between functions, for Graphviz
    CallGraphDot,
}

impl Format {
    pub(super) fn write(self, ir: &Ir, module: Op, options: &PrintOptions) -> Result<String> {
        match self {
            Self::Mlir if options.local_scope => Ok(ir.print(module, options)),
            // `mlir-opt` ends a whole file with an empty line.
            Self::Mlir => Ok(ir.print(module, options) + "\n"),
            Self::LlvmIr => to_llvm_ir(ir, module),
            Self::CfgDot => Ok(cfg_to_dot(ir, module)),
            Self::CallGraphDot => Ok(CallGraph::new(ir, module).to_dot(ir)),
        }
    }
}
