//! `--check-argument-sizes`.
//!
//! A type such as `tensor<?x?xf32>` does not say which sizes must be equal, but the ops that use it do. Each such
//! requirement that depends on the arguments alone becomes a `cf.assert` at the start of its op's block, which for most
//! ops is the function's entry. An equality that follows from those at the entry is not checked again.

use hashbrown::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;
use tessir_analysis::CallGraph;
use tessir_dialects::arith::IntPredicate;
use tessir_dialects::func::Func;
use tessir_dialects::interfaces::{SizeRelation, SizeRequirement};
use tessir_dialects::requirements::size_requirements;
use tessir_dialects::shaped::{Mixed, SizeResolver};
use tessir_dialects::{memref, tensor};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Op, Result, Trait, Value, pass};

use super::index_ops::require;
use crate::cleanup::{Canonicalize, Cse};

pass! {
    /// Stops a function with a message if the dynamic sizes that unseen callers pass do not fit the ops that use them.
    pub struct CheckArgumentSizes("check-argument-sizes", Module);
}

impl Pass for CheckArgumentSizes {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        for function in reached_from_outside(ir, root) {
            let count = check_function(ir, function)?;
            log.count("size-checks", count);
        }
        Ok(())
    }
}

/// The functions whose arguments may depend on what an unseen caller passes.
fn reached_from_outside(ir: &Ir, root: Op) -> Vec<Func> {
    let graph = CallGraph::new(ir, root);
    let takes_arguments = |function: &Op| function.regions(ir).iter().any(|body| !body.arguments(ir).is_empty());
    let mut pending = graph.functions().to_vec();
    pending.retain(|function| graph.has_unseen_callers(*function));
    let mut reached = HashSet::new();
    while let Some(function) = pending.pop() {
        if takes_arguments(&function) && reached.insert(function) {
            pending.extend(graph.calls_in(function).iter().filter_map(|&call| graph.callee(call)));
        }
    }
    graph
        .functions()
        .iter()
        .filter(|function| reached.contains(*function))
        .filter_map(|&op| Func::cast(ir, op))
        .collect()
}

/// Adds the checks, and returns how many are left once those that fold or repeat are gone.
fn check_function(ir: &mut Ir, function: Func) -> Result<usize> {
    let Some(entry) = function.entry(ir) else { return Ok(0) };
    let size_before = function.walk(ir).count();
    let mut demands = demands_within(ir, function);
    // Those of the entry block go first, as they hold for all others.
    demands.sort_by_key(|demand| demand.block != entry);

    let first = entry.first_op(ir).expect("a block has a terminator");
    let mut checker = Checker::new(function, entry, first);
    let checks: Vec<Op> = demands.into_iter().filter_map(|demand| checker.check(ir, demand)).collect();
    if function.walk(ir).count() == size_before {
        return Ok(0);
    }
    let unheard = &mut Log::default();
    Cse::default().run(ir, *function, unheard)?;
    Canonicalize::default().run(ir, *function, unheard)?;
    let mut conditions = HashSet::new();
    for check in checks {
        if !check.is_erased(ir) && !conditions.insert((check.block(ir), check.operands(ir)[0])) {
            ir.erase(check);
        }
    }
    Ok(conditions.len())
}

/// A requirement of an op that runs whenever `block` does.
struct Demand {
    op: Op,
    block: Block,
    requirement: SizeRequirement,
}

fn demands_within(ir: &mut Ir, function: Func) -> Vec<Demand> {
    let is_own = |op: Op| op == *function || !op.has(ir, Trait::IsolatedFromAbove);
    let ops: Vec<Op> = function.walk_where(ir, is_own).skip(1).collect();
    let mut resolver = SizeResolver::default();
    let mut demands = Vec::new();
    for op in ops {
        // The terminator of a parallel loop has room for its insertions only.
        let anchor = op.parent(ir).filter(|parent| parent.has(ir, Trait::Terminator)).unwrap_or(op);
        let block = InsertPoint::Before(anchor).block(ir);
        let requirements = size_requirements(&mut Builder::before(ir, anchor), op, &mut resolver);
        demands.extend(requirements.into_iter().map(|requirement| Demand { op, block, requirement }));
    }
    demands
}

/// What a value is computed from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Basis {
    Constants,
    /// The function's arguments, of which this one is the first.
    Argument(Value),
    /// Also something that is not known at the entry.
    Unknown,
}

struct Checker {
    function: Func,
    entry: Block,
    /// For each block with checks, the op that was its first. The entry's is also where sizes are computed.
    starts: HashMap<Block, Op>,
    /// The values that have been looked at. All but the unknown ones have been moved to the entry.
    bases: HashMap<Value, Basis>,
    /// The sizes that checks at the entry have shown to be equal.
    classes: UnionFind<usize>,
    members: HashMap<Mixed, usize>,
}

