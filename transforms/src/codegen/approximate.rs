//! Functions of `f32` as polynomials, without branches or calls.
//!
//! The coefficients are minimax fits of the relative error. `docs/kernels.md` states the bounds, and a test holds
//! them.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E, LOG10_E};

use tessir_dialects::arith::{self, FloatPredicate};
use tessir_dialects::math;
use tessir_ir_core::{ApFloat, ApInt, Builder, Context, OpDef, Type, Value};

/// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
const LN_2_HIGH: f64 = 355.0 / 512.0;
const LN_2_LOW: f64 = LN_2 - LN_2_HIGH;
const MANTISSA_BITS: i64 = 23;

/// Writes ops on one type: a float, or a vector of floats.
pub(super) struct Floats<'a> {
    pub(super) builder: Builder<'a>,
    pub(super) ty: Type,
    pub(super) has_fma: bool,
}

/// Writes a function of one number.
type Approximation = fn(&mut Floats, Value) -> Value;

/// What writes the approximation of the op `def` on `ty`, if there is one.
pub(super) fn approximation(cx: &Context, def: &'static OpDef, ty: Type) -> Option<Approximation> {
    let known: [(&OpDef, Approximation); 6] = [
        (math::Exp::DEF, exp),
        (math::Log::DEF, log),
        (math::Log2::DEF, |floats, x| floats.scaled(log, x, LOG2_E)),
        (math::Log10::DEF, |floats, x| floats.scaled(log, x, LOG10_E)),
        (math::Tanh::DEF, tanh),
        (math::Erf::DEF, erf),
    ];
    let (_, write) = known.into_iter().find(|&(known, _)| known == def)?;
    (ty.element_or_self(cx) == Type::F32).then_some(write)
}

/// With x = n ln 2 + r, exp x is 2ⁿ⁻¹ (2 eʳ). The power 2ⁿ itself would overflow for some finite results.
fn exp(floats: &mut Floats, x: Value) -> Value {
    /// Adding this rounds to an integer, and leaves the biased exponent of 2ⁿ⁻¹ in the low bits.
    const ROUNDER: f64 = 1.5 * (1 << MANTISSA_BITS) as f64 + 126.0;
    const EXP: [f64; 6] = [1.0, 0.999_999_7, 0.499_991_48, 0.166_676_37, 0.041_898_12, 0.008_290_281_5];
    // At the lower bound the power is 0, and at the upper one the product overflows.
    let x = floats.clamp(x, -87.4, 89.0);
    let log2_e = floats.constant(LOG2_E);
    let rounder = floats.constant(ROUNDER);
    let high = floats.constant(-LN_2_HIGH);
    let low = floats.constant(-LN_2_LOW);
    let rounded = floats.mul_add(x, log2_e, rounder);
    let n = floats.sub(rounded, rounder);
    let coarse = floats.mul_add(n, high, x);
    let r = floats.mul_add(n, low, coarse);
    let doubled = floats.polynomial(r, &EXP.map(|coefficient| 2.0 * coefficient));
    let bits = floats.bits_of(rounded);
    let shift = floats.integer(MANTISSA_BITS);
    let power = arith::ShLI::build(&mut floats.builder, bits, shift).result(&floats.builder);
    let power = floats.with_bits(power);
    floats.mul(doubled, power)
}

/// With x = 2ⁿ (1 + r) and 1 + r within a factor of √2 of 1, log x is n ln 2 + r + r² p(r).
fn log(floats: &mut Floats, x: Value) -> Value {
    const TAIL: [f64; 8] = [
        -0.499_999_9,
        0.333_339_5,
        -0.250_017_52,
        0.199_620_38,
        -0.165_705_83,
        0.149_184_67,
        -0.143_070_88,
        0.087_326_82,
    ];
    let zero = floats.constant(0.0);
    let one = floats.constant(1.0);

    // A subnormal number is scaled up first, and its exponent corrected by the excess.
    let least_normal = floats.constant(f32::MIN_POSITIVE.into());
    let scale = floats.constant((1 << MANTISSA_BITS) as f64);
    let scale_exponent = floats.constant(MANTISSA_BITS as f64);
    let scaled = floats.mul(x, scale);
    let normal = floats.choose(FloatPredicate::Olt, [x, least_normal], [scaled, x]);
    let excess = floats.choose(FloatPredicate::Olt, [x, least_normal], [scale_exponent, zero]);

    // Counted from the bits of 1/√2, the upper bits are n. Taking those away leaves the bits of 1 + r.
    let bits = floats.bits_of(normal);
    let lowest = floats.integer((FRAC_1_SQRT_2 as f32).to_bits().into());
    let shift = floats.integer(MANTISSA_BITS);
    let builder = &mut floats.builder;
    let above_lowest = arith::SubI::build(builder, bits, lowest).result(builder);
    let exponent = arith::ShRSI::build(builder, above_lowest, shift).result(builder);
    let exponent_bits = arith::ShLI::build(builder, exponent, shift).result(builder);
    let mantissa = arith::SubI::build(builder, bits, exponent_bits).result(builder);
    let exponent = arith::SIToFP::build(builder, exponent, floats.ty).result(builder);
    let mantissa = floats.with_bits(mantissa);

    let n = floats.sub(exponent, excess);
    let r = floats.sub(mantissa, one);
    let square = floats.mul(r, r);
    let tail = floats.polynomial(r, &TAIL);
    let high = floats.constant(LN_2_HIGH);
    let low = floats.constant(LN_2_LOW);
    let infinity = floats.constant(f64::INFINITY);
    let minus_infinity = floats.constant(f64::NEG_INFINITY);
    let nan = floats.constant(f64::NAN);
    let near_one = floats.mul_add(square, tail, r);
    let fine = floats.mul_add(n, low, near_one);
    let result = floats.mul_add(n, high, fine);
    let result = floats.choose(FloatPredicate::Oeq, [x, infinity], [infinity, result]);
    let result = floats.choose(FloatPredicate::Oeq, [x, zero], [minus_infinity, result]);
    floats.choose(FloatPredicate::Ult, [x, zero], [nan, result])
}

