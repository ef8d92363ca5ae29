//! Reads attributes.

use super::Parser;
use crate::{Attr, EnumDef, NamedAttr, Result, Type};

impl Parser<'_> {
    /// Reads an attribute.
    pub fn attr(&mut self) -> Result<Attr> {
        todo!()
    }

    /// Reads an attribute whose type is known, and so is not written: `7` for `7 : i32`.
    pub fn attr_of_type(&mut self, _ty: Type) -> Result<Attr> {
        todo!()
    }

    /// Whether an attribute comes next.
    pub fn is_at_attr(&self) -> bool {
        todo!()
    }

    /// Reads `{name = value, flag}` without interning it, and appends to `entries`. A repeated name is an error.
    pub fn dictionary_entries(&mut self, _entries: &mut Vec<NamedAttr>) -> Result {
        todo!()
    }

    /// Reads a case of an enumeration, or a list of flags, with nothing around it.
    pub fn enum_value(&mut self, _def: &EnumDef) -> Result<u64> {
        todo!()
    }

    /// Reads `[1, 2]` as an `array<element: 1, 2>`.
    pub fn bracketed_dense_array(&mut self, _element: Type) -> Result<Attr> {
        todo!()
    }
}
