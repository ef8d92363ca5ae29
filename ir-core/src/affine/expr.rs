//! Affine expressions.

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

/// What an [`AffineExpr`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    /// `d0`.
    Dim(u32),
    /// `s0`.
    Symbol(u32),
    /// `7`.
    Constant(i64),
    /// `lhs op rhs`. Chains lean left and have no length limit, so nothing may recurse into `lhs`.
    Binary(BinaryOp, AffineExpr, AffineExpr),
}

pub(crate) type ExprNode = ExprKind;

impl AffineExpr {
    /// What the expression is.
    pub fn kind(self, cx: &Context) -> ExprKind {
        *cx.shared.exprs.get(self.index())
    }
}
