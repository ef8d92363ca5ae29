//! Finds the ops and values on which an effect, or a result that unseen code gets, depends.
//!
//! An operand that is only handed on, to a block, a region or a function, is live only if a value that takes it is.
//! So values that only feed each other around a loop or a recursion are dead.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::func::Func;
use tessir_dialects::interfaces::{Branch, RegionFlow, is_function, returns};
use tessir_dialects::scf;
use tessir_ir_core::{Ir, Op, Trait, Use, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Op(Op),
    Value(Value),
    /// A result of a function, in all its calls.
    Result(Op, usize),
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

#[derive(Default)]
pub(super) struct Liveness {
    live: HashSet<Node>,
    handed_on: HashSet<Use>,
    /// For each node, those that are handed to it.
    sources: HashMap<Node, Vec<Node>>,
}

impl Liveness {
    /// `closed` are the functions whose callers are all known, each with its calls. Their signatures may change.
    pub(super) fn new(ir: &Ir, root: Op, closed: &[(Func, &[Op])]) -> Self {
        let mut liveness = Self::default();
        for &(function, calls) in closed {
            liveness.add_calls(ir, function, calls);
        }
        let mut pending = vec![Node::Op(root)];
        for op in root.walk(ir) {
            liveness.add_regions(ir, op);
            match op.interface::<dyn Branch>(ir) {
                Some(branch) => liveness.add_branch(ir, op, branch),
                // There is no telling what an unknown branch passes on.
                None => {
                    let arguments = op.successors(ir).iter().flat_map(|successor| successor.arguments(ir));
                    pending.extend(arguments.copied().map(Node::from));
                }
            }
            // A terminator is live with the op around it.
            if !op.has(ir, Trait::Terminator) && !op.is_needed_only_for_results(ir) {
                pending.push(Node::Op(op));
            }
        }
        while let Some(node) = pending.pop() {
            if liveness.live.insert(node) {
                liveness.push_needs(ir, node, &mut pending);
            }
        }
        liveness
    }

    pub(super) fn has(&self, node: impl Into<Node>) -> bool {
        self.live.contains(&node.into())
    }

    fn hand_on(&mut self, ir: &Ir, operand: Use, receiver: impl Into<Node>) {
        self.handed_on.insert(operand);
        self.sources.entry(receiver.into()).or_default().push(operand.value(ir).into());
    }

    fn add_calls(&mut self, ir: &Ir, function: Func, calls: &[Op]) {
        let body = function.regions(ir)[0];
        for &call in calls {
            for (operand, &argument) in call.operand_uses(ir).zip(body.arguments(ir)) {
                self.hand_on(ir, operand, argument);
            }
            for (position, &result) in call.results(ir).iter().enumerate() {
                self.sources.insert(result.into(), vec![Node::Result(*function, position)]);
            }
        }
        for operand in returns(ir, body).flat_map(|exit| exit.operand_uses(ir)) {
            self.hand_on(ir, operand, Node::Result(*function, operand.position()));
        }
    }

    fn add_branch(&mut self, ir: &Ir, op: Op, branch: &dyn Branch) {
        for (forwarded, block) in branch.forwarded_ranges(ir, op).into_iter().zip(op.successors(ir)) {
            for (position, &argument) in forwarded.zip(block.arguments(ir)) {
                self.hand_on(ir, Use::new(op, position), argument);
            }
        }
    }

    fn add_regions(&mut self, ir: &Ir, op: Op) {
        let Some(flow) = op.interface::<dyn RegionFlow>(ir) else { return };
        // Any other op may be left with poison in a dead value's place, which no later pass could give a buffer.
        let drops_dead_values =
            [scf::For::DEF, scf::If::DEF, scf::While::DEF, scf::IndexSwitch::DEF, scf::ExecuteRegion::DEF]
                .contains(&op.def(ir));
        for (operand, receiver) in flow.transfers(ir, op).iter().flat_map(|transfer| transfer.pairs(ir)) {
            let ty = receiver.ty(ir);
            if drops_dead_values || !ty.is_tensor(ir) && !ty.is_memref(ir) {
                self.hand_on(ir, operand, receiver);
            }
        }
    }

    fn push_needs(&self, ir: &Ir, node: Node, pending: &mut Vec<Node>) {
        pending.extend(self.sources.get(&node).into_iter().flatten());
        match node {
            Node::Value(value) => pending.extend(value.defining_op(ir).map(Node::Op)),
            Node::Result(..) => {}
            Node::Op(op) => {
                let own = op.operand_uses(ir).filter(|operand| !self.handed_on.contains(operand));
                pending.extend(own.map(|operand| Node::from(operand.value(ir))));
                pending.extend(op.parent(ir).map(Node::Op));
                let is_plain = op.interface::<dyn RegionFlow>(ir).is_some() || is_function(ir, op);
                let inner = op.regions(ir).iter().flat_map(|region| region.ops(ir));
                pending.extend(inner.filter(|inner| !is_plain || inner.has(ir, Trait::Terminator)).map(Node::Op));
            }
        }
    }
}
