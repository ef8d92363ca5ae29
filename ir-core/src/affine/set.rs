//! Integer sets: conjunctions of affine constraints.

use super::AffineExpr;
use crate::Attr;

/// One condition of an [`IntegerSet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    /// `expr == 0`.
    Zero(AffineExpr),
    /// `expr >= 0`.
    NonNegative(AffineExpr),
}

/// An interned `affine_set<...>` attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntegerSet(pub(crate) Attr);

impl From<IntegerSet> for Attr {
    fn from(set: IntegerSet) -> Self {
        set.0
    }
}
