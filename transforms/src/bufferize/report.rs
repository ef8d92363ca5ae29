//! The sections of the JSON report. Values have the names that they have in a print of the pass's input.

use serde::Serialize;
use tessir_analysis::bufferization::{Contents, InPlaceAnalysis, OperandCopy, Reason};
use tessir_dialects::interfaces::{FunctionSummary, enclosing_function};
use tessir_ir_core::pass::{Log, Topic};
use tessir_ir_core::{Ir, Op, Use, Value};

pub(super) fn add_sections(ir: &Ir, root: Op, analysis: &InPlaceAnalysis, log: &mut Log) {
    if !log.wants(Topic::Report) {
        return;
    }
    let name = &mut ir.value_namer(root);
    let sets = analysis.alias_sets();
    let mut named = |classes: Vec<Vec<Value>>| {
        let class = |class: Vec<Value>| Class {
            function: class[0].block(ir).and_then(|block| function_name(ir, block.parent(ir)?)),
            values: class.into_iter().map(&mut *name).collect(),
        };
        classes.into_iter().map(class).collect()
    };
    log.report("alias-sets", || Sets {
        aliasing: named(sets.aliasing_classes()),
        equivalent: named(sets.equivalence_classes()),
    });
    let functions = analysis.call_graph().functions().iter();
    log.report("summaries", || {
        Vec::from_iter(functions.filter_map(|&op| Some(Summary::new(ir, op, analysis.summary(op)?))))
    });
    log.report("copies", || Vec::from_iter(analysis.copies().iter().map(|copy| CopyEntry::new(ir, copy, name))));
}

fn function_name(ir: &Ir, op: Op) -> Option<&str> {
    enclosing_function(ir, op)?.symbol_name(ir)
}

#[derive(Serialize)]
struct Sets<'a> {
    aliasing: Vec<Class<'a>>,
    equivalent: Vec<Class<'a>>,
}

#[derive(Serialize)]
struct Class<'a> {
    function: Option<&'a str>,
    values: Vec<String>,
}

#[derive(Serialize)]
struct Summary<'a> {
    function: Option<&'a str>,
    arguments: Vec<Argument<'a>>,
    results: Vec<Returned>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Argument<'a> {
    access: &'static str,
    aliasing_results: &'a [usize],
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Returned {
    equivalent_argument: Option<usize>,
    aliasing_result: Option<usize>,
    writable: bool,
}

impl<'a> Summary<'a> {
    fn new(ir: &'a Ir, function: Op, summary: &'a FunctionSummary) -> Self {
        let arguments =
            summary.arguments.iter().map(|it| Argument { access: it.text(), aliasing_results: &it.aliasing_results });
        let results = summary.results.iter().map(|it| Returned {
            equivalent_argument: it.equivalent_argument,
            aliasing_result: it.aliasing_result,
            writable: !it.is_read_only,
        });
        Self { function: function.symbol_name(ir), arguments: arguments.collect(), results: results.collect() }
    }
}

#[derive(Serialize)]
struct CopyEntry<'a> {
    function: Option<&'a str>,
    at: Operand<'a>,
    contents: &'static str,
    reason: &'static str,
    write: Option<Operand<'a>>,
    read: Option<Operand<'a>>,
}

#[derive(Serialize)]
struct Operand<'a> {
    op: &'a str,
    operand: usize,
    value: String,
    line: Option<u32>,
    column: Option<u32>,
}

impl<'a> CopyEntry<'a> {
    fn new(ir: &'a Ir, copy: &OperandCopy, name: &mut dyn FnMut(Value) -> String) -> Self {
        let mut describe = |at: Use| {
            let position = at.user().location(ir).position(ir);
            let (line, column) = position.map(|it| (it.line(), it.column())).unzip();
            Operand { op: at.user().name(ir), operand: at.position(), value: name(at.value(ir)), line, column }
        };
        let (reason, read) = match copy.reason() {
            Reason::LaterRead { read, .. } => ("later-read", Some(read)),
            Reason::WrittenTwice { .. } => ("written-twice", None),
            Reason::ReadOnly { .. } => ("read-only", None),
            Reason::Race { .. } => ("race", None),
            Reason::Undecided { .. } => ("undecided", None),
            _ => ("requested", None),
        };
        Self {
            function: function_name(ir, copy.operand().user()),
            at: describe(copy.operand()),
            contents: match copy.contents() {
                Contents::Refilled(_) => "refilled",
                Contents::Unneeded => "unneeded",
                _ => "copied",
            },
            reason,
            write: copy.reason().write().map(&mut describe),
            read: read.map(describe),
        }
    }
}
