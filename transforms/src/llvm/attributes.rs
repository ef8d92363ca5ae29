//! The attributes that MLIR hands on to LLVM. One that could change what a program does is translated, or refused.

use tessir_ir_core::{Attr, Ir, Op, Result, Visibility};

use super::refusal;
use super::types::{LlvmType, quoted};
use crate::lower::core::linkage_of;

const LINKAGES: [&str; 9] = [
    "available_externally",
    "common",
    "extern_weak",
    "internal",
    "linkonce",
    "linkonce_odr",
    "private",
    "weak",
    "weak_odr",
];

/// The unit attributes of a function, and what LLVM calls them.
const FUNCTION_FLAGS: [(&str, &str); 7] = [
    ("always_inline", "alwaysinline"),
    ("convergent", "convergent"),
    ("inline_hint", "inlinehint"),
    ("llvm.readnone", "memory(none)"),
    ("no_unwind", "nounwind"),
    ("optimize_none", "optnone"),
    ("will_return", "willreturn"),
];

/// The attributes of MLIR's `llvm.func` that have no translation here.
const UNTRANSLATED: [&str; 9] = [
    "CConv",
    "comdat",
    "denormal_fp_math",
    "denormal_fp_math_f32",
    "garbageCollector",
    "linkage",
    "personality",
    "target_features",
    "vscale_range",
];

/// The attributes with LLVM's prefix that the lowering to the core has acted on.
const LOWERED: [&str; 3] = ["llvm.bareptr", "llvm.emit_c_interface", "llvm.linkage"];

/// Checks that `symbol` has no attribute for LLVM but the `translated` ones and those that every symbol may have.
pub(super) fn check_known(ir: &Ir, symbol: Op, translated: &[&str]) -> Result {
    let is_lost = |name: &&str| {
        UNTRANSLATED.contains(name)
            || (name.starts_with("llvm.") && !LOWERED.contains(name) && !translated.contains(name))
    };
    match symbol.discardable_attrs(ir).iter().map(|(name, _)| name.as_str(ir)).find(is_lost) {
        Some(name) => Err(refusal(ir, symbol, format_args!("its attribute '{name}' has no translation"))),
        None => Ok(()),
    }
}

/// The linkage and the visibility of `symbol`, each with a space after it unless it is the default.
pub(super) fn linkage(ir: &Ir, symbol: Op, is_defined: bool) -> Result<String> {
    let is_local = is_defined && symbol.visibility(ir) != Visibility::Public;
    let visibility = match symbol.attr(ir, "visibility_").and_then(|attr| attr.as_int(ir)) {
        Some(1) => "hidden ",
        Some(2) => "protected ",
        _ => "",
    };
    match linkage_of(ir, symbol) {
        _ if is_local => Ok("internal ".into()),
        None if symbol.attr(ir, "llvm.linkage").is_none() => Ok(visibility.into()),
        Some("external") => Ok(visibility.into()),
        Some(linkage) if LINKAGES.contains(&linkage) && is_defined == (linkage != "extern_weak") => {
            Ok(format!("{linkage} {visibility}"))
        }
        _ => Err(refusal(ir, symbol, "its 'llvm.linkage' does not suit it")),
    }
}

pub(super) fn section(ir: &Ir, symbol: Op) -> Option<String> {
    Some(format!("section {}", quoted(symbol.attr(ir, "section")?.as_bytes(ir)?)))
}

/// What follows the parameters of `function`, each part after a space.
pub(super) fn function_attributes(ir: &Ir, function: Op) -> Result<String> {
    check_known(ir, function, &FUNCTION_FLAGS.map(|(name, _)| name))?;
    let flags = FUNCTION_FLAGS.iter().filter(|(name, _)| function.attr(ir, name).is_some());
    let mut parts: Vec<String> = flags.map(|(_, keyword)| keyword.to_string()).collect();
    for &entry in function.attr(ir, "passthrough").and_then(|list| list.as_array(ir)).unwrap_or_default() {
        parts.push(passed_through(ir, entry).ok_or_else(|| refusal(ir, function, "its 'passthrough' is malformed"))?);
    }
    for (name, key) in [("target_cpu", "target-cpu"), ("tune_cpu", "tune-cpu")] {
        parts.extend(
            function.attr(ir, name).and_then(|it| it.as_bytes(ir)).map(|it| format!("\"{key}\"={}", quoted(it))),
        );
    }
    parts.extend(section(ir, function));
    parts.extend(function.attr(ir, "alignment").and_then(|it| it.as_int(ir)).map(|bytes| format!("align {bytes}")));
    Ok(parts.iter().flat_map(|part| [" ", part]).collect())
}

/// An entry of `passthrough`: a word of LLVM's, any other string, or a key with its value.
fn passed_through(ir: &Ir, entry: Attr) -> Option<String> {
    if let Some(&[key, value]) = entry.as_array(ir) {
        return Some(format!("{}={}", quoted(key.as_bytes(ir)?), quoted(value.as_bytes(ir)?)));
    }
    let text = entry.as_bytes(ir)?;
    let is_keyword = !text.is_empty() && text.iter().all(|&byte| byte.is_ascii_lowercase() || byte == b'_');
    Some(if is_keyword { String::from_utf8_lossy(text).into() } else { quoted(text) })
}

/// What entry `position` of the list `arg_attrs` or `res_attrs` of `op` says of a value of type `ty`, each part with a
/// space after it. A promise about a pointer says nothing of any other value, and is left out there.
pub(super) fn value_attributes(ir: &Ir, op: Op, list: &str, position: usize, ty: &LlvmType) -> Result<String> {
    let entries = op.attr(ir, list).and_then(|list| list.as_array(ir)?.get(position)?.as_dictionary(ir));
    let mut text = String::new();
    for &(name, value) in entries.unwrap_or_default() {
        let Some(keyword) = name.as_str(ir).strip_prefix("llvm.") else { continue };
        let part = match (keyword, value.as_int(ir)) {
            ("signext" | "zeroext", _) if matches!(ty, LlvmType::Int(_)) => keyword.into(),
            ("inreg" | "noundef", _) => keyword.into(),
            ("noalias" | "nocapture" | "nofree" | "nonnull" | "readnone" | "readonly" | "writeonly", _) => {
                keyword.into()
            }
            ("align", Some(bytes)) => format!("align {bytes}"),
            ("dereferenceable" | "dereferenceable_or_null", Some(bytes)) => format!("{keyword}({bytes})"),
            _ => {
                return Err(refusal(
                    ir,
                    op,
                    format_args!("the attribute 'llvm.{keyword}' of a '{ty}' has no translation"),
                ));
            }
        };
        if ty.is_pointer() || matches!(keyword, "signext" | "zeroext" | "inreg" | "noundef") {
            text.extend([&part, " "]);
        }
    }
    Ok(text)
}
