//! Writes affine expressions, maps and sets.

use super::Printer;
use crate::affine::{AffineMap, IntegerSet};

impl Printer<'_> {
    /// Writes `(d0)[s0] -> (d0 + s0)`.
    pub(super) fn affine_map_body(&mut self, _map: AffineMap) -> &mut Self {
        todo!()
    }

    /// Writes `(d0)[s0] : (d0 - s0 >= 0)`.
    pub(super) fn integer_set_body(&mut self, _set: IntegerSet) -> &mut Self {
        todo!()
    }
}
