//! Writes a lowered module as LLVM IR text, which clang compiles with nothing but libc and libm.
//!
//! An op takes part through [`EmitLlvm`]. A value becomes one LLVM value, but for a memref, which becomes the fields
//! of MLIR's descriptor.

mod aliasing;
mod constants;
mod descriptor;
mod emitter;
mod functions;
mod instructions;
mod loops;
mod module;
mod ops;
mod types;

pub use emitter::Emitter;
pub(crate) use ops::attach;
use tessir_dialects::interfaces::Function;
use tessir_dialects::memref::Global;
use tessir_ir_core::{Diagnostic, Ir, Op, Result};
pub use types::{LlvmType, Operand};

/// An op that can be written as LLVM instructions.
pub trait EmitLlvm: Sync {
    /// Writes the instructions, and tells `emitter` what each result of `op` has become.
    ///
    /// # Errors
    /// If the op has a type or an attribute that the instructions cannot express.
    fn emit(&self, emitter: &mut Emitter<'_>, op: Op) -> Result;
}

/// The functions and globals of the module `root` as LLVM IR text.
///
/// # Errors
/// At the first op that cannot be written. The message names the pass that removes the op, if there is one.
pub fn to_llvm_ir(ir: &Ir, root: Op) -> Result<String> {
    let members: Vec<Op> = root.regions(ir).iter().flat_map(|region| region.ops(ir)).collect();
    let mut module = module::Module::new(ir, root, &members)?;
    for op in members {
        if let Some(model) = op.interface::<dyn Function>(ir) {
            functions::write_function(ir, &mut module, op, model)?;
        } else if let Some(global) = Global::cast(ir, op) {
            constants::write_global(ir, &mut module, global)?;
        } else {
            return Err(op.error(ir, "cannot be written as LLVM IR: a module may hold only functions and globals"));
        }
    }
    Ok(module.finish())
}

/// The advice for anything on tensors.
const BUFFERIZE_FIRST: &str = "run --one-shot-bufferize=bufferize-function-boundaries first";

/// The error for an op that has no [`EmitLlvm`].
fn left_over(ir: &Ir, op: Op) -> Diagnostic {
    let has_tensors = op.operands(ir).iter().chain(op.results(ir)).any(|value| value.ty(ir).is_tensor(ir));
    let advice = match op.def(ir).dialect() {
        _ if !op.is_registered(ir) => "it is not registered",
        _ if has_tensors => BUFFERIZE_FIRST,
        "linalg" => "run --convert-linalg-to-loops first",
        "affine" => "run --lower-affine first",
        "scf" => "run --convert-scf-to-cf first",
        "bufferization" => "run --convert-bufferization-to-memref first",
        _ => "no pass lowers it",
    };
    op.error(ir, format_args!("cannot be written as LLVM IR: {advice}"))
}
