//! The functions of a complex number in real arithmetic.
//!
//! No formula branches, so a loop around one can be vectorised: special cases are selected after the fact.

use super::real::{Real, Truth};
use crate::arith::FloatPredicate;

/// How complex numbers are divided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Division {
    /// Smith's method, whose intermediate results stay in range, with C's results for zeros and infinities.
    #[default]
    Smith,
    /// By the conjugate over the squared magnitude, which is quicker but may overflow.
    Algebraic,
}

#[derive(Clone, Copy)]
pub(super) struct Complex<'a, 'b> {
    pub(super) re: Real<'a, 'b>,
    pub(super) im: Real<'a, 'b>,
}

fn complex<'a, 'b>(re: Real<'a, 'b>, im: Real<'a, 'b>) -> Complex<'a, 'b> {
    Complex { re, im }
}

/// `factor * growth`, which is a zero if `factor` is one, also where `growth` has overflowed.
fn scaled<'a, 'b>(factor: Real<'a, 'b>, growth: Real<'a, 'b>) -> Real<'a, 'b> {
    factor * factor.equals(0.0).select(factor.constant(1.0).copy_sign(growth), growth)
}

impl<'a, 'b> Complex<'a, 'b> {
    fn constant(self, re: f64, im: f64) -> Self {
        complex(self.re.constant(re), self.re.constant(im))
    }

    /// `special` where `applies` holds, and this number elsewhere.
    fn unless(self, applies: Truth<'a, 'b>, special: Self) -> Self {
        complex(applies.select(special.re, self.re), applies.select(special.im, self.im))
    }

    fn is_zero(self) -> Truth<'a, 'b> {
        self.re.equals(0.0) & self.im.equals(0.0)
    }

    fn is_infinite(self) -> Truth<'a, 'b> {
        self.re.is_infinite() | self.im.is_infinite()
    }

    fn is_finite(self) -> Truth<'a, 'b> {
        self.re.is_finite() & self.im.is_finite()
    }

    fn times(self, factor: Real<'a, 'b>) -> Self {
        complex(self.re * factor, self.im * factor)
    }

    fn over(self, divisor: Real<'a, 'b>) -> Self {
        complex(self.re / divisor, self.im / divisor)
    }

    fn times_i(self) -> Self {
        complex(-self.im, self.re)
    }

    fn over_i(self) -> Self {
        complex(self.im, -self.re)
    }

    /// Where an infinite number lies: each part is a signed one if it is infinite, and else a signed zero.
    fn direction(self) -> Self {
        let unit =
            |part: Real<'a, 'b>| part.is_infinite().select(part.constant(1.0), part.constant(0.0)).copy_sign(part);
        complex(unit(self.re), unit(self.im))
    }

    pub(super) fn equals(self, other: Self) -> Truth<'a, 'b> {
        self.re.compare(FloatPredicate::Oeq, other.re) & self.im.compare(FloatPredicate::Oeq, other.im)
    }

    pub(super) fn negated(self) -> Self {
        complex(-self.re, -self.im)
    }

    pub(super) fn conjugate(self) -> Self {
        complex(self.re, -self.im)
    }

    pub(super) fn sum(self, other: Self) -> Self {
        complex(self.re + other.re, self.im + other.im)
    }

    pub(super) fn difference(self, other: Self) -> Self {
        complex(self.re - other.re, self.im - other.im)
    }

    pub(super) fn product(self, other: Self) -> Self {
        complex(self.re * other.re - self.im * other.im, self.im * other.re + self.re * other.im)
    }

    pub(super) fn quotient(self, divisor: Self, division: Division) -> Self {
        if division == Division::Algebraic {
            return self.product(divisor.conjugate()).over(divisor.re * divisor.re + divisor.im * divisor.im);
        }
        // Dividing both by i changes nothing, and makes the real part of the divisor the greater one.
        let is_steep = divisor.re.abs().is_below(divisor.im.abs());
        let top = self.unless(is_steep, self.over_i());
        let bottom = divisor.unless(is_steep, divisor.over_i());
        let slope = bottom.im / bottom.re;
        let quotient = complex(top.re + top.im * slope, top.im - top.re * slope).over(bottom.re + bottom.im * slope);

        let is_lost = quotient.re.is_nan() & quotient.im.is_nan();
        let infinity = self.re.constant(f64::INFINITY);
        let by_zero = self.times(infinity.copy_sign(divisor.re));
        let of_infinity = self.direction().product(divisor.conjugate()).times(infinity);
        let by_infinity = self.product(divisor.direction().conjugate()).times(self.re.constant(0.0));
        quotient
            .unless(is_lost & self.is_finite() & divisor.is_infinite(), by_infinity)
            .unless(is_lost & self.is_infinite() & divisor.is_finite(), of_infinity)
            .unless(is_lost & divisor.is_zero(), by_zero)
    }

    /// The greater magnitude of a part, and the square of the lesser over it. Squaring the parts could overflow.
    fn extent_and_squared_ratio(self) -> (Real<'a, 'b>, Real<'a, 'b>) {
        let width = self.re.abs();
        let height = self.im.abs();
        let greater = width.maximum(height);
        // Two zeros or two infinities have no quotient.
        let ratio =
            width.compare(FloatPredicate::Oeq, height).select(width.constant(1.0), width.minimum(height) / greater);
        (greater, ratio * ratio)
    }

