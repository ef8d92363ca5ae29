//! Linear forms over any kind of atom.

use std::ops::{Add, Neg, Sub};

use smallvec::SmallVec;

/// The numbers of a [`Linear`] form.
pub trait Coefficient: Copy + Default + Eq + From<i64> {
    /// The sum, unless it overflows.
    fn plus(self, other: Self) -> Option<Self>;
    /// The product, unless it overflows.
    fn times(self, other: Self) -> Option<Self>;
}

macro_rules! coefficients {
    ($($number:ty),*) => {$(
        impl Coefficient for $number {
            fn plus(self, other: Self) -> Option<Self> {
                self.checked_add(other)
            }

            fn times(self, other: Self) -> Option<Self> {
                self.checked_mul(other)
            }
        }
    )*};
}

coefficients!(i64, i128);

/// `constant + coefficient * atom + ...`, in a canonical form: two that are equal term by term compare equal.
///
/// Arithmetic gives `None` where a number overflows. With 128-bit coefficients, which hold any sum of 64-bit ones,
/// there are also the operators `+` and `-`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Linear<A, C = i64> {
    /// Sorted by atom, with no zero coefficient.
    terms: SmallVec<[(A, C); 2]>,
    constant: C,
}

impl<A, C: Coefficient> Default for Linear<A, C> {
    fn default() -> Self {
        0.into()
    }
}

impl<A, C: Coefficient> From<i64> for Linear<A, C> {
    fn from(constant: i64) -> Self {
        Self { terms: SmallVec::new(), constant: constant.into() }
    }
}

impl<A: Clone + Ord, C: Coefficient> Linear<A, C> {
    /// `1 * atom`.
    pub fn variable(atom: A) -> Self {
        Self { terms: SmallVec::from_iter([(atom, 1.into())]), constant: C::default() }
    }

    /// The sum of `constant` and of `terms`, which may come in any order and repeat an atom.
    pub fn sum(terms: impl IntoIterator<Item = (A, C)>, constant: C) -> Option<Self> {
        let mut terms: SmallVec<[(A, C); 2]> = terms.into_iter().collect();
        terms.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut fits = true;
        terms.dedup_by(|next, kept| {
            if next.0 == kept.0 {
                let total = kept.1.plus(next.1);
                fits &= total.is_some();
                kept.1 = total.unwrap_or_default();
            }
            next.0 == kept.0
        });
        terms.retain(|term| term.1 != C::default());
        fits.then_some(Self { terms, constant })
    }

    /// The atoms in their order, each with its coefficient.
    pub fn terms(&self) -> &[(A, C)] {
        &self.terms
    }

    /// The constant term.
    pub fn constant(&self) -> C {
        self.constant
    }

    /// The value, if there is no atom.
    pub fn as_constant(&self) -> Option<C> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The coefficient of `atom`; 0 if it does not occur.
    pub fn coefficient(&self, atom: &A) -> C {
        self.terms.binary_search_by(|term| term.0.cmp(atom)).map_or_else(|_| C::default(), |at| self.terms[at].1)
    }

    /// `self + constant`.
    pub fn plus(mut self, constant: C) -> Option<Self> {
        self.constant = self.constant.plus(constant)?;
        Some(self)
    }

    /// `self + factor * other`.
    pub fn plus_multiple(mut self, other: &Self, factor: C) -> Option<Self> {
        for (atom, coefficient) in &other.terms {
            let added = coefficient.times(factor)?;
            match self.terms.binary_search_by(|term| term.0.cmp(atom)) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.plus(added)?,
                Err(at) => self.terms.insert(at, (atom.clone(), added)),
            }
        }
        self.terms.retain(|term| term.1 != C::default());
        self.plus(other.constant.times(factor)?)
    }

    /// The product, if one factor is constant.
    pub fn times(&self, other: &Self) -> Option<Self> {
        let (variable, factor) = if other.terms.is_empty() { (self, other) } else { (other, self) };
        Self::default().plus_multiple(variable, factor.as_constant()?)
    }

    /// `self - other`, if that is a constant.
    pub fn offset_from(&self, other: &Self) -> Option<C> {
        if self.terms != other.terms {
            return None;
        }
        self.constant.plus(other.constant.times((-1).into())?)
    }

    /// The terms that `accepts` picks, and the others with the constant.
    pub fn split(&self, accepts: impl Fn(&A, C) -> bool) -> (Self, Self) {
        let (picked, others) = self.terms.iter().cloned().partition(|(atom, coefficient)| accepts(atom, *coefficient));
        (Self { terms: picked, constant: C::default() }, Self { terms: others, constant: self.constant })
    }
}

const FITS: &str = "128 bits hold any sum of 64-bit numbers";

impl<A: Clone + Ord> Linear<A, i128> {
    /// As [`sum`](Self::sum), of numbers that cannot overflow.
    pub fn new(terms: impl IntoIterator<Item = (A, i64)>, constant: i64) -> Self {
        Self::sum(terms.into_iter().map(|(atom, coefficient)| (atom, coefficient.into())), constant.into()).expect(FITS)
    }

    /// The same sum of other atoms.
    pub fn renamed(&self, rename: impl Fn(&A) -> A) -> Self {
        Self::sum(self.terms.iter().map(|(atom, coefficient)| (rename(atom), *coefficient)), self.constant).expect(FITS)
    }
}

impl<A: Clone + Ord> Add for Linear<A, i128> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.plus_multiple(&other, 1).expect(FITS)
    }
}

impl<A: Clone + Ord> Add<i64> for Linear<A, i128> {
    type Output = Self;

    fn add(self, constant: i64) -> Self {
        self.plus(constant.into()).expect(FITS)
    }
}

impl<A: Clone + Ord> Sub for Linear<A, i128> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.plus_multiple(&other, -1).expect(FITS)
    }
}

impl<A> Neg for Linear<A, i128> {
    type Output = Self;

    fn neg(mut self) -> Self {
        self.terms.iter_mut().for_each(|term| term.1 = -term.1);
        self.constant = -self.constant;
        self
    }
}
