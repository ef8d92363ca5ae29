//! The formats of the result.

use std::fs::File;
use std::io::{self, Write};

use clap::ValueEnum;
use tessir_analysis::{CallGraph, cfg_to_dot};
use tessir_ir_core::{Ir, Op, PrintOptions, Result};
use tessir_native::{Artifact, ArtifactKind, c_header};
use tessir_transforms::llvm::to_llvm_ir;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    /// MLIR text
    Mlir,
    /// LLVM IR text, for clang
    LlvmIr,
    /// An object file, made by clang
    Object,
    /// A shared library, made by clang
    SharedLibrary,
    /// The C declarations of what an object file or a library exports
    CHeader,
    /// The blocks and branches of each function, for Graphviz
    CfgDot,
    /// The calls between functions, for Graphviz
    CallGraphDot,
}

impl Format {
    /// What clang makes, if this is machine code.
    pub(super) fn artifact_kind(self) -> Option<ArtifactKind> {
        match self {
            Self::Object => Some(ArtifactKind::Object),
            Self::SharedLibrary => Some(ArtifactKind::SharedLibrary),
            _ => None,
        }
    }

    /// Whether every public function gets a C interface.
    pub(super) fn is_for_c(self) -> bool {
        self == Self::CHeader || self.artifact_kind().is_some()
    }

    /// The text of the result. That of machine code is what clang is given.
    pub(super) fn text(self, ir: &Ir, module: Op, options: &PrintOptions) -> Result<String> {
        match self {
            Self::Mlir if options.local_scope => Ok(ir.print(module, options)),
            // `mlir-opt` ends a whole file with an empty line.
            Self::Mlir => Ok(ir.print(module, options) + "\n"),
            Self::LlvmIr | Self::Object | Self::SharedLibrary => to_llvm_ir(ir, module),
            Self::CHeader => c_header(ir, module),
            Self::CfgDot => Ok(cfg_to_dot(ir, module)),
            Self::CallGraphDot => Ok(CallGraph::new(ir, module).to_dot(ir)),
        }
    }
}

/// A part of the output.
pub(super) enum Product {
    Text(String),
    MachineCode(Artifact),
}

impl Product {
    pub(super) fn write_to(&self, sink: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Text(text) => sink.write_all(text.as_bytes()),
            Self::MachineCode(artifact) => {
                let mut file = io::BufReader::with_capacity(1 << 20, File::open(artifact.path())?);
                io::copy(&mut file, sink).map(drop)
            }
        }
    }
}
