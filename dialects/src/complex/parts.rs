//! Each op as real arithmetic on the parts of its operands.

use std::cell::RefCell;

use tessir_ir_core::{Builder, OpDef, Type, Value};

use super::formulas::{Complex, Division};
use super::real::Real;
use super::*;
use crate::arith;

/// Whether `def` is an op of the dialect that does more than to make a number or to take one apart.
#[doc(hidden)]
pub fn is_arithmetic(def: &'static OpDef) -> bool {
    def.dialect() == "complex" && ![Constant::DEF, Create::DEF, Re::DEF, Im::DEF].contains(&def)
}

/// Builds, from `arith` and `math` ops, the result of an op that [`is_arithmetic`] and whose result has the type `ty`.
///
/// A complex operand is given as its real and its imaginary part, and so is a complex result. `None` if the parts are
/// not floats.
pub fn build_parts(
    builder: &mut Builder<'_>,
    def: &'static OpDef,
    operands: &[Value],
    ty: Type,
    division: Division,
) -> Option<Vec<Value>> {
    if def == Bitcast::DEF {
        return reinterpret(builder, operands, ty);
    }
    let part = operands[0].ty(builder);
    // The intermediate results of a function would leave the range, or the precision, of a narrow float.
    let is_simple = [Add::DEF, Sub::DEF, Mul::DEF, Neg::DEF, Conj::DEF, Equal::DEF, NotEqual::DEF].contains(&def);
    let working = if is_simple || part.bit_width(builder)? >= 32 { part } else { Type::F32 };
    let mut parts = Vec::new();
    for &operand in operands {
        if operand.ty(builder) == working {
            parts.push(operand);
        } else if operand.ty(builder) == part {
            parts.push(arith::ExtF::build(builder, operand, working).result(builder));
        } else {
            parts.push(arith::SIToFP::build(builder, operand, working).result(builder));
            parts.push(arith::float_constant(builder, 0.0, working));
        }
    }
    let mut results = apply(builder, def, &parts, division)?;
    if working != part {
        for result in &mut results {
            *result = arith::TruncF::build(builder, *result, part).result(builder);
        }
    }
    Some(results)
}

fn apply(builder: &mut Builder<'_>, def: &'static OpDef, parts: &[Value], division: Division) -> Option<Vec<Value>> {
    let builder = RefCell::new(builder.at(builder.point()));
    let number = |pair: &[Value]| Complex { re: Real::new(&builder, pair[0]), im: Real::new(&builder, pair[1]) };
    let z = number(parts);
    let w = number(&parts[parts.len() - 2..]);
    let result = match def {
        _ if def == Abs::DEF => return Some(vec![z.magnitude().value()]),
        _ if def == Angle::DEF => return Some(vec![z.angle().value()]),
        _ if def == Equal::DEF => return Some(vec![z.equals(w).value()]),
        _ if def == NotEqual::DEF => return Some(vec![(!z.equals(w)).value()]),
        _ if def == Add::DEF => z.sum(w),
        _ if def == Sub::DEF => z.difference(w),
        _ if def == Mul::DEF => z.product(w),
        _ if def == Div::DEF => z.quotient(w, division),
        _ if def == Pow::DEF || def == PowI::DEF => z.power(w),
        _ if def == Atan2::DEF => z.atan2(w, division),
        _ if def == Neg::DEF => z.negated(),
        _ if def == Conj::DEF => z.conjugate(),
        _ if def == Sign::DEF => z.sign(),
        _ if def == Sqrt::DEF => z.sqrt(),
        _ if def == Rsqrt::DEF => z.reciprocal_sqrt(),
        _ if def == Exp::DEF => z.exp(),
        _ if def == ExpM1::DEF => z.exp_m1(),
        _ if def == Log::DEF => z.ln(),
        _ if def == Log1p::DEF => z.ln_1p(),
        _ if def == Sin::DEF => z.sin(),
        _ if def == Cos::DEF => z.cos(),
        _ if def == Tan::DEF => z.tan(),
        _ if def == Tanh::DEF => z.tanh(),
        _ => return None,
    };
    Some(vec![result.re.value(), result.im.value()])
}

/// What `complex.bitcast` gives: two parts as one number of type `ty`, or one number as the parts of `ty`.
fn reinterpret(b: &mut Builder<'_>, operands: &[Value], ty: Type) -> Option<Vec<Value>> {
    let (part, whole) = match (operands, ty.complex_part(b)) {
        (&[whole], Some(part)) => (part, whole.ty(b)),
        (&[real, _], None) => (real.ty(b), ty),
        _ => return Some(operands.to_vec()),
    };
    if !part.is_float(b) || !(whole.is_float(b) || whole.is_signless_int(b)) {
        return None;
    }
    let width = part.bit_width(b)?;
    let narrow = b.int_type(width);
    let wide = b.int_type(2 * width);
    let shift = arith::int_constant(b, width.into(), wide);
    if let &[real, imaginary] = operands {
        let [low, high] = [real, imaginary].map(|part| {
            let bits = with_type(b, part, narrow);
            arith::ExtUI::build(b, bits, wide).result(b)
        });
        let high = arith::ShLI::build(b, high, shift).result(b);
        let bits = arith::OrI::build(b, low, high).result(b);
        return Some(vec![with_type(b, bits, whole)]);
    }
    let low = with_type(b, operands[0], wide);
    let high = arith::ShRUI::build(b, low, shift).result(b);
    let parts = [low, high].map(|bits| {
        let bits = arith::TruncI::build(b, bits, narrow).result(b);
        with_type(b, bits, part)
    });
    Some(parts.to_vec())
}

fn with_type(builder: &mut Builder<'_>, bits: Value, ty: Type) -> Value {
    let cast = arith::Bitcast::build(builder, bits, ty);
    builder.fold(cast)
}
