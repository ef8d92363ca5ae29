//! Where the allocation behind each memref comes from.
//!
//! ```mlir
//! %a = memref.alloc() : memref<8xf32>
//! %view = memref.cast %a : memref<8xf32> to memref<?xf32>
//! %either = arith.select %c, %view, %argument : memref<?xf32>
//! ```
//!
//! The *base* of `%view` is `%a`, which is allocated. `%either` is its own base, and is joined from the sources `%a`
//! and `%argument`. The invariant is that a base dominates each memref that has it, and has the same allocation.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use tessir_dialects::arith;
use tessir_dialects::interfaces::{
    AllocationKind, Branch, Call, allocation_kind, is_function, transfers_of, view_source,
};
use tessir_ir_core::{Definition, Ir, Op, Trait, Use, Value};

use crate::forest::find_root;

/// How a memref that is its own [base](BufferOrigins::base) comes to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// Its op makes it.
    Allocated(AllocationKind),
    /// It is an argument of a function.
    Argument,
    /// It is a result of a call.
    Returned,
    /// Control flow or a select makes it one of its [sources](BufferOrigins::sources).
    Joined,
    /// A pure op gives it from no other memref, as `memref.get_global` does.
    Global,
    /// Its op does not say. It may lie in the allocation of any memref that the op uses.
    Unknown,
}

/// For each memref within an op, the first value that is certain to have the same allocation, and its origin.
///
/// It sees through views, and through loops, branches and selects that can give only one allocation.
#[derive(Clone, Debug, Default)]
pub struct BufferOrigins {
    /// Only for the memrefs that are not their own base.
    bases: HashMap<Value, Value>,
    sources: HashMap<Value, SmallVec<[Value; 2]>>,
}

/// One way in which a memref gets its value from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flow {
    sender: Use,
    source: Value,
    receiver: Value,
}

impl Flow {
    /// The operand that is handed on.
    pub fn sender(self) -> Use {
        self.sender
    }

    /// The value of that operand.
    pub fn source(self) -> Value {
        self.source
    }

    /// The result or block argument that takes it.
    pub fn receiver(self) -> Value {
        self.receiver
    }

    /// The memrefs that `op` selects from, or hands into, out of and between the blocks of its regions.
    pub fn of(ir: &Ir, op: Op) -> Vec<Self> {
        let mut flows = Vec::new();
        let mut add = |sender: Use, receiver| {
            let source = sender.value(ir);
            if source.ty(ir).is_memref(ir) {
                flows.push(Self { sender, source, receiver });
            }
        };
        if let Some(select) = arith::Select::cast(ir, op) {
            op.operand_uses(ir).skip(1).for_each(|option| add(option, select.result(ir)));
        }
        if op.regions(ir).is_empty() {
            return flows;
        }
        for transfer in transfers_of(ir, op) {
            transfer.pairs(ir).for_each(|(operand, receiver)| add(operand, receiver));
        }
        for last in terminators(ir, op) {
            let Some(branch) = last.interface::<dyn Branch>(ir) else { continue };
            for (position, successor) in last.successors(ir).iter().enumerate() {
                let pairs = branch.forwarded_range(ir, last, position).zip(successor.arguments(ir));
                pairs.for_each(|(operand, &receiver)| add(Use::new(last, operand), receiver));
            }
        }
        flows
    }
}

fn terminators(ir: &Ir, op: Op) -> impl Iterator<Item = Op> + '_ {
    op.regions(ir).iter().flat_map(|region| region.blocks(ir)).filter_map(|block| block.last_op(ir))
}

/// The bases that the flows into a memref have brought so far: a lattice like that of constant propagation.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arrived {
    Nothing,
    Only(Value),
    Several,
}

impl Arrived {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, only) | (only, Self::Nothing) => only,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

impl BufferOrigins {
    /// Looks at all memrefs within `root`, in near-linear time.
    pub fn new(ir: &Ir, root: Op) -> Self {
        Self::with_calls(ir, root, |_| None)
    }

