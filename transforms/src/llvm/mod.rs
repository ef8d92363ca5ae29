//! Writes a module of the [core](crate::lower::core) as LLVM IR text.
//!
//! It only translates: each op is one instruction or intrinsic, and each value one LLVM value. An op of an outside
//! dialect takes part through [`EmitLlvm`].

mod attributes;
mod constants;
mod emitter;
mod functions;
mod globals;
mod instructions;
mod lines;
mod loops;
mod metadata;
mod module;
mod ops;
mod outside;
mod types;

use std::io::{self, BufWriter, Write};

pub use emitter::Emitter;
pub use lines::request_source_lines;
pub(crate) use ops::attach;
use tessir_dialects::core::Global;
use tessir_dialects::interfaces::Function;
use tessir_ir_core::{Diagnostic, Ir, Op, Result};
pub use types::{LlvmType, Operand};

use crate::lower::core::{Floats, Support, is_replaceable, lower_to_core};

/// An op that can be written as LLVM instructions.
pub trait EmitLlvm: Sync {
    /// Writes the instructions, and tells `emitter` what each result of `op` has become.
    ///
    /// # Errors
    /// If the op has a type or an attribute that the instructions cannot express.
    fn emit(&self, emitter: &mut Emitter<'_>, op: Op) -> Result;
}

impl Support {
    /// What LLVM IR can express.
    pub const LLVM: Self = Self { floats: Floats::Llvm, is_legal: |ir, op| op.interface::<dyn EmitLlvm>(ir).is_some() };
}

/// Where the contents of [large globals](Global::is_weight) go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weights {
    /// Into the text, which then needs nothing but the C library.
    Inline,
    /// Nowhere: the text only declares them, and the caller links their definitions.
    Declared,
}

impl Weights {
    /// Whether the text only declares `global`, although the module defines it.
    ///
    /// The caller makes plain definitions, so a global that asks anything more of the linker stays in the text.
    pub fn leaves_out(self, ir: &Ir, global: Global) -> bool {
        let has = |name| global.attr(ir, name).is_some();
        let is_plain = !is_replaceable(ir, *global) && !has("section") && !has("visibility_");
        self == Self::Declared && global.is_weight(ir) && is_plain
    }
}

/// Lowers a copy of the module `root` to the core, and gives that as LLVM IR text.
///
/// # Errors
/// At the first op that cannot be lowered. The message names the pass that removes the op, if there is one.
pub fn to_llvm_ir(ir: &Ir, root: Op) -> Result<String> {
    let mut copy = Ir::new(ir.context());
    let module = copy.import(ir, root);
    lower_to_core(&mut copy, module, &Support::LLVM)?;
    let mut text = Vec::new();
    write_llvm_ir(&copy, module, Weights::Inline, &mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Writes the module `root`, which holds only the core, one function or global at a time.
///
/// # Errors
/// If an op or an attribute has no translation, or `out` fails.
pub fn write_llvm_ir(ir: &Ir, root: Op, weights: Weights, out: &mut dyn Write) -> Result {
    let _pass = tracing::info_span!("pass", name = %"write-llvm-ir").entered();
    let write_error =
        |error: io::Error| Diagnostic::error(root.location(ir), format!("cannot write the LLVM IR: {error}"));
    let out = &mut BufWriter::new(out);
    let mut module = module::Module::new(ir, root);
    for op in root.regions(ir).iter().flat_map(|region| region.ops(ir)) {
        module.flush(out).map_err(write_error)?;
        if let Some(model) = op.interface::<dyn Function>(ir) {
            functions::write_function(ir, &mut module, op, model)?;
        } else if let Some(global) = Global::cast(ir, op) {
            globals::Declaration::of(ir, global, weights)?.write(ir, out).map_err(write_error)?;
        } else {
            return Err(refusal(ir, op, "it is not a function or a global of the core"));
        }
    }
    module.finish(out).and_then(|()| out.flush()).map_err(write_error)
}

/// The error that `op` cannot be written, for this `reason`.
fn refusal(ir: &Ir, op: Op, reason: impl std::fmt::Display) -> Diagnostic {
    op.error(ir, format_args!("cannot be written as LLVM IR: {reason}"))
}
