//! What the in-place analysis finds.

use std::fmt::Write;

use tessir_analysis::bufferization::{InPlaceAnalysis, InPlaceOptions};
use tessir_dialects::interfaces::FunctionSummary;
use tessir_ir_core::{Ir, Op, Result};
use xtask::filetest::render;

/// The summary and the classes of each function, and then each copy.
pub fn findings(ir: &Ir, module: Op) -> Result<String> {
    let mut options = InPlaceOptions::default();
    options.function_boundaries = true;
    let analysis = InPlaceAnalysis::new(ir, module, &options)?;
    let mut text = String::new();
    let mut name = ir.value_namer(module);
    let sets = analysis.alias_sets();
    for &function in analysis.call_graph().functions() {
        writeln!(text, "@{}", function.symbol_name(ir).unwrap()).unwrap();
        text += &describe(analysis.summary(function).unwrap());
        for (title, classes) in [("aliasing", sets.aliasing_classes()), ("equivalent", sets.equivalence_classes())] {
            for class in classes.iter().filter(|class| class.len() > 1 && class[0].is_defined_within(ir, function)) {
                let names: Vec<String> = class.iter().map(|&member| name(member)).collect();
                writeln!(text, "  {title}: {}", names.join(" ")).unwrap();
            }
        }
    }
    Ok(text + &analysis.copies().iter().map(|copy| render(ir, &copy.remark(ir))).collect::<String>())
}

fn describe(summary: &FunctionSummary) -> String {
    let mut text = String::new();
    for (position, argument) in summary.arguments.iter().enumerate().filter(|(_, it)| **it != Default::default()) {
        writeln!(text, "  argument {position}: {}, in results {:?}", argument.text(), argument.aliasing_results)
            .unwrap();
    }
    for (position, result) in summary.results.iter().enumerate().filter(|(_, it)| **it != Default::default()) {
        let facts = [
            result.equivalent_argument.map(|argument| format!("is argument {argument}")),
            result.aliasing_result.map(|earlier| format!("may be result {earlier}")),
            result.is_read_only.then(|| "read-only".into()),
        ];
        writeln!(text, "  result {position}: {}", Vec::from_iter(facts.into_iter().flatten()).join(", ")).unwrap();
    }
    text
}