    /// As [`BufferOrigins::new`], where `returned` gives the operand whose allocation a call's result is known to have.
    pub fn with_calls(ir: &Ir, root: Op, returned: impl Fn(Value) -> Option<Value>) -> Self {
        let mut origins = Self::default();
        for op in root.walk_post_order(ir) {
            for &result in op.results(ir).iter().filter(|result| result.ty(ir).is_memref(ir)) {
                if let Some(source) = view_source(ir, result).or_else(|| returned(result)) {
                    origins.link(result, source);
                }
            }
            if !op.regions(ir).is_empty() || arith::Select::cast(ir, op).is_some() {
                origins.join(ir, op);
            }
        }
        // With all paths compressed, `base` is one look-up.
        for value in origins.bases.keys().copied().collect::<Vec<_>>() {
            origins.find(value);
        }
        origins
    }

    /// The first value that is certain to lie in the same allocation as `value`. It dominates `value`.
    pub fn base(&self, value: Value) -> Value {
        self.bases.get(&value).copied().unwrap_or(value)
    }

    /// How the base of `value` comes to be.
    pub fn origin(&self, ir: &Ir, value: Value) -> Origin {
        let base = self.base(value);
        match (allocation_kind(ir, base), base.definition(ir)) {
            (Some(kind), _) => Origin::Allocated(kind),
            _ if self.sources.contains_key(&base) => Origin::Joined,
            (_, Definition::Result(op, _)) if op.interface::<dyn Call>(ir).is_some() => Origin::Returned,
            (_, Definition::Result(op, _)) if op.has(ir, Trait::Pure) && op.operands(ir).is_empty() => Origin::Global,
            (_, Definition::Argument(block, _))
                if block.is_entry(ir) && block.parent(ir).is_some_and(|op| is_function(ir, op)) =>
            {
                Origin::Argument
            }
            _ => Origin::Unknown,
        }
    }

    /// The bases that may become the base of `value`, if that is [joined](Origin::Joined).
    pub fn sources(&self, value: Value) -> impl Iterator<Item = Value> + '_ {
        self.sources.get(&self.base(value)).into_iter().flatten().map(|&source| self.base(source))
    }

    /// In a graph region views may form a cycle, of which one stays a base.
    fn link(&mut self, value: Value, source: Value) {
        let base = self.find(source);
        if base != value {
            self.bases.insert(value, base);
        }
    }

    /// The base so far.
    fn find(&mut self, value: Value) -> Value {
        find_root(&mut self.bases, value)
    }

    /// Settles the receivers of the flows of `op`: each has the one base that reaches it, or else is a join.
    fn join(&mut self, ir: &Ir, op: Op) {
        let unknown_branches = terminators(ir, op).filter(|last| last.interface::<dyn Branch>(ir).is_none());
        let unknown: HashSet<_> =
            unknown_branches.flat_map(|last| last.successors(ir)).flat_map(|block| block.arguments(ir)).collect();
        let mut flows = Flow::of(ir, op);
        flows.retain(|flow| !unknown.contains(&flow.receiver));
        let arrived = self.propagate(&flows);
        for Flow { source, receiver, .. } in flows {
            // A base that is defined in a region of `op` dominates neither the results of `op` nor the arguments of
            // an entry block, which belong to a later run of the region.
            let is_branch_target =
                receiver.defining_op(ir).is_none() && receiver.block(ir).is_some_and(|block| !block.is_entry(ir));
            let is_in_reach =
                |base: Value| is_branch_target || base.block(ir).and_then(|block| block.parent(ir)) != Some(op);
            match arrived[&receiver] {
                Arrived::Only(base) if is_in_reach(base) => self.link(receiver, base),
                _ => self.sources.entry(receiver).or_default().push(source),
            }
        }
    }

    /// The least fixed point of what arrives at each receiver, so that a loop which yields its argument adds no base.
    fn propagate(&mut self, flows: &[Flow]) -> HashMap<Value, Arrived> {
        let mut arrived: HashMap<_, _> = flows.iter().map(|flow| (flow.receiver, Arrived::Nothing)).collect();
        let mut onward = HashMap::<Value, Vec<Value>>::new();
        let mut pending = Vec::new();
        for flow in flows {
            match self.find(flow.source) {
                base if !arrived.contains_key(&base) => pending.push((flow.receiver, Arrived::Only(base))),
                base => onward.entry(base).or_default().push(flow.receiver),
            }
        }
        while let Some((receiver, news)) = pending.pop() {
            let all = arrived[&receiver].join(news);
            if arrived.insert(receiver, all) != Some(all) {
                pending.extend(onward.get(&receiver).into_iter().flatten().map(|&next| (next, all)));
            }
        }
        arrived
    }
}
