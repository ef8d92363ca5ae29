//! The tables of attributes and types. An entry is decoded when it is first named.
//!
//! Entries name each other by number, so a few bytes can describe a cycle, or a tree too large to print. Each entry is
//! therefore measured as if its parts were written out in place.

use std::mem::replace;

use super::cursor::{Cursor, Fault, Result};
use super::tables::Encoded;
use crate::parse::{MAX_EXPANSION, allowed_expansion};
use crate::{Attr, AttrKind, Context, Ident, Location, MAX_NESTING, ParseOptions, Position, Resource, Type};

/// The size that an entry would have if its parts were written out in place.
#[derive(Clone, Copy, Default)]
struct Measure {
    /// In levels of nesting.
    height: usize,
    /// In bytes.
    length: usize,
}

#[derive(Clone, Copy)]
enum Entry<'a, T> {
    Encoded(Encoded<'a>),
    BeingDecoded,
    Decoded(T, Measure),
}

/// An entry of the table of attributes.
#[derive(Clone, Copy)]
pub(super) enum AttrEntry {
    Attr(Attr),
    /// Nearly every op has a position of its own, which is not worth interning.
    Location(Location),
}

/// An attribute or a type.
trait Decodable: Copy {
    const NOUN: &str;

    fn table<'t, 'a>(entries: &'t mut Entries<'a>) -> &'t mut [Entry<'a, Self>];

    fn parse(cx: &Context, text: &str, options: &ParseOptions) -> crate::Result<Self>;

    fn decode_builtin<'a>(entries: &mut Entries<'a>, input: &mut Cursor<'a>) -> Result<Self>;
}

impl Decodable for AttrEntry {
    const NOUN: &str = "attribute";

    fn table<'t, 'a>(entries: &'t mut Entries<'a>) -> &'t mut [Entry<'a, Self>] {
        &mut entries.attrs
    }

    fn parse(cx: &Context, text: &str, options: &ParseOptions) -> crate::Result<Self> {
        cx.parse_attr(text, options).map(Self::Attr)
    }

    fn decode_builtin<'a>(entries: &mut Entries<'a>, input: &mut Cursor<'a>) -> Result<Self> {
        entries.builtin_attr(input)
    }
}

impl Decodable for Type {
    const NOUN: &str = "type";

    fn table<'t, 'a>(entries: &'t mut Entries<'a>) -> &'t mut [Entry<'a, Self>] {
        &mut entries.types
    }

    fn parse(cx: &Context, text: &str, options: &ParseOptions) -> crate::Result<Self> {
        cx.parse_type(text, options)
    }

    fn decode_builtin<'a>(entries: &mut Entries<'a>, input: &mut Cursor<'a>) -> Result<Self> {
        entries.builtin_type(input)
    }
}

pub(super) struct Entries<'a> {
    pub(super) cx: &'a Context,
    pub(super) options: &'a ParseOptions,
    pub(super) resources: Vec<Resource>,
    strings: Vec<&'a [u8]>,
    attrs: Vec<Entry<'a, AttrEntry>>,
    types: Vec<Entry<'a, Type>>,
    /// The file that the last position was in, with the attribute of its name.
    last_file: Option<(Attr, Ident)>,
    /// How many entries are being decoded.
    depth: usize,
    /// The sum over the parts of the innermost entry that is being decoded. If there is none, over all entries that
    /// the ops have named so far.
    parts: Measure,
    file_length: usize,
    /// How many more bytes the entries may take beyond their encodings.
    expansion_left: usize,
}

impl<'a> Entries<'a> {
    pub(super) fn new(
        cx: &'a Context,
        options: &'a ParseOptions,
        file_length: usize,
        strings: Vec<&'a [u8]>,
        resources: Vec<Resource>,
        attrs: Vec<Encoded<'a>>,
        types: Vec<Encoded<'a>>,
    ) -> Self {
        Self {
            cx,
            options,
            resources,
            strings,
            attrs: attrs.into_iter().map(Entry::Encoded).collect(),
            types: types.into_iter().map(Entry::Encoded).collect(),
            last_file: None,
            depth: 0,
            parts: Measure::default(),
            file_length,
            expansion_left: allowed_expansion(file_length),
        }
    }

    #[inline]
    pub(super) fn ty(&mut self, input: &mut Cursor) -> Result<Type> {
        let number = input.number()?;
        self.type_numbered(number, *input)
    }

    #[inline]
    pub(super) fn type_numbered(&mut self, number: u64, at: Cursor) -> Result<Type> {
        self.part(number, at)
    }

    pub(super) fn attr(&mut self, input: &mut Cursor) -> Result<Attr> {
        let number = input.number()?;
        self.attr_numbered(number, *input)
    }

    pub(super) fn optional_attr(&mut self, input: &mut Cursor) -> Result<Option<Attr>> {
        let (number, is_there) = input.flagged()?;
        is_there.then(|| self.attr_numbered(number, *input)).transpose()
    }

    fn attr_numbered(&mut self, number: u64, at: Cursor) -> Result<Attr> {
        Ok(match self.part(number, at)? {
            AttrEntry::Attr(attr) => attr,
            AttrEntry::Location(location) => location.to_attr(self.cx),
        })
    }

