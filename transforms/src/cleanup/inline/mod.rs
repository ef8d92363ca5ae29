//! Replaces calls with the bodies of their functions.
//!
//! Functions are finished callees first, so a copy of a body holds no call that is still to be tried. A function with
//! a single caller is not finished by itself: its body moves into that caller, and its calls are tried there. Each op
//! of a chain of calls thus moves once.

mod legality;

use hashbrown::{HashMap, HashSet};
use tessir_analysis::CallGraph;
use tessir_dialects::cf::replace_with_region;
use tessir_dialects::interfaces::{Call, Function};
use tessir_ir_core::pass::{Log, Pass, Pipeline};
use tessir_ir_core::{Diagnostic, Ir, Location, LocationKind, Mapping, Op, Region, Result, Value, pass};

use self::legality::{Profile, Refusal};
use super::symbol_dce::erase_unreachable_symbols;

pass! {
    /// Replaces calls with the bodies of their functions, and erases the private functions that are then unused.
    pub struct Inline("inline", Module) {
        /// The passes that simplify the functions after each round; empty for none.
        default_pipeline: String = "canonicalize".into(),
        /// Such passes within the name of an op, as in `func.func(cse)`, in place of `default-pipeline`.
        op_pipelines: Vec<String> = Vec::new(),
        /// Leaves a call whose callee has more than this percentage of its caller's ops.
        inlining_threshold: u32 = u32::MAX,
        /// The most rounds. Simplifying can make an indirect call direct, which the next round then inlines.
        max_iterations: usize = 4,
        /// How many ops may be copied for each op of the module, beyond a first 100,000.
        growth_limit: usize = 4,
    }
}

/// How many ops may be copied however small the module is.
const FREE_COPIES: usize = 100_000;

impl Pass for Inline {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mut simplify = Pipeline::new();
        let (option, text) = match &self.op_pipelines[..] {
            [] => ("default-pipeline", self.default_pipeline.clone()),
            pipelines => ("op-pipelines", pipelines.join(",")),
        };
        let invalid = |cause| Diagnostic::error(root.location(ir), format!("in '{option}': {cause}"));
        simplify.add_text(&text, &crate::passes()).map_err(invalid)?;
        let mut budget = self.growth_limit.saturating_mul(root.walk(ir).count()).saturating_add(FREE_COPIES);
        for number in 0..self.max_iterations {
            let graph = CallGraph::new(ir, root);
            let Outcome { inlined, refusals } = Round::new(ir, &graph, &mut budget).run(self.inlining_threshold, log);
            log.count("inlined-calls", inlined);
            let is_settled = inlined == 0 && number > 0;
            if is_settled || number + 1 == self.max_iterations {
                refusals.iter().for_each(|&(call, refusal)| log.missed(|| refusal.remark(ir, call)));
            }
            let erased = erase_unreachable_symbols(ir, root, |ir, symbol| body_of(ir, symbol).is_some());
            log.count("erased-functions", erased);
            if is_settled {
                break;
            }
            simplify.run(ir, root, log)?;
        }
        Ok(())
    }
}

fn body_of(ir: &Ir, function: Op) -> Option<Region> {
    function.interface::<dyn Function>(ir)?.body(ir, function)
}

#[derive(Default)]
struct Outcome {
    inlined: usize,
    refusals: Vec<(Op, Refusal)>,
}

/// One attempt at each call of the module.
struct Round<'a> {
    ir: &'a mut Ir,
    graph: &'a CallGraph,
    /// How many more ops may be copied.
    budget: &'a mut usize,
    recursive: HashSet<Op>,
    profiles: HashMap<Op, Profile>,
    outcome: Outcome,
}

impl<'a> Round<'a> {
    fn new(ir: &'a mut Ir, graph: &'a CallGraph, budget: &'a mut usize) -> Self {
        let cycles = graph.components().iter().filter(|component| component.is_recursive());
        let recursive = cycles.flat_map(|component| component.functions()).copied().collect();
        Self { ir, graph, budget, recursive, profiles: HashMap::new(), outcome: Outcome::default() }
    }

