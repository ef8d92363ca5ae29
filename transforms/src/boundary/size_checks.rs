//! `--check-argument-sizes`.
//!
//! A type such as `tensor<?x?xf32>` does not say which sizes must be equal, but the ops that use it do. Each such
//! requirement becomes a `cf.assert` at the function's entry, under the condition that its op runs. Where the entry
//! cannot know the sizes or the condition, the check stands in the op's block, unless it differs by iteration.
//! An equality that follows from those at the entry is not checked again.
//!
//! ```mlir
//! %equal = arith.cmpi eq, %columns_of_a, %rows_of_b : index
//! cf.assert %equal, "the sizes for 'matmul' in @product differ: ..."
//! ```

use hashbrown::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;
use tessir_analysis::CallGraph;
use tessir_dialects::arith::IntPredicate;
use tessir_dialects::func::Func;
use tessir_dialects::interfaces::{SizeRelation, SizeRequirement};
use tessir_dialects::requirements::size_requirements;
use tessir_dialects::shaped::{Mixed, SizeResolver, resolve_sizes};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Op, Result, Trait, pass};

use super::entry_values::{EntryValues, Forecast, Reach, is_repeated, measured_dimension};
use super::evident::is_evident;
use super::index_ops::{require, select};
use crate::cleanup::{Canonicalize, Cse};
use crate::loops::ResolveCarriedSizes;

pass! {
    /// Stops a function with a message if the dynamic sizes that unseen callers pass do not fit the ops that use them.
    pub struct CheckArgumentSizes("check-argument-sizes", Module);
}

impl Pass for CheckArgumentSizes {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let graph = CallGraph::new(ir, root);
        for function in reached_from_outside(ir, &graph) {
            let mut demands = demands_within(ir, function);
            // A private helper may be called once for each element, so it checks only the subscripts in its loops.
            if !graph.has_unseen_callers(*function) {
                demands.retain(|demand| !demand.is_subscript() || is_repeated(ir, demand.block(ir)));
            }
            let count = check_function(ir, function, demands)?;
            log.count("size-checks", count);
        }
        Ok(())
    }
}

/// The functions whose arguments may depend on what an unseen caller passes.
fn reached_from_outside(ir: &Ir, graph: &CallGraph) -> Vec<Func> {
    let takes_arguments = |function: &Op| function.regions(ir).iter().any(|body| !body.arguments(ir).is_empty());
    let mut pending = graph.functions().to_vec();
    pending.retain(|function| graph.has_unseen_callers(*function));
    let mut reached = HashSet::new();
    while let Some(function) = pending.pop() {
        if takes_arguments(&function) && reached.insert(function) {
            pending.extend(graph.calls_in(function).iter().filter_map(|&call| graph.callee(call)));
        }
    }
    let in_text_order = graph.functions().iter().filter(|function| reached.contains(*function));
    in_text_order.filter_map(|&op| Func::cast(ir, op)).collect()
}

/// Adds the checks, and returns how many are left once those that fold or repeat are gone.
fn check_function(ir: &mut Ir, function: Func, demands: Vec<Demand>) -> Result<usize> {
    let Some(entry) = function.entry(ir) else { return Ok(0) };
    if demands.is_empty() {
        return Ok(0);
    }
    let unused_log = &mut Log::default();
    ResolveCarriedSizes::default().run(ir, *function, unused_log)?;

    let mut checker = Checker::new(ir, function, entry);
    // The checks that always run come first, so that the conditional ones can rely on them.
    let (certain, conditional): (Vec<_>, Vec<_>) =
        demands.into_iter().partition(|demand| checker.reach(ir, demand) == Reach::Always);
    let checks: Vec<Op> = certain.iter().chain(&conditional).filter_map(|demand| checker.check(ir, demand)).collect();

    Cse::default().run(ir, *function, unused_log)?;
    Canonicalize::default().run(ir, *function, unused_log)?;
    if checker.has_late_checks {
        move_to_entry(ir, entry, &checks);
        Cse::default().run(ir, *function, unused_log)?;
    }
    let mut conditions = HashSet::new();
    for check in checks {
        if !check.is_erased(ir) && !conditions.insert((check.block(ir), check.operands(ir)[0])) {
            ir.erase(check);
        }
    }
    Ok(conditions.len())
}

