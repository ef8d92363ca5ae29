//! The `math` dialect. What LLVM has no intrinsic for in all recent versions is a call of libm.

use tessir_dialects::math::*;
use tessir_ir_core::{ApFloat, FloatFormat, Op, Result};

use super::arith::intrinsic;
use super::{elementwise, models};
use crate::llvm::constants::number_constant;
use crate::llvm::instructions::Extension;
use crate::llvm::types::{I1, I32};
use crate::llvm::{Emitter, LlvmType, Operand};

models! {
    AbsF => intrinsic("fabs"),
    Ceil => intrinsic("ceil"),
    Floor => intrinsic("floor"),
    Round => intrinsic("round"),
    Trunc => intrinsic("trunc"),
    // Programs run in the default rounding mode, and only new versions of libm have `roundeven`.
    RoundEven => intrinsic("nearbyint"),
    Sqrt => intrinsic("sqrt"),
    Exp => intrinsic("exp"),
    Exp2 => intrinsic("exp2"),
    Log => intrinsic("log"),
    Log2 => intrinsic("log2"),
    Log10 => intrinsic("log10"),
    Sin => intrinsic("sin"),
    Cos => intrinsic("cos"),
    PowF => intrinsic("pow"),
    CopySign => intrinsic("copysign"),
    Fma => intrinsic("fma"),
    CtPop => intrinsic("ctpop"),
    AbsI => total_intrinsic("abs"),
    CountLeadingZeros => total_intrinsic("ctlz"),
    CountTrailingZeros => total_intrinsic("cttz"),
    Cbrt => libm("cbrt"),
    ExpM1 => libm("expm1"),
    Log1p => libm("log1p"),
    Tan => libm("tan"),
    Asin => libm("asin"),
    Acos => libm("acos"),
    Atan => libm("atan"),
    Atan2 => libm("atan2"),
    Sinh => libm("sinh"),
    Cosh => libm("cosh"),
    Tanh => libm("tanh"),
    Asinh => libm("asinh"),
    Acosh => libm("acosh"),
    Atanh => libm("atanh"),
    Erf => libm("erf"),
    Erfc => libm("erfc"),
    IsNaN => classify(NAN),
    IsInf => classify(INFINITE),
    IsFinite => classify(NORMAL | SUBNORMAL_OR_ZERO),
    IsNormal => classify(NORMAL),
    Rsqrt => reciprocal_root,
    ClampF => clamp,
    Sincos => sine_and_cosine,
    FPowI => float_power,
    IPowI => integer_power,
}

// The classes of `llvm.is.fpclass`, each of either sign.
const NAN: u32 = 0b00_0000_0011;
const INFINITE: u32 = 0b10_0000_0100;
const NORMAL: u32 = 0b01_0000_1000;
const SUBNORMAL_OR_ZERO: u32 = 0b00_1111_0000;

/// An intrinsic whose last argument says whether one input may give poison.
fn total_intrinsic(name: &str) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| elementwise(e, op, |e, operands, _| e.intrinsic(name, &[operands[0].clone(), Operand::new(I1, false)]))
}

fn libm(name: &str) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| {
        elementwise(e, op, |e, operands, _| e.for_each_lane(operands, |e, numbers| call_libm(e, name, numbers)))
    }
}

fn call_libm(e: &mut Emitter, name: &str, numbers: &[Operand]) -> Operand {
    let ty = &numbers[0].ty;
    let (working, suffix) = match ty.lane_bits() {
        64 => (ty.clone(), ""),
        80 => (ty.clone(), "l"),
        128 => (ty.clone(), "f128"),
        _ => (LlvmType::Float(FloatFormat::F32), "f"),
    };
    let arguments: Vec<_> = numbers.iter().map(|number| e.resize_float(number, &working)).collect();
    // No op can read `errno`.
    let result = e.call_declared(&format!("{name}{suffix}"), " nounwind willreturn memory(none)", working, &arguments);
    e.resize_float(&result, ty)
}

fn classify(classes: u32) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| {
        elementwise(e, op, |e, operands, _| {
            let (name, result) =
                (format!("llvm.is.fpclass.{}", operands[0].ty.mangled()), operands[0].ty.with_lane(I1));
            e.call_external(&name, result, &[operands[0].clone(), Operand::new(I32, classes)])
        })
    }
}

fn reciprocal_root(e: &mut Emitter, op: Rsqrt) -> Result {
    let format = op.result(e.ir).ty(e.ir).element_or_self(e.ir).float_format(e.ir).unwrap_or(FloatFormat::F64);
    elementwise(e, *op, |e, operands, lane| {
        let (one, root) =
            (number_constant(&ApFloat::from_f64(format, 1.0).into(), lane), e.intrinsic("sqrt", operands));
        e.binary("fdiv", &Operand::uniform(&root.ty, one.text), &root)
    })
}

fn clamp(e: &mut Emitter, op: Op) -> Result {
    elementwise(e, op, |e, operands, _| {
        let capped = e.intrinsic("minimum", &[operands[0].clone(), operands[2].clone()]);
        e.intrinsic("maximum", &[capped, operands[1].clone()])
    })
}

fn sine_and_cosine(e: &mut Emitter, op: Sincos) -> Result {
    let angle = [e.value(op.operand(e.ir))?];
    for (result, name) in [(op.sin(e.ir), "sin"), (op.cos(e.ir), "cos")] {
        let computed = e.intrinsic(name, &angle);
        e.define(result, computed);
    }
    Ok(())
}

/// A small constant exponent becomes multiplications. Any other would make `llvm.powi` call beyond libm.
fn float_power(e: &mut Emitter, op: Op) -> Result {
    elementwise(e, op, |e, operands, lane| {
        let (base, exponent) = (&operands[0], &operands[1]);
        if let Some(exponent @ -64..=64) = exponent.as_int() {
            let name = format!("llvm.powi.{}.i32", base.ty.mangled());
            return e.call_external(&name, base.ty.clone(), &[base.clone(), Operand::new(I32, exponent)]);
        }
        // A float would lose the last bit of a large exponent, and so the sign of the result.
        let working = if lane.lane_bits() < 64 { &LlvmType::Float(FloatFormat::F64) } else { lane };
        let arguments = [e.resize_float(base, working), e.convert("sitofp", exponent, working)];
        let power = e.intrinsic("pow", &arguments);
        e.resize_float(&power, lane)
    })
}

fn integer_power(e: &mut Emitter, op: Op) -> Result {
    elementwise(e, op, |e, operands, lane| {
        let ty = LlvmType::Int(lane.lane_bits().max(64));
        let name = e.module.unused_name(&format!("tessir.power.{ty}"));
        let routine = e.module.require(&name, |name| {
            include_str!("integer_power.ll").replace("@NAME", name).replace("INT", &ty.to_string())
        });
        e.for_each_lane(operands, |e, numbers| {
            let wide: Vec<_> = numbers.iter().map(|it| e.resize_int(it, ty.lane_bits(), Extension::Sign)).collect();
            let power = e.call(&routine, ty.clone(), &wide);
            e.convert("trunc", &power, lane)
        })
    })
}
