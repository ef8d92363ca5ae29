//! Reads `dense`, `dense_resource` and `sparse` constants. A literal comes before its type, so it is kept as tokens.

use std::borrow::Cow;

use super::number::{Notation, Number, integer_layout};
use crate::number::{list_text, sparse_fault};
use crate::parse::{Brackets, Mark, Parser};
use crate::{Attr, AttrKind, Extent, Result, Scalar, Signedness, Type, TypeKind};

enum Token<'a> {
    Number(Number<'a>),
    Boolean(Mark, bool),
    String(Mark, Cow<'a, [u8]>),
}

/// One element, or lists of elements.
struct Literal<'a> {
    start: Mark,
    /// Empty unless the literal is a list.
    shape: Vec<Extent>,
    /// A complex number is two tokens.
    tokens: Vec<Token<'a>>,
    pairs: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn dense_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        let start = self.mark();
        self.keyword()?;
        self.punctuation("<", "after 'dense'")?;
        let literal = self.literal()?;
        self.expect(">")?;
        let ty = self.literal_type(ty, start)?;
        self.constant_of(literal, ty)
    }

    pub(super) fn dense_resource_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        self.keyword()?;
        self.punctuation("<", "after 'dense_resource'")?;
        let resource = self.resource_handle()?;
        self.expect(">")?;
        let start = self.mark();
        let ty = self.required_type(ty)?;
        if ty.element(self.cx).is_none() {
            return Err(self.error_at(start, "`dense_resource` expected a shaped type"));
        }
        Ok(self.cx.intern_attr(AttrKind::DenseResource { ty, resource }))
    }

    pub(super) fn sparse_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        let cx = self.cx;
        let start = self.mark();
        self.keyword()?;
        self.punctuation("<", "after 'sparse'")?;
        let indices = self.literal()?;
        if !indices.is_blank() {
            self.expect(",")?;
        }
        let values = self.literal()?;
        self.expect(">")?;
        let ty = self.literal_type(ty, start)?;

        // A literal that is no list stands for one index, or for the value at every index.
        let count = indices.shape.first().copied().unwrap_or(Extent::new((!indices.is_blank()).into()));
        let rank = Extent::new(ty.rank(cx).unwrap_or(0) as i64);
        let index_type = cx.tensor_type(indices.shape_or(&[count, rank]), Type::I64);
        let value_type = cx.tensor_type(values.shape_or(&[count]), ty.element_or_self(cx));
        let indices = self.constant_of(indices, index_type)?;
        let values = self.constant_of(values, value_type)?;
        match sparse_fault(cx, ty, indices, values) {
            Some(complaint) => Err(self.error_at(start, complaint)),
            None => Ok(cx.intern_attr(AttrKind::Sparse { ty, indices, values })),
        }
    }

    fn required_type(&mut self, known: Option<Type>) -> Result<Type> {
        known.map_or_else(|| self.expect(":").and_then(|()| self.ty()), Ok)
    }

    fn literal_type(&mut self, known: Option<Type>, start: Mark) -> Result<Type> {
        let ty = self.required_type(known)?;
        let complaint = match ty.element_count(self.cx) {
            Some(_) => return Ok(ty),
            None if ty.element(self.cx).is_none() => "elements literal must be a shaped type",
            None if ty.has_static_shape(self.cx) => "the number of elements overflows 64 bits",
            None => "elements literal type must have static shape",
        };
        Err(self.error_at(start, complaint))
    }

    fn literal(&mut self) -> Result<Literal<'a>> {
        let mut literal = Literal { start: self.mark(), shape: Vec::new(), tokens: Vec::new(), pairs: 0 };
        if !self.is_at(">") {
            literal.shape = self.literal_part(&mut literal)?;
            literal.shape.reverse();
        }
        Ok(literal)
    }

    /// Appends the tokens of an element or a list, and gives its shape, innermost size first.
    fn literal_part(&mut self, literal: &mut Literal<'a>) -> Result<Vec<Extent>> {
        if self.byte(0) == b'[' {
            return self.inside(|p| p.literal_list(literal));
        }
        if self.eat("(") {
            literal.tokens.push(self.literal_token()?);
            self.punctuation(",", "between complex elements")?;
            literal.tokens.push(self.literal_token()?);
            self.punctuation(")", "after complex elements")?;
            literal.pairs += 1;
        } else {
            literal.tokens.push(self.literal_token()?);
        }
        Ok(Vec::new())
    }

    fn literal_list(&mut self, literal: &mut Literal<'a>) -> Result<Vec<Extent>> {
        let mut member_shape = None;
        let mut length = 0;
        self.list::<_, ()>(Brackets::Square, |p| {
            let shape = p.literal_part(literal)?;
            length += 1;
            match &member_shape {
                None => member_shape = Some(shape),
                Some(first) if *first == shape => {}
                Some(_) => {
                    return Err(p.error_here("tensor literal is invalid; ranks are not consistent between elements"));
                }
            }
            Ok(())
        })?;
        let mut shape = member_shape.unwrap_or_default();
        shape.push(Extent::new(length));
        Ok(shape)
    }

    fn literal_token(&mut self) -> Result<Token<'a>> {
        let start = self.mark();
        match self.byte(0) {
            b'0'..=b'9' | b'-' => self.number_literal("integer or floating point literal").map(Token::Number),
            b'"' => Ok(Token::String(start, self.string()?)),
            _ if self.eat("true") => Ok(Token::Boolean(start, true)),
            _ if self.eat("false") => Ok(Token::Boolean(start, false)),
            _ => Err(self.error_here("expected element literal of primitive type")),
        }
    }

    fn constant_of(&self, literal: Literal, ty: Type) -> Result<Attr> {
        let cx = self.cx;
        let element = ty.element_or_self(self.cx);
        let error = |message: String| self.error_at(literal.start, message);
        let shape = ty.shape(cx).unwrap_or_default();
        if !literal.shape.is_empty() && literal.shape != shape {
            let found = list_text(&literal.shape);
            let wanted = list_text(shape);
            return Err(error(format!("inferred shape of elements literal ({found}) does not match type ({wanted})")));
        }
        if literal.is_blank() && ty.element_count(cx) != Some(0) {
            return Err(error(format!("parsed zero elements, but type ({}) expected at least 1", ty.to_text(cx))));
        }
        if element.byte_size(cx).is_none() {
            return self.strings_of(literal, ty);
        }
        let attr = match literal.tokens.as_slice() {
            [Token::String(start, text)] if literal.shape.is_empty() => {
                cx.dense_attr_from_raw(ty, self.hex_bytes(*start, text)?)
            }
            _ => cx.dense_attr_from_bytes(ty, self.number_bytes(&literal, element)?),
        };
        attr.ok_or_else(|| error(format!("elements hex data size is invalid for provided type: {}", ty.to_text(cx))))
    }

    fn strings_of(&self, literal: Literal, ty: Type) -> Result<Attr> {
        let string_of = |token| match token {
            Token::String(_, text) if literal.pairs == 0 => Ok(text.into()),
            _ => Err(self.error_at(literal.start, "expected string elements for a type that is no number")),
        };
        let mut strings: Vec<Box<[u8]>> = literal.tokens.into_iter().map(string_of).collect::<Result<_>>()?;
        if strings.iter().all(|string| *string == strings[0]) {
            strings.truncate(1);
        }
        Ok(self.cx.intern_attr(AttrKind::DenseStrings { ty, strings: strings.into() }))
    }

    fn hex_bytes(&self, start: Mark, text: &[u8]) -> Result<Vec<u8>> {
        match const_hex::decode(text) {
            Ok(bytes) if text.starts_with(b"0x") => Ok(bytes),
            _ => Err(self.error_at(start, "expected string containing hex digits starting with `0x`")),
        }
    }

    fn number_bytes(&self, literal: &Literal, element: Type) -> Result<Vec<u8>> {
        let (number, pairs) = match *element.kind(self.cx) {
            TypeKind::Complex(part) => (part, literal.tokens.len().div_ceil(2)),
            _ => (element, 0),
        };
        if literal.pairs != pairs {
            let wanted = if pairs == 0 { "single numbers" } else { "pairs of numbers" };
            return Err(self.error_at(literal.start, format!("expected {wanted} for '{}'", element.to_text(self.cx))));
        }
        let mut bytes = Vec::new();
        for token in &literal.tokens {
            self.scalar_of(token, number.kind(self.cx))?.write_le_bytes(&mut bytes);
        }
        Ok(bytes)
    }

    fn scalar_of(&self, token: &Token, ty: &TypeKind) -> Result<Scalar> {
        let (start, complaint) = match (token, ty, integer_layout(ty)) {
            (Token::Number(number), &TypeKind::Float(format), _) => return Ok(self.float_of(*number, format)?.into()),
            (Token::Number(number), _, Some((width, signedness))) => match number.to_int(width, signedness) {
                _ if number.notation == Notation::Float => {
                    (number.start, "expected integer elements, but parsed floating-point")
                }
                _ if number.is_negative && signedness == Signedness::Unsigned => {
                    (number.start, "expected unsigned integer elements, but parsed negative value")
                }
                Some(value) => return Ok(value.into()),
                None => (number.start, "integer constant out of range for type"),
            },
            (Token::Boolean(_, value), _, Some((1, _))) => return Ok((*value).into()),
            (Token::Boolean(start, _), ..) => (*start, "expected i1 type for 'true' or 'false' values"),
            (Token::Number(Number { start, .. }) | Token::String(start, _), ..) => {
                (*start, "expected a number of the element type")
            }
        };
        Err(self.error_at(start, complaint))
    }
}

impl Literal<'_> {
    /// Whether nothing at all is written, as in `dense<>`.
    fn is_blank(&self) -> bool {
        self.tokens.is_empty() && self.shape.is_empty()
    }

    fn shape_or<'s>(&'s self, default: &'s [Extent]) -> &'s [Extent] {
        if self.shape.is_empty() { default } else { &self.shape }
    }
}