/// Moves those of the `checks` in the entry block to its start whose sizes have turned out to follow from the
/// arguments.
fn move_to_entry(ir: &mut Ir, entry: Block, checks: &[Op]) {
    let mut values = EntryValues::new(ir, entry);
    for &check in checks {
        if !check.is_erased(ir)
            && check.block(ir) == Some(entry)
            && let Some(condition) = values.forecast(ir, check.operands(ir)[0]).value
            && let point = values.builder(ir).point()
            && point != InsertPoint::Before(check)
        {
            ir.set_operands(check, &[condition]);
            ir.move_op(check, point);
        }
    }
}

/// A requirement of an op.
struct Demand {
    op: Op,
    /// The op itself, or the terminator of a parallel loop, which has room for its insertions only.
    anchor: Op,
    requirement: SizeRequirement,
}

impl Demand {
    fn block(&self, ir: &Ir) -> Block {
        InsertPoint::Before(self.anchor).block(ir)
    }

    fn is_subscript(&self) -> bool {
        self.requirement.relation == SizeRelation::Indexes
    }
}

fn demands_within(ir: &mut Ir, function: Func) -> Vec<Demand> {
    resolve_sizes(ir, *function);
    let is_own = |op: Op| op == *function || !op.has(ir, Trait::IsolatedFromAbove);
    let ops: Vec<Op> = function.walk_where(ir, is_own).skip(1).collect();
    let mut resolver = SizeResolver::default();
    let mut demands = Vec::new();
    for op in ops {
        let anchor = op.parent(ir).filter(|parent| parent.has(ir, Trait::Terminator)).unwrap_or(op);
        let requirements = size_requirements(&mut Builder::before(ir, anchor), op, &mut resolver);
        demands.extend(requirements.into_iter().map(|requirement| Demand { op, anchor, requirement }));
    }
    demands
}

/// One of the two sizes of a requirement.
#[derive(Clone, Copy)]
struct Side {
    /// Its value at the op.
    own: Mixed,
    forecast: Forecast,
}

impl Side {
    fn at_entry(self, ir: &Ir) -> Option<Mixed> {
        match self.own {
            Mixed::Static(_) => Some(self.own),
            Mixed::Dynamic(_) => Some(Mixed::from(self.forecast.value?).folded(ir)),
        }
    }

    /// Whether no caller has any influence on it.
    fn is_fixed(self, ir: &Ir) -> bool {
        self.at_entry(ir).is_some() && self.forecast.argument.is_none()
    }

    /// Its name in a failure's message.
    fn describe(self, ir: &Ir) -> String {
        let Forecast { value: Some(value), argument: Some(argument), .. } = self.forecast else {
            return if self.is_fixed(ir) { "a fixed size" } else { "a size that the function computes" }.into();
        };
        let position = argument.position(ir);
        match value.defining_op(ir).and_then(|op| measured_dimension(ir, op)) {
            Some(dimension) => format!("dimension {dimension} of argument #{position}"),
            None if value == argument => format!("argument #{position}"),
            None => format!("a size that follows from argument #{position}"),
        }
    }
}

struct Checker {
    function: Func,
    values: EntryValues,
    /// For each block with checks at its start, the op that was its first.
    starts: HashMap<Block, Op>,
    /// The sizes that checks at the entry have shown to be equal.
    classes: UnionFind<usize>,
    members: HashMap<Mixed, usize>,
    /// Whether a check stands at its op, as the entry does not know its sizes.
    has_late_checks: bool,
}

impl Checker {
    fn new(ir: &Ir, function: Func, entry: Block) -> Self {
        Self {
            function,
            values: EntryValues::new(ir, entry),
            starts: HashMap::new(),
            classes: UnionFind::new(0),
            members: HashMap::new(),
            has_late_checks: false,
        }
    }