impl Checker {
    fn new(function: Func, entry: Block, first: Op) -> Self {
        Self {
            function,
            entry,
            starts: HashMap::from([(entry, first)]),
            bases: HashMap::new(),
            classes: UnionFind::new(0),
            members: HashMap::new(),
        }
    }

    fn check(&mut self, ir: &mut Ir, Demand { op, block, requirement }: Demand) -> Option<Op> {
        let SizeRequirement { lhs, relation, rhs } = requirement;
        let bases = [lhs, rhs].map(|size| size.as_dynamic().map_or(Basis::Constants, |value| self.hoist(ir, value)));
        if bases.contains(&Basis::Unknown) || bases == [Basis::Constants; 2] {
            return None;
        }
        let [ours, theirs] = [lhs, rhs].map(|size| *self.members.entry(size).or_insert_with(|| self.classes.new_set()));
        if self.classes.equiv(ours, theirs) {
            return None;
        }
        if block == self.entry && relation == SizeRelation::Equal {
            self.classes.union(ours, theirs);
        }

        let (predicate, complaint) = match relation {
            SizeRelation::Equal => (IntPredicate::Eq, "differ"),
            SizeRelation::AtMost => (IntPredicate::Sle, "do not fit"),
        };
        let message = format!(
            "the sizes for '{}' in @{} {complaint}: {} and {}",
            op.name(ir),
            self.function.sym_name(ir),
            describe(ir, lhs, bases[0]),
            describe(ir, rhs, bases[1]),
        );
        let start = *self.starts.entry(block).or_insert_with(|| block.first_op(ir).expect("the block holds the op"));
        let location = op.location(ir);
        Some(require(&mut Builder::new(ir, InsertPoint::Before(start), location), lhs, predicate, rhs, &message))
    }

    /// Moves the computation of `value` to the entry if it can stand there, and tells what it starts from.
    fn hoist(&mut self, ir: &mut Ir, value: Value) -> Basis {
        let mut pending = vec![value];
        let mut entered = HashSet::new();
        while let Some(&next) = pending.last() {
            let op = next.defining_op(ir).filter(|&op| self.can_move(ir, op));
            let missing = op.iter().flat_map(|op| op.operands(ir)).filter(|operand| !self.bases.contains_key(*operand));
            if !self.bases.contains_key(&next) && entered.insert(next) {
                pending.extend(missing);
                continue;
            }
            pending.pop();
            if !self.bases.contains_key(&next) {
                let basis = self.settle(ir, next, op);
                let defined = op.map_or(std::slice::from_ref(&next), |op| op.results(ir));
                self.bases.extend(defined.iter().map(|&value| (value, basis)));
            }
        }
        self.bases[&value]
    }

    fn can_move(&self, ir: &Ir, op: Op) -> bool {
        let is_number = |result: &Value| result.ty(ir).is_int_or_index(ir);
        op.regions(ir).is_empty()
            && op.results(ir).iter().all(is_number)
            && op.is_speculatable(ir)
            && !op.has(ir, Trait::DependsOnParent)
    }

    /// The basis of `value`, once those of the operands of its movable `op` are known.
    fn settle(&mut self, ir: &mut Ir, value: Value, op: Option<Op>) -> Basis {
        let Some(op) = op else {
            let is_argument = value.defining_op(ir).is_none() && value.block(ir) == Some(self.entry);
            return if is_argument { Basis::Argument(value) } else { Basis::Unknown };
        };
        let mut basis = Basis::Constants;
        for operand in op.operands(ir) {
            match self.bases.get(operand) {
                None | Some(Basis::Unknown) => return Basis::Unknown,
                Some(&other) if basis == Basis::Constants => basis = other,
                Some(_) => {}
            }
        }
        self.move_to_entry(ir, op);
        basis
    }

    fn move_to_entry(&mut self, ir: &mut Ir, op: Op) {
        let block = InsertPoint::Before(op).block(ir);
        if let Some(start) = self.starts.get_mut(&block).filter(|start| **start == op) {
            *start = op.next(ir).expect("a terminator follows");
        }
        ir.move_op(op, InsertPoint::Before(self.starts[&self.entry]));
    }
}

/// Names a size for a failure's message.
fn describe(ir: &Ir, size: Mixed, basis: Basis) -> String {
    let (Basis::Argument(argument), Some(value)) = (basis, size.as_dynamic()) else { return "a fixed size".into() };
    let position = argument.position(ir);
    let of_tensor = tensor::Dim::defining(ir, value).and_then(|dim| dim.dimension(ir));
    match of_tensor.or_else(|| memref::Dim::defining(ir, value)?.dimension(ir)) {
        Some(dimension) => format!("dimension {dimension} of argument #{position}"),
        None if value == argument => format!("argument #{position}"),
        None => format!("a size that follows from argument #{position}"),
    }
}
