//! Sets of integer points described by linear constraints, and exact questions about them.
//!
//! A [`Polyhedron`] is a conjunction of constraints, a [`Set`] a union of polyhedra, and a [`Relation`] a set of
//! pairs. A symbol is an ordinary variable, so a set is empty only if it is empty for every value of its symbols.
//!
//! The questions are NP-hard, so each spends from a [`Budget`] and may answer [`Unknown`]. No answer is approximate.
//!
//! ```
//! use tessir_analysis::presburger::{Budget, Linear, Polyhedron};
//!
//! // 1 <= x <= 10 and x mod 4 == 3
//! let mut points = Polyhedron::universe(1);
//! points.require_non_negative(Linear::new([(0, 1)], -1));
//! points.require_non_negative(Linear::new([(0, -1)], 10));
//! let quotient = points.floor_div(&Linear::variable(0), 4);
//! points.require_zero(Linear::new([(0, 1), (quotient, -4)], -3));
//!
//! let bounds = points.bounds(&Linear::variable(0), &mut Budget::default())?.expect("3 and 7 are in the set");
//! assert_eq!((bounds.min, bounds.max), (Some(3), Some(7)));
//! # Ok::<(), tessir_analysis::presburger::Unknown>(())
//! ```

mod budget;
mod number;
mod omega;
mod polyhedron;
mod relation;
mod set;
mod system;

pub use budget::{Budget, Unknown};
pub use polyhedron::{Bounds, Polyhedron};
pub use relation::Relation;
pub use set::Set;

/// A sum of multiples of numbered variables. Coefficients are given in 64 bits and kept in 128, so sums are exact.
pub type Linear = tessir_ir_core::Linear<usize, i128>;
