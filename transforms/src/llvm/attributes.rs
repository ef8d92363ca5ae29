//! The attributes that MLIR hands on to LLVM. One that could change what a program does is translated, or refused.

use tessir_dialects::interfaces::Function;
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

/// LLVM's function attributes that take no value. Any other entry of `passthrough` is a string to LLVM.
#[rustfmt::skip]
const FUNCTION_KEYWORDS: &[&str] = &[
    "alwaysinline", "builtin", "cold", "convergent", "coro_elide_safe", "coro_only_destroy_when_complete",
    "disable_sanitizer_instrumentation", "fn_ret_thunk_extern", "hot", "hybrid_patchable", "inlinehint", "jumptable",
    "minsize", "mustprogress", "naked", "nobuiltin", "nocallback", "nocf_check", "nocreateundeforpoison",
    "nodivergencesource", "noduplicate", "nofree", "noimplicitfloat", "noinline", "nomerge", "nonlazybind",
    "noprofile", "norecurse", "noredzone", "noreturn", "nosanitize_bounds", "nosanitize_coverage", "nosync",
    "nounwind", "null_pointer_is_valid", "optdebug", "optforfuzzing", "optnone", "optsize", "presplitcoroutine",
    "readnone", "readonly", "returns_twice", "safestack", "sanitize_address", "sanitize_alloc_token",
    "sanitize_hwaddress", "sanitize_memory", "sanitize_memtag", "sanitize_numerical_stability", "sanitize_realtime",
    "sanitize_realtime_blocking", "sanitize_thread", "sanitize_type", "shadowcallstack", "skipprofile",
    "speculatable", "ssp", "sspreq", "sspstrong", "strictfp", "uwtable", "willreturn", "writeonly",
];

/// LLVM's function attributes whose value `passthrough` gives in an encoding that LLVM's text does not have.
const ENCODED_KEYWORDS: [&str; 5] = ["allockind", "allocsize", "memory", "uwtable", "vscale_range"];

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
    if is_defined && symbol.visibility(ir) != Visibility::Public {
        return Ok("internal ".into());
    }
    let visibility = match symbol.attr(ir, "visibility_").and_then(|attr| attr.as_int(ir)) {
        Some(1) => "hidden ",
        Some(2) => "protected ",
        _ => "",
    };
    match linkage_of(ir, symbol) {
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
pub(super) fn function_attributes(ir: &Ir, function: Op, model: &dyn Function) -> Result<String> {
    check_known(ir, function, &FUNCTION_FLAGS.map(|(name, _)| name))?;
    let mut parts: Vec<String> = Vec::new();
    // LLVM would take an exported `@exp` for libm's, and fold its calls.
    if model.body(ir, function).is_some() && function.visibility(ir) == Visibility::Public {
        parts.push("nobuiltin".into());
    }
    if !model.allows_inlining(ir, function) {
        parts.push("noinline".into());
    }
    let flags = FUNCTION_FLAGS.iter().filter(|(name, _)| function.attr(ir, name).is_some());
    parts.extend(flags.map(|(_, keyword)| keyword.to_string()));
    for &entry in function.attr(ir, "passthrough").and_then(|list| list.as_array(ir)).unwrap_or_default() {
        let untranslated = || {
            let entry = entry.to_text(ir);
            refusal(ir, function, format_args!("the entry {entry} of its 'passthrough' has no translation"))
        };
        parts.push(passed_through(ir, entry).ok_or_else(untranslated)?);
    }

    let has = |keyword: &str| parts.iter().any(|part| part == keyword);
    if has("alwaysinline") && (has("noinline") || has("optnone")) {
        return Err(refusal(ir, function, "its attributes both ask for inlining and forbid it"));
    }
    // LLVM allows `optnone` only together with `noinline`.
    if has("optnone") && !has("noinline") {
        parts.push("noinline".into());
    }

    for (name, key) in [("target_cpu", "target-cpu"), ("tune_cpu", "tune-cpu")] {
        if let Some(processor) = function.attr(ir, name).and_then(|attr| attr.as_bytes(ir)) {
            parts.push(format!("\"{key}\"={}", quoted(processor)));
        }
    }
    parts.extend(section(ir, function));
    parts.extend(function.attr(ir, "alignment").and_then(|it| it.as_int(ir)).map(|bytes| format!("align {bytes}")));
    Ok(parts.iter().flat_map(|part| [" ", part]).collect())
}

/// An entry of `passthrough`: a keyword of LLVM's, any other string, or a key with its value.
fn passed_through(ir: &Ir, entry: Attr) -> Option<String> {
    let Some(&[key, value]) = entry.as_array(ir) else {
        return match entry.as_str(ir) {
            Some(keyword) if FUNCTION_KEYWORDS.contains(&keyword) => Some(keyword.into()),
            _ => Some(quoted(entry.as_bytes(ir)?)),
        };
    };
    match key.as_str(ir)? {
        "alignstack" => {
            let bytes: u32 = value.as_str(ir)?.parse().ok()?;
            bytes.is_power_of_two().then(|| format!("alignstack({bytes})"))
        }
        keyword if ENCODED_KEYWORDS.contains(&keyword) || FUNCTION_KEYWORDS.contains(&keyword) => None,
        other => Some(format!("{}={}", quoted(other.as_bytes()), quoted(value.as_bytes(ir)?))),
    }
}

/// The attributes of the argument or result at `position`, each with a space after it. `list` is `arg_attrs` or
/// `res_attrs`. An attribute that is about pointers is left out if `ty` is no pointer.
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
                let reason = format_args!("the attribute 'llvm.{keyword}' of a '{ty}' has no translation");
                return Err(refusal(ir, op, reason));
            }
        };
        if ty.is_pointer() || matches!(keyword, "signext" | "zeroext" | "inreg" | "noundef") {
            text.extend([&part, " "]);
        }
    }
    Ok(text)
}
