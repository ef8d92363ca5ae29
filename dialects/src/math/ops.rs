//! The ops.

use tessir_ir_core::define::*;
use tessir_ir_core::{Ir, Result};

use super::semantics::fold_if_exact;
use crate::arith::FastMath;
use crate::arith::types::{BoolLike, FloatLike, IntegerLike, booleans_like};
use crate::interfaces::fold_constants;

/// Declares ops that differ only in their names and folders.
macro_rules! family {
    (
        list $list:ident { operands $operands:tt results $results:tt defaults $defaults:tt syntax $syntax:literal; }
        $($(#[doc = $doc:expr])* $handle:ident = $name:literal $fold:ident,)*
    ) => {
        op! {
            list $list;
            $($(#[doc = $doc])* $handle = $name {
                operands $operands
                results $results
                defaults $defaults
                traits [Pure, Elementwise]
                syntax $syntax;
                fold $fold;
            })*
        }
    };
}

family! {
    list UNARY_FLOAT_OPS {
        operands { operand: FloatLike }
        results { result: FloatLike = same(operand) }
        defaults { fastmath: FastMath = FastMath::NONE }
        syntax "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";
    }

    /// The magnitude.
    AbsF = "math.absf" fold_constants,
    /// Rounds up to a whole number.
    Ceil = "math.ceil" fold_constants,
    /// Rounds down to a whole number.
    Floor = "math.floor" fold_constants,
    /// Rounds to the nearest whole number, and a tie away from zero.
    Round = "math.round" fold_constants,
    /// Rounds to the nearest whole number, and a tie to the even one.
    RoundEven = "math.roundeven" fold_constants,
    /// Rounds toward zero to a whole number.
    Trunc = "math.trunc" fold_constants,
    /// The square root.
    Sqrt = "math.sqrt" fold_constants,
    /// The reciprocal of the square root.
    Rsqrt = "math.rsqrt" fold_if_exact,
    /// The cube root.
    Cbrt = "math.cbrt" fold_if_exact,
    /// e to a power.
    Exp = "math.exp" fold_if_exact,
    /// 2 to a power.
    Exp2 = "math.exp2" fold_if_exact,
    /// e to a power, less one.
    ExpM1 = "math.expm1" fold_if_exact,
    /// The natural logarithm.
    Log = "math.log" fold_if_exact,
    /// The logarithm to base 2.
    Log2 = "math.log2" fold_if_exact,
    /// The logarithm to base 10.
    Log10 = "math.log10" fold_if_exact,
    /// The natural logarithm of one more than the operand.
    Log1p = "math.log1p" fold_if_exact,
    /// The sine.
    Sin = "math.sin" fold_if_exact,
    /// The cosine.
    Cos = "math.cos" fold_if_exact,
    /// The tangent.
    Tan = "math.tan" fold_if_exact,
    /// The inverse sine.
    Asin = "math.asin" fold_if_exact,
    /// The inverse cosine.
    Acos = "math.acos" fold_if_exact,
    /// The inverse tangent.
    Atan = "math.atan" fold_if_exact,
    /// The hyperbolic sine.
    Sinh = "math.sinh" fold_if_exact,
    /// The hyperbolic cosine.
    Cosh = "math.cosh" fold_if_exact,
    /// The hyperbolic tangent.
    Tanh = "math.tanh" fold_if_exact,
    /// The inverse hyperbolic sine.
    Asinh = "math.asinh" fold_if_exact,
    /// The inverse hyperbolic cosine.
    Acosh = "math.acosh" fold_if_exact,
    /// The inverse hyperbolic tangent.
    Atanh = "math.atanh" fold_if_exact,
    /// The error function.
    Erf = "math.erf" fold_if_exact,
    /// One less the error function.
    Erfc = "math.erfc" fold_if_exact,
}

family! {
    list BINARY_FLOAT_OPS {
        operands { lhs: FloatLike, rhs: FloatLike = same(lhs) }
        results { result: FloatLike = same(lhs) }
        defaults { fastmath: FastMath = FastMath::NONE }
        syntax "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";
    }

    /// The angle of the point whose y is `lhs` and whose x is `rhs`.
    Atan2 = "math.atan2" fold_if_exact,
    /// The magnitude of `lhs` with the sign of `rhs`.
    CopySign = "math.copysign" fold_constants,
    /// A float to the power of a float.
    PowF = "math.powf" fold_if_exact,
}

family! {
    list CLASSIFYING_OPS {
        operands { operand: FloatLike }
        results { result: BoolLike = booleans_like(operand) }
        defaults { fastmath: FastMath = FastMath::NONE }
        syntax "$operand attr-dict `:` type($operand)";
    }

    /// Whether a float is neither infinite nor NaN.
    IsFinite = "math.isfinite" fold_constants,
    /// Whether a float is infinite.
    IsInf = "math.isinf" fold_constants,
    /// Whether a float is NaN.
    IsNaN = "math.isnan" fold_constants,
    /// Whether a float is finite, and neither zero nor subnormal.
    IsNormal = "math.isnormal" fold_constants,
}

family! {
    list UNARY_INTEGER_OPS {
        operands { operand: IntegerLike }
        results { result: IntegerLike = same(operand) }
        defaults {}
        syntax "$operand attr-dict `:` type($result)";
    }

    /// The magnitude of a signed integer.
    AbsI = "math.absi" fold_constants,
    /// The number of clear bits above the highest set one.
    CountLeadingZeros = "math.ctlz" fold_constants,
    /// The number of clear bits below the lowest set one.
    CountTrailingZeros = "math.cttz" fold_constants,
    /// The number of set bits.
    CtPop = "math.ctpop" fold_constants,
}

op! {
    list OTHER_OPS;

    /// `a * b + c`, rounded once.
    Fma = "math.fma" {
        operands { a: FloatLike, b: FloatLike = same(a), c: FloatLike = same(a) }
        results { result: FloatLike = same(a) }
        defaults { fastmath: FastMath = FastMath::NONE }
        traits [Pure, Elementwise]
        syntax "$a `,` $b `,` $c (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";
        fold fold_constants;
    }

    /// The nearest float within two bounds.
    ClampF = "math.clampf" {
        operands { value: FloatLike, min: FloatLike = same(value), max: FloatLike = same(value) }
        results { result: FloatLike = same(value) }
        defaults { fastmath: FastMath = FastMath::NONE }
        traits [Pure, Elementwise]
        syntax "$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";
        fold fold_constants;
    }

    /// The sine and the cosine.
    Sincos = "math.sincos" {
        operands { operand: FloatLike }
        results { sin: FloatLike = same(operand), cos: FloatLike = same(operand) }
        defaults { fastmath: FastMath = FastMath::NONE }
        traits [Pure, Elementwise]
        syntax "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)";
        names &["sin", "cos"];
    }

    /// An integer to the power of an integer.
    IPowI = "math.ipowi" {
        operands { lhs: IntegerLike, rhs: IntegerLike = same(lhs) }
        results { result: IntegerLike = same(lhs) }
        traits [NoMemoryEffect, Elementwise]
        syntax "$lhs `,` $rhs attr-dict `:` type($result)";
        fold fold_constants;
    }

    /// A float to the power of an integer.
    FPowI = "math.fpowi" {
        operands { lhs: FloatLike, rhs: IntegerLike }
        results { result: FloatLike = same(lhs) }
        defaults { fastmath: FastMath = FastMath::NONE }
        traits [Pure, Elementwise]
        syntax "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)";
        verify verify_power;
        fold fold_if_exact;
    }
}

fn verify_power(ir: &Ir, power: FPowI) -> Result {
    let [base, exponent] = [power.lhs(ir), power.rhs(ir)].map(|operand| operand.ty(ir).element(ir).is_some());
    power.require(ir, base == exponent, "requires the same shape for all operands and results")
}
