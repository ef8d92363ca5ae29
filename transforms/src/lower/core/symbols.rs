//! The names that a linker sees.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::Function;
use tessir_dialects::{core, func, math};
use tessir_ir_core::{Attr, AttrKind, Ident, Ir, Op, OpDef, Result, Type, Visibility};

use super::{bodies, entries, members, refusal};
use crate::names::FreshNames;

/// What the names of the runtime's own functions and globals start with.
const RUNTIME_PREFIX: &str = "tessir.";

/// The functions that a back end may call for any loop that copies, fills or compares memory.
const ALWAYS_CALLED: [&str; 5] = ["bcmp", "memcmp", "memcpy", "memmove", "memset"];

/// The ops that a back end turns into a call of libm where the processor has no instruction.
const SOMETIMES_CALLED: [(&OpDef, &str); 6] = [
    (math::Ceil::DEF, "ceil"),
    (math::Floor::DEF, "floor"),
    (math::Fma::DEF, "fma"),
    (math::RoundEven::DEF, "nearbyint"),
    (math::Sqrt::DEF, "sqrt"),
    (math::Trunc::DEF, "trunc"),
];

/// The keyword in the symbol's `llvm.linkage = #llvm.linkage<keyword>`.
pub(crate) fn linkage_of(ir: &Ir, symbol: Op) -> Option<&str> {
    let AttrKind::Opaque { body, .. } = symbol.attr(ir, "llvm.linkage")?.kind(ir) else { return None };
    Some(body.strip_prefix("linkage<")?.strip_suffix('>')?.trim().trim_matches('"'))
}

/// Whether the linker may choose another definition of `symbol` than the module's own.
pub(crate) fn is_replaceable(ir: &Ir, symbol: Op) -> bool {
    linkage_of(ir, symbol).is_some_and(|linkage| !matches!(linkage, "external" | "internal" | "private"))
}

/// Exports `symbol` in such a way that a definition elsewhere takes its place.
pub(super) fn make_weak(ir: &mut Ir, symbol: impl Into<Op>) {
    let symbol = symbol.into();
    let weak = AttrKind::Opaque { dialect: ir.ident("llvm"), body: "linkage<weak>".into(), ty: Type::NONE };
    ir.set_attr(symbol, "llvm.linkage", ir.intern_attr(weak));
    ir.set_attr(symbol, "sym_visibility", None);
}

fn is_defined(ir: &Ir, symbol: Op) -> bool {
    match symbol.interface::<dyn Function>(ir) {
        Some(function) => function.body(ir, symbol).is_some(),
        None => symbol.attr(ir, "initial_value").or(symbol.attr(ir, "contents")).is_some(),
    }
}

/// Whether other object files know `symbol`, which the module defines, by its name.
pub(super) fn is_visible(ir: &Ir, symbol: Op) -> bool {
    match linkage_of(ir, symbol) {
        Some(linkage) => !matches!(linkage, "internal" | "private"),
        None => symbol.visibility(ir) == Visibility::Public,
    }
}

/// Whether `symbol` is going to be defined here, under a name that nothing else may know.
fn is_local(ir: &Ir, symbol: Op) -> bool {
    entries::is_hidden_by_entries(ir, symbol) || (is_defined(ir, symbol) && !is_visible(ir, symbol))
}

/// Makes the local symbols private, under names by which a private `@free` or `@expf` takes no call of the C library.
pub(super) fn rename_local_symbols(ir: &mut Ir, module: Op) -> Result {
    let mut names = FreshNames::new(ir, module);
    let mut renamed = HashMap::<Ident, Attr>::new();
    for symbol in members(ir, module).collect::<Vec<_>>() {
        let name = symbol.symbol_name(ir).unwrap_or_default().to_owned();
        if name.is_empty() || name.contains('\0') || name.starts_with("llvm.") {
            return Err(refusal(ir, symbol, "a linker allows no symbol of this name"));
        }
        if is_local(ir, symbol) {
            let local = names.like(&format!("{name}.local"));
            renamed.insert(ir.ident(&name), ir.symbol_ref_attr(ir.ident(&local)));
            ir.set_attr(symbol, "sym_name", ir.string_attr(local));
            ir.make_private(symbol);
        } else if name.starts_with(RUNTIME_PREFIX) || name == super::runtime::HOOKS {
            return Err(refusal(ir, symbol, "its name is reserved for the runtime"));
        } else if is_defined(ir, symbol) {
            ir.set_attr(symbol, "sym_visibility", None);
        }
    }
    for op in module.walk(ir).collect::<Vec<_>>() {
        for name in ["callee", "value", "name", "symbol"] {
            if let Some(&new) = op.attr(ir, name).and_then(|old| renamed.get(&old.as_flat_symbol(ir)?)) {
                ir.set_attr(op, name, new);
            }
        }
    }
    Ok(())
}

/// The symbol that an op of the core calls or takes the address of.
pub(super) fn referenced_symbol(ir: &Ir, op: Op) -> Option<Ident> {
    match func::Call::cast(ir, op) {
        Some(call) => Some(call.callee(ir)),
        None => Some(core::AddressOf::cast(ir, op)?.symbol(ir)),
    }
}

/// Refuses the first use of a declared function that `fault` finds a reason against.
///
/// Such a function is compiled elsewhere, so a step that changes how its arguments are passed would break the call.
pub(super) fn check_external_functions(
    ir: &Ir,
    module: Op,
    fault: impl Fn(func::Func) -> Option<&'static str>,
) -> Result {
    let functions = members(ir, module).filter_map(|op| func::Func::cast(ir, op));
    let declarations = functions.filter(|function| function.entry(ir).is_none());
    let faults: HashMap<Ident, &str> =
        declarations.filter_map(|function| Some((ir.ident(function.sym_name(ir)), fault(function)?))).collect();
    if faults.is_empty() {
        return Ok(());
    }
    for op in module.walk(ir) {
        if let Some(fault) = referenced_symbol(ir, op).and_then(|name| faults.get(&name)) {
            return Err(refusal(ir, op, format_args!("only clang can call a C function that {fault}")));
        }
    }
    Ok(())
}

/// Checks that no symbol of the module takes a call that is meant for the C library.
pub(super) fn check_library_names(ir: &Ir, module: Op) -> Result {
    let mut called: HashSet<String> = ALWAYS_CALLED.map(String::from).into_iter().collect();
    for op in bodies(ir, module).into_iter().flat_map(|body| body.ops(ir)) {
        if let Some(call) = core::CallC::cast(ir, op) {
            called.insert(String::from_utf8_lossy(call.callee(ir)).into());
        } else if let Some((_, name)) = SOMETIMES_CALLED.iter().find(|(def, _)| *def == op.def(ir)) {
            called.insert(format!("{name}{}", core::libm_suffix(ir, op.results(ir)[0].ty(ir))));
        }
    }
    for symbol in members(ir, module) {
        let may_take_calls = is_defined(ir, symbol) || core::Global::cast(ir, symbol).is_some();
        if may_take_calls && symbol.symbol_name(ir).is_some_and(|name| called.contains(name)) {
            return Err(refusal(
                ir,
                symbol,
                "the program needs the C library's function of this name; make it private",
            ));
        }
    }
    Ok(())
}
