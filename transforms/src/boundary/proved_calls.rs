//! `--skip-proved-entry-tests`.
//!
//! A call that passes distinct allocations to `@f` calls `@f.apart` instead, the version that the overlap test of `@f`
//! would choose. [`proved_checks`](super::proved_checks) does the like for the checks of sizes.

use hashbrown::HashSet;
use tessir_analysis::CallGraph;
use tessir_analysis::storage::has_injective_layout;
use tessir_dialects::func::{Call, Func};
use tessir_dialects::interfaces::allocation_kind;
use tessir_dialects::{memref, scf};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Op, Result, Trait, Value, pass};

use super::is_fallback;
use super::proved_checks::skip_proved_checks;

pass! {
    /// Lets a call go past the overlap test and the size checks of its callee, where its operands are known to pass.
    pub struct SkipProvedEntryTests("skip-proved-entry-tests", Module);
}

impl Pass for SkipProvedEntryTests {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        // The overlap test comes first in a function, and the size checks stand in the versions that it calls.
        log.count("skipped-tests", skip_overlap_tests(ir, root));
        log.count("skipped-size-checks", skip_proved_checks(ir, root));
        Ok(())
    }
}

/// Returns how many calls no longer run the test.
fn skip_overlap_tests(ir: &mut Ir, root: Op) -> usize {
    let symbols = root.walk_where(ir, |op| op.has(ir, Trait::SymbolTable));
    let fallbacks: Vec<Op> = symbols.filter(|&op| is_fallback(ir, op)).collect();
    if fallbacks.is_empty() {
        return 0;
    }
    let graph = CallGraph::new(ir, root);
    let mut skipped = 0;
    for fallback in fallbacks {
        let Some((tested, apart)) = versions_beside(ir, fallback, &graph) else { continue };
        let name = ir.symbol_ref_attr(ir.ident(apart.sym_name(ir)));
        for &call in graph.calls_to(*tested) {
            if Call::cast(ir, call).is_some() && are_distinct_allocations(ir, call.operands(ir)) {
                ir.set_attr(call, "callee", name);
                skipped += 1;
            }
        }
    }
    skipped
}

/// The function whose entry test may choose `fallback`, and the version that it chooses otherwise.
fn versions_beside(ir: &Ir, fallback: Op, graph: &CallGraph) -> Option<(Func, Func)> {
    let &[slow_call] = graph.calls_to(fallback) else { return None };
    let choice = scf::If::cast(ir, slow_call.parent(ir)?)?;
    let tested = Func::cast(ir, choice.parent(ir)?)?;
    let fast_call = choice.regions(ir)[0].ops(ir).next()?;
    let apart = Func::cast(ir, graph.callee(fast_call)?)?;
    // The test may have been inlined into a function that does more.
    let is_own = apart.sym_name(ir).strip_prefix(tested.sym_name(ir))?.starts_with(".apart");
    let has_one_type =
        apart.argument_types(ir) == tested.argument_types(ir) && apart.result_types(ir) == tested.result_types(ir);
    (is_own && has_one_type).then_some((tested, apart))
}

/// Whether each memref among `arguments` is all of another allocation, and does not overlap itself.
fn are_distinct_allocations(ir: &Ir, arguments: &[Value]) -> bool {
    let mut seen = HashSet::new();
    arguments.iter().filter(|argument| argument.ty(ir).is_memref(ir)).all(|&argument| {
        let buffer = memref::Cast::defining(ir, argument).map_or(argument, |cast| cast.source(ir));
        allocation_kind(ir, buffer).is_some() && has_injective_layout(ir, buffer.ty(ir)) && seen.insert(buffer)
    })
}
