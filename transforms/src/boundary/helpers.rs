//! Names and makes the private functions that take over the work of another.

use hashbrown::HashSet;
use tessir_dialects::func::{self, Func};
use tessir_ir_core::{Builder, Ident, Ir, Op, OpState, Trait, Value};

/// The attributes that say how a function is seen from outside the module.
const EXPORT_ATTRIBUTES: [&str; 4] =
    ["llvm.emit_c_interface", "llvm.linkage", "tessir.c_name", "tessir.packed_interface"];

/// The names of a module's symbols that a name made by [`Names::derived`] could equal.
pub(super) struct Names(HashSet<Ident>);

impl Names {
    /// Collects them from the outermost module that is or holds `op`.
    pub fn of(ir: &Ir, op: Op) -> Self {
        let module = op.ancestors(ir).last().unwrap_or(op);
        let names = module.walk_where(ir, |op| op.has(ir, Trait::SymbolTable)).filter_map(|op| op.symbol_name(ir));
        Self(names.filter(|name| name.contains('.')).map(|name| ir.ident(name)).collect())
    }

    /// A free name such as `f.role` for a helper of `function`. Those for different functions or roles differ.
    pub fn derived(&self, ir: &Ir, function: Func, role: &str) -> Ident {
        let mut name = format!("{}.{role}", function.sym_name(ir));
        while self.0.contains(&ir.ident(&name)) {
            name.push('_');
        }
        ir.ident(&name)
    }
}

/// Makes a function like `function` right after it, and moves the body there.
pub(super) fn take_body(ir: &mut Ir, function: Func) -> Func {
    let body = ir.new_region();
    ir.move_blocks(function.body(ir), body);
    let mut state = OpState::of(ir, function);
    state.add_region(body);
    let twin = Builder::after(ir, function).create(&state);
    Func::cast(ir, twin).expect("the copy of a function is one")
}

/// Renames `function`, which is a copy of another, and hides it from all but the module.
pub(super) fn make_private(ir: &mut Ir, function: Func, name: Ident) {
    ir.set_attr(function, "sym_name", ir.string_attr(name.as_str(ir)));
    ir.make_private(function);
    for attribute in EXPORT_ATTRIBUTES {
        ir.set_attr(function, attribute, None);
    }
}

/// Calls `callee`, and gives its results.
pub(super) fn call(builder: &mut Builder, callee: Func, arguments: &[Value]) -> Vec<Value> {
    let types = callee.result_types(builder).to_vec();
    let name = builder.ident(callee.sym_name(builder));
    func::Call::build(builder, arguments, name, &types).results(builder).to_vec()
}
