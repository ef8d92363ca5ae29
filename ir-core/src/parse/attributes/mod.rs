//! Reads attributes.

mod dense;
mod dense_array;
mod dialect;
mod number;

use hashbrown::HashSet;

use super::{Brackets, Parser};
use crate::{Attr, AttrKind, Extent, Ident, NamedAttr, Result, Type};

/// Up to this many entries, searching a dictionary for a repeated name beats hashing.
const SHORT_DICTIONARY: usize = 16;

/// Reads an attribute that starts with a keyword, given its type if that is known.
type Reader<'a> = fn(&mut Parser<'a>, Option<Type>) -> Result<Attr>;

impl<'a> Parser<'a> {
    /// Reads an attribute.
    pub fn attr(&mut self) -> Result<Attr> {
        self.any_attr(None)
    }

    /// Reads an attribute whose type is known, and so is not written: `7` for `7 : i32`.
    pub fn attr_of_type(&mut self, ty: Type) -> Result<Attr> {
        self.any_attr(Some(ty))
    }

    /// Whether an attribute comes next.
    pub fn is_at_attr(&self) -> bool {
        matches!(self.byte(0), b'0'..=b'9' | b'"' | b'[' | b'#' | b'@')
            || self.is_at("-")
            || self.is_at("{")
            || self.keyword_reader().is_some()
            || self.is_at_type()
    }

    /// Reads `{name = value, flag}` without interning it, and appends to `entries`. A repeated name is an error.
    pub fn dictionary_entries(&mut self, entries: &mut Vec<NamedAttr>) -> Result {
        self.punctuation("{", "in attribute dictionary")?;
        // The names of the first `hashed` entries. The later ones are searched.
        let mut names = HashSet::new();
        let mut hashed = 0;
        let mut is_entry_next = !self.is_at("}");
        while is_entry_next {
            let start = self.mark();
            let name = self.entry_name()?;
            if entries.len() - hashed > SHORT_DICTIONARY {
                names.extend(entries[hashed..].iter().map(|entry| entry.0));
                hashed = entries.len();
            }
            if names.contains(&name) || entries[hashed..].iter().any(|entry| entry.0 == name) {
                let name = name.as_str(self.cx);
                return Err(self.error_at(start, format!("duplicate key '{name}' in dictionary attribute")));
            }
            entries.push((name, if self.eat("=") { self.attr()? } else { Attr::UNIT }));
            is_entry_next = self.eat(",");
        }
        self.punctuation("}", "in attribute dictionary")
    }

