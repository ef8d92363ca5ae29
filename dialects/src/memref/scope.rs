//! Regions that bound the life of stack buffers.

use tessir_ir_core::define::*;
use tessir_ir_core::{
    Builder, Changed, EntryArguments, InsertPoint, Ir, Op, OpState, Parser, Printer, Result, Terminator,
};

use crate::interfaces::{AllocationKind, Recurrence, RegionFlow, Transfer, allocation_kind};

op! {
    list OPS;

    /// Runs its block, then ends the stack buffers that the block made.
    AllocaScope = "memref.alloca_scope" {
        results { outputs: Variadic<Any> }
        regions { body: SingleBlock }
        traits [RecursiveEffects, AllocationScope]
        parse parse_scope;
        print print_scope;
        verify_regions verify_scope;
        canonicalize inline_needless_scope;
        terminator AllocaScopeReturn::DEF;
    }

    /// Ends a `memref.alloca_scope` and gives its results.
    AllocaScopeReturn = "memref.alloca_scope.return" {
        operands { values: Variadic<Any> }
        traits [Pure, Terminator, ReturnLike]
        syntax "attr-dict ($values^ `:` type($values))?";
        parent &["memref.alloca_scope"];
    }
}

/// The model of `memref.alloca_scope`.
pub(super) struct RunsOnce;

impl RegionFlow for RunsOnce {
    fn transfers(&self, ir: &Ir, op: Op) -> Vec<Transfer> {
        Transfer::of_alternatives(ir, op)
    }

    fn recurrence(&self, _: &Ir, _: Op) -> Recurrence {
        Recurrence::AtMostOne
    }
}

fn parse_scope(parser: &mut Parser, state: &mut OpState) -> Result {
    state.add_results(&parser.optional_arrow_types()?).add_region(parser.region(&[])?);
    parser.attr_dict(state)
}

fn print_scope(printer: &mut Printer, ir: &Ir, scope: AllocaScope) {
    printer.text(" ");
    if scope.outputs(ir).is_empty() {
        printer.text(" ").region(scope.regions(ir)[0], EntryArguments::Hidden, Terminator::Implicit);
    } else {
        printer.text(" -> (").types_of(scope.outputs(ir)).text(") ");
        printer.region(scope.regions(ir)[0], EntryArguments::Hidden, Terminator::Shown);
    }
    printer.attr_dict(scope, &[]);
}

fn verify_scope(ir: &Ir, scope: AllocaScope) -> Result {
    scope.require(ir, scope.body(ir).arguments(ir).is_empty(), "region should have no arguments")?;
    let returned = scope.body(ir).terminator(ir).map(|end| ir.types_of(end.operands(ir)));
    scope.require(ir, returned == Some(ir.types_of(scope.outputs(ir))), "must return values of its result types")
}

/// A scope is needless if it makes no stack buffer, or if the scope around it ends when it does.
fn inline_needless_scope(builder: &mut Builder, scope: AllocaScope) -> Option<Changed> {
    let ir: &Ir = builder;
    let body = scope.body(ir);
    let end = scope.body(ir).terminator(ir)?;
    let may_use_stack = |op: Op| {
        !op.is_registered(ir)
            || op.results(ir).iter().any(|&result| allocation_kind(ir, result) == Some(AllocationKind::Stack))
    };
    let ends_with_parent = scope.parent(ir)?.has(ir, Trait::AllocationScope)
        && scope.next(ir).is_some_and(|next| next.has(ir, Trait::ReturnLike));
    if !ends_with_parent
        && scope.walk_where(ir, |op| op == *scope || !op.has(ir, Trait::AllocationScope)).any(may_use_stack)
    {
        return None;
    }
    let values = end.operands(ir).to_vec();
    builder.erase(end);
    builder.inline_block(body, InsertPoint::Before(*scope), &[]);
    builder.replace(scope, &values);
    Some(Changed)
}
