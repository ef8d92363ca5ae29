//! Integers that may be known only when the program runs.
//!
//! They are polynomials and not linear forms, as the stride of `tensor<?x?x?xf32>` is a product of unknown sizes. Their
//! arithmetic wraps around as that of `arith` does, so it never fails.

use std::ops::{Add, Mul, Sub};

use smallvec::SmallVec;
use tessir_ir_core::Value;

/// An unknown integer.
pub(crate) type Symbol = id_arena::Id<Unknown>;

/// Where the value of a [`Symbol`] comes from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Unknown {
    /// An `index` or an `i64`.
    Value(Value),
    /// A dimension of a tensor or a memref.
    Dim(Value, usize),
    /// A size divided by a positive constant, rounded up.
    CeilDiv(Size, i64),
    /// The start or the length of the current tile, which the loop over tiles gives. Cost models take this number.
    OfTile(i64),
}

/// A size, a stride or an offset: a polynomial in symbols.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Size {
    /// Sorted by their symbols, which differ. No factor is 0.
    terms: SmallVec<[Term; 1]>,
}

/// A constant times a sorted list of symbols.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Term {
    pub(crate) symbols: SmallVec<[Symbol; 1]>,
    pub(crate) factor: i64,
}

impl Size {
    fn sum_of(terms: impl IntoIterator<Item = Term>) -> Self {
        let mut terms: SmallVec<[Term; 1]> = terms.into_iter().collect();
        terms.sort_by(|left, right| left.symbols.cmp(&right.symbols));
        terms.dedup_by(|next, kept| {
            let is_like = next.symbols == kept.symbols;
            if is_like {
                kept.factor = kept.factor.wrapping_add(next.factor);
            }
            is_like
        });
        terms.retain(|term| term.factor != 0);
        Self { terms }
    }

    pub(crate) fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The value, if it depends on no symbol.
    pub(crate) fn fixed(&self) -> Option<i64> {
        match self.terms() {
            [] => Some(0),
            [term] if term.symbols.is_empty() => Some(term.factor),
            _ => None,
        }
    }

    /// The value of a size, a stride or an offset within a constant, which is never dynamic or negative.
    pub(crate) fn expect_fixed(&self) -> usize {
        self.fixed().and_then(|size| size.try_into().ok()).expect("places in a constant are static")
    }

    pub(crate) fn is(&self, value: i64) -> bool {
        self.fixed() == Some(value)
    }

    pub(crate) fn as_symbol(&self) -> Option<Symbol> {
        match self.terms() {
            [Term { symbols, factor: 1 }] if symbols.len() == 1 => Some(symbols[0]),
            _ => None,
        }
    }

    /// Whether no term is subtracted.
    pub(crate) fn has_positive_factors(&self) -> bool {
        self.terms.iter().all(|term| term.factor > 0)
    }

    /// Whether the size is certain to be no less than `other`.
    pub(crate) fn is_at_least(&self, other: &Self) -> bool {
        (self - other).fixed().is_some_and(|difference| difference >= 0)
    }

    /// The quotient, if nothing remains whatever the symbols are.
    pub(crate) fn divided_by(&self, divisor: &Self) -> Option<Self> {
        if self == divisor {
            return Some(1.into());
        }
        let [divisor] = divisor.terms() else { return None };
        let divide = |term: &Term| {
            let mut symbols = term.symbols.clone();
            for symbol in &divisor.symbols {
                symbols.remove(symbols.iter().position(|known| known == symbol)?);
            }
            let is_exact = term.factor.checked_rem(divisor.factor)? == 0;
            is_exact.then(|| Term { symbols, factor: term.factor / divisor.factor })
        };
        Some(Self::sum_of(self.terms.iter().map(divide).collect::<Option<Vec<_>>>()?))
    }

    /// The size with another in the place of each symbol.
    pub(crate) fn substitute(&self, mut replacement: impl FnMut(Symbol) -> Self) -> Self {
        let mut sum = Self::default();
        for term in &self.terms {
            let product: Self = term.symbols.iter().map(|&symbol| replacement(symbol)).product();
            sum = &sum + &(&product * &term.factor.into());
        }
        sum
    }
}

impl From<i64> for Size {
    fn from(factor: i64) -> Self {
        Self::sum_of([Term { symbols: SmallVec::new(), factor }])
    }
}

impl From<Symbol> for Size {
    fn from(symbol: Symbol) -> Self {
        Self::sum_of([Term { symbols: [symbol].into(), factor: 1 }])
    }
}

impl Add for &Size {
    type Output = Size;

    fn add(self, other: Self) -> Size {
        Size::sum_of(self.terms.iter().chain(&other.terms).cloned())
    }
}

impl Sub for &Size {
    type Output = Size;

    fn sub(self, other: Self) -> Size {
        self + &(other * &Size::from(-1))
    }
}

impl Mul for &Size {
    type Output = Size;

    fn mul(self, other: Self) -> Size {
        let multiply = |left: &Term, right: &Term| {
            let mut symbols: SmallVec<_> = left.symbols.iter().chain(&right.symbols).copied().collect();
            symbols.sort_unstable();
            Term { symbols, factor: left.factor.wrapping_mul(right.factor) }
        };
        Size::sum_of(self.terms.iter().flat_map(|left| other.terms.iter().map(move |right| multiply(left, right))))
    }
}

impl std::iter::Product for Size {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.fold(1.into(), |product, factor| &product * &factor)
    }
}