    fn any_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        match self.byte(0) {
            b'0'..=b'9' | b'-' => self.number_attr(ty),
            b'"' => self.string_attr(ty),
            b'[' => self.array_attr(),
            b'{' => self.dictionary_attr(),
            b'#' => self.dialect_attr(ty),
            b'@' => self.symbol_ref_attr(),
            _ => match self.keyword_reader() {
                Some(read) => read(self, ty),
                None if self.is_at_type() => Ok(self.cx.type_attr(self.ty()?)),
                None => Err(self.expected("attribute value")),
            },
        }
    }

    fn keyword_reader(&self) -> Option<Reader<'a>> {
        Some(match self.peek_keyword()? {
            "true" => |p, _| p.keyword().map(|_| Attr::TRUE),
            "false" => |p, _| p.keyword().map(|_| Attr::FALSE),
            "unit" => |p, _| p.keyword().map(|_| Attr::UNIT),
            "affine_map" => |p, _| p.remembering(|p| p.angled("affine map", Self::affine_map_body).map(Attr::from)),
            "affine_set" => |p, _| p.remembering(|p| p.angled("integer set", Self::integer_set_body).map(Attr::from)),
            "array" => |p, _| p.remembering(Self::dense_array_attr),
            "strided" => |p, _| p.strided_attr(),
            "distinct" => Self::distinct_attr,
            "dense" => Self::dense_attr,
            "dense_resource" => Self::dense_resource_attr,
            "sparse" => Self::sparse_attr,
            "loc" => |p, _| p.inline_location().map(|location| location.to_attr(p.cx)),
            _ => return None,
        })
    }

    /// The type that is `known`, or else written after a colon, or else the `default`.
    fn attr_type(&mut self, known: Option<Type>, default: Type) -> Result<Type> {
        match known {
            Some(ty) => Ok(ty),
            None if self.eat(":") => self.ty(),
            None => Ok(default),
        }
    }

    fn entry_name(&mut self) -> Result<Ident> {
        if let Some(keyword) = self.optional_keyword() {
            return Ok(self.cx.ident(keyword));
        }
        match [self.byte(0), self.byte(1)] {
            [b'"', b'"'] => Err(self.error_here("expected valid attribute name")),
            [b'"', _] => self.quoted_name(),
            _ => Err(self.expected("attribute name")),
        }
    }

    fn string_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        let bytes = self.string()?.into();
        let ty = self.attr_type(ty, Type::NONE)?;
        Ok(self.cx.intern_attr(AttrKind::String { bytes, ty }))
    }

    fn array_attr(&mut self) -> Result<Attr> {
        let elements: Vec<_> = self.inside(|p| p.list(Brackets::Square, Self::attr))?;
        Ok(self.cx.array_attr(elements))
    }

    fn dictionary_attr(&mut self) -> Result<Attr> {
        let mut entries = Vec::new();
        self.inside(|p| p.dictionary_entries(&mut entries))?;
        Ok(self.cx.dictionary_attr(entries))
    }

    fn symbol_ref_attr(&mut self) -> Result<Attr> {
        let root = self.symbol_name()?;
        let mut nested = Vec::new();
        while self.eat("::") {
            if self.byte(0) != b'@' {
                return Err(self.error_here("expected nested symbol reference identifier"));
            }
            nested.push(self.symbol_name()?);
        }
        Ok(self.cx.intern_attr(AttrKind::SymbolRef { root, nested: nested.into() }))
    }

    fn strided_attr(&mut self) -> Result<Attr> {
        self.keyword()?;
        self.punctuation("<", "after 'strided'")?;
        self.expect("[")?;
        let strides = if self.is_at("]") { Vec::new() } else { self.separated(Self::stride_or_offset)? };
        self.expect("]")?;
        if self.eat(">") {
            return Ok(self.cx.strided_attr(&strides, Extent::new(0)));
        }
        self.expect(",")?;
        self.punctuation("offset", "after comma")?;
        self.punctuation(":", "after 'offset'")?;
        let offset = self.stride_or_offset()?;
        self.expect(">")?;
        Ok(self.cx.strided_attr(&strides, offset))
    }

    fn stride_or_offset(&mut self) -> Result<Extent> {
        let start = self.mark();
        if self.eat("?") {
            return Ok(Extent::DYNAMIC);
        }
        let fixed = self.integer().ok().map(Extent::new).filter(|extent| !extent.is_dynamic());
        fixed.ok_or_else(|| self.error_at(start, "expected a 64-bit signed integer or '?'"))
    }

    fn distinct_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        let start = self.mark();
        self.keyword()?;
        self.punctuation("[", "after 'distinct'")?;
        if !self.byte(0).is_ascii_digit() {
            return Err(self.expected("distinct ID"));
        }
        let number = self.integer()?;
        self.punctuation("]", "to close distinct ID")?;
        self.punctuation("<", "after distinct ID")?;
        let referenced = if self.is_at(">") { Attr::UNIT } else { self.inside(|p| p.any_attr(ty))? };
        self.punctuation(">", "to close distinct attribute")?;

        let attr = *self.identities.distinct_attrs.entry(number).or_insert_with(|| self.cx.distinct_attr(referenced));
        match *attr.kind(self.cx) {
            AttrKind::Distinct { referenced: earlier, .. } if earlier != referenced => {
                let earlier = earlier.to_text(self.cx);
                Err(self.error_at(start, format!("referenced attribute does not match previous definition: {earlier}")))
            }
            _ => Ok(attr),
        }
    }
}
