//! The solver's two kinds of integer: checked machine words, and big integers for when those overflow.

use dashu_int::IBig;

use super::Unknown;

pub(super) trait Number: Clone + Ord {
    const ZERO: Self;
    const ONE: Self;

    fn from_wide(value: i128) -> Result<Self, Unknown>;
    fn to_word(&self) -> Result<i64, Unknown>;
    fn plus(&self, other: &Self) -> Result<Self, Unknown>;
    fn times(&self, other: &Self) -> Result<Self, Unknown>;
    fn negated(&self) -> Self;
    /// The quotient, rounded down, and the remainder. `divisor` is positive.
    fn divided(&self, divisor: &Self) -> (Self, Self);

    fn minus(&self, other: &Self) -> Result<Self, Unknown> {
        self.plus(&other.negated())
    }

    fn magnitude(&self) -> Self {
        if *self < Self::ZERO { self.negated() } else { self.clone() }
    }

    fn gcd(&self, other: &Self) -> Self {
        let mut a = self.magnitude();
        let mut b = other.magnitude();
        while b != Self::ZERO {
            (a, b) = (b.clone(), a.divided(&b).1);
        }
        a
    }
}

/// `i64::MIN` counts as an overflow, so that every word can be negated.
fn word(value: Option<i64>) -> Result<i64, Unknown> {
    value.filter(|&value| value != i64::MIN).ok_or(Unknown::Overflow)
}

impl Number for i64 {
    const ZERO: Self = 0;
    const ONE: Self = 1;

    fn from_wide(value: i128) -> Result<Self, Unknown> {
        word(value.try_into().ok())
    }

    fn to_word(&self) -> Result<i64, Unknown> {
        Ok(*self)
    }

    fn plus(&self, other: &Self) -> Result<Self, Unknown> {
        word(self.checked_add(*other))
    }

    fn times(&self, other: &Self) -> Result<Self, Unknown> {
        word(self.checked_mul(*other))
    }

    fn negated(&self) -> Self {
        -self
    }

    fn divided(&self, divisor: &Self) -> (Self, Self) {
        (self.div_euclid(*divisor), self.rem_euclid(*divisor))
    }
}

impl Number for IBig {
    const ZERO: Self = IBig::ZERO;
    const ONE: Self = IBig::ONE;

    fn from_wide(value: i128) -> Result<Self, Unknown> {
        Ok(value.into())
    }

    fn to_word(&self) -> Result<i64, Unknown> {
        word(self.try_into().ok())
    }

    fn plus(&self, other: &Self) -> Result<Self, Unknown> {
        Ok(self + other)
    }

    fn times(&self, other: &Self) -> Result<Self, Unknown> {
        Ok(self * other)
    }

    fn negated(&self) -> Self {
        -self
    }

    fn divided(&self, divisor: &Self) -> (Self, Self) {
        let quotient = self / divisor;
        let remainder = self % divisor;
        if remainder < IBig::ZERO { (quotient - IBig::ONE, remainder + divisor) } else { (quotient, remainder) }
    }
}
