//! Reads `array<i64: 1, 2>`.

use super::number::Notation;
use crate::parse::{Brackets, Parser};
use crate::{Attr, AttrKind, Result, Signedness, Type, TypeKind};

impl Parser<'_> {
    /// Reads `[1, 2]` as an `array<element: 1, 2>`.
    pub fn bracketed_dense_array(&mut self, element: Type) -> Result<Attr> {
        let values: Vec<_> = self.list(Brackets::Square, |p| p.dense_array_value(element))?;
        Ok(self.cx.intern_attr(AttrKind::DenseArray { element, values: values.into() }))
    }

    pub(super) fn dense_array_attr(&mut self) -> Result<Attr> {
        self.keyword()?;
        self.punctuation("<", "after 'array'")?;
        let element = self.dense_array_element_type()?;
        let mut values = Vec::new();
        if !self.is_at(">") {
            self.punctuation(":", "after dense array type")?;
            values = self.separated(|p| p.dense_array_value(element))?;
        }
        self.punctuation(">", "to close an array attribute")?;
        Ok(self.cx.intern_attr(AttrKind::DenseArray { element, values: values.into() }))
    }

    fn dense_array_element_type(&mut self) -> Result<Type> {
        let start = self.mark();
        let element = self.inside(Self::ty)?;
        let width = if element == Type::INDEX { None } else { element.bit_width(self.cx) };
        let complaint = match width {
            None => format!("expected integer or float type, got: '{}'", element.to_text(self.cx)),
            Some(width) if width != 1 && width % 8 != 0 => "element type bitwidth must be a multiple of 8".into(),
            Some(65..) => "the elements of a dense array are limited to 64 bits".into(),
            Some(_) => return Ok(element),
        };
        Err(self.error_at(start, complaint))
    }

    fn dense_array_value(&mut self, element: Type) -> Result<i64> {
        if let &TypeKind::Float(format) = element.kind(self.cx) {
            let number = self.number_literal("floating point literal")?;
            return Ok(self.float_of(number, format)?.to_bits() as i64);
        }
        let width = element.bit_width(self.cx).unwrap_or(64);
        match (self.peek_keyword(), width) {
            (Some("true" | "false"), 1) => Ok(i64::from(self.keyword()? == "true")),
            (Some("true" | "false"), _) => Err(self.error_here("expected i1 type for 'true' or 'false' values")),
            (_, 1) => Err(self.error_here("expected 'true' or 'false' values for i1 type")),
            _ => {
                let number = self.number_literal("integer literal")?;
                let is_float = number.notation == Notation::Float;
                let complaint = if is_float { "expected integer literal" } else { "integer constant out of range" };
                let value = number.to_int(width, Signedness::Signless).and_then(|value| value.to_i64());
                value.ok_or_else(|| self.error_at(number.start, complaint))
            }
        }
    }
}
