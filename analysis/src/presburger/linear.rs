//! Linear expressions over numbered variables.

use smallvec::SmallVec;

/// A sum of multiples of variables, plus a constant.
///
/// Coefficients are given in 64 bits and kept in 128, so negating and adding expressions is exact.
#[derive(Clone, Debug, Default)]
pub struct Linear {
    /// A variable may occur more than once.
    pub(super) terms: SmallVec<[(usize, i128); 3]>,
    pub(super) constant: i128,
}

impl Linear {
    /// The sum of `constant` and of `coefficient * variable` for each `(variable, coefficient)` of `terms`.
    pub fn new(terms: impl IntoIterator<Item = (usize, i64)>, constant: i64) -> Self {
        let terms = terms.into_iter().map(|(variable, coefficient)| (variable, coefficient.into())).collect();
        Self { terms, constant: constant.into() }
    }

    /// The variable numbered `variable`.
    pub fn variable(variable: usize) -> Self {
        Self::new([(variable, 1)], 0)
    }

    pub(super) fn renumbered(&self, number: impl Fn(usize) -> usize) -> Self {
        let terms = self.terms.iter().map(|&(variable, coefficient)| (number(variable), coefficient)).collect();
        Self { terms, constant: self.constant }
    }
}

impl std::ops::Add for Linear {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.terms.extend(other.terms);
        self.constant += other.constant;
        self
    }
}

impl std::ops::Add<i64> for Linear {
    type Output = Self;

    fn add(mut self, constant: i64) -> Self {
        self.constant += i128::from(constant);
        self
    }
}

impl std::ops::Neg for Linear {
    type Output = Self;

    fn neg(mut self) -> Self {
        self.terms.iter_mut().for_each(|(_, coefficient)| *coefficient = -*coefficient);
        self.constant = -self.constant;
        self
    }
}

impl std::ops::Sub for Linear {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}
