//! What a module must be like before it is lowered to the core, and after.

use hashbrown::HashSet;
use tessir_dialects::interfaces::{Decompose, Function, is_function};
use tessir_dialects::linalg::Structured;
use tessir_dialects::{bufferization, core, memref, ml_program};
use tessir_ir_core::builtin::UnrealizedConversionCast;
use tessir_ir_core::{Context, FloatFormat, Ir, Op, Result, Type, TypeKind};

use super::ops::is_core_op;
use super::{Floats, Support, bodies, members, pointers, refusal};

/// LLVM fails on much longer vectors, and some ops take an instruction for each lane.
const MAX_LANES: i64 = 1 << 15;

/// The widest integer that LLVM has.
const MAX_WIDTH: u32 = 1 << 23;

/// The first parts of the triples whose targets are little-endian and have 64-bit pointers.
const SUITABLE_ARCHITECTURES: [&str; 12] = [
    "aarch64",
    "amd64",
    "amdgcn",
    "arm64",
    "loongarch64",
    "mips64el",
    "nvptx64",
    "powerpc64le",
    "ppc64le",
    "riscv64",
    "wasm64",
    "x86_64",
];

const BUFFERIZE_FIRST: &str = "run --one-shot-bufferize=bufferize-function-boundaries first";

/// Checks that the module holds only functions and globals, for a target that the lowering suits.
pub(super) fn check_module(ir: &Ir, module: Op) -> Result {
    if let Some(fault) = target_fault(ir, module) {
        return Err(refusal(
            ir,
            module,
            format_args!("the target must be little-endian with 64-bit pointers, {fault}"),
        ));
    }
    let is_global = |op: Op| [memref::Global::DEF, core::Global::DEF].contains(&op.def(ir));
    match members(ir, module).find(|&op| !is_function(ir, op) && !is_global(op)) {
        Some(op) if ml_program::Global::cast(ir, op).is_some() => Err(refusal(ir, op, BUFFERIZE_FIRST)),
        Some(op) => Err(refusal(ir, op, "a module may hold only functions and globals")),
        None => Ok(()),
    }
}

fn target_fault(ir: &Ir, module: Op) -> Option<String> {
    let text_of = |name| module.attr(ir, name).and_then(|attr| attr.as_str(ir)).filter(|text| !text.is_empty());
    let has_other_pointers =
        |part: &str| part.strip_prefix("p:").or(part.strip_prefix("p0:")).is_some_and(|sizes| !sizes.starts_with("64"));
    if let Some(layout) = text_of("llvm.data_layout")
        && let Some(part) = layout.split('-').find(|&part| part == "E" || has_other_pointers(part))
    {
        return Some(format!("and llvm.data_layout says '{part}'"));
    }
    if let Some(triple) = text_of("llvm.target_triple")
        && !triple.split('-').next().is_some_and(|architecture| SUITABLE_ARCHITECTURES.contains(&architecture))
    {
        return Some(format!("and '{triple}' is not known to be"));
    }
    let mut spec = module.attr(ir, "dlti.dl_spec")?.to_text(ir);
    spec.retain(|letter| !letter.is_whitespace());
    let has_other_index =
        ["index=", "index,"].iter().any(|key| spec.split(key).skip(1).any(|it| !it.starts_with("64")));
    (spec.contains("\"big\"") || has_other_index).then(|| "and dlti.dl_spec says otherwise".into())
}

/// Checks that every value has a type that can be lowered, and that no op has a region.
pub(super) fn check_types(ir: &Ir, module: Op, floats: Floats) -> Result {
    let mut accepted = HashSet::new();
    let mut check = |op: Op, ty: Type| {
        if accepted.insert(ty)
            && let Some(fault) = type_fault(ir, ty, floats)
        {
            return Err(refusal(ir, op, fault));
        }
        Ok(())
    };
    for member in members(ir, module) {
        let Some(model) = member.interface::<dyn Function>(ir) else { continue };
        check(member, model.function_type(ir, member))?;
        for block in member.regions(ir).iter().flat_map(|body| body.blocks(ir)) {
            block.arguments(ir).iter().try_for_each(|argument| check(member, argument.ty(ir)))?;
            for op in block.ops(ir) {
                op.results(ir).iter().try_for_each(|result| check(op, result.ty(ir)))?;
                if !op.regions(ir).is_empty() {
                    return Err(refusal(ir, op, advice(ir, op)));
                }
            }
        }
    }
    Ok(())
}

