//! Writes attributes.

use super::Printer;
use super::aliases::Subject;
use crate::affine::{AffineMap, IntegerSet};
use crate::{ApFloat, ApInt, Attr, AttrKind, EnumDef, EnumStorage, Extent, Signedness, Type, TypeKind};

impl Printer<'_> {
    /// Writes an attribute.
    pub fn attr(&mut self, attr: Attr) -> &mut Self {
        self.attr_without_type(attr);
        match attr.ty(self.cx) {
            Some(ty) if ty != Type::NONE && attr.as_bool().is_none() => self.text(" : ").ty(ty),
            _ => self,
        }
    }

    /// Writes an attribute whose type the reader knows: `7` for `7 : i32`.
    pub fn attr_without_type(&mut self, attr: Attr) -> &mut Self {
        match attr.kind(self.cx) {
            AttrKind::Integer { .. } if attr == Attr::TRUE => self.text("true"),
            AttrKind::Integer { .. } if attr == Attr::FALSE => self.text("false"),
            AttrKind::Integer { value, ty } => self.ap_int(value, *ty),
            _ => self.subject(Subject::Attr(attr), |p| p.attr_in_full(attr)),
        }
    }

    /// Leaves out `: i64` and `: f64` where a reader assumes them.
    pub(super) fn attr_without_default_type(&mut self, attr: Attr) -> &mut Self {
        match attr.kind(self.cx) {
            AttrKind::Integer { ty: Type::I64, .. } => self.attr_without_type(attr),
            AttrKind::Float { value, ty: Type::F64 } if value.to_decimal().is_some() => self.attr_without_type(attr),
            _ => self.attr(attr),
        }
    }

    /// Writes `name = value`, or `name` alone for a unit attribute.
    pub fn named_attr(&mut self, name: &str, attr: Attr) -> &mut Self {
        self.keyword_or_string(name);
        if attr == Attr::UNIT { self } else { self.text(" = ").attr(attr) }
    }

    /// Writes a case of an enumeration, or a list of flags, with nothing around it.
    pub fn enum_value(&mut self, def: &EnumDef, value: u64) -> &mut Self {
        let mut separator = "";
        for keyword in def.keywords(value) {
            self.text(separator).keyword_or_string(keyword);
            separator = def.separator.unwrap_or_default();
        }
        self
    }

    /// Writes an `array<i64: 1, 2>` as `[1, 2]`.
    pub fn bracketed_dense_array(&mut self, attr: Attr) -> &mut Self {
        match attr.kind(self.cx) {
            AttrKind::DenseArray { element, values } => self.text("[").dense_array_values(*element, values).text("]"),
            _ => self.attr(attr),
        }
    }

    pub(super) fn ap_int(&mut self, value: &ApInt, ty: Type) -> &mut Self {
        let is_unsigned = matches!(ty.kind(self.cx), TypeKind::Integer { signedness: Signedness::Unsigned, .. });
        match value.to_i64() {
            Some(small) if small >= 0 || !is_unsigned => self.integer(small),
            _ if is_unsigned => self.text(&value.to_unsigned_string()),
            _ => self.text(&value.to_signed_string()),
        }
    }

    /// Writes all of an attribute but its type.
    fn attr_in_full(&mut self, attr: Attr) -> &mut Self {
        let cx = self.cx;
        match attr.kind(cx) {
            AttrKind::Unit => self.text("unit"),
            AttrKind::Integer { value, ty } => self.ap_int(value, *ty),
            AttrKind::Float { value, .. } => self.display(value),
            AttrKind::String { bytes, .. } => self.string(bytes),
            AttrKind::Type(ty) => self.ty(*ty),
            AttrKind::Array(elements) => {
                self.text("[").separated(elements.iter().copied(), Self::attr_without_default_type).text("]")
            }
            AttrKind::Dictionary(entries) => {
                self.text("{").separated(entries, |p, &(name, value)| p.named_attr(name.as_str(cx), value)).text("}")
            }
            AttrKind::SymbolRef { root, nested } => nested
                .iter()
                .fold(self.symbol_name(root.as_str(cx)), |p, name| p.text("::").symbol_name(name.as_str(cx))),
            AttrKind::AffineMap { .. } => self.text("affine_map<").affine_map_body(AffineMap(attr)).text(">"),
            AttrKind::IntegerSet { .. } => self.text("affine_set<").integer_set_body(IntegerSet(attr)).text(">"),
            AttrKind::Strided { strides, offset } => self.strided(strides, *offset),
            AttrKind::DenseArray { element, values } => {
                let colon = if values.is_empty() { "" } else { ": " };
                self.text("array<").ty(*element).text(colon).dense_array_values(*element, values).text(">")
            }
            AttrKind::Dense { .. } | AttrKind::DenseStrings { .. } => self.dense(attr),
            AttrKind::Sparse { indices, values, .. } => self.sparse(*indices, *values),
            AttrKind::DenseResource { resource, .. } => self.text("dense_resource<").resource(*resource).text(">"),
            AttrKind::Distinct { identity, referenced } => {
                self.text("distinct[").distinct_number(*identity).text("]<");
                if *referenced != Attr::UNIT {
                    self.attr(*referenced);
                }
                self.text(">")
            }
            AttrKind::Location(kind) => self.text("loc(").location_in_full(kind).text(")"),
            AttrKind::Enum { def, value } => self.enum_attr(def, *value),
            AttrKind::Opaque { dialect, body, .. } => self.text("#").dialect_symbol(*dialect, body),
        }
    }

    fn strided(&mut self, strides: &[Extent], offset: Extent) -> &mut Self {
        self.text("strided<[").separated(strides, Self::display).text("]");
        if offset.fixed() != Some(0) {
            self.text(", offset: ").display(offset);
        }
        self.text(">")
    }

    fn dense_array_values(&mut self, element: Type, values: &[i64]) -> &mut Self {
        let format = element.float_format(self.cx);
        let width = element.bit_width(self.cx).unwrap_or(64);
        self.separated(values, |p, &value| match format {
            Some(format) => p.display(ApFloat::from_bits(format, value.cast_unsigned().into())),
            None => p.element(&ApInt::from_i64(width, value).into(), element),
        })
    }

    fn enum_attr(&mut self, def: &EnumDef, value: u64) -> &mut Self {
        match def.storage {
            EnumStorage::Angled(dialect, mnemonic) => self.text("#").text(dialect).text(".").text(mnemonic).text("<"),
            EnumStorage::Spaced(dialect, mnemonic) => self.text("#").text(dialect).text("<").text(mnemonic).text(" "),
            EnumStorage::Integer(ty) => return self.display(value).text(" : ").ty(ty),
        };
        self.enum_value(def, value).text(">")
    }
}
