//! Asks for the functions through which C passes descriptors by pointer.

use tessir_dialects::func::Func;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, Ir, Op, Result, Visibility, pass};

use super::core::C_INTERFACE;

pass! {
    /// Gives `llvm.emit_c_interface` to each public function, and to each declaration.
    ///
    /// A private function keeps its callers to itself, which lets later passes change its signature.
    pub struct LlvmRequestCWrappers("llvm-request-c-wrappers", Module);
}

impl Pass for LlvmRequestCWrappers {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let faces_c = |function: &Func| function.visibility(ir) == Visibility::Public || function.entry(ir).is_none();
        let functions: Vec<_> = root.walk(ir).filter_map(|op| Func::cast(ir, op)).filter(faces_c).collect();
        log.count("functions", functions.len());
        for function in functions {
            ir.set_attr(function, C_INTERFACE, Attr::UNIT);
        }
        Ok(())
    }
}
