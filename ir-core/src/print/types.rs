//! Writes types.

use super::Printer;
use crate::Type;

impl Printer<'_> {
    /// Writes a type.
    pub fn ty(&mut self, _ty: Type) -> &mut Self {
        todo!()
    }

    /// Writes `(inputs) -> results`.
    pub fn signature(&mut self, _inputs: impl IntoIterator<Item = Type>, _results: &[Type]) -> &mut Self {
        todo!()
    }

    /// Writes what follows an arrow: one type that is no function type, or else a list in parentheses.
    pub fn result_types(&mut self, _types: &[Type]) -> &mut Self {
        todo!()
    }
}
