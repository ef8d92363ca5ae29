//! Writes attributes.

use super::Printer;
use crate::{Attr, EnumDef, Location};

impl Printer<'_> {
    /// Writes an attribute.
    pub fn attr(&mut self, _attr: Attr) -> &mut Self {
        todo!()
    }

    /// Writes an attribute whose type the reader knows: `7` for `7 : i32`.
    pub fn attr_without_type(&mut self, _attr: Attr) -> &mut Self {
        todo!()
    }

    /// Writes `name = value`, or `name` alone for a unit attribute.
    pub fn named_attr(&mut self, _name: &str, _attr: Attr) -> &mut Self {
        todo!()
    }

    /// Writes a case of an enumeration, or a list of flags, with nothing around it.
    pub fn enum_value(&mut self, _def: &EnumDef, _value: u64) -> &mut Self {
        todo!()
    }

    /// Writes an `array<i64: 1, 2>` as `[1, 2]`.
    pub fn bracketed_dense_array(&mut self, _attr: Attr) -> &mut Self {
        todo!()
    }

    /// Writes the ` loc(...)` after an op or argument, if locations are printed.
    pub(super) fn trailing_location(&mut self, _location: Location) -> &mut Self {
        todo!()
    }
}
