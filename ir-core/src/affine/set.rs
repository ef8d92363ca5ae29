//! Integer sets: conjunctions of affine constraints.

use super::{AffineExpr, AffineMap};
use crate::{Attr, AttrKind, Context};

/// One condition of an [`IntegerSet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    /// `expr == 0`.
    Zero(AffineExpr),
    /// `expr >= 0`.
    NonNegative(AffineExpr),
}

impl Constraint {
    /// The expression that is compared with zero.
    pub fn expr(self) -> AffineExpr {
        let (Self::Zero(expr) | Self::NonNegative(expr)) = self;
        expr
    }

    /// The same comparison of another expression.
    #[must_use]
    pub fn with_expr(self, expr: AffineExpr) -> Self {
        match self {
            Self::Zero(_) => Self::Zero(expr),
            Self::NonNegative(_) => Self::NonNegative(expr),
        }
    }

    /// Whether the condition holds when its expression has this value.
    pub fn holds_for(self, value: i64) -> bool {
        match self {
            Self::Zero(_) => value == 0,
            Self::NonNegative(_) => value >= 0,
        }
    }
}

/// An interned `affine_set<...>` attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntegerSet(pub(crate) Attr);

impl From<IntegerSet> for Attr {
    fn from(set: IntegerSet) -> Self {
        set.0
    }
}

impl Context {
    /// The points that meet all of `constraints`. No constraint at all is written as `0 == 0`.
    pub fn integer_set(
        &self,
        dims: usize,
        symbols: usize,
        constraints: impl IntoIterator<Item = Constraint>,
    ) -> IntegerSet {
        let mut constraints: Box<[_]> = constraints.into_iter().collect();
        if constraints.is_empty() {
            constraints = [Constraint::Zero(self.constant_expr(0))].into();
        }
        IntegerSet(self.intern_attr(AttrKind::IntegerSet { dims: dims as u32, symbols: symbols as u32, constraints }))
    }
}

impl IntegerSet {
    fn parts(self, cx: &Context) -> (usize, usize, &[Constraint]) {
        match self.0.kind(cx) {
            AttrKind::IntegerSet { dims, symbols, constraints } => (*dims as usize, *symbols as usize, constraints),
            _ => unreachable!("an `IntegerSet` is made only of a set attribute"),
        }
    }

    /// The number of dimensions.
    pub fn dim_count(self, cx: &Context) -> usize {
        self.parts(cx).0
    }

    /// The number of symbols.
    pub fn symbol_count(self, cx: &Context) -> usize {
        self.parts(cx).1
    }

    /// The number of dimensions and symbols together.
    pub fn input_count(self, cx: &Context) -> usize {
        self.dim_count(cx) + self.symbol_count(cx)
    }

    /// The constraints; at least one.
    pub fn constraints(self, cx: &Context) -> &[Constraint] {
        self.parts(cx).2
    }

    /// The map to the expression of each constraint, through which all that works on maps works on sets.
    pub fn exprs(self, cx: &Context) -> AffineMap {
        let (dims, symbols, constraints) = self.parts(cx);
        cx.affine_map(dims, symbols, constraints.iter().map(|constraint| constraint.expr()))
    }

    /// The set that makes the same comparisons of the results of `exprs`, over its inputs.
    #[must_use]
    pub fn with_exprs(self, cx: &Context, exprs: AffineMap) -> Self {
        let constraints = self.constraints(cx).iter().zip(exprs.results(cx)).map(|(old, &new)| old.with_expr(new));
        cx.integer_set(exprs.dim_count(cx), exprs.symbol_count(cx), constraints)
    }

    /// Whether a point, given as dimensions and then symbols, is in the set, if each constraint has a value there.
    pub fn contains(self, cx: &Context, inputs: &[i64]) -> Option<bool> {
        let (dims, _, constraints) = self.parts(cx);
        let (dims, symbols) = inputs.split_at_checked(dims)?;
        constraints.iter().try_fold(true, |all_hold, constraint| {
            Some(constraint.holds_for(constraint.expr().evaluate(cx, dims, symbols)?) && all_hold)
        })
    }
}
