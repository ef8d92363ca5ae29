//! Arithmetic on affine expressions, with the local rewrites that give them MLIR's shape.

use super::BinaryOp::{Add, CeilDiv, FloorDiv, Mod, Mul};
use super::{AffineExpr, BinaryOp, ExprKind};
use crate::Context;

/// An operand of affine arithmetic: an expression or a number.
pub trait IntoExpr {
    /// The operand as an expression.
    fn into_expr(self, cx: &Context) -> AffineExpr;
}

impl IntoExpr for AffineExpr {
    fn into_expr(self, _: &Context) -> AffineExpr {
        self
    }
}

impl IntoExpr for i64 {
    fn into_expr(self, cx: &Context) -> AffineExpr {
        cx.constant_expr(self)
    }
}

impl AffineExpr {
    /// `self op rhs`.
    #[must_use]
    pub fn binary(self, cx: &Context, op: BinaryOp, rhs: impl IntoExpr) -> Self {
        let rhs = rhs.into_expr(cx);
        let rewritten = match op {
            Add => rewrite_sum(cx, self, rhs),
            Mul => rewrite_product(cx, self, rhs),
            Mod => rewrite_remainder(cx, self, rhs),
            FloorDiv | CeilDiv => rewrite_quotient(cx, op, self, rhs),
        };
        rewritten.unwrap_or_else(|| {
            let swaps = matches!(op, Add | Mul) && are_variables_out_of_order(cx, self, rhs);
            cx.intern_expr(if swaps { ExprKind::Binary(op, rhs, self) } else { ExprKind::Binary(op, self, rhs) })
        })
    }

    /// `self + rhs`.
    #[must_use]
    pub fn add(self, cx: &Context, rhs: impl IntoExpr) -> Self {
        self.binary(cx, Add, rhs)
    }

    /// `self - rhs`.
    #[must_use]
    pub fn sub(self, cx: &Context, rhs: impl IntoExpr) -> Self {
        self.add(cx, rhs.into_expr(cx).neg(cx))
    }

    /// `-self`.
    #[must_use]
    pub fn neg(self, cx: &Context) -> Self {
        self.mul(cx, -1)
    }

    /// `self * rhs`.
    #[must_use]
    pub fn mul(self, cx: &Context, rhs: impl IntoExpr) -> Self {
        self.binary(cx, Mul, rhs)
    }

    /// `self mod rhs`.
    #[must_use]
    pub fn modulo(self, cx: &Context, rhs: impl IntoExpr) -> Self {
        self.binary(cx, Mod, rhs)
    }

    /// `self floordiv rhs`.
    #[must_use]
    pub fn floor_div(self, cx: &Context, rhs: impl IntoExpr) -> Self {
        self.binary(cx, FloorDiv, rhs)
    }

    /// `self ceildiv rhs`.
    #[must_use]
    pub fn ceil_div(self, cx: &Context, rhs: impl IntoExpr) -> Self {
        self.binary(cx, CeilDiv, rhs)
    }
}

fn are_variables_out_of_order(cx: &Context, lhs: AffineExpr, rhs: AffineExpr) -> bool {
    match (lhs.kind(cx), rhs.kind(cx)) {
        (ExprKind::Dim(left), ExprKind::Dim(right)) | (ExprKind::Symbol(left), ExprKind::Symbol(right)) => left > right,
        _ => false,
    }
}

/// Constants go right of symbols, and symbols right of dimensions.
fn belongs_on_the_right(cx: &Context, lhs: AffineExpr, rhs: AffineExpr) -> bool {
    lhs.as_constant(cx).is_some() || (lhs.is_symbolic(cx) && !rhs.is_symbolic(cx))
}

/// Gathers the constants of `(x op c) op rhs` at the right end.
fn gather_constants(cx: &Context, op: BinaryOp, lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    let (inner, constant) = lhs.as_binary_with_constant(cx, op)?;
    Some(match rhs.as_constant(cx) {
        Some(other) => inner.binary(cx, op, op.evaluate(constant, other)?),
        None => inner.binary(cx, op, rhs).binary(cx, op, constant),
    })
}

