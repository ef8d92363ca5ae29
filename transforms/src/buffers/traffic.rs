//! Lists the copies and allocations that a program has.

use hashbrown::HashMap;
use serde::Serialize;
use tessir_analysis::{CallGraph, LoopDepths};
use tessir_dialects::bufferization;
use tessir_dialects::interfaces::{AllocationKind, allocation_kind};
use tessir_dialects::memref::static_bytes;
use tessir_ir_core::pass::{Log, Pass, Topic};
use tessir_ir_core::{Diagnostic, Ir, Op, Result, Type, pass};

pass! {
    /// Lists each copy and allocation, with its loop depth, in the remarks and the report. It changes nothing.
    ///
    /// The depth counts the loops around the op, and those around the most deeply nested call that leads to it.
    pub struct ListCopiesAndAllocations("list-copies-and-allocations", Module);
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Copy,
    HeapAllocation,
    StackAllocation,
}

#[derive(Serialize)]
struct Item<'a> {
    kind: Kind,
    function: &'a str,
    location: String,
    #[serde(rename = "type")]
    ty: String,
    /// Absent for a dynamic size.
    bytes: Option<u64>,
    loop_depth: usize,
}

impl Pass for ListCopiesAndAllocations {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        if !log.wants(Topic::Remarks) && !log.wants(Topic::Report) {
            return Ok(());
        }
        let calls = CallGraph::new(ir, root);
        let depths = LoopDepths::new(ir, root);
        let call_depths = call_depths(ir, &calls, &depths);
        let mut items = Vec::new();
        for &function in calls.functions() {
            for op in function.walk(ir) {
                for (kind, ty) in traffic(ir, op) {
                    let item = Item {
                        kind,
                        function: function.symbol_name(ir).unwrap_or_default(),
                        location: op.location(ir).to_place(ir),
                        ty: ty.to_text(ir),
                        bytes: static_bytes(ir, ty),
                        loop_depth: call_depths[&function] + depths.of(ir, op),
                    };
                    log.missed(|| Diagnostic::remark(op.location(ir), item.remark()));
                    items.push(item);
                }
            }
        }
        log.report("copies-and-allocations", || items);
        Ok(())
    }
}

impl Item<'_> {
    fn remark(&self) -> String {
        let what = match self.kind {
            Kind::Copy => "a copy",
            Kind::HeapAllocation => "an allocation on the heap",
            Kind::StackAllocation => "an allocation on the stack",
        };
        format!("{what} of '{}' is left in @{}, at loop depth {}", self.ty, self.function, self.loop_depth)
    }
}

/// What `op` allocates and copies.
fn traffic(ir: &Ir, op: Op) -> Vec<(Kind, Type)> {
    let mut found = Vec::new();
    let is_clone = bufferization::Clone::cast(ir, op).is_some();
    for &result in op.results(ir) {
        match allocation_kind(ir, result) {
            Some(AllocationKind::Stack) => found.push((Kind::StackAllocation, result.ty(ir))),
            None if !is_clone => {}
            _ => found.push((Kind::HeapAllocation, result.ty(ir))),
        }
    }
    if is_clone || matches!(op.name(ir), "memref.copy" | "memref.realloc" | "linalg.copy") {
        let source = op.operands(ir)[0].ty(ir);
        if source.is_memref(ir) {
            found.push((Kind::Copy, source));
        }
    }
    found
}

/// For each function, the most loops around a chain of calls that leads to it. Recursion adds none.
fn call_depths(ir: &Ir, calls: &CallGraph, depths: &LoopDepths) -> HashMap<Op, usize> {
    let mut deepest = HashMap::<Op, usize>::new();
    for component in calls.components().iter().rev() {
        let functions = component.functions();
        let own = functions.iter().filter_map(|function| deepest.get(function).copied()).max().unwrap_or(0);
        for &call in functions.iter().flat_map(|&function| calls.calls_in(function)) {
            if let Some(callee) = calls.callee(call) {
                let known = deepest.entry(callee).or_default();
                *known = (own + depths.of(ir, call)).max(*known);
            }
        }
        deepest.extend(functions.iter().map(|&function| (function, own)));
    }
    deepest
}
