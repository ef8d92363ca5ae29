//! The globals of the `ml_program` dialect, in which front ends keep a model's state.

use tessir_ir_core::define::*;
use tessir_ir_core::{Attr, AttrKind, Dialect, Ident, Ir, Op, OpState, Parser, Printer, Registry, Result, Symbols};

op! {
    list OPS;

    /// Declares or defines a named value. `#ml_program.extern` as its value says that it is defined elsewhere.
    Global = "ml_program.global" {
        attributes { sym_name: SymbolNameAttr, ty as "type": TypeAttr }
        optional { sym_visibility: StringAttr, value: AnyAttr }
        flags { is_mutable }
        traits [Symbol]
        parse parse_global;
        print print_global;
        verify verify_global;
    }

    /// The value that a global has now.
    GlobalLoad = "ml_program.global_load" {
        results { result: Any }
        attributes { global: FlatSymbolRefAttr }
        syntax "$global `:` type($result) attr-dict";
        verify_symbols |ir, op: Op, symbols| accessed(ir, op, symbols).map(drop);
        name_with name_after_global;
    }

    /// The value of a global that is not mutable.
    GlobalLoadConst = "ml_program.global_load_const" {
        results { result: Any }
        attributes { global: FlatSymbolRefAttr }
        traits [Pure]
        syntax "$global `:` type($result) attr-dict";
        verify_symbols verify_load_const;
        name_with name_after_global;
    }

    /// Gives a mutable global a new value.
    GlobalStore = "ml_program.global_store" {
        operands { value: Any }
        attributes { global: FlatSymbolRefAttr }
        syntax "$global `=` $value `:` type($value) attr-dict";
        verify_symbols verify_store;
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry
        .add(Dialect::new("ml_program").partial().with_ops(OPS).with_attributes(&["extern"]).with_types(&["token"]));
}

impl Global {
    /// Whether the value is defined elsewhere.
    pub fn is_extern(self, ir: &Ir) -> bool {
        let kind = self.value(ir).map(|value| value.kind(ir));
        matches!(kind, Some(AttrKind::Opaque { dialect, .. }) if dialect.as_str(ir) == "ml_program")
    }
}

/// The name of the global that `op` loads or stores, if it is an op of this dialect that does.
#[doc(hidden)]
pub fn accessed_global(ir: &Ir, op: Op) -> Option<Ident> {
    let is_access = [GlobalLoad::DEF, GlobalLoadConst::DEF, GlobalStore::DEF].contains(&op.def(ir));
    if is_access { op.attr(ir, "global")?.as_flat_symbol(ir) } else { None }
}

fn name_after_global(ir: &Ir, op: Op, name: &mut String) {
    name.extend(accessed_global(ir, op).map(|global| global.as_str(ir)));
}

fn parse_global(p: &mut Parser, state: &mut OpState) -> Result {
    let cx = p.context();
    let visibility = ["public", "private", "nested"].into_iter().find(|visibility| p.eat(visibility));
    let visibility = visibility.ok_or_else(|| p.op_error("expected 'public', 'private', or 'nested'"))?;
    state.set_attr(cx, "sym_visibility", cx.string_attr(visibility));
    if p.eat("mutable") {
        state.set_attr(cx, "is_mutable", Attr::UNIT);
    }
    state.set_attr(cx, "sym_name", cx.string_attr(p.symbol_name()?.as_str(cx)));
    if p.eat("(") {
        state.set_attr(cx, "value", p.attr()?);
        p.expect(")")?;
    }
    state.set_attr(cx, "type", cx.type_attr(p.colon_type()?));
    p.attr_dict(state)
}

fn print_global(p: &mut Printer, ir: &Ir, global: Global) {
    let visibility = global.attr(ir, "sym_visibility").and_then(|visibility| visibility.as_str(ir));
    p.text(" ").text(visibility.unwrap_or("public")).text(if global.is_mutable(ir) { " mutable " } else { " " });
    p.symbol_name(global.sym_name(ir));
    if let Some(value) = global.value(ir) {
        p.text("(").attr(value).text(")");
    }
    p.text(" : ").ty(global.ty(ir)).attr_dict(global, &["sym_visibility", "is_mutable", "sym_name", "value", "type"]);
}

fn verify_global(ir: &Ir, global: Global) -> Result {
    global.require(
        ir,
        global.is_mutable(ir) || global.value(ir).is_some(),
        "immutable global must have an initial value",
    )
}

/// The global that `op` names, which must have the type of the value that is loaded or stored.
fn accessed(ir: &Ir, op: Op, symbols: &Symbols) -> Result<Global> {
    let name = accessed_global(ir, op).expect("the op loads or stores a global");
    let global = symbols.get(ir, op, name).and_then(|symbol| Global::cast(ir, symbol));
    let global = global.ok_or_else(|| op.error(ir, format_args!("undefined global: @{}", name.as_str(ir))))?;
    if op.operands(ir).iter().chain(op.results(ir)).all(|value| value.ty(ir) == global.ty(ir)) {
        return Ok(global);
    }
    Err(op.error(ir, format_args!("needs a value of the global's type '{}'", global.ty(ir).to_text(ir))))
}

fn verify_load_const(ir: &Ir, load: Op, symbols: &Symbols) -> Result {
    load.require(ir, !accessed(ir, load, symbols)?.is_mutable(ir), "cannot load as const from a mutable global")
}

fn verify_store(ir: &Ir, store: Op, symbols: &Symbols) -> Result {
    store.require(ir, accessed(ir, store, symbols)?.is_mutable(ir), "cannot store to an immutable global")
}
