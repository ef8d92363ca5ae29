//! The tables of strings, attributes and types.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::buffer::Buffer;
use super::table::Table;
use crate::bytecode::format::Section;
use crate::{Attr, Context, Ident, Location, Resource, SideTable, Type};

/// The position of `builtin` in the table of dialects.
pub(super) const BUILTIN: usize = 0;

/// An attribute or a type, ready for its table.
pub(super) enum Encoded {
    Binary(Buffer),
    Text(String),
}

/// The entries of one table.
#[derive(Default)]
struct Encodings {
    count: usize,
    sizes: Buffer,
    data: Buffer,
}

impl Encodings {
    /// Gives the new entry's number.
    fn add(&mut self, encoded: Encoded) -> usize {
        let start = self.data.len();
        match &encoded {
            Encoded::Binary(bytes) => self.data.bytes(&bytes.0),
            Encoded::Text(text) => self.data.bytes(text.as_bytes()).byte(0),
        };
        self.sizes.flagged(self.data.len() - start, matches!(encoded, Encoded::Binary(_)));
        self.count += 1;
        self.count - 1
    }

    /// An entry in text names its own dialect, so all can stand in one group.
    fn write_sizes(&self, out: &mut Buffer) {
        if self.count > 0 {
            out.size(BUILTIN).size(self.count).bytes(&self.sizes.0);
        }
    }
}

/// Each method gives the number of an entry, which it adds if need be.
pub(super) struct Entries<'a> {
    pub(super) cx: &'a Context,
    pub(super) resources: Table<Resource>,
    strings: Table<Cow<'a, [u8]>>,
    attrs: Encodings,
    types: Encodings,
    attr_numbers: SideTable<Attr, Option<u32>>,
    type_numbers: SideTable<Type, Option<u32>>,
    name_numbers: SideTable<Ident, Option<u32>>,
    location_numbers: HashMap<Location, u32>,
}

impl<'a> Entries<'a> {
    pub(super) fn new(cx: &'a Context) -> Self {
        Self {
            cx,
            resources: Table::default(),
            strings: Table::default(),
            attrs: Encodings::default(),
            types: Encodings::default(),
            attr_numbers: SideTable::default(),
            type_numbers: SideTable::default(),
            name_numbers: SideTable::default(),
            location_numbers: HashMap::new(),
        }
    }

    pub(super) fn string(&mut self, bytes: impl Into<Cow<'a, [u8]>>) -> usize {
        self.strings.number(bytes.into())
    }

    pub(super) fn attr(&mut self, attr: Attr) -> usize {
        if let Some(number) = self.attr_numbers[attr] {
            return number as usize;
        }
        let encoded = self.encode_attr(attr).map_or_else(|| Encoded::Text(attr.to_text(self.cx)), Encoded::Binary);
        let number = self.attrs.add(encoded);
        self.attr_numbers[attr] = Some(number as u32);
        number
    }

    pub(super) fn ty(&mut self, ty: Type) -> usize {
        if let Some(number) = self.type_numbers[ty] {
            return number as usize;
        }
        let encoded = self.encode_type(ty).map_or_else(|| Encoded::Text(ty.to_text(self.cx)), Encoded::Binary);
        let number = self.types.add(encoded);
        self.type_numbers[ty] = Some(number as u32);
        number
    }

    /// A name is a string attribute.
    pub(super) fn name(&mut self, name: Ident) -> usize {
        if let Some(number) = self.name_numbers[name] {
            return number as usize;
        }
        let number = self.attr(self.cx.string_attr(name.as_str(self.cx)));
        self.name_numbers[name] = Some(number as u32);
        number
    }

    /// A location is an attribute.
    pub(super) fn location(&mut self, location: Location) -> usize {
        if let Some(&number) = self.location_numbers.get(&location) {
            return number as usize;
        }
        let encoded = self.encode_location(&location.kind(self.cx));
        let number = self.attrs.add(Encoded::Binary(encoded));
        self.location_numbers.insert(location, number as u32);
        number
    }

    pub(super) fn write_sections(self, out: &mut Buffer) {
        let mut sizes = Buffer::default();
        sizes.size(self.attrs.count).size(self.types.count);
        self.attrs.write_sizes(&mut sizes);
        self.types.write_sizes(&mut sizes);
        out.section(Section::EntrySizes, &[&sizes]).section(Section::Entries, &[&self.attrs.data, &self.types.data]);

        // The sizes come first, and in reverse order. Each counts a final null.
        let mut strings = Buffer::default();
        strings.list(self.strings.items().iter().rev().map(|string| string.len() + 1));
        for string in self.strings.items() {
            strings.bytes(string).byte(0);
        }
        out.section(Section::Strings, &[&strings]);
    }
}
