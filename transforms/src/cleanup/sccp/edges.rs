//! Branches, the transfers of structured ops, calls and returns, all as one kind of edge.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::CallGraph;
use tessir_dialects::cf::Switch;
use tessir_dialects::interfaces::{Branch, Call, RegionFlow, Target, Transfer, function_body, returns};
use tessir_dialects::scf::IndexSwitch;
use tessir_ir_core::{Attr, Ir, Op, Value};

/// When control can take an edge.
#[derive(Clone, Copy)]
pub(super) enum Guard {
    Always,
    /// If the value is the constant.
    Equals(Value, Attr),
    /// If no other edge of the sender is sure to be taken.
    Default(Value),
}

pub(super) struct Edge {
    pub(super) transfer: Transfer,
    pub(super) guard: Guard,
}

/// The ways in which control and values pass between the ops within a root.
#[derive(Default)]
pub(super) struct Edges {
    by_sender: HashMap<Op, Vec<Edge>>,
    /// The ops whose regions are entered, and whose results are given, by edges alone.
    transparent: HashSet<Op>,
}

impl Edges {
    pub(super) fn new(ir: &Ir, root: Op) -> Self {
        let calls = CallGraph::new(ir, root);
        let mut edges = Self::default();
        for op in root.walk(ir) {
            edges.add_branches(ir, op);
            if let Some(flow) = op.interface::<dyn RegionFlow>(ir) {
                edges.add_transfers(ir, op, flow);
            }
        }
        for &function in calls.functions().iter().filter(|&&function| !calls.has_unseen_callers(function)) {
            edges.add_calls(ir, function, calls.calls_to(function));
        }
        edges
    }

    pub(super) fn from(&self, sender: Op) -> &[Edge] {
        self.by_sender.get(&sender).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_transparent(&self, op: Op) -> bool {
        self.transparent.contains(&op)
    }

    fn add(&mut self, transfer: Transfer, guard: Guard) {
        self.by_sender.entry(transfer.sender()).or_default().push(Edge { transfer, guard });
    }

    /// An unknown branch hands on nothing, so the arguments of its successors vary.
    fn add_branches(&mut self, ir: &Ir, op: Op) {
        let model = op.interface::<dyn Branch>(ir);
        let ranges = model.map(|model| model.forwarded_ranges(ir, op)).unwrap_or_default();
        for (position, &successor) in op.successors(ir).iter().enumerate() {
            let operands = ranges.get(position).cloned().unwrap_or_default();
            let implied = model.and_then(|model| model.implied_constant(ir, op, position));
            self.add(Transfer::new(op, operands, Target::Entry(successor)), guard(ir, op, implied));
        }
    }

    fn add_transfers(&mut self, ir: &Ir, op: Op, flow: &dyn RegionFlow) {
        if has_known_exits(ir, op) {
            self.transparent.insert(op);
            for transfer in flow.transfers(ir, op) {
                let guard = guard(ir, transfer.sender(), flow.implied_constant(ir, op, &transfer));
                self.add(transfer, guard);
            }
        }
    }

    fn add_calls(&mut self, ir: &Ir, function: Op, calls: &[Op]) {
        /// Each return has an edge to each call, so their product is bounded.
        const MAX_RETURNS: usize = 16;
        let Some(body) = function_body(ir, function) else {
            return;
        };
        let exits: Vec<_> = returns(ir, body).collect();
        let Some(entry) = body.entry(ir) else { return };
        if !has_known_exits(ir, function) || exits.len() > MAX_RETURNS {
            return;
        }
        self.transparent.insert(function);
        for &call in calls {
            let arguments = call.interface::<dyn Call>(ir).map_or(0..0, |model| model.argument_range(ir, call));
            self.transparent.insert(call);
            self.add(Transfer::new(call, arguments, Target::Entry(entry)), Guard::Always);
            for &exit in &exits {
                self.add(Transfer::of_all(ir, exit, Target::Exit(call)), Guard::Always);
            }
        }
    }
}

fn guard(ir: &Ir, sender: Op, implied: Option<(Value, Attr)>) -> Guard {
    match implied {
        Some((value, constant)) => Guard::Equals(value, constant),
        None if [Switch::DEF, IndexSwitch::DEF].contains(&sender.def(ir)) => Guard::Default(sender.operands(ir)[0]),
        None => Guard::Always,
    }
}

/// An unregistered terminator might leave `op` with any values.
fn has_known_exits(ir: &Ir, op: Op) -> bool {
    op.regions(ir).iter().flat_map(|region| region.blocks(ir)).all(|block| block.terminator(ir).is_some())
}
