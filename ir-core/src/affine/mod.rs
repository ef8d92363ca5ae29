//! Affine expressions, maps and integer sets.
//!
//! Expressions are simplified as they are built, by the rules that MLIR uses, so both print the same text.

mod build;
mod expr;
mod layout;
mod linear;
mod map;
mod set;

pub use build::IntoExpr;
pub(crate) use expr::ExprNode;
pub use expr::{AffineExpr, BinaryOp, ExprKind};
pub use linear::Atom;
pub use map::AffineMap;
pub use set::{Constraint, IntegerSet};

/// The greatest common divisor; 0 only if both are.
pub fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

#[cfg(test)]
mod tests;
