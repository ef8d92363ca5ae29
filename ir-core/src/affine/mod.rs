//! Affine expressions, maps and integer sets.

mod expr;
mod map;
mod set;

pub(crate) use expr::ExprNode;
pub use expr::{AffineExpr, BinaryOp, ExprKind};
pub use map::AffineMap;
pub use set::{Constraint, IntegerSet};