    pub(super) fn magnitude(self) -> Real<'a, 'b> {
        let (extent, squared_ratio) = self.extent_and_squared_ratio();
        let magnitude = extent * (extent.constant(1.0) + squared_ratio).sqrt();
        self.is_infinite().select(extent.constant(f64::INFINITY), magnitude)
    }

    pub(super) fn angle(self) -> Real<'a, 'b> {
        self.im.atan2(self.re)
    }

    pub(super) fn sign(self) -> Self {
        self.over(self.magnitude()).unless(self.is_zero(), self)
    }

    pub(super) fn sqrt(self) -> Self {
        let half = self.re.constant(0.5);
        // Only a large number is scaled down to keep the sum in range, as a subnormal one would lose bits.
        let is_large = half.is_below(self.re.abs().maximum(self.im.abs()));
        let shrunk = self.unless(is_large, self.times(self.re.constant(0.25)));
        let root = ((shrunk.re.abs() + shrunk.magnitude()) * half).sqrt();
        let greater = is_large.select(root + root, root);
        let lesser = self.im.abs() / (greater + greater);
        let zero = self.re.constant(0.0);
        complex(greater, lesser.copy_sign(self.im))
            .unless(self.re.is_below(zero), complex(lesser, greater.copy_sign(self.im)))
            .unless(self.is_zero(), complex(zero, self.im))
            .unless(self.im.is_infinite(), complex(self.im.abs(), self.im))
    }

    pub(super) fn reciprocal_sqrt(self) -> Self {
        let zero = self.re.constant(0.0);
        (self.sqrt().conjugate().over(self.magnitude()))
            .unless(self.is_zero(), self.constant(f64::INFINITY, f64::NAN))
            .unless(self.is_infinite(), complex(zero, -zero.copy_sign(self.im)))
    }

    pub(super) fn exp(self) -> Self {
        let growth = self.re.exp();
        let turn = complex(self.im.cos(), self.im.sin());
        // A part may be finite although the magnitude is not.
        let root = (self.re * self.re.constant(0.5)).exp();
        let in_two_steps = complex(turn.re * root * root, scaled(scaled(turn.im, root), root));
        turn.times(growth)
            .unless(growth.is_infinite(), in_two_steps)
            .unless(growth.equals(0.0) & !self.im.is_finite(), self.constant(0.0, 0.0))
    }

    /// `e^a cos b - 1` is `(e^a - 1) cos b - 2 sin²(b / 2)`, in which no one cancels.
    pub(super) fn exp_m1(self) -> Self {
        let half_sine = (self.im * self.im.constant(0.5)).sin();
        let re = self.re.exp_m1() * self.im.cos() - (half_sine + half_sine) * half_sine;
        complex(re, scaled(self.im.sin(), self.re.exp()))
    }

    pub(super) fn ln(self) -> Self {
        let (extent, squared_ratio) = self.extent_and_squared_ratio();
        let re = extent.ln() + extent.constant(0.5) * squared_ratio.ln_1p();
        complex(self.is_infinite().select(extent.constant(f64::INFINITY), re), self.angle())
    }

    /// Near zero, `|1 + z|² - 1` is worked out without adding the one.
    pub(super) fn ln_1p(self) -> Self {
        let half = self.re.constant(0.5);
        let plain = complex(self.re + self.re.constant(1.0), self.im).ln();
        let near_zero = half * (self.re * (self.re + self.re.constant(2.0)) + self.im * self.im).ln_1p();
        complex(self.re.abs().maximum(self.im.abs()).is_below(half).select(near_zero, plain.re), plain.im)
    }

    pub(super) fn power(self, exponent: Self) -> Self {
        let one = self.constant(1.0, 0.0);
        let vanishes = self.is_zero() & self.re.constant(0.0).is_below(exponent.re);
        (exponent.product(self.ln()).exp())
            .unless(vanishes, self.constant(0.0, 0.0))
            .unless(exponent.is_zero() | self.equals(one), one)
    }

    pub(super) fn sin(self) -> Self {
        complex(scaled(self.re.sin(), self.im.cosh()), self.re.cos() * self.im.sinh())
    }

    pub(super) fn cos(self) -> Self {
        complex(self.re.cos() * self.im.cosh(), -scaled(self.re.sin(), self.im.sinh()))
    }

    pub(super) fn tan(self) -> Self {
        self.times_i().tanh().over_i()
    }

    /// Kahan's formula. Where it overflows, the result is a signed one to full precision.
    pub(super) fn tanh(self) -> Self {
        let one = self.re.constant(1.0);
        let tangent = self.im.tan();
        let sine = self.re.sinh();
        let scaled_sine = (one + tangent * tangent) * sine;
        let top = complex(scaled_sine * self.re.cosh(), tangent);
        let bottom = one + scaled_sine * sine;
        let limit = complex(one.copy_sign(self.re), one.constant(0.0).copy_sign(tangent));
        top.over(bottom).unless(top.re.is_infinite() | bottom.is_infinite(), limit)
    }

    /// `-i ln((x + iy) / sqrt(x² + y²))`, where this number is `y`.
    pub(super) fn atan2(self, x: Self, division: Division) -> Self {
        let radius = x.product(x).sum(self.product(self)).sqrt();
        x.sum(self.times_i()).quotient(radius, division).ln().over_i()
    }
}
