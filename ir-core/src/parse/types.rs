//! Reads types.

use super::Parser;
use crate::{Result, Type};

impl Parser<'_> {
    /// Reads a type.
    pub fn ty(&mut self) -> Result<Type> {
        todo!()
    }

    /// Whether a type comes next.
    pub fn is_at_type(&self) -> bool {
        todo!()
    }

    /// Reads `(inputs) -> results` without interning it, and appends to the two lists.
    pub fn signature(&mut self, _inputs: &mut impl Extend<Type>, _results: &mut impl Extend<Type>) -> Result {
        todo!()
    }

    /// Reads what follows an arrow: one type that is no function type, or a list in parentheses.
    pub fn result_types(&mut self) -> Result<Vec<Type>> {
        todo!()
    }
}
