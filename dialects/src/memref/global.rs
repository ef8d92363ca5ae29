//! Buffers that live as long as the program.

use tessir_ir_core::define::*;
use tessir_ir_core::{Attr, AttrKind, Context, Ir, OpState, Parser, Printer, Result, Symbols, Type};

use super::AlignmentAttr;
use crate::typing::StaticMemRef;

op! {
    list OPS;

    /// Declares or defines a named buffer. A unit attribute as its initial value leaves it uninitialized.
    Global = "memref.global" {
        attributes { sym_name: SymbolNameAttr, ty as "type": TypeAttr }
        optional { sym_visibility: StringAttr, initial_value: AnyAttr, alignment: AlignmentAttr }
        flags { is_constant as "constant" }
        traits [Symbol]
        parse parse_global;
        print print_global;
        verify verify_global;
    }

    /// Gives the buffer of a `memref.global`.
    GetGlobal = "memref.get_global" {
        results { result: StaticMemRef }
        attributes { global as "name": FlatSymbolRefAttr }
        traits [Pure]
        syntax "$name `:` type($result) attr-dict";
        verify_symbols verify_reference;
    }
}

/// The type of the initial value of a global of type `ty`.
fn contents_type(cx: &Context, ty: Type) -> Type {
    cx.tensor_type(ty.shape(cx).unwrap_or_default(), ty.element_or_self(cx))
}

fn has_elements(cx: &Context, attr: Attr) -> bool {
    use AttrKind::{Dense, DenseResource, DenseStrings, Sparse};
    matches!(attr.kind(cx), Dense { .. } | DenseStrings { .. } | DenseResource { .. } | Sparse { .. })
}

fn not_static(cx: &Context, ty: Type) -> Option<String> {
    (!StaticMemRef::accepts(cx, ty))
        .then(|| format!("type should be static shaped memref, but got '{}'", ty.to_text(cx)))
}

const NOT_ELEMENTS: &str = "initial value should be a unit or elements attribute";

fn parse_global(parser: &mut Parser, state: &mut OpState) -> Result {
    let cx = parser.context();
    if parser.is_at("\"") {
        state.set_attr(cx, "sym_visibility", cx.string_attr(parser.string()?));
    }
    if parser.eat("constant") {
        state.set_attr(cx, "constant", Attr::UNIT);
    }
    state.set_attr(cx, "sym_name", cx.string_attr(parser.symbol_name()?.as_str(cx)));
    let ty = parser.colon_type()?;
    if let Some(fault) = not_static(cx, ty) {
        return Err(parser.op_error(fault));
    }
    state.set_attr(cx, "type", cx.type_attr(ty));
    if parser.eat("=") {
        state.set_attr(cx, "initial_value", parse_initial_value(parser, ty)?);
    }
    parser.attr_dict(state)
}

fn parse_initial_value(parser: &mut Parser, ty: Type) -> Result<Attr> {
    if parser.eat("uninitialized") {
        return Ok(Attr::UNIT);
    }
    let cx = parser.context();
    let value = parser.attr_of_type(contents_type(cx, ty))?;
    if has_elements(cx, value) { Ok(value) } else { Err(parser.op_error(NOT_ELEMENTS)) }
}

fn print_global(printer: &mut Printer, ir: &Ir, global: Global) {
    if let Some(visibility) = global.sym_visibility(ir) {
        printer.text(" ").string(visibility);
    }
    printer.text(if global.is_constant(ir) { " constant " } else { " " });
    printer.symbol_name(global.sym_name(ir)).text(" : ").ty(global.ty(ir));
    match global.initial_value(ir) {
        Some(Attr::UNIT) => printer.text(" = uninitialized"),
        Some(value) => printer.text(" = ").attr_without_type(value),
        None => printer,
    }
    .attr_dict(global, &["sym_visibility", "constant", "sym_name", "type", "initial_value"]);
}

fn verify_global(ir: &Ir, global: Global) -> Result {
    if let Some(fault) = not_static(ir, global.ty(ir)) {
        return Err(global.error(ir, fault));
    }
    let Some(value) = global.initial_value(ir).filter(|&value| value != Attr::UNIT) else { return Ok(()) };
    global.require(ir, has_elements(ir, value), NOT_ELEMENTS)?;
    let wanted = contents_type(ir, global.ty(ir));
    let fits = value.ty(ir).is_some_and(|ty| contents_type(ir, ty) == wanted);
    global.require(ir, fits, "initial value must have the shape and the element type of the memref")
}

fn verify_reference(ir: &Ir, get: GetGlobal, symbols: &Symbols) -> Result {
    let name = get.global(ir).as_str(ir);
    let global = symbols.get(ir, *get, get.global(ir)).and_then(|symbol| Global::cast(ir, symbol));
    let global =
        global.ok_or_else(|| get.error(ir, format_args!("'{name}' does not reference a valid global memref")))?;
    let found = get.result(ir).ty(ir);
    let wanted = global.ty(ir);
    if found == wanted {
        return Ok(());
    }
    let found = found.to_text(ir);
    let wanted = wanted.to_text(ir);
    Err(get
        .error(ir, format_args!("result type '{found}' does not match type '{wanted}' of the global memref @{name}")))
}
