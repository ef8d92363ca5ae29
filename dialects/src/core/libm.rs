//! The functions of libm that compute what an op does.

use tessir_ir_core::{Context, FloatFormat, OpDef, Type};

use crate::arith::RemF;
use crate::math::*;

#[rustfmt::skip]
const FUNCTIONS: [(&OpDef, &str); 25] = [
    (Exp::DEF, "exp"), (Exp2::DEF, "exp2"), (ExpM1::DEF, "expm1"), (PowF::DEF, "pow"), (Cbrt::DEF, "cbrt"),
    (Log::DEF, "log"), (Log2::DEF, "log2"), (Log10::DEF, "log10"), (Log1p::DEF, "log1p"),
    (Sin::DEF, "sin"), (Cos::DEF, "cos"), (Tan::DEF, "tan"),
    (Asin::DEF, "asin"), (Acos::DEF, "acos"), (Atan::DEF, "atan"), (Atan2::DEF, "atan2"),
    (Sinh::DEF, "sinh"), (Cosh::DEF, "cosh"), (Tanh::DEF, "tanh"),
    (Asinh::DEF, "asinh"), (Acosh::DEF, "acosh"), (Atanh::DEF, "atanh"),
    (Erf::DEF, "erf"), (Erfc::DEF, "erfc"), (RemF::DEF, "fmod"),
];

/// The name of the function for `f64` that the core calls in place of the ops of `def`.
#[doc(hidden)]
pub fn libm_function(def: &OpDef) -> Option<&'static str> {
    FUNCTIONS.iter().find(|(other, _)| *other == def).map(|&(_, name)| name)
}

/// The op that the function `name`, for `f32` or `f64`, stands for.
#[doc(hidden)]
pub fn libm_op(name: &str) -> Option<&'static OpDef> {
    FUNCTIONS.iter().find(|&&(_, stem)| matches!(name.strip_prefix(stem), Some("" | "f"))).map(|&(def, _)| def)
}

/// What follows the name of a function for the floats in `ty`, or for `f32` if they are narrower.
#[doc(hidden)]
pub fn libm_suffix(cx: &Context, ty: Type) -> &'static str {
    match ty.element_or_self(cx).float_format(cx) {
        Some(FloatFormat::F64) => "",
        Some(FloatFormat::F80) => "l",
        Some(FloatFormat::F128) => "f128",
        _ => "f",
    }
}