    fn reach(&mut self, ir: &mut Ir, demand: &Demand) -> Reach {
        let block = demand.block(ir);
        self.values.reach(ir, block)
    }

    fn check(&mut self, ir: &mut Ir, demand: &Demand) -> Option<Op> {
        let SizeRequirement { lhs, relation, rhs } = demand.requirement;
        let reach = self.reach(ir, demand);
        if demand.is_subscript() && reach == Reach::Unknown {
            return None;
        }
        let sides = [lhs, rhs].map(|own| {
            let forecast = own.as_dynamic().map(|value| self.values.forecast(ir, value));
            Side { own, forecast: forecast.unwrap_or_default() }
        });
        if sides.iter().all(|side| side.is_fixed(ir)) {
            return None;
        }
        let varies = sides.iter().any(|side| side.forecast.varies);
        let (point, sizes) = match (sides[0].at_entry(ir), sides[1].at_entry(ir)) {
            (Some(lhs), Some(rhs)) => {
                let is_lasting = reach == Reach::Always && relation == SizeRelation::Equal;
                let is_implied = !demand.is_subscript() && self.are_equal([lhs, rhs], is_lasting);
                if is_implied || is_evident(ir, lhs, relation, rhs) {
                    return None;
                }
                match reach {
                    Reach::Always => (self.values.builder(ir).point(), [lhs, rhs]),
                    Reach::If(runs) => {
                        let builder = &mut self.values.builder(ir);
                        // Where the op does not run, numbers that fit take the place of the sizes.
                        let lhs = select(builder, runs, lhs, Mixed::Static(0));
                        let rhs = select(builder, runs, rhs, Mixed::Static(demand.is_subscript().into()));
                        (builder.point(), [lhs, rhs])
                    }
                    Reach::Unknown if varies => return None,
                    Reach::Unknown => (self.start_of(ir, demand.block(ir)), [lhs, rhs]),
                }
            }
            _ if varies || demand.is_subscript() => return None,
            _ if is_evident(ir, lhs, relation, rhs) => return None,
            _ => {
                self.has_late_checks = true;
                (InsertPoint::Before(demand.anchor), [lhs, rhs])
            }
        };
        let predicate = match relation {
            SizeRelation::Equal => IntPredicate::Eq,
            SizeRelation::AtMost => IntPredicate::Sle,
            SizeRelation::Indexes => IntPredicate::Ult,
        };
        let message = self.message(ir, demand, sides);
        let location = demand.op.location(ir);
        Some(require(&mut Builder::new(ir, point, location), sizes[0], predicate, sizes[1], &message))
    }

    /// Whether earlier checks have shown the two equal. If `will_be`, later ones may rely on it.
    fn are_equal(&mut self, sizes: [Mixed; 2], will_be: bool) -> bool {
        let [ours, theirs] = sizes.map(|size| *self.members.entry(size).or_insert_with(|| self.classes.new_set()));
        if will_be { !self.classes.union(ours, theirs) } else { self.classes.equiv(ours, theirs) }
    }

    fn start_of(&mut self, ir: &Ir, block: Block) -> InsertPoint {
        InsertPoint::Before(*self.starts.entry(block).or_insert_with(|| block.first_op(ir).expect("it holds an op")))
    }

    fn message(&self, ir: &Ir, demand: &Demand, [lhs, rhs]: [Side; 2]) -> String {
        let (complaint, lhs) = match demand.requirement.relation {
            SizeRelation::Equal => ("differ", lhs.describe(ir)),
            SizeRelation::AtMost => ("do not fit", lhs.describe(ir)),
            SizeRelation::Indexes => ("do not fit", "a subscript".into()),
        };
        // The dialect is left out, so that a search of the output for ops that are not lowered does not find it.
        let op = demand.op.name(ir).rsplit('.').next().unwrap_or_default();
        let function = self.function.sym_name(ir);
        format!("the sizes for '{op}' in @{function} {complaint}: {lhs} and {}", rhs.describe(ir))
    }
}
