//! Deallocates the functions of a module, each after those that it calls.

use tessir_analysis::escape::{Escapes, Summaries};
use tessir_analysis::{CallGraph, Component};
use tessir_dialects::interfaces::function_body;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Ir, Op, Result};

use super::convention::{Gives, PrivateSignatures, Signature, Signatures};
use super::entry::Entries;
use super::indirect::FunctionValues;
use super::plan::Plan;
use super::pools::Pools;
use super::tables::Tables;
use super::untracked::{Untracked, is_planned};
use super::{emit, prepare};
use crate::buffers::Spelling;

pub(super) fn deallocate(
    ir: &mut Ir,
    root: Op,
    private: PrivateSignatures,
    spelling: Spelling,
    log: &mut Log,
) -> Result {
    prepare::simplify_ops(ir, root)?;
    let calls = CallGraph::new(ir, root);
    let escapes = Escapes::new(ir, root, &Summaries::of_calls(ir, &calls));
    let values = FunctionValues::new(ir, root, &calls, &escapes);
    let tables = Tables::new(ir, root, &calls, escapes.origins(), &values);
    let untracked = Untracked::find(ir, &calls, &escapes, &tables, log);
    untracked.free_unplanned(ir, &calls, &escapes)?;
    let mut module = Module {
        calls: &calls,
        untracked,
        pools: Pools::default(),
        values,
        escapes,
        signatures: Signatures::default(),
        entries: Entries::new(ir, root),
        private,
        spelling,
    };
    module.values.announce(ir, &mut module.signatures);
    calls.components().iter().try_for_each(|component| module.component(ir, component, log))?;
    module.values.retype(ir, root);
    prepare::mark_functions_on_tensors(ir, &calls);
    module.pools.emit(ir, root, &module.untracked, &mut module.entries)
}

struct Module<'a> {
    calls: &'a CallGraph,
    escapes: Escapes,
    untracked: Untracked,
    pools: Pools,
    values: FunctionValues,
    signatures: Signatures,
    entries: Entries,
    private: PrivateSignatures,
    spelling: Spelling,
}

impl Module<'_> {
    fn component(&mut self, ir: &mut Ir, component: &Component, log: &mut Log) -> Result {
        let has_body = |&function: &Op| function_body(ir, function).is_some();
        let functions: Vec<_> = component.functions().iter().copied().filter(has_body).collect();
        if component.is_recursive() {
            return self.recursive(ir, &functions, log);
        }
        let Some(&function) = functions.first() else { return Ok(()) };
        let plan = self.plan(ir, function);
        let wanted =
            if self.values.is_flagged(function) { Signature::flagged(ir, function) } else { Signature::lending(&plan) };
        let (signature, entry) = self.adopt(ir, function, wanted);
        self.emit(ir, &plan, &signature, log)?;
        entry.map_or(Ok(()), |entry| self.entry(ir, entry, log))
    }

    /// A recursive call is planned before its callee, so it needs an assumption. The first try assumes that each result
    /// is a new buffer. If the plans contradict that, the second assumes nothing, and gives each result a flag.
    fn recursive(&mut self, ir: &mut Ir, functions: &[Op], log: &mut Log) -> Result {
        for &function in functions {
            self.signatures.insert(&self.planned_calls(ir, function), Signature::owned(ir, function));
        }
        let plans: Vec<_> = functions.iter().map(|&function| self.plan(ir, function)).collect();
        if plans.iter().all(|plan| Signature::lending(plan).is_owned() && !self.values.is_flagged(plan.function)) {
            for plan in &plans {
                self.signatures.insert(&self.planned_calls(ir, plan.function), Signature::lending(plan));
            }
            return plans.iter().try_for_each(|plan| self.emit(ir, plan, &Signature::lending(plan), log));
        }
        let adopted: Vec<_> = functions.iter().map(|&it| self.adopt(ir, it, Signature::flagged(ir, it))).collect();
        let plans: Vec<_> = functions.iter().map(|&function| self.plan(ir, function)).collect();
        for (plan, (signature, entry)) in plans.iter().zip(adopted) {
            self.emit(ir, plan, &signature, log)?;
            entry.map_or(Ok(()), |entry| self.entry(ir, entry, log))?;
        }
        Ok(())
    }

    /// Gives the calls of `function` the `wanted` signature. Returns the signature that its body is to have.
    ///
    /// If other callers rely on the present signature, they get a new entry function, which is returned too. A function
    /// that has only such callers needs no entry, and copies its results itself.
    fn adopt(&mut self, ir: &mut Ir, function: Op, wanted: Signature) -> (Signature, Option<Op>) {
        let mut calls = self.planned_calls(ir, function);
        let has_other_callers = self.values.has_unplanned_callers(ir, self.calls, function)
            || calls.len() < self.calls.calls_to(function).len();
        let must_keep_type = self.private == PrivateSignatures::Kept && wanted.count(Gives::Flagged) > 0;
        let copying = wanted.clone().with_copies(ir, function);
        if !copying.has_copies() || !has_other_callers && !must_keep_type {
            self.signatures.insert(&calls, wanted.clone());
            return (wanted, None);
        }
        self.signatures.forget(&calls);
        calls.retain(|&call| Entries::can_redirect(ir, call));
        let constants = self.values.flagged_constants(function);
        if calls.is_empty() && constants.is_empty() {
            return (copying, None);
        }
        let (entry, forwarding) = self.entries.split(ir, function, &calls, constants);
        calls.push(forwarding);
        self.signatures.insert(&calls, wanted.clone());
        (wanted, Some(entry))
    }

    fn entry(&mut self, ir: &mut Ir, entry: Op, log: &mut Log) -> Result {
        let plan = self.plan(ir, entry);
        self.emit(ir, &plan, &Signature::lending(&plan).with_copies(ir, entry), log)
    }

    fn planned_calls(&self, ir: &Ir, function: Op) -> Vec<Op> {
        self.calls.calls_to(function).iter().copied().filter(|&call| is_planned(ir, call)).collect()
    }

    fn plan(&self, ir: &Ir, function: Op) -> Plan {
        Plan::new(ir, function, &self.escapes, &self.untracked, &self.signatures)
    }

    /// The program's own frees count as uses until the plan is written, so that no buffer is freed earlier than it was.
    fn emit(&mut self, ir: &mut Ir, plan: &Plan, signature: &Signature, log: &mut Log) -> Result {
        let replaced = prepare::replaced_frees(ir, plan.function, &self.untracked);
        emit::emit(ir, plan, signature, self.spelling, &mut self.pools, log)?;
        if signature.lends() {
            self.pools.note_lender(plan.function);
        }
        prepare::erase_frees(ir, replaced);
        Ok(())
    }
}
