//! Cranelift's types and signatures for those of the core.
//!
//! An `i1` is a byte that holds 0 or 1. A lane of a mask is 32 bits that are all clear or all set.

use cranelift_codegen::ir::{self as clif, AbiParam, types};
use cranelift_codegen::isa::CallConv;
use tessir_dialects::core::pointer_space;
use tessir_dialects::func::Func;
use tessir_ir_core::{Context, Ir, Op, Result, Type};

pub(super) const POINTER: clif::Type = types::I64;

/// The type of the register for a value of `user`.
pub(super) fn register_type(ir: &Ir, user: Op, ty: Type) -> Result<clif::Type> {
    translate(ir, ty).ok_or_else(|| {
        user.error(ir, format_args!("cannot be compiled by Cranelift, which has no type '{}'", ty.to_text(ir)))
    })
}

fn translate(cx: &Context, ty: Type) -> Option<clif::Type> {
    match ty {
        Type::INDEX | Type::I64 => Some(types::I64),
        Type::F32 => Some(types::F32),
        Type::F64 => Some(types::F64),
        Type::I1 => Some(types::I8),
        _ if ty.is_vector(cx) => match ty.element_or_self(cx) {
            Type::I1 => Some(types::I32X4),
            lane => translate(cx, lane)?.by(ty.element_count(cx)?.try_into().ok()?),
        },
        _ if ty.is_int_or_index(cx) => clif::Type::int(ty.bit_width(cx)?.try_into().ok()?),
        _ => pointer_space(cx, ty).map(|_| POINTER),
    }
}

/// The signature for values of these types.
pub(super) fn signature(
    ir: &Ir,
    user: Op,
    inputs: &[Type],
    results: &[Type],
    convention: CallConv,
) -> Result<clif::Signature> {
    let parameter = |&ty: &Type| {
        let parameter = AbiParam::new(register_type(ir, user, ty)?);
        Ok(if ty == Type::I1 { parameter.uext() } else { parameter })
    };
    Ok(clif::Signature {
        params: inputs.iter().map(parameter).collect::<Result<_>>()?,
        returns: results.iter().map(parameter).collect::<Result<_>>()?,
        call_conv: convention,
    })
}

/// The signature of `function`, with the extensions that its arguments ask for.
pub(super) fn function_signature(ir: &Ir, function: Func, convention: CallConv) -> Result<clif::Signature> {
    let mut signature = signature(ir, *function, function.argument_types(ir), function.result_types(ir), convention)?;
    for (parameter, attrs) in signature.params.iter_mut().zip(function.arg_attrs(ir).unwrap_or_default()) {
        if attrs.get(ir, "llvm.signext").is_some() && parameter.value_type.is_int() {
            *parameter = parameter.sext();
        } else if attrs.get(ir, "llvm.zeroext").is_some() && parameter.value_type.is_int() {
            *parameter = parameter.uext();
        }
    }
    Ok(signature)
}
