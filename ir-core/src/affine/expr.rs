//! Affine expressions, and what can be asked of them.

use std::convert::Infallible;

use smallvec::SmallVec;

use super::gcd;
use crate::Context;
use crate::id::{Id, define_id};

define_id! {
    /// An interned affine expression.
    pub AffineExpr
}

/// An operator of affine expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// `+`.
    Add,
    /// `*`.
    Mul,
    /// `mod`, which is never negative for a positive divisor.
    Mod,
    /// `floordiv`.
    FloorDiv,
    /// `ceildiv`.
    CeilDiv,
}

impl BinaryOp {
    /// The operator as it is written.
    pub const fn spelling(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Mul => "*",
            Self::Mod => "mod",
            Self::FloorDiv => "floordiv",
            Self::CeilDiv => "ceildiv",
        }
    }

    /// The result on two numbers. Sums and products wrap, as `index` arithmetic does.
    ///
    /// There is none for a division by zero, a quotient that overflows, or a modulus that is not positive.
    #[inline]
    pub fn evaluate(self, lhs: i64, rhs: i64) -> Option<i64> {
        let is_inexact = || lhs % rhs != 0;
        match self {
            Self::Add => Some(lhs.wrapping_add(rhs)),
            Self::Mul => Some(lhs.wrapping_mul(rhs)),
            Self::Mod => (rhs > 0).then(|| lhs.rem_euclid(rhs)),
            Self::FloorDiv => Some(lhs.checked_div(rhs)? - i64::from(is_inexact() && (lhs < 0) != (rhs < 0))),
            Self::CeilDiv => Some(lhs.checked_div(rhs)? + i64::from(is_inexact() && (lhs < 0) == (rhs < 0))),
        }
    }
}

/// What an [`AffineExpr`] is. In a [fold](AffineExpr::fold), `T` is what the operands were folded to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind<T = AffineExpr> {
    /// `d0`.
    Dim(u32),
    /// `s0`.
    Symbol(u32),
    /// `7`.
    Constant(i64),
    /// `lhs op rhs`. Chains lean left and have no length limit, so nothing may recurse into `lhs`.
    Binary(BinaryOp, T, T),
}

/// An expression with the facts that would otherwise take a walk over it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ExprNode {
    kind: ExprKind,
    divisor: u64,
    dims: u32,
    symbols: u32,
    size: u32,
    is_pure: bool,
}

impl ExprNode {
    fn new(cx: &Context, kind: ExprKind) -> Self {
        let leaf = Self { kind, divisor: 1, dims: 0, symbols: 0, size: 1, is_pure: true };
        match kind {
            ExprKind::Dim(position) => Self { dims: position + 1, ..leaf },
            ExprKind::Symbol(position) => Self { symbols: position + 1, ..leaf },
            ExprKind::Constant(value) => Self { divisor: value.unsigned_abs(), ..leaf },
            ExprKind::Binary(op, lhs, rhs) => Self::binary(kind, op, lhs.node(cx), rhs.node(cx)),
        }
    }

    fn binary(kind: ExprKind, op: BinaryOp, lhs: &Self, rhs: &Self) -> Self {
        let is_constant = |node: &Self| matches!(node.kind, ExprKind::Constant(_));
        let divisor = match op {
            BinaryOp::Add | BinaryOp::Mod => gcd(lhs.divisor, rhs.divisor),
            BinaryOp::Mul => lhs.divisor.checked_mul(rhs.divisor).unwrap_or(lhs.divisor),
            _ if is_constant(rhs) && lhs.divisor.checked_rem(rhs.divisor) == Some(0) => lhs.divisor / rhs.divisor,
            _ => 1,
        };
        let is_linear = op == BinaryOp::Add || is_constant(rhs) || (op == BinaryOp::Mul && is_constant(lhs));
        Self {
            kind,
            divisor,
            dims: lhs.dims.max(rhs.dims),
            symbols: lhs.symbols.max(rhs.symbols),
            size: lhs.size.saturating_add(rhs.size).saturating_add(1),
            is_pure: is_linear && lhs.is_pure && rhs.is_pure,
        }
    }
}

impl Context {
    /// Interns an expression as it is, unsimplified.
    pub(super) fn intern_expr(&self, kind: ExprKind) -> AffineExpr {
        AffineExpr::from_index(self.shared.exprs.intern_owned(ExprNode::new(self, kind)))
    }

    /// The dimension at `position`.
    pub fn dim_expr(&self, position: usize) -> AffineExpr {
        self.intern_expr(ExprKind::Dim(position as u32))
    }

    /// The symbol at `position`.
    pub fn symbol_expr(&self, position: usize) -> AffineExpr {
        self.intern_expr(ExprKind::Symbol(position as u32))
    }

    /// A constant.
    pub fn constant_expr(&self, value: i64) -> AffineExpr {
        self.intern_expr(ExprKind::Constant(value))
    }
}

impl AffineExpr {
    #[inline]
    fn node(self, cx: &Context) -> &ExprNode {
        cx.shared.exprs.get(self.index())
    }

    /// What the expression is.
    #[inline]
    pub fn kind(self, cx: &Context) -> ExprKind {
        self.node(cx).kind
    }

    /// The value of a constant.
    #[inline]
    pub fn as_constant(self, cx: &Context) -> Option<i64> {
        if let ExprKind::Constant(value) = self.kind(cx) { Some(value) } else { None }
    }

    /// The position of a lone dimension.
    #[inline]
    pub fn as_dim(self, cx: &Context) -> Option<usize> {
        if let ExprKind::Dim(position) = self.kind(cx) { Some(position as usize) } else { None }
    }

    /// The position of a lone symbol.
    pub fn as_symbol(self, cx: &Context) -> Option<usize> {
        if let ExprKind::Symbol(position) = self.kind(cx) { Some(position as usize) } else { None }
    }

