//! Functions and calls of them.

use std::ops::Range;

use tessir_ir_core::{Attr, Ir, Op, Region, Symbols, Type, Value};

/// What a [`Call`] calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// The function that this symbol reference names.
    Symbol(Attr),
    /// The function that this operand holds.
    Value(Value),
}

/// An op that runs a [`Function`], and whose results are the function's.
pub trait Call: Sync {
    /// What is called.
    fn callee(&self, ir: &Ir, op: Op) -> Callee;

    /// The positions of the operands that become the function's arguments.
    fn argument_range(&self, ir: &Ir, op: Op) -> Range<usize>;

    /// Whether the function's body may take the call's place.
    fn allows_inlining(&self, _ir: &Ir, _op: Op) -> bool {
        true
    }

    /// The operands that become the function's arguments.
    fn arguments<'a>(&self, ir: &'a Ir, op: Op) -> &'a [Value] {
        &op.operands(ir)[self.argument_range(ir, op)]
    }

    /// The function that is called, if the op names it.
    fn resolve(&self, ir: &Ir, op: Op, symbols: &Symbols) -> Option<Op> {
        match self.callee(ir, op) {
            Callee::Symbol(reference) => symbols.resolve(ir, op, reference),
            Callee::Value(_) => None,
        }
    }
}

/// A symbol that can be called. The [`returns`](super::returns) of its body give its results.
pub trait Function: Sync {
    /// The function type.
    fn function_type(&self, ir: &Ir, op: Op) -> Type;

    /// Changes the function type, and nothing else.
    fn set_function_type(&self, ir: &mut Ir, op: Op, ty: Type);

    /// The body, unless the op only declares the function.
    fn body(&self, ir: &Ir, op: Op) -> Option<Region> {
        op.regions(ir).first().copied().filter(|body| body.entry(ir).is_some())
    }

    /// The attribute called `name` of the argument at `position`.
    fn argument_attr(&self, ir: &Ir, op: Op, position: usize, name: &str) -> Option<Attr> {
        op.attr(ir, "arg_attrs")?.as_array(ir)?.get(position)?.get(ir, name)
    }

    /// Whether the body may take the place of a call.
    fn allows_inlining(&self, _ir: &Ir, _op: Op) -> bool {
        true
    }
}

/// Whether `op` defines or declares a [`Function`].
pub fn is_function(ir: &Ir, op: Op) -> bool {
    op.interface::<dyn Function>(ir).is_some()
}

/// The body of `op`, if it defines a [`Function`].
pub fn function_body(ir: &Ir, op: Op) -> Option<Region> {
    op.interface::<dyn Function>(ir)?.body(ir, op)
}

/// The innermost [`Function`] that is or holds `op`.
pub fn enclosing_function(ir: &Ir, op: Op) -> Option<Op> {
    op.ancestors(ir).find(|&around| is_function(ir, around))
}