fn rewrite_sum(cx: &Context, lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    match (lhs.as_constant(cx), rhs.as_constant(cx)) {
        (Some(a), Some(b)) => return a.checked_add(b).map(|sum| cx.constant_expr(sum)),
        (_, Some(0)) => return Some(lhs),
        _ if belongs_on_the_right(cx, lhs, rhs) => return Some(rhs.add(cx, lhs)),
        _ => {}
    }
    let scaled = |term: AffineExpr| term.as_binary_with_constant(cx, Mul).unwrap_or((term, 1));
    let (left, left_scale) = scaled(lhs);
    let (right, right_scale) = scaled(rhs);
    if left == right {
        return Some(left.mul(cx, left_scale.wrapping_add(right_scale)));
    }
    gather_constants(cx, Add, lhs, rhs).or_else(|| recognize_remainder(cx, lhs, right, right_scale))
}

/// Sees `x mod q` in `x - (x floordiv q) * q`, given as `lhs + term * scale`.
fn recognize_remainder(cx: &Context, lhs: AffineExpr, term: AffineExpr, scale: i64) -> Option<AffineExpr> {
    if let Some((quotient, factor)) = term.as_binary(cx, Mul) {
        return (scale == -1 && quotient.as_binary(cx, FloorDiv)? == (lhs, factor)).then(|| lhs.modulo(cx, factor));
    }
    if scale == 1 {
        return None;
    }
    let (dividend, divisor) = term.as_binary(cx, FloorDiv)?;
    if dividend == lhs && divisor.as_constant(cx).is_some_and(|divisor| divisor > 0 && scale == -divisor) {
        return Some(lhs.modulo(cx, divisor));
    }
    let (rest, last) = lhs.as_binary(cx, Add)?;
    Some(rest.add(cx, rewrite_sum(cx, last, term.mul(cx, scale))?))
}

fn rewrite_product(cx: &Context, lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    match (lhs.as_constant(cx), rhs.as_constant(cx)) {
        (Some(a), Some(b)) => a.checked_mul(b).map(|product| cx.constant_expr(product)),
        (_, Some(0)) => Some(rhs),
        (_, Some(1)) => Some(lhs),
        _ if belongs_on_the_right(cx, lhs, rhs) => Some(rhs.mul(cx, lhs)),
        _ if !rhs.is_symbolic(cx) => None,
        _ => gather_constants(cx, Mul, lhs, rhs),
    }
}

fn rewrite_quotient(cx: &Context, op: BinaryOp, lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    let divisor = rhs.as_constant(cx).filter(|&divisor| divisor != 0)?;
    if let Some(dividend) = lhs.as_constant(cx) {
        return op.evaluate(dividend, divisor).map(|quotient| cx.constant_expr(quotient));
    }
    if divisor == 1 {
        return Some(lhs);
    }
    if let Some((inner, factor)) = lhs.as_binary_with_constant(cx, Mul) {
        return (factor.checked_rem(divisor)? == 0).then(|| inner.mul(cx, factor / divisor));
    }
    if op == FloorDiv { distribute_floor_div(cx, lhs, divisor) } else { None }
}

/// `floordiv` distributes over a sum of which one side divides exactly.
fn distribute_floor_div(cx: &Context, sum: AffineExpr, divisor: i64) -> Option<AffineExpr> {
    let mut head = sum;
    let mut tail = Vec::new();
    while let Some((rest, last)) = head.as_binary(cx, Add)
        && (rest.is_multiple_of(cx, divisor) || last.is_multiple_of(cx, divisor))
    {
        tail.push(last);
        head = rest;
    }
    if tail.is_empty() {
        return None;
    }
    let mut quotient = head.floor_div(cx, divisor);
    for term in tail.iter().rev() {
        quotient = quotient.add(cx, term.floor_div(cx, divisor));
    }
    Some(quotient)
}

fn rewrite_remainder(cx: &Context, lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    let modulus = rhs.as_constant(cx).filter(|&modulus| modulus > 0)?;
    let mut dividend = lhs;
    loop {
        dividend = match dividend.kind(cx) {
            _ if dividend.is_multiple_of(cx, modulus) => return Some(cx.constant_expr(0)),
            ExprKind::Constant(value) => return Some(cx.constant_expr(value.rem_euclid(modulus))),
            ExprKind::Binary(Add, multiple, rest) if multiple.is_multiple_of(cx, modulus) => rest,
            ExprKind::Binary(Add, rest, multiple) if multiple.is_multiple_of(cx, modulus) => rest,
            ExprKind::Binary(Mod, rest, inner) if inner.as_constant(cx).is_some_and(|m| m > 0 && m % modulus == 0) => {
                rest
            }
            _ => return Some(cx.intern_expr(ExprKind::Binary(Mod, dividend, rhs))),
        };
    }
}
