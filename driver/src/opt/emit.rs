//! The formats of the result.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};

use clap::ValueEnum;
use tempfile::{SpooledTempFile, spooled_tempfile};
use tessir_analysis::{CallGraph, cfg_to_dot};
use tessir_ir_core::bytecode::Bytecode;
use tessir_ir_core::{Diagnostic, Ir, Op, PrintOptions, Result};
use tessir_native::{Artifact, ArtifactKind, c_header};
use tessir_transforms::llvm::{Weights, write_llvm_ir};
use tessir_transforms::lower::core::{Support, lower_to_core};

/// Longer text waits in a temporary file.
const MAX_BYTES_IN_MEMORY: usize = 32 << 20;
const CHUNK_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    /// MLIR text
    Mlir,
    /// MLIR bytecode
    Bytecode,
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

    /// The result. For machine code, it is the text that clang is given.
    pub(super) fn produce(self, ir: &mut Ir, module: Op, options: &PrintOptions) -> Result<Product> {
        let location = module.location(ir);
        let unwritten = |cause| Diagnostic::error(location, format!("cannot write a temporary file: {cause}"));
        // `mlir-opt` ends a whole file with an empty line.
        let ending = if options.local_scope { "" } else { "\n" };
        Ok(match self {
            Self::Mlir if has_blobs(ir, module) => {
                let mut spool = spooled_tempfile(MAX_BYTES_IN_MEMORY);
                ir.print_to(module, options, &mut spool).and_then(|()| write!(spool, "{ending}")).map_err(unwritten)?;
                Product::Spooled(spool.into())
            }
            Self::Mlir => Product::Text(ir.print(module, options) + ending),
            Self::Bytecode => Product::Bytecode(ir.to_bytecode(module)?),
            Self::LlvmIr | Self::Object | Self::SharedLibrary => {
                let mut spool = spooled_tempfile(MAX_BYTES_IN_MEMORY);
                lower_to_core(ir, module, &Support::LLVM)?;
                write_llvm_ir(ir, module, Weights::Inline, &mut spool)?;
                Product::Spooled(spool.into())
            }
            Self::CHeader => Product::Text(c_header(ir, module)?),
            Self::CfgDot => Product::Text(cfg_to_dot(ir, module)),
            Self::CallGraphDot => Product::Text(CallGraph::new(ir, module).to_dot(ir)),
        })
    }
}

fn has_blobs(ir: &Ir, module: Op) -> bool {
    let mut attrs = module.walk(ir).flat_map(|op| op.properties(ir)).flatten();
    ir.has_resources() && attrs.any(|attr| attr.as_resource(ir).is_some())
}

/// A part of the output. It is complete before any of it is written, so that a failure leaves no half.
pub(super) enum Product {
    Text(String),
    /// Text that may hold weights.
    Spooled(RefCell<SpooledTempFile>),
    Bytecode(Bytecode),
    MachineCode(Artifact),
}

impl Product {
    pub(super) fn write_to(&self, sink: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Text(text) => sink.write_all(text.as_bytes()),
            Self::Spooled(spool) => {
                let spool = &mut *spool.borrow_mut();
                spool.rewind().and_then(|()| copy(spool, sink))
            }
            Self::Bytecode(bytecode) => bytecode.write_to(sink),
            Self::MachineCode(artifact) => copy(File::open(artifact.path())?, sink),
        }
    }
}

fn copy(source: impl Read, sink: &mut dyn Write) -> io::Result<()> {
    io::copy(&mut BufReader::with_capacity(CHUNK_BYTES, source), sink).map(drop)
}
