//! Removes what a whole module does not need, across loops, branches and calls.

mod liveness;

use tessir_analysis::CallGraph;
use tessir_dialects::func::{Call, Func};
use tessir_dialects::interfaces::{RegionFlow, retain_results, returns};
use tessir_dialects::ub;
use tessir_ir_core::pass::{Log, Only, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, pass};

use self::liveness::{Liveness, Node};
use super::blocks;

pass! {
    /// Removes the ops, carried values, and arguments and results of private functions on which nothing depends.
    pub struct RemoveDeadValues("remove-dead-values", Module, nests_in_functions) {
        /// Always true: loops and branches are simplified, which is how they lose their dead values.
        canonicalize: Only<true> = Only,
    }
}

impl Pass for RemoveDeadValues {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let graph = CallGraph::new(ir, root);
        let functions = graph.functions().iter().filter_map(|&op| Func::cast(ir, op));
        let closed = functions.filter(|&function| is_closed(ir, function, &graph));
        let closed: Vec<_> = closed.map(|function| (function, graph.calls_to(*function))).collect();
        let liveness = Liveness::new(ir, root, &closed);

        let reached = root.walk_where(ir, |op| liveness.has(Node::Op(op)));
        let (live, dead): (Vec<Op>, Vec<Op>) = reached.partition(|&op| liveness.has(Node::Op(op)));
        live.into_iter().for_each(|op| poison_dead_operands(ir, op, &liveness));
        log.count("erased-ops", dead.len());
        dead.into_iter().for_each(|op| ir.erase(op));
        for (function, calls) in closed {
            log.count("dropped-arguments-and-results", narrow_signature(ir, function, calls, &liveness));
        }
        blocks::simplify(ir, root);
        ir.rewrite_greedily(root, |builder, op| {
            let has_region_flow = op.interface::<dyn RegionFlow>(builder).is_some();
            if has_region_flow { op.canonicalize(builder) } else { None }
        });
        Ok(())
    }
}

/// Whether the function has a body, and plain calls in the module are all that reach it.
fn is_closed(ir: &Ir, function: Func, graph: &CallGraph) -> bool {
    let attrs = function.attr(ir, "arg_attrs").and_then(|all| all.as_array(ir)).unwrap_or_default();
    // A donation names a result by its position.
    let is_donated = attrs.iter().any(|attrs| attrs.get(ir, "tessir.donated").is_some());
    function.entry(ir).is_some()
        && !is_donated
        && !graph.has_unseen_callers(*function)
        && graph.calls_to(*function).iter().all(|&call| Call::cast(ir, call).is_some())
}

fn poison_dead_operands(ir: &mut Ir, op: Op, liveness: &Liveness) {
    let dead: Vec<_> = op.operand_uses(ir).filter(|operand| !liveness.has(operand.value(ir))).collect();
    for operand in dead {
        let ty = operand.value(ir).ty(ir);
        let poison = ub::Poison::build(&mut Builder::before(ir, op), ty).result(ir);
        ir.set_operand(operand, poison);
    }
}

/// Drops the dead arguments and results of `function`, and returns their number.
fn narrow_signature(ir: &mut Ir, function: Func, calls: &[Op], liveness: &Liveness) -> usize {
    let body = function.regions(ir)[0];
    let (inputs, results) = function.function_type(ir).signature(ir).unwrap_or_default();
    let live_inputs: Vec<bool> = body.arguments(ir).iter().map(|&argument| liveness.has(argument)).collect();
    let live_results: Vec<bool> =
        (0..results.len()).map(|result| liveness.has(Node::Result(*function, result))).collect();
    let dropped = live_inputs.iter().chain(&live_results).filter(|is_live| !**is_live).count();
    if dropped == 0 {
        return 0;
    }
    let ty = ir.function_type(&kept(inputs, &live_inputs), &kept(results, &live_results));
    ir.set_attr(function, "function_type", ir.type_attr(ty));
    ir.retain_arguments(function.entry(ir).expect("a closed function has a body"), |position| live_inputs[position]);
    for exit in returns(ir, body).collect::<Vec<_>>() {
        ir.set_operands(exit, &kept(exit.operands(ir), &live_results));
    }
    for &op in calls.iter().chain([&*function]) {
        for (name, are_live) in [("arg_attrs", &live_inputs), ("res_attrs", &live_results)] {
            let attrs = op.attr(ir, name).and_then(|all| all.as_array(ir)).map(|all| kept(all, are_live));
            ir.set_attr(op, name, attrs.filter(|attrs| !attrs.is_empty()).map(|attrs| ir.array_attr(attrs)));
        }
    }
    for &call in calls {
        ir.set_operands(call, &kept(call.operands(ir), &live_inputs));
        retain_results(ir, call, |position| live_results[position]);
    }
    dropped
}

fn kept<T: Copy>(items: &[T], are_live: &[bool]) -> Vec<T> {
    items.iter().zip(are_live).filter_map(|(&item, is_live)| is_live.then_some(item)).collect()
}
