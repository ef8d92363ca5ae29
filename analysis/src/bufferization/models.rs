//! Which ops are bufferized, and which stay on tensors.

use hashbrown::HashSet;
use tessir_dialects::interfaces::{
    Access, BufferFacts, Bufferizable, Call, Execution, Priority, Relation, Storage, is_function,
};
use tessir_ir_core::{Definition, Ir, Op, Region, Trait, Use, Value};

use super::InPlaceOptions;

#[derive(Debug)]
pub(super) struct Models {
    function_boundaries: bool,
    dialects: Vec<String>,
    /// Regions with a branch that stays on tensors. All their branches then do, as they may share successors.
    opaque_regions: HashSet<Region>,
    other_units: Vec<Op>,
}

impl Models {
    pub(super) fn new(ir: &Ir, root: Op, options: &InPlaceOptions) -> Self {
        let mut models = Self {
            function_boundaries: options.function_boundaries,
            dialects: options.dialects.clone(),
            opaque_regions: HashSet::new(),
            other_units: Vec::new(),
        };
        for op in root.walk(ir) {
            if !op.successors(ir).is_empty() && models.allowed(ir, op).is_none() {
                models.opaque_regions.extend(op.parent_region(ir));
            }
            if (op == root || op.has(ir, Trait::IsolatedFromAbove)) && !is_function(ir, op) {
                models.other_units.push(op);
            }
        }
        models
    }

    /// The root and the isolated ops, other than functions.
    pub(super) fn other_units(&self) -> &[Op] {
        &self.other_units
    }

    /// The model of `op`, if it is bufferized. Ops that give their parent its results go with that parent.
    pub(super) fn of(&self, ir: &Ir, op: Op) -> Option<&'static dyn Bufferizable> {
        let is_terminator = |op: Op| op.has(ir, Trait::Terminator);
        if !op.successors(ir).is_empty() {
            return if self.is_opaque(op.parent_region(ir)) { None } else { self.allowed(ir, op) };
        }
        match op.parent(ir) {
            Some(parent) if is_terminator(op) || is_terminator(parent) => self.of(ir, parent).and(op.interface(ir)),
            _ => self.allowed(ir, op),
        }
    }

    /// Whether the tensor becomes a buffer where it is defined.
    pub(super) fn converts(&self, ir: &Ir, value: Value) -> bool {
        match value.definition(ir) {
            Definition::Result(op, _) => self.of(ir, op).is_some(),
            Definition::Argument(block, _) if !block.is_entry(ir) => !self.is_opaque(block.region(ir)),
            Definition::Argument(block, _) => block.parent(ir).is_some_and(|op| self.of(ir, op).is_some()),
        }
    }

    fn is_opaque(&self, region: Option<Region>) -> bool {
        region.is_some_and(|region| self.opaque_regions.contains(&region))
    }

    fn allowed(&self, ir: &Ir, op: Op) -> Option<&'static dyn Bufferizable> {
        let is_boundary = || is_function(ir, op) || op.interface::<dyn Call>(ir).is_some();
        let is_listed = self.dialects.is_empty() || self.dialects.iter().any(|name| name == op.def(ir).dialect());
        if !is_listed || (!self.function_boundaries && is_boundary()) {
            return None;
        }
        op.interface::<dyn Bufferizable>(ir).filter(|model| model.can_rewrite(ir, op))
    }
}

/// The model of an op that stays on tensors: it may read its operands and hand them on, and nothing that it gives may
/// be written.
pub(super) struct Unknown;

impl Bufferizable for Unknown {
    fn access(&self, ir: &Ir, operand: Use, _: &dyn BufferFacts) -> Access {
        let op = operand.user();
        let may_yield = op.next(ir).is_none() && (op.has(ir, Trait::Terminator) || !op.is_registered(ir));
        let parent = op.parent(ir).filter(|parent| may_yield && !parent.has(ir, Trait::IsolatedFromAbove));
        let given_by = |op: Op| op.regions(ir).iter().flat_map(|region| region.arguments(ir)).chain(op.results(ir));
        let of_successors = op.successors(ir).iter().flat_map(|block| block.arguments(ir));
        let receivers = given_by(op).chain(parent.into_iter().flat_map(given_by)).chain(of_successors);
        let is_tensor = |value: &Value| value.ty(ir).is_tensor(ir);
        // An edge from each operand to each receiver would be quadratic. The first operand puts all receivers in one
        // alias set, so the others need to name only one. The missing edges matter only if a receiver can be written.
        let is_first = !op.operands(ir)[..operand.position()].iter().rev().any(is_tensor);
        let may_be_written = parent.is_some_and(|parent| parent.interface::<dyn Bufferizable>(ir).is_some());
        let count = if is_first || may_be_written { usize::MAX } else { 1 };
        let tensors = receivers.copied().filter(is_tensor).take(count);
        Access::read().aliased_by(tensors, Relation::Unknown).with_priority(Priority::Early)
    }

    fn storage(&self, _: &Ir, _: Value, _: &dyn BufferFacts) -> Storage {
        Storage::ReadOnly
    }

    fn execution(&self, ir: &Ir, op: Op) -> Execution {
        let filtered_out = op.interface::<dyn Bufferizable>(ir);
        filtered_out.map_or(Execution::Repeated, |model| model.execution(ir, op))
    }
}