    #[inline]
    pub(super) fn location(&mut self, input: &mut Cursor) -> Result<Location> {
        let number = input.number()?;
        // An op's location is printed through an alias, so that its length does not count.
        let entry = if self.depth == 0 { self.entry(number, *input)?.0 } else { self.part(number, *input)? };
        match entry {
            AttrEntry::Location(location) => Ok(location),
            AttrEntry::Attr(attr) => {
                Location::from_attr(self.cx, attr).ok_or_else(|| input.fault("expected a location"))
            }
        }
    }

    pub(super) fn string(&mut self, input: &mut Cursor) -> Result<&'a [u8]> {
        let string = input.pick(&self.strings, "string")?;
        self.expand(string.len(), *input)?;
        Ok(string)
    }

    /// Reads a string attribute as a name.
    pub(super) fn name(&mut self, input: &mut Cursor) -> Result<Ident> {
        let attr = self.attr(input)?;
        self.name_in(attr, *input)
    }

    fn name_in(&mut self, attr: Attr, at: Cursor) -> Result<Ident> {
        let AttrKind::String { bytes, .. } = attr.kind(self.cx) else { return Err(at.fault("expected a string")) };
        self.spend(bytes.len(), at)?;
        Ok(self.cx.ident(at.utf8(bytes)?))
    }

    /// Reads the name of a file, and gives a function that makes positions in it.
    pub(super) fn file(&mut self, input: &mut Cursor) -> Result<impl Fn(u32, u32) -> Position + use<>> {
        let attr = self.attr(input)?;
        let file = match self.last_file {
            Some((last, file)) if last == attr => file,
            _ => self.name_in(attr, *input)?,
        };
        self.last_file = Some((attr, file));
        Ok(move |line, column| Position::new(file, line, column))
    }

    /// Adds `length` bytes that lie outside its encoding, such as a string, to the size of the current entry.
    pub(super) fn expand(&mut self, length: usize, at: Cursor) -> Result {
        self.parts.length = self.parts.length.saturating_add(length);
        self.spend(length, at)
    }

    /// Charges `length` bytes of copying or hashing to the budget for the whole file. Sharing can make such work far
    /// larger than the file.
    pub(super) fn spend(&mut self, length: usize, at: Cursor) -> Result {
        self.expansion_left = self.expansion_left.checked_sub(length).ok_or_else(|| too_large(at))?;
        Ok(())
    }

    /// Runs `read` one level deeper.
    pub(super) fn nested<T>(&mut self, at: Cursor, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        require_shallow(self.depth + 1, at)?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// The entry with this number, as a part of the current entry or of an op.
    #[inline]
    fn part<T: Decodable>(&mut self, number: u64, at: Cursor) -> Result<T> {
        let (value, measure) = self.entry(number, at)?;
        self.parts.height = self.parts.height.max(measure.height);
        self.parts.length = self.parts.length.saturating_add(measure.length);
        let limit =
            if self.depth == 0 { allowed_expansion(self.file_length) } else { self.file_length + MAX_EXPANSION };
        if self.parts.length <= limit { Ok(value) } else { Err(too_large(at)) }
    }

    #[inline]
    fn entry<T: Decodable>(&mut self, number: u64, at: Cursor) -> Result<(T, Measure)> {
        let table = T::table(self);
        let index = at.entry_of(table, number, T::NOUN)?;
        match table[index] {
            Entry::Decoded(value, measure) => Ok((value, measure)),
            Entry::BeingDecoded => Err(at.fault(format_args!("{} #{number} contains itself", T::NOUN))),
            Entry::Encoded(encoded) => self.decode_entry(index, encoded),
        }
    }

    fn decode_entry<T: Decodable>(&mut self, index: usize, encoded: Encoded<'a>) -> Result<(T, Measure)> {
        let (Encoded::Text(bytes) | Encoded::Binary(_, bytes)) = encoded;
        T::table(self)[index] = Entry::BeingDecoded;
        let outer = replace(&mut self.parts, Measure { height: 0, length: bytes.rest().len() });
        let value = self.nested(bytes, |entries| entries.decode(encoded))?;
        let parts = replace(&mut self.parts, outer);
        let measure = Measure { height: parts.height + 1, length: parts.length };
        require_shallow(measure.height, bytes)?;
        T::table(self)[index] = Entry::Decoded(value, measure);
        Ok((value, measure))
    }

    fn decode<T: Decodable>(&mut self, encoded: Encoded<'a>) -> Result<T> {
        let noun = T::NOUN;
        match encoded {
            Encoded::Binary("builtin", mut input) => {
                let value = T::decode_builtin(self, &mut input)?;
                input.require_end(noun).map(|()| value)
            }
            Encoded::Binary(dialect, at) => {
                Err(at.fault(format_args!("the dialect '{dialect}' has its own encoding for this {noun}")))
            }
            Encoded::Text(at) => {
                let mut input = at;
                let text = at.utf8(input.null_terminated()?)?;
                input.require_end(noun)?;
                T::parse(self.cx, text, self.options).map_err(|error| at.fault(error.message()))
            }
        }
    }
}

/// Text does not count the innermost levels, such as an integer's type or the file of a position.
fn require_shallow(depth: usize, at: Cursor) -> Result {
    const UNCOUNTED_LEVELS: usize = 4;
    let complaint = format_args!("nesting is deeper than the limit of {MAX_NESTING}");
    at.require(depth <= MAX_NESTING + UNCOUNTED_LEVELS, complaint)
}

fn too_large(at: Cursor) -> Box<Fault> {
    at.fault(format_args!("shared attributes and types expand by more than the limit of {} MiB", MAX_EXPANSION >> 20))
}
