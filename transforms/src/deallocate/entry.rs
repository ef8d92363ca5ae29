//! Splits a function into a body for the calls that can be seen, and an entry for all others.

use tessir_dialects::func;
use tessir_ir_core::{Builder, Ident, InsertPoint, Ir, Op, OpState};

use crate::names::FreshNames;

pub(super) struct Entries {
    names: FreshNames,
}

impl Entries {
    pub(super) fn new(ir: &Ir, root: Op) -> Self {
        Self { names: FreshNames::new(ir, root) }
    }

    pub(super) fn can_redirect(ir: &Ir, call: Op) -> bool {
        func::Call::cast(ir, call).is_some()
    }

    /// Makes `function` private under a new name, which `calls` and the `func.constant` ops `constants` then use.
    /// Returns the function that has taken its name and attributes, and the call by which that forwards to it.
    pub(super) fn split(&mut self, ir: &mut Ir, function: Op, calls: &[Op], constants: &[Op]) -> (Op, Op) {
        let mut state = OpState::of(ir, function);
        state.add_region(ir.new_region());
        let entry = Builder::before(ir, function).create(&state);
        let wanted = format!("{}.lending", function.symbol_name(ir).unwrap_or_default());
        let name = ir.ident(&self.names.like(&wanted));
        self.hide(ir, function, name);
        let reference = ir.symbol_ref_attr(name);
        calls.iter().for_each(|&call| ir.set_attr(call, "callee", reference));
        constants.iter().for_each(|&constant| ir.set_attr(constant, "value", reference));
        (entry, forward(ir, func::Func::cast(ir, entry).expect("func.call names a func.func"), name))
    }

    fn hide(&mut self, ir: &mut Ir, function: Op, name: Ident) {
        for (attribute, _) in function.discardable_attrs(ir).to_vec() {
            let attribute = attribute.as_str(ir).to_owned();
            ir.set_attr(function, &attribute, None);
        }
        ir.set_attr(function, "sym_name", ir.string_attr(name.as_str(ir)));
        ir.make_private(function);
    }
}

/// Gives `entry` a body that returns what `callee` does, and returns the call.
fn forward(ir: &mut Ir, entry: func::Func, callee: Ident) -> Op {
    let block = entry.add_entry(ir);
    let arguments = block.arguments(ir).to_vec();
    let types = entry.result_types(ir).to_vec();
    let location = entry.location(ir);
    let builder = &mut Builder::new(ir, InsertPoint::End(block), location);
    let call = func::Call::build(builder, &arguments, callee, &types);
    let results = call.outputs(builder).to_vec();
    func::Return::build(builder, &results);
    *call
}