    fn run(mut self, threshold: u32, log: &mut Log) -> Outcome {
        for &function in self.graph.components().iter().flat_map(|component| component.functions()) {
            if !self.has_single_caller(function) {
                self.finish(function, threshold, log);
            }
        }
        self.outcome
    }

    fn has_single_caller(&self, function: Op) -> bool {
        self.graph.calls_to(function).len() == 1
            && !self.graph.has_unseen_callers(function)
            && !self.recursive.contains(&function)
    }

    /// Tries the calls of `function`, last to first: splitting a block at each then moves no op twice.
    fn finish(&mut self, function: Op, threshold: u32, log: &mut Log) {
        let most_ops = match threshold {
            u32::MAX => usize::MAX,
            percent => function.walk(self.ir).count().saturating_mul(percent as usize) / 100,
        };
        let mut pending = self.graph.calls_in(function).to_vec();
        while let Some(call) = pending.pop() {
            let Some(callee) = self.graph.callee(call) else { continue };
            let Some(body) = body_of(self.ir, callee) else { continue };
            match self.try_inline(call, callee, body, most_ops) {
                Ok(()) => {
                    self.outcome.inlined += 1;
                    let name = callee.symbol_name(self.ir).unwrap_or_default();
                    log.passed(|| Diagnostic::remark(call.location(self.ir), format!("inlined @{name}")));
                }
                Err(refusal) => self.outcome.refusals.push((call, refusal)),
            }
            if self.has_single_caller(callee) {
                pending.extend(self.graph.calls_in(callee));
            }
        }
    }

    fn try_inline(&mut self, call: Op, callee: Op, body: Region, most_ops: usize) -> Result<(), Refusal> {
        if self.recursive.contains(&callee) {
            return Err(Refusal::Recursive);
        }
        let model = call.interface::<dyn Call>(self.ir).filter(|model| model.allows_inlining(self.ir, call));
        let arguments = model.ok_or(Refusal::Forbidden)?.arguments(self.ir, call).to_vec();
        let moves = self.has_single_caller(callee);
        let profile = self.profiles.entry(callee).or_insert_with(|| Profile::new(self.ir, callee, body));
        profile.fits_at(self.ir, call, &arguments)?;
        if profile.op_count() > most_ops {
            return Err(Refusal::OverThreshold);
        }
        if moves {
            replace_call(self.ir, call, &arguments, body);
            self.ir.erase(callee);
        } else {
            *self.budget = self.budget.checked_sub(profile.growth()).ok_or(Refusal::TooMuchGrowth)?;
            let copy = self.ir.new_region();
            self.ir.clone_region(body, copy, &mut Mapping::default());
            replace_call(self.ir, call, &arguments, copy);
        }
        Ok(())
    }
}

/// Replaces `call` with the blocks of `body`, which is left empty.
fn replace_call(ir: &mut Ir, call: Op, arguments: &[Value], body: Region) {
    mark_as_inlined(ir, body, call.location(ir));
    replace_with_region(ir, call, body, arguments);
}

/// Locates each op at its own place within the outermost call. The calls between them are left out, so that
/// locations do not nest as deeply as a chain of calls is long.
fn mark_as_inlined(ir: &mut Ir, body: Region, call: Location) {
    let ends = |ir: &Ir, location: Location| match location.kind(ir) {
        LocationKind::CallSite { callee, caller } => (callee, caller),
        _ => (location, location),
    };
    let (_, caller) = ends(ir, call);
    for op in body.walk(ir).collect::<Vec<_>>() {
        let (callee, _) = ends(ir, op.location(ir));
        ir.set_location(op, Location::new(ir, LocationKind::CallSite { callee, caller }));
    }
}