    /// The operands, if the outermost operator is `op`.
    pub fn as_binary(self, cx: &Context, op: BinaryOp) -> Option<(Self, Self)> {
        match self.kind(cx) {
            ExprKind::Binary(found, lhs, rhs) if found == op => Some((lhs, rhs)),
            _ => None,
        }
    }

    /// The operands of `lhs op constant`.
    pub fn as_binary_with_constant(self, cx: &Context, op: BinaryOp) -> Option<(Self, i64)> {
        let (lhs, rhs) = self.as_binary(cx, op)?;
        Some((lhs, rhs.as_constant(cx)?))
    }

    /// Whether no dimension occurs.
    pub fn is_symbolic(self, cx: &Context) -> bool {
        self.node(cx).dims == 0
    }

    /// Whether all factors and divisors are constants, as they are not in the semi-affine `d0 * s0`.
    pub fn is_pure_affine(self, cx: &Context) -> bool {
        self.node(cx).is_pure
    }

    /// How many dimensions a map needs to hold the expression.
    pub fn dims_needed(self, cx: &Context) -> usize {
        self.node(cx).dims as usize
    }

    /// How many symbols a map needs to hold the expression.
    pub fn symbols_needed(self, cx: &Context) -> usize {
        self.node(cx).symbols as usize
    }

    /// The number of operators and operands as written. Repeated substitution can make it exponential.
    pub fn size(self, cx: &Context) -> usize {
        self.node(cx).size as usize
    }

    /// A number that divides every value of the expression; 0 for the constant 0.
    pub fn known_divisor(self, cx: &Context) -> u64 {
        self.node(cx).divisor
    }

    /// Whether every value of the expression is known to be a multiple of `factor`.
    pub fn is_multiple_of(self, cx: &Context, factor: i64) -> bool {
        self.known_divisor(cx).is_multiple_of(factor.unsigned_abs())
    }

    /// Like [`fold`](Self::fold), but stops at the first error.
    pub fn try_fold<T, E>(self, cx: &Context, combine: &mut impl FnMut(ExprKind<T>) -> Result<T, E>) -> Result<T, E> {
        let mut chain = SmallVec::<[(BinaryOp, Self); 8]>::new();
        let mut leftmost = self;
        let leaf = loop {
            match leftmost.kind(cx) {
                ExprKind::Dim(position) => break ExprKind::Dim(position),
                ExprKind::Symbol(position) => break ExprKind::Symbol(position),
                ExprKind::Constant(value) => break ExprKind::Constant(value),
                ExprKind::Binary(op, lhs, rhs) => {
                    chain.push((op, rhs));
                    leftmost = lhs;
                }
            }
        };
        let mut folded = combine(leaf)?;
        while let Some((op, rhs)) = chain.pop() {
            let rhs = rhs.try_fold(cx, combine)?;
            folded = combine(ExprKind::Binary(op, folded, rhs))?;
        }
        Ok(folded)
    }

    /// Computes a value for each subexpression from those of its operands, left to right, with no recursion along
    /// chains.
    pub fn fold<T>(self, cx: &Context, mut combine: impl FnMut(ExprKind<T>) -> T) -> T {
        let Ok(folded) = self.try_fold(cx, &mut |kind| Ok::<T, Infallible>(combine(kind)));
        folded
    }

    /// Calls `visit` with the position of each dimension that occurs, left to right.
    pub fn for_each_dim(self, cx: &Context, mut visit: impl FnMut(usize)) {
        self.fold(cx, |kind| {
            if let ExprKind::Dim(position) = kind {
                visit(position as usize);
            }
        });
    }

    /// Whether the dimension at `position` occurs.
    pub fn uses_dim(self, cx: &Context, position: usize) -> bool {
        let mut is_used = false;
        self.for_each_dim(cx, |dim| is_used |= dim == position);
        is_used
    }

    /// The value at a point, unless a coordinate is missing or [an operator has none](BinaryOp::evaluate).
    pub fn evaluate(self, cx: &Context, dims: &[i64], symbols: &[i64]) -> Option<i64> {
        let mut combine = |kind| match kind {
            ExprKind::Dim(position) => dims.get(position as usize).copied().ok_or(()),
            ExprKind::Symbol(position) => symbols.get(position as usize).copied().ok_or(()),
            ExprKind::Constant(value) => Ok(value),
            ExprKind::Binary(op, lhs, rhs) => op.evaluate(lhs, rhs).ok_or(()),
        };
        self.try_fold(cx, &mut combine).ok()
    }

    /// Replaces all dimensions and symbols at once, by position. Those beyond the lists stay.
    #[must_use]
    pub fn substitute(self, cx: &Context, dims: &[Self], symbols: &[Self]) -> Self {
        let replace = |list: &[Self], position: u32, kind| {
            list.get(position as usize).copied().unwrap_or_else(|| cx.intern_expr(kind))
        };
        self.fold(cx, |kind| match kind {
            ExprKind::Dim(position) => replace(dims, position, kind),
            ExprKind::Symbol(position) => replace(symbols, position, kind),
            ExprKind::Constant(value) => cx.constant_expr(value),
            ExprKind::Binary(op, lhs, rhs) => lhs.binary(cx, op, rhs),
        })
    }

    /// Renumbers the dimensions and the symbols upward by these amounts.
    #[must_use]
    pub fn shift(self, cx: &Context, dims: usize, symbols: usize) -> Self {
        self.fold(cx, |kind| match kind {
            ExprKind::Dim(position) => cx.dim_expr(position as usize + dims),
            ExprKind::Symbol(position) => cx.symbol_expr(position as usize + symbols),
            kind => cx.intern_expr(kind),
        })
    }
}
