//! Reads resources. A blob stays where it lies in the file.

use hashbrown::HashSet;

use super::cursor::{Cursor, Result};
use super::tables::{Sections, grouped_by_dialect};
use crate::bytecode::format::{ResourceKind, Section};
use crate::source::SharedBytes;
use crate::{Attr, Ir, NamedAttr, Resource};

/// Gives `ir` the blobs and the entries of other tools. Attributes name a blob by its position in the result.
pub(super) fn read<'a>(
    ir: &mut Ir,
    file: &SharedBytes,
    sections: &Sections<'a>,
    strings: &[&'a [u8]],
    dialects: &[&'a str],
) -> Result<Vec<Resource>> {
    let Some(mut sizes) = sections.optional(Section::ResourceSizes) else { return Ok(Vec::new()) };
    let mut reader = ResourceReader { strings, data: sections.required(Section::Resources)?, copies_left: file.len() };
    for _ in 0..sizes.count()? {
        let tool = reader.key(&mut sizes)?;
        let entries: Vec<_> = sizes.list(|sizes| reader.external_entry(ir, sizes))?;
        if !entries.is_empty() {
            ir.external_resources.push((ir.ident(tool), entries));
        }
    }
    let mut keys = HashSet::new();
    grouped_by_dialect(sizes, dialects, |sizes, dialect| {
        sizes.require(dialect == "builtin", format_args!("the resources of the dialect '{dialect}' are unknown"))?;
        let (key, kind, mut contents) = reader.entry(sizes)?;
        sizes.require(keys.insert(key), format_args!("the resource '{key}' comes twice"))?;
        let resource = ir.new_resource(key);
        // A file may leave the contents out.
        if !contents.is_empty() {
            contents.require(kind == ResourceKind::Blob, format_args!("the resource '{key}' is no blob"))?;
            let (alignment, bytes) = blob(&mut contents)?;
            ir.fill_resource(resource, alignment, file.slice(bytes.range()));
        }
        Ok(resource)
    })
}

struct ResourceReader<'t, 'a> {
    strings: &'t [&'a [u8]],
    data: Cursor<'a>,
    /// How many more bytes of strings the entries may name, beside [`FREE_STRING_LENGTH`] each.
    copies_left: usize,
}

/// Entries may share strings of this length without limit.
const FREE_STRING_LENGTH: usize = 256;

impl<'a> ResourceReader<'_, 'a> {
    fn string(&mut self, input: &mut Cursor) -> Result<&'a [u8]> {
        let string = input.pick(self.strings, "string")?;
        let left = self.copies_left.checked_sub(string.len().saturating_sub(FREE_STRING_LENGTH));
        self.copies_left = left.ok_or_else(|| input.fault("the strings of the resources are longer than the file"))?;
        Ok(string)
    }

    fn key(&mut self, sizes: &mut Cursor) -> Result<&'a str> {
        let key = self.string(sizes)?;
        sizes.utf8(key)
    }

    fn entry(&mut self, sizes: &mut Cursor) -> Result<(&'a str, ResourceKind, Cursor<'a>)> {
        let key = self.key(sizes)?;
        let contents = self.data.take(sizes.number()?)?;
        let code = sizes.byte()?;
        let kind = ResourceKind::from_code(code.into());
        Ok((key, kind.ok_or_else(|| sizes.fault(format_args!("there is no resource of kind {code}")))?, contents))
    }

    /// Another tool's entry is kept as text has it, where a blob is a string of digits.
    fn external_entry(&mut self, ir: &Ir, sizes: &mut Cursor) -> Result<NamedAttr> {
        let (key, kind, mut contents) = self.entry(sizes)?;
        let value = match kind {
            ResourceKind::Bool => Attr::from_bool(contents.bool()?),
            ResourceKind::String => ir.string_attr(self.string(&mut contents)?),
            ResourceKind::Blob => {
                let (alignment, bytes) = blob(&mut contents)?;
                let header = const_hex::encode_upper_prefixed(alignment.to_le_bytes());
                ir.string_attr(header + &const_hex::encode_upper(bytes.rest()))
            }
        };
        contents.require_end("a resource")?;
        Ok((ir.ident(key), value))
    }
}

/// A blob's alignment and its bytes.
fn blob<'a>(contents: &mut Cursor<'a>) -> Result<(u32, Cursor<'a>)> {
    let alignment = contents.small()?;
    let length = contents.number()?;
    contents.align(alignment)?;
    let bytes = contents.take(length)?;
    contents.require_end("a resource")?;
    Ok((alignment, bytes))
}
