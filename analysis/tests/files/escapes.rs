//! What the escape analysis finds.

use std::fmt::Write;

use tessir_analysis::CallGraph;
use tessir_analysis::escape::{Escapes, Summaries};
use tessir_dialects::memref;
use tessir_ir_core::{Ir, Op};

/// The fate of each allocation, by its line, and then the functions with unseen callers.
pub fn fates(ir: &Ir, module: Op) -> String {
    let escapes = Escapes::new(ir, module, &Summaries::new(ir, module));
    let mut text = String::new();
    for alloc in module.walk(ir).filter_map(|op| memref::Alloc::cast(ir, op)) {
        let line = alloc.location(ir).position(ir).unwrap().line();
        writeln!(text, "{line}: {:?}", escapes.fate(alloc.result(ir))).unwrap();
    }
    let calls = CallGraph::new(ir, module);
    let open = calls.functions().iter().filter(|&&function| calls.has_unseen_callers(function));
    let names: Vec<_> = open.filter_map(|function| function.symbol_name(ir)).collect();
    writeln!(text, "unseen callers: {}", names.join(" ")).unwrap();
    text
}
