//! Runs a pipeline: finds the ops that each pass works on, and tells observers.

use std::iter::successors;

use super::batch::Batches;
use super::log::Origin;
use super::pipeline::Step;
use super::suggest::suggestion;
use super::{Log, Pass, PassDef, Pipeline, Scope};
use crate::{Diagnostic, Ir, Op, Result, Trait};

/// The stack, in bytes, on which IR that is nested to [`MAX_NESTING`](crate::MAX_NESTING) is safe to work on.
///
/// A context's own threads have it. Only the part that is used takes memory.
pub const STACK_SIZE: usize = 256 << 20;

/// Sees the whole IR around each pass. An error ends the pipeline.
pub trait Observer {
    /// Called before `pass` runs.
    fn before(&mut self, _pass: &PassDef, _ir: &Ir, _root: Op, _log: &mut Log) -> Result {
        Ok(())
    }

    /// Called after `pass` has succeeded.
    fn after(&mut self, _pass: &PassDef, _ir: &Ir, _root: Op, _log: &mut Log) -> Result {
        Ok(())
    }

    /// Called when `pass`, or an observer after it, has failed. The IR may be invalid.
    fn after_failure(&mut self, _pass: &PassDef, _ir: &Ir, _root: Op) {}
}

/// A pass that is ready to run.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    flag: &'static str,
    pass: &'a dyn Pass,
}

impl Pipeline {
    /// Runs the passes on `root`, which is usually a module. Ids of what `root` holds may be stale afterwards.
    pub fn run(&self, ir: &mut Ir, root: impl Into<Op>, log: &mut Log) -> Result {
        let root = root.into();
        self.steps.chunk_by(Step::shares_copies_with).try_for_each(|stage| self.run_stage(stage, ir, root, log))
    }

    /// Like [`Pipeline::run`], but stops between any two passes for the observers.
    pub fn run_observed(
        &self,
        ir: &mut Ir,
        root: impl Into<Op>,
        log: &mut Log,
        observers: &mut [Box<dyn Observer + '_>],
    ) -> Result {
        let root = root.into();
        if observers.is_empty() {
            return self.run(ir, root, log);
        }
        for step in &self.steps {
            observers.iter_mut().try_for_each(|observer| observer.before(step.def, ir, root, log))?;
            let outcome = self
                .run_stage(std::slice::from_ref(step), ir, root, log)
                .and_then(|()| observers.iter_mut().try_for_each(|observer| observer.after(step.def, ir, root, log)));
            if outcome.is_err() {
                observers.iter_mut().for_each(|observer| observer.after_failure(step.def, ir, root));
                return outcome;
            }
        }
        Ok(())
    }

    /// Runs one module pass, or function passes that follow one another.
    fn run_stage(&self, stage: &[Step], ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let first = &stage[0];
        let mut jobs: Vec<_> = stage.iter().map(|step| Job { flag: step.def.flag(), pass: &*step.pass }).collect();
        let targets = first.anchors.iter().try_fold(vec![root], |parents, anchor| anchored(ir, &parents, anchor))?;
        if first.def.scope() == Scope::Module {
            return jobs[0].run_on_modules(ir, &targets, log);
        }

        let surveyed = match first.def.scope() {
            Scope::SurveyedFunction => jobs[0].span().in_scope(|| first.pass.survey(ir, root)),
            _ => None,
        };
        if let Some(pass) = surveyed.as_deref() {
            jobs[0].pass = pass;
        }
        let functions: Vec<_> = targets.into_iter().flat_map(|target| functions_of(ir, target)).collect();
        match Batches::of(ir, root, &functions) {
            Some(batches) => batches.run(&jobs, ir, log),
            None => run_jobs(&jobs, ir, functions, log).map(drop),
        }
    }
}

impl Step {
    /// Whether `next` can go on with the copies of the functions that this step has worked on.
    fn shares_copies_with(&self, next: &Self) -> bool {
        self.def.scope() != Scope::Module && next.def.scope() == Scope::Function && self.anchors == next.anchors
    }
}

/// Runs each job on all `functions`. Returns them, with those that the jobs have added after each.
pub(super) fn run_jobs(jobs: &[Job], ir: &mut Ir, functions: Vec<Op>, log: &mut Log) -> Result<Vec<Op>> {
    jobs.iter().try_fold(functions, |functions, job| job.run_on_functions(ir, &functions, log))
}

impl Job<'_> {
    fn run_on_modules(self, ir: &mut Ir, modules: &[Op], log: &mut Log) -> Result {
        let _pass = self.span().entered();
        modules.iter().try_for_each(|&module| self.run(ir, module, log))
    }

    fn run_on_functions(self, ir: &mut Ir, functions: &[Op], log: &mut Log) -> Result<Vec<Op>> {
        let _pass = self.span().entered();
        let mut all = Vec::with_capacity(functions.len());
        for &function in functions {
            let neighbour = function.next(ir);
            self.run(ir, function, log)?;
            all.extend(successors(Some(function), |op| op.next(ir)).take_while(|&op| Some(op) != neighbour));
        }
        Ok(all)
    }

    fn run(self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let name = if root.has(ir, Trait::SymbolTable) { None } else { root.symbol_name(ir) };
        let _function = name.map(|name| tracing::debug_span!("function", name).entered());
        log.origin = Origin { pass: self.flag, function: name.map(|name| ir.ident(name)) };
        let outcome = self.pass.run(ir, root, log);
        log.origin = Origin::default();
        outcome
    }

    fn span(self) -> tracing::Span {
        tracing::info_span!("pass", name = %self.flag)
    }
}

fn children(ir: &Ir, parent: Op) -> impl Iterator<Item = Op> {
    parent.regions(ir).iter().flat_map(|region| region.ops(ir))
}

/// The ops in `parents` that `anchor` selects.
fn anchored(ir: &Ir, parents: &[Op], anchor: &str) -> Result<Vec<Op>> {
    let candidates = parents.iter().flat_map(|&parent| children(ir, parent));
    if anchor == "any" {
        return Ok(candidates.filter(|op| op.has(ir, Trait::IsolatedFromAbove)).collect());
    }
    let isolated = ir.registry().dialects().iter().flat_map(|dialect| dialect.ops());
    let isolated = isolated.filter(|def| def.has(Trait::IsolatedFromAbove)).map(|def| def.name());
    if let Some(parent) = parents.first()
        && !isolated.clone().any(|name| name == anchor)
    {
        let hint = suggestion(anchor, isolated);
        let message =
            format!("cannot run passes on '{anchor}', which is no known op that is isolated from above{hint}");
        return Err(Diagnostic::error(parent.location(ir), message));
    }
    Ok(candidates.filter(|op| op.name(ir) == anchor).collect())
}

/// The roots of a function pass: the functions of a module that holds no other code, or else `target` itself.
fn functions_of(ir: &Ir, target: Op) -> Vec<Op> {
    let is_code = |op: Op| {
        let has_open_regions = !op.regions(ir).is_empty() && !op.has(ir, Trait::IsolatedFromAbove);
        has_open_regions || !op.operands(ir).is_empty() || !op.results(ir).is_empty()
    };
    let has_body = |op: &Op| op.regions(ir).iter().any(|region| region.entry(ir).is_some());
    if target.has(ir, Trait::SymbolTable) && !children(ir, target).any(is_code) {
        children(ir, target).filter(has_body).collect()
    } else {
        std::iter::once(target).filter(has_body).collect()
    }
}
