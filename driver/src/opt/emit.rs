//! The formats of the result.

use clap::ValueEnum;
use tessir_ir_core::{Ir, Op, PrintOptions, Result};

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    /// MLIR text
    Mlir,
}

impl Format {
    pub(super) fn write(self, ir: &Ir, module: Op, options: &PrintOptions) -> Result<String> {
        match self {
            // `mlir-opt` ends with an empty line.
            Self::Mlir => Ok(ir.print(module, options) + "\n"),
        }
    }
}
