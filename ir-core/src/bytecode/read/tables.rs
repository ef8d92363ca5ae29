//! Divides a file into its sections, and these into their entries.

use super::cursor::{Cursor, Result};
use crate::bytecode::format::{Section, version};

pub(super) struct Sections<'a> {
    contents: [Option<Cursor<'a>>; Section::ALL.len()],
    end: Cursor<'a>,
}

impl<'a> Sections<'a> {
    pub(super) fn read(mut input: Cursor<'a>) -> Result<Self> {
        let mut contents = [None; _];
        while !input.is_empty() {
            let (section, bytes) = input.section()?;
            let is_first = contents[section as usize].replace(bytes).is_none();
            bytes.require(is_first, format_args!("the section {section:?} comes twice"))?;
        }
        Ok(Self { contents, end: input })
    }

    pub(super) fn optional(&self, section: Section) -> Option<Cursor<'a>> {
        self.contents[section as usize]
    }

    pub(super) fn required(&self, section: Section) -> Result<Cursor<'a>> {
        self.optional(section).ok_or_else(|| self.end.fault(format_args!("the section {section:?} is missing")))
    }
}

/// The sizes come first, and in reverse order. Each counts a final null.
pub(super) fn strings(mut input: Cursor<'_>) -> Result<Vec<&[u8]>> {
    let sizes: Vec<_> = input.list(Cursor::number)?;
    let mut strings = Vec::with_capacity(sizes.len());
    for &size in sizes.iter().rev() {
        let string = input.take(size)?;
        strings.push(string.rest().strip_suffix(b"\0").ok_or_else(|| string.fault("a string has no end"))?);
    }
    input.require_end("the strings")?;
    Ok(strings)
}

#[derive(Clone, Copy)]
pub(super) struct OpName<'a> {
    pub(super) dialect: &'a str,
    /// Empty if the whole name has no dot.
    pub(super) mnemonic: &'a [u8],
    /// Whether the writer knew the op. If not, its properties are one attribute.
    pub(super) was_registered: bool,
}

pub(super) fn dialects_and_op_names<'a>(
    mut input: Cursor<'a>,
    strings: &[&'a [u8]],
    version: u64,
) -> Result<(Vec<&'a str>, Vec<OpName<'a>>)> {
    let string_with_flag = |input: &mut Cursor<'a>, flagged_since: u64| -> Result<_> {
        let (number, flag) = if version >= flagged_since { input.flagged()? } else { (input.number()?, false) };
        Ok((strings[input.entry_of(strings, number, "string")?], flag))
    };
    let dialects: Vec<_> = input.list(|input| {
        let (name, has_version) = string_with_flag(input, version::DIALECT_VERSIONS)?;
        if has_version {
            input.section_of(Section::DialectVersion)?;
        }
        input.require(name.len() <= LONGEST_DIALECT_NAME, "the name of a dialect is too long")?;
        input.utf8(name)
    })?;
    if version >= version::OPTIONAL_ARGUMENT_LOCATIONS {
        // The number of op names, which only serves to reserve memory.
        input.number()?;
    }
    let op_names = grouped_by_dialect(input, &dialects, |input, dialect| {
        let (mnemonic, was_registered) = string_with_flag(input, version::PROPERTIES)?;
        Ok(OpName { dialect, mnemonic, was_registered })
    })?;
    Ok((dialects, op_names))
}

/// Any number of dialects may share a name, and each checks it.
const LONGEST_DIALECT_NAME: usize = 1 << 10;

/// An attribute or a type that is not decoded yet.
#[derive(Clone, Copy)]
pub(super) enum Encoded<'a> {
    Text(Cursor<'a>),
    /// In the encoding of the dialect with this name.
    Binary(&'a str, Cursor<'a>),
}

pub(super) fn attrs_and_types<'a>(
    sections: &Sections<'a>,
    dialects: &[&'a str],
) -> Result<(Vec<Encoded<'a>>, Vec<Encoded<'a>>)> {
    let mut data = sections.required(Section::Entries)?;
    let mut sizes = sections.required(Section::EntrySizes)?;
    let attr_count = sizes.count()?;
    let type_count = sizes.count()?;
    let mut entries = grouped_by_dialect(sizes, dialects, |sizes, dialect| {
        let (size, is_binary) = sizes.flagged()?;
        let bytes = data.take(size)?;
        Ok(if is_binary { Encoded::Binary(dialect, bytes) } else { Encoded::Text(bytes) })
    })?;
    let found = entries.len();
    let complaint = format_args!("expected {attr_count} attributes and {type_count} types, but found {found} in all");
    sizes.require(found == attr_count + type_count, complaint)?;
    let types = entries.split_off(attr_count);
    Ok((entries, types))
}

pub(super) fn properties(section: Option<Cursor<'_>>) -> Result<Vec<Cursor<'_>>> {
    let Some(mut input) = section.filter(|input| !input.is_empty()) else { return Ok(Vec::new()) };
    let properties = input.list(Cursor::sized)?;
    input.require_end("the properties")?;
    Ok(properties)
}

/// Reads all of `input`: runs of items, each after its dialect and its length.
pub(super) fn grouped_by_dialect<'a, T>(
    mut input: Cursor<'a>,
    dialects: &[&'a str],
    mut item: impl FnMut(&mut Cursor<'a>, &'a str) -> Result<T>,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    while !input.is_empty() {
        let dialect = input.pick(dialects, "dialect")?;
        for _ in 0..input.count()? {
            items.push(item(&mut input, dialect)?);
        }
    }
    Ok(items)
}
