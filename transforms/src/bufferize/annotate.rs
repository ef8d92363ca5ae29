//! The attributes with which `test-analysis-only` shows the decisions, spelled as in MLIR.

use hashbrown::HashMap;
use tessir_analysis::bufferization::{InPlaceAnalysis, Reason};
use tessir_dialects::interfaces::{ArgumentSummary, Function, FunctionSummary, returns};
use tessir_ir_core::{Attr, Definition, Ir, Op, Type, Use, Value};

use super::OneShotBufferize;
use super::body::{has_tensor, tensors};
use super::signatures::edit_argument_attributes;

pub(super) fn annotate(ir: &mut Ir, root: Op, analysis: &InPlaceAnalysis, options: &OneShotBufferize) {
    let ops: Vec<Op> = root.walk(ir).collect();
    if options.dump_alias_sets {
        list_alias_sets(ir, root, &ops, analysis);
    }
    if options.print_conflicts {
        mark_conflicts(ir, analysis);
    }
    for op in ops {
        mark_operands(ir, op, analysis);
        if let Some((function, summary)) = op.interface::<dyn Function>(ir).zip(analysis.summary(op)) {
            mark_function(ir, op, function, summary);
        }
    }
}

fn mark_operands(ir: &mut Ir, op: Op, analysis: &InPlaceAnalysis) {
    let mark = |operand: Use| match analysis.copy(operand) {
        _ if !operand.value(ir).ty(ir).is_tensor(ir) => "none",
        Some(_) => "false",
        None => "true",
    };
    if has_tensor(ir, op.operands(ir)) {
        let marks = ir.array_attr(op.operand_uses(ir).map(|operand| ir.string_attr(mark(operand))));
        ir.set_attr(op, "__inplace_operands_attr__", marks);
    }
}

fn mark_function(ir: &mut Ir, op: Op, function: &dyn Function, summary: &FunctionSummary) {
    let inputs = function.function_type(ir, op).signature(ir).unwrap_or_default().0.to_vec();
    edit_argument_attributes(ir, op, inputs.len(), |ir, position, entries| {
        if inputs[position].is_tensor(ir) {
            let access = ir.string_attr(summary.arguments[position].text());
            // Of entries with one name, a dictionary keeps the first.
            entries.insert(0, (ir.ident(ArgumentSummary::ATTRIBUTE), access));
        }
    });
    let arguments = summary.results.iter().map(|result| result.equivalent_argument);
    if arguments.clone().any(|argument| argument.is_some()) {
        let positions = ir.array_attr(arguments.map(|it| ir.int_attr(it.map_or(-1, |it| it as i64), Type::I64)));
        let exits: Vec<Op> = function.body(ir, op).into_iter().flat_map(|body| returns(ir, body)).collect();
        exits.into_iter().for_each(|exit| ir.set_attr(exit, "__equivalent_func_args__", positions));
    }
}

fn mark_conflicts(ir: &mut Ir, analysis: &InPlaceAnalysis) {
    let at_use = |role: &str, at: Use| Some((at.user(), format!("{role}: {}", at.position())));
    let at_definition = |role: &str, value: Value| match value.definition(ir) {
        Definition::Result(op, position) => Some((op, format!("{role}: result {position}"))),
        Definition::Argument(block, position) => Some((block.parent(ir)?, format!("{role}: bbArg {position}"))),
    };
    let mut marks = HashMap::<Op, Vec<_>>::new();
    let mut counts = HashMap::<char, usize>::new();
    for copy in analysis.copies() {
        let (series, parts) = match copy.reason() {
            Reason::LaterRead { write, read }
            | Reason::Race { write, shared: read }
            | Reason::WrittenTwice { write, other: read } => {
                ('C', [at_definition("DEF", read.value(ir)), at_use("CONFL-WRITE", write), at_use("READ", read)])
            }
            Reason::ReadOnly { tensor, .. } => ('W', [at_definition("NOT-WRITABLE", tensor), None, None]),
            _ => continue,
        };
        let count = counts.entry(series).or_default();
        for (op, text) in parts.into_iter().flatten() {
            marks.entry(op).or_default().push((ir.ident(&format!("{series}_{count}[{text}]")), Attr::UNIT));
        }
        *count += 1;
    }
    marks.into_iter().for_each(|(op, marks)| ir.add_discardable_attrs(op, &marks));
}

fn list_alias_sets(ir: &mut Ir, root: Op, ops: &[Op], analysis: &InPlaceAnalysis) {
    let mut sets: HashMap<Value, Attr> = HashMap::new();
    {
        let mut name = ir.value_namer(root);
        for class in analysis.alias_sets().aliasing_classes() {
            let names = ir.array_attr(class.iter().map(|&member| ir.string_attr(name(member))));
            sets.extend(class.into_iter().map(|member| (member, names)));
        }
    }
    for &op in ops {
        let sets_of = |values: &[Value]| ir.array_attr(tensors(ir, values).filter_map(|it| sets.get(&it).copied()));
        let blocks = || op.regions(ir).iter().flat_map(|region| region.blocks(ir));
        let of_results = has_tensor(ir, op.results(ir)).then(|| sets_of(op.results(ir)));
        let of_arguments = blocks().any(|block| has_tensor(ir, block.arguments(ir))).then(|| {
            let regions = op.regions(ir).iter();
            ir.array_attr(regions.map(|region| ir.array_attr(region.blocks(ir).map(|it| sets_of(it.arguments(ir))))))
        });
        ir.set_attr(op, "__opresult_alias_set_attr__", of_results);
        ir.set_attr(op, "__bbarg_alias_set_attr__", of_arguments);
    }
}
