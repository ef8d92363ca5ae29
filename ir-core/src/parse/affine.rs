//! Reads affine expressions, maps and sets.

use super::Parser;
use crate::Result;
use crate::affine::{AffineMap, IntegerSet};

impl Parser<'_> {
    /// Reads `(d0)[s0] -> (d0 + s0)`.
    pub(super) fn affine_map_body(&mut self) -> Result<AffineMap> {
        todo!()
    }

    /// Reads `(d0)[s0] : (d0 - s0 >= 0)`.
    pub(super) fn integer_set_body(&mut self) -> Result<IntegerSet> {
        todo!()
    }
}