fn tanh(floats: &mut Floats, x: Value) -> Value {
    const NUMERATOR: [f64; 5] = [1.0, 0.133_810_25, 0.003_495_587_7, 2.060_907_5e-5, 1.335_465_4e-8];
    const DENOMINATOR: [f64; 5] = [1.0, 0.467_143_42, 0.025_876_98, 3.285_634_2e-4, 7.776_555e-7];
    saturating_odd(floats, x, 9.5, &NUMERATOR, &DENOMINATOR)
}

fn erf(floats: &mut Floats, x: Value) -> Value {
    const NUMERATOR: [f64; 6] =
        [FRAC_2_SQRT_PI, 0.193_545_86, 0.053_101_856, 0.003_883_380_7, 2.845_671_8e-4, 1.986_781_6e-6];
    const DENOMINATOR: [f64; 6] = [1.0, 0.504_858_1, 0.115_350_336, 0.015_207_323, 0.001_185_581, 3.742_023_5e-5];
    saturating_odd(floats, x, 4.25, &NUMERATOR, &DENOMINATOR)
}

/// x p(x²) / q(x²), within ±1. At `limit` the quotient has passed 1, so that beyond it the result is exactly ±1.
fn saturating_odd(floats: &mut Floats, x: Value, limit: f64, numerator: &[f64], denominator: &[f64]) -> Value {
    let x = floats.clamp(x, -limit, limit);
    let square = floats.mul(x, x);
    let numerator = floats.polynomial(square, numerator);
    let numerator = floats.mul(numerator, x);
    let denominator = floats.polynomial(square, denominator);
    let quotient = arith::DivF::build(&mut floats.builder, numerator, denominator).result(&floats.builder);
    floats.clamp(quotient, -1.0, 1.0)
}

impl Floats<'_> {
    pub(super) fn constant(&mut self, number: f64) -> Value {
        let format = self.ty.element_or_self(&self.builder).float_format(&self.builder).expect("the type holds floats");
        let attr =
            self.builder.uniform_attr(ApFloat::from_f64(format, number), self.ty).expect("the number has the type");
        arith::constant(&mut self.builder, attr)
    }

    fn integer(&mut self, number: i64) -> Value {
        let ty = self.integer_type();
        let attr = self.builder.uniform_attr(ApInt::from_i64(32, number), ty).expect("the number has the type");
        arith::constant(&mut self.builder, attr)
    }

    fn integer_type(&self) -> Type {
        self.ty.with_element(&self.builder, Type::I32)
    }

    fn bits_of(&mut self, number: Value) -> Value {
        let ty = self.integer_type();
        arith::Bitcast::build(&mut self.builder, number, ty).result(&self.builder)
    }

    fn with_bits(&mut self, bits: Value) -> Value {
        arith::Bitcast::build(&mut self.builder, bits, self.ty).result(&self.builder)
    }

    pub(super) fn mul(&mut self, left: Value, right: Value) -> Value {
        arith::MulF::build(&mut self.builder, left, right).result(&self.builder)
    }

    fn sub(&mut self, left: Value, right: Value) -> Value {
        arith::SubF::build(&mut self.builder, left, right).result(&self.builder)
    }

    fn mul_add(&mut self, left: Value, right: Value, addend: Value) -> Value {
        if self.has_fma {
            return math::Fma::build(&mut self.builder, left, right, addend).result(&self.builder);
        }
        let product = self.mul(left, right);
        arith::AddF::build(&mut self.builder, product, addend).result(&self.builder)
    }

    fn scaled(&mut self, function: Approximation, x: Value, factor: f64) -> Value {
        let result = function(self, x);
        let factor = self.constant(factor);
        self.mul(result, factor)
    }

    /// The first choice if `compared` meet the predicate, and else the second.
    pub(super) fn choose(&mut self, predicate: FloatPredicate, compared: [Value; 2], choices: [Value; 2]) -> Value {
        let holds = arith::CmpF::build(&mut self.builder, compared[0], compared[1], predicate).result(&self.builder);
        arith::Select::build(&mut self.builder, holds, choices[0], choices[1]).result(&self.builder)
    }

    /// `x` within the bounds. A NaN stays a NaN.
    fn clamp(&mut self, x: Value, low: f64, high: f64) -> Value {
        let low = self.constant(low);
        let high = self.constant(high);
        let raised = self.choose(FloatPredicate::Ogt, [low, x], [low, x]);
        self.choose(FloatPredicate::Olt, [high, raised], [high, raised])
    }

    /// Evaluates a polynomial by Horner's rule. The constant term is the first coefficient.
    fn polynomial(&mut self, x: Value, coefficients: &[f64]) -> Value {
        let mut sum = self.constant(coefficients[coefficients.len() - 1]);
        for &coefficient in coefficients.iter().rev().skip(1) {
            let coefficient = self.constant(coefficient);
            sum = self.mul_add(sum, x, coefficient);
        }
        sum
    }
}
