//! The ops.

use tessir_ir_core::define::*;
use tessir_ir_core::{Attr, Context, Ir, Result, Type};

use super::fold;
use crate::arith::FastMath;

type_constraints! {
    AnyComplex "complex-type" where |cx, ty| ty.complex_part(cx).is_some();
    FloatComplex "complex type with floating-point elements" where |cx, ty| {
        ty.complex_part(cx).is_some_and(|part| part.is_float(cx))
    };
}

/// The rule that a type is that of each part of a complex one.
fn part_of(cx: &Context, ty: Type) -> Option<Type> {
    ty.complex_part(cx)
}

/// Declares ops that differ only in their names and folders.
macro_rules! family {
    (
        list $list:ident { operands $operands:tt results $results:tt defaults $defaults:tt syntax $syntax:literal; }
        $($(#[doc = $doc:expr])* $handle:ident = $name:literal $($fold:path)?,)*
    ) => {
        op! {
            list $list;
            $($(#[doc = $doc])* $handle = $name {
                operands $operands
                results $results
                defaults $defaults
                traits [Pure]
                syntax $syntax;
                $(fold $fold;)?
            })*
        }
    };
}

family! {
    list BINARY_OPS {
        operands { lhs: FloatComplex, rhs: FloatComplex = same(lhs) }
        results { result: FloatComplex = same(lhs) }
        defaults { fastmath: FastMath = FastMath::NONE }
        syntax "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";
    }

    /// The sum.
    Add = "complex.add",
    /// The difference.
    Sub = "complex.sub",
    /// The product.
    Mul = "complex.mul",
    /// The quotient.
    Div = "complex.div",
    /// The principal value of the first to the power of the second.
    Pow = "complex.pow",
    /// The arc tangent of the first over the second.
    Atan2 = "complex.atan2",
}

family! {
    list UNARY_OPS {
        operands { operand: FloatComplex }
        results { result: FloatComplex = same(operand) }
        defaults { fastmath: FastMath = FastMath::NONE }
        syntax "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)";
    }

    /// Flips the signs of both parts.
    Neg = "complex.neg" fold::own_inverse,
    /// Flips the sign of the imaginary part.
    Conj = "complex.conj" fold::own_inverse,
    /// The number over its magnitude, or zero for zero.
    Sign = "complex.sign",
    /// The principal square root.
    Sqrt = "complex.sqrt",
    /// One over the principal square root.
    Rsqrt = "complex.rsqrt",
    /// The exponential.
    Exp = "complex.exp",
    /// The exponential less one, accurate near zero.
    ExpM1 = "complex.expm1",
    /// The principal natural logarithm.
    Log = "complex.log",
    /// The logarithm of one more than the number, accurate near zero.
    Log1p = "complex.log1p",
    /// The sine.
    Sin = "complex.sin",
    /// The cosine.
    Cos = "complex.cos",
    /// The tangent.
    Tan = "complex.tan",
    /// The hyperbolic tangent.
    Tanh = "complex.tanh",
}

family! {
    list REAL_OPS {
        operands { operand: FloatComplex }
        results { result: AnyFloat = part_of(operand) }
        defaults { fastmath: FastMath = FastMath::NONE }
        syntax "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)";
    }

    /// The real part.
    Re = "complex.re" fold::part::<0>,
    /// The imaginary part.
    Im = "complex.im" fold::part::<1>,
    /// The magnitude.
    Abs = "complex.abs",
    /// The angle to the positive real axis, from -π to π.
    Angle = "complex.angle",
}

family! {
    list TESTS {
        operands { lhs: FloatComplex, rhs: FloatComplex = same(lhs) }
        results { result: I1 = _ }
        defaults {}
        syntax "$lhs `,` $rhs attr-dict `:` type($lhs)";
    }

    /// Whether both parts are equal.
    Equal = "complex.eq",
    /// Whether a part differs or is NaN.
    NotEqual = "complex.neq",
}

op! {
    list OTHER_OPS;

    /// A number, as its real and its imaginary part.
    Constant = "complex.constant" {
        results { result: AnyComplex }
        attributes { value: ArrayAttr }
        traits [Pure, ConstantLike]
        syntax "$value attr-dict `:` type($result)";
        verify verify_constant;
        names &["cst"];
    }

    /// The number that has this real and this imaginary part.
    Create = "complex.create" {
        operands { real: AnyFloat = part_of(result), imaginary: AnyFloat = part_of(result) }
        results { result: FloatComplex }
        traits [Pure]
        syntax "$real `,` $imaginary attr-dict `:` type($result)";
        fold fold::create;
    }

    /// A number to the power of a signed integer.
    PowI = "complex.powi" {
        operands { lhs: FloatComplex, rhs: SignlessInteger }
        results { result: FloatComplex = same(lhs) }
        optional { fastmath: FastMath }
        traits [Pure]
        syntax "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result) `,` type($rhs)";
    }

    /// Reads a complex number as an integer or float of the same width, or the reverse. The real part has the low bits.
    Bitcast = "complex.bitcast" {
        operands { operand: Any }
        results { result: Any }
        traits [Pure]
        syntax "$operand attr-dict `:` type($operand) `to` type($result)";
        verify verify_bitcast;
        fold fold::bitcast;
    }
}

/// Whether `parts` are the two numbers of a constant of the complex type `ty`.
pub(super) fn are_parts_of(cx: &Context, parts: &[Attr], ty: Type) -> bool {
    parts.len() == 2 && parts.iter().all(|part| part.as_scalar(cx).is_some() && part.ty(cx) == ty.complex_part(cx))
}

fn verify_constant(ir: &Ir, constant: Constant) -> Result {
    let fits = are_parts_of(ir, constant.value(ir), constant.result(ir).ty(ir));
    constant.require(ir, fits, "requires 'value' to be an array of two numbers of the result's element type")
}

fn verify_bitcast(ir: &Ir, cast: Bitcast) -> Result {
    let from = cast.operand(ir).ty(ir);
    let to = cast.result(ir).ty(ir);
    let (complex, other) = match (from.complex_part(ir), to.complex_part(ir)) {
        _ if from == to => return Ok(()),
        (Some(part), None) => (part, to),
        (None, Some(part)) => (part, from),
        _ => return Err(cast.error(ir, "requires that either input or output has a complex type")),
    };
    let fits = other != Type::INDEX && other.bit_width(ir) == complex.bit_width(ir).map(|width| 2 * width);
    cast.require(ir, fits, "requires the other type to be an integer or a float as wide as the complex one")
}
