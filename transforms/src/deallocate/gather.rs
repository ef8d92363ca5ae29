//! Brings the ops that fill a table into the function that the table ends with, and into sequence.
//!
//! That function lists the buffers that it stores, and frees them when it returns. Neither a callee nor the threads of a
//! parallel loop can add to its list.

use hashbrown::HashSet;
use tessir_analysis::CallGraph;
use tessir_analysis::escape::{Escapes, Summaries};
use tessir_dialects::interfaces::{allocation_kind, enclosing_function, view_source};
use tessir_dialects::{affine, memref, scf};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Op, Result, Value};

use super::convention::type_of;
use super::tables::with_local_tables;
use crate::cleanup::inline_calls_to;
use crate::lower::{LowerAffine, replace_parallel_loop};

/// How many ops may be copied however small the module is. A larger one may grow by its own size too.
const FREE_COPIES: usize = 10_000;

pub(super) fn gather_table_fillers(ir: &mut Ir, root: Op) -> Result {
    if root.walk(ir).all(|op| stored_buffer(ir, op).is_none()) {
        return Ok(());
    }
    inline_fillers(ir, root);
    serialize_fillers(ir, root)
}

/// The memref that `op` stores in a table, or the one of which that is a view.
fn stored_buffer(ir: &Ir, op: Op) -> Option<Value> {
    if ![memref::Store::DEF, affine::Store::DEF].contains(&op.def(ir)) {
        return None;
    }
    let stored = Some(op.operands(ir)[0]).filter(|value| value.ty(ir).is_memref(ir));
    std::iter::successors(stored, |&view| view_source(ir, view)).last()
}

fn functions_with_local_tables(ir: &Ir, root: Op, calls: &CallGraph) -> HashSet<Op> {
    with_local_tables(ir, calls, &Escapes::new(ir, root, &Summaries::of_calls(ir, calls)))
}

/// Inlines the functions that store buffers of their own, which their callers can still reach afterwards.
fn inline_fillers(ir: &mut Ir, root: Op) {
    let calls = CallGraph::new(ir, root);
    let local = functions_with_local_tables(ir, root, &calls);
    let mut budget = root.walk(ir).count() + FREE_COPIES;
    for component in calls.components().iter().filter(|component| !component.is_recursive()) {
        let function = component.functions()[0];
        let (inputs, results) = type_of(ir, function).signature(ir).unwrap_or_default();
        let takes_table = inputs.iter().any(|ty| ty.is_memref(ir) && ty.element_or_self(ir).is_memref(ir));
        let hands_out = takes_table || results.iter().any(|ty| ty.is_memref(ir));
        let is_own = |buffer: Value| buffer.defining_op(ir).is_some();
        let stores_own = || function.walk(ir).filter_map(|op| stored_buffer(ir, op)).any(is_own);
        if hands_out && !local.contains(&function) && stores_own() {
            inline_calls_to(ir, function, &calls, &mut budget);
        }
    }
}

/// The ops within which a buffer is allocated that goes into a local table.
fn holders_of_fillers(ir: &Ir, root: Op) -> HashSet<Op> {
    let local = functions_with_local_tables(ir, root, &CallGraph::new(ir, root));
    let mut holders = HashSet::new();
    for buffer in root.walk(ir).filter_map(|op| stored_buffer(ir, op)) {
        if let Some(alloc) = allocation_kind(ir, buffer).and(buffer.defining_op(ir))
            && enclosing_function(ir, alloc).is_some_and(|function| local.contains(&function))
        {
            alloc.ancestors(ir).take_while(|&holder| holders.insert(holder)).for_each(drop);
        }
    }
    holders
}

/// Makes those that are parallel loops sequential.
fn serialize_fillers(ir: &mut Ir, root: Op) -> Result {
    let holders = holders_of_fillers(ir, root);
    let affine_loops = root.walk(ir).filter(|&op| holders.contains(&op) && affine::Parallel::cast(ir, op).is_some());
    let mut functions: Vec<Op> = affine_loops.filter_map(|op| enclosing_function(ir, op)).collect();
    functions.dedup();
    // The affine ops within such a loop need its induction variables, so the whole function is lowered.
    functions.into_iter().try_for_each(|function| LowerAffine::default().run(ir, function, &mut Log::default()))?;

    let holders = holders_of_fillers(ir, root);
    let is_parallel = |op: Op| {
        scf::Parallel::cast(ir, op).is_some() || (scf::Forall::cast(ir, op).is_some() && op.results(ir).is_empty())
    };
    let loops: Vec<Op> = root.walk_post_order(ir).filter(|&op| holders.contains(&op) && is_parallel(op)).collect();
    loops.into_iter().for_each(|op| replace_parallel_loop(ir, op));
    Ok(())
}
