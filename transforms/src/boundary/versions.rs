//! Gives a function two bodies, when a pass does better with its memref arguments apart.
//!
//! A pass does not say what it relies on, so it cannot forget to. It runs once with the arguments taken apart, and
//! once on a copy with only what is proved. If the two results differ, it has relied on something:
//!
//! ```mlir
//! func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
//!   %apart = ...
//!   scf.if %apart { func.call @f.apart(%a, %b) } else { func.call @f.fallback(%a, %b) }
//! }
//! ```
//!
//! The arguments of `@f.apart` are marked, so later passes need no second test.

use tessir_analysis::storage::{Arguments, Callers, NOALIAS, PossibleOverlaps, Source, TESTED, TESTED_GLOBALS};
use tessir_dialects::func::{Func, Return};
use tessir_dialects::scf;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, Builder, Diagnostic, InsertPoint, Ir, Mapping, Op, Result};

use super::helpers::{Names, call, make_private, take_body};
use super::overlap_test::{are_apart, has_range};
use super::same_code::are_same_code;
use crate::bufferize::edit_argument_attributes;

/// Marks a function that runs only when the entry test of another finds an overlap.
pub const FALLBACK: &str = "tessir.fallback";

/// A function pass that asks which memrefs may overlap. [`Versioned`] runs it.
pub trait StoragePass: Clone + Send + Sync {
    /// Whether the user has waived the entry test.
    fn assumes_distinct_arguments(&self) -> bool;

    /// Works on `root`, and makes each `StorageMap` from `callers`.
    ///
    /// It may be called on a copy of `root` as well, so it changes nothing else.
    fn transform(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result;
}

/// A [`StoragePass`] that has surveyed the module, and that adds an entry test where it relies on one.
pub struct Versioned<P> {
    pass: P,
    callers: Callers,
    names: Names,
}

/// Whether `function` runs only when arguments overlap, so that its speed hardly matters.
pub fn is_fallback(ir: &Ir, function: Op) -> bool {
    function.attr(ir, FALLBACK).is_some()
}

impl<P: StoragePass> Versioned<P> {
    /// Surveys the outermost module that is or holds `op`.
    pub fn new(ir: &Ir, op: Op, pass: &P) -> Self {
        Self { pass: pass.clone(), callers: Callers::survey(ir, op), names: Names::of(ir, op) }
    }

    fn transform(&self, ir: &mut Ir, root: Op, arguments: Arguments, log: &mut Log) -> Result {
        self.pass.transform(ir, root, &self.callers.taking(arguments), log)
    }

    /// The function that `root` is and its possible overlaps, if a new entry test can rule them out.
    fn testable_overlaps(&self, ir: &Ir, root: Op) -> Option<(Func, PossibleOverlaps)> {
        let function = Func::cast(ir, root)?;
        let mut dictionaries = function.arg_attrs(ir).unwrap_or_default().iter();
        let is_version = is_fallback(ir, root) || dictionaries.any(|attrs| attrs.get(ir, TESTED).is_some());
        if is_version || root.block(ir).is_none() {
            return None;
        }
        let overlaps = PossibleOverlaps::of(ir, root, &self.callers)?;
        let is_testable = overlaps.stays_in_bounds && overlaps.buffers.iter().all(|buffer| has_range(ir, buffer.ty));
        is_testable.then_some((function, overlaps))
    }

    /// Moves the body of `function` to a version of its own, and has it choose between that and `fallback`.
    fn add_entry_test(&self, ir: &mut Ir, function: Func, fallback: Func, overlaps: &PossibleOverlaps) {
        let apart = take_body(ir, function);
        for (version, role) in [(apart, "apart"), (fallback, "fallback")] {
            make_private(ir, version, self.names.derived(ir, function, role));
            // Inlining would lose the attributes that tell later passes of the test.
            ir.set_attr(version, "no_inline", Attr::UNIT);
        }
        ir.set_attr(fallback, FALLBACK, Attr::UNIT);
        mark_as_tested(ir, apart, overlaps);

        let entry = function.add_entry(ir);
        let arguments = entry.arguments(ir).to_vec();
        let types = function.result_types(ir).to_vec();
        let location = function.location(ir);
        let builder = &mut Builder::new(ir, InsertPoint::End(entry), location);
        let condition = are_apart(builder, &overlaps.buffers, &arguments);
        let choice = scf::If::with_branches(
            builder,
            condition,
            &types,
            |builder| call(builder, apart, &arguments),
            |builder| call(builder, fallback, &arguments),
        );
        let results = choice.results(builder).to_vec();
        Return::build(builder, &results);
    }
}

impl<P: StoragePass> Pass for Versioned<P> {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        if self.pass.assumes_distinct_arguments() && !is_fallback(ir, root) {
            return self.transform(ir, root, Arguments::Apart, log);
        }
        let Some((function, overlaps)) = self.testable_overlaps(ir, root) else {
            return self.transform(ir, root, Arguments::AsProved, log);
        };
        let copy = ir.clone_op(root, &mut Mapping::default());
        self.transform(ir, root, Arguments::Apart, log)?;
        if !are_same_code(ir, root, copy) {
            ir.move_op(copy, InsertPoint::after(ir, root));
            self.transform(ir, copy, Arguments::AsProved, &mut Log::default())?;
            if !are_same_code(ir, root, copy) {
                let fallback = Func::cast(ir, copy).expect("the copy of a function is one");
                self.add_entry_test(ir, function, fallback, &overlaps);
                log.count("entry-tests", 1);
                log.passed(|| Diagnostic::remark(root.location(ir), "added a test that the arguments do not overlap"));
                return Ok(());
            }
        }
        ir.erase(copy);
        Ok(())
    }
}

/// Records on `function` what the test of `overlaps` has found.
fn mark_as_tested(ir: &mut Ir, function: Func, overlaps: &PossibleOverlaps) {
    let mut positions = Vec::new();
    let mut globals = Vec::new();
    for buffer in &overlaps.buffers {
        match buffer.source {
            Source::Argument(argument) => positions.push(argument.position(ir)),
            Source::Global(name) => globals.push(ir.symbol_ref_attr(name)),
        }
    }
    // LLVM's attribute says more than the test shows, unless nothing else can reach the memory.
    let mark = (ir.ident(if overlaps.is_closed { NOALIAS } else { TESTED }), Attr::UNIT);
    edit_argument_attributes(ir, *function, function.argument_types(ir).len(), |_, position, entries| {
        if positions.binary_search(&position).is_ok() {
            entries.push(mark);
        }
    });
    if !overlaps.is_closed && !globals.is_empty() {
        ir.set_attr(function, TESTED_GLOBALS, ir.array_attr(globals));
    }
}