fn type_fault(cx: &Context, ty: Type, floats: Floats) -> Option<String> {
    let lacks = |what: &str| Some(format!("the type '{}' {what}", ty.to_text(cx)));
    match ty.kind(cx) {
        TypeKind::Index | TypeKind::Integer { width: 1..=MAX_WIDTH, .. } => None,
        TypeKind::Float(FloatFormat::F16 | FloatFormat::BF16 | FloatFormat::F32 | FloatFormat::F64) => None,
        TypeKind::Float(FloatFormat::F80 | FloatFormat::F128) if floats == Floats::Llvm => None,
        TypeKind::Tensor { .. } | TypeKind::UnrankedTensor { .. } => Some(BUFFERIZE_FIRST.into()),
        TypeKind::Function { inputs, results } => {
            inputs.iter().chain(results.iter()).find_map(|&ty| type_fault(cx, ty, floats))
        }
        TypeKind::Vector { .. } if ty.element_count(cx).is_none_or(|lanes| lanes > MAX_LANES) => {
            lacks(&format!("has more than {MAX_LANES} lanes"))
        }
        TypeKind::Vector { element, .. } if element.bit_width(cx).is_some() => type_fault(cx, *element, floats),
        // The bytes of a constant have no padding between the parts.
        TypeKind::Complex(part) if part.bit_width(cx).is_some_and(u32::is_power_of_two) => {
            type_fault(cx, *part, floats)
        }
        TypeKind::MemRef { .. } if ty.strides_and_offset(cx).is_none() => lacks("has no strided layout"),
        TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. } if pointers::space_of(cx, ty).is_none() => {
            lacks("has a memory space that is not the number of an address space")
        }
        TypeKind::MemRef { element, .. } | TypeKind::UnrankedMemRef { element, .. } => {
            // A buffer of any float can be passed and copied. Only its elements as values need the type.
            if element.is_float(cx) { None } else { type_fault(cx, *element, floats) }
        }
        _ if core::pointer_space(cx, ty).is_some() => None,
        _ => lacks("has no equivalent"),
    }
}

/// Checks that only the core is left, and the ops that the back end takes as they are.
pub(super) fn check_core(ir: &Ir, module: Op, support: &Support) -> Result {
    let mut casts = Vec::new();
    for op in bodies(ir, module).into_iter().flat_map(|body| body.ops(ir)) {
        if UnrealizedConversionCast::cast(ir, op).is_some() {
            casts.push(op);
        } else if !is_core_op(op.def(ir)) && !(support.is_legal)(ir, op) {
            return Err(refusal(ir, op, advice(ir, op)));
        }
    }
    // Most casts stand around an op that is left, which is the one to blame.
    match casts.into_iter().find(|&cast| !(support.is_legal)(ir, cast)) {
        Some(cast) => Err(refusal(ir, cast, "its types are not the same bits")),
        None => Ok(()),
    }
}

/// Why `op` is still there, or how to get rid of it.
fn advice(ir: &Ir, op: Op) -> &'static str {
    if !op.is_registered(ir) {
        "it is not registered"
    } else if Structured::cast(ir, op).is_some() || op.interface::<dyn Decompose>(ir).is_some() {
        "run --convert-linalg-to-loops first"
    } else if [bufferization::Clone::DEF, bufferization::Dealloc::DEF].contains(&op.def(ir)) {
        "run --convert-bufferization-to-memref first"
    } else {
        "no pass lowers it, and the back end does not take it"
    }
}
