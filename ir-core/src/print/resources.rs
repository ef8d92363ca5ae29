//! Writes the `{-# ... #-}` section that holds a file's resources.

use super::Printer;
use crate::{Attr, Blob, Resource};

/// How many bytes of a blob become text at a time.
const PIECE: usize = 1 << 16;

/// The text of the section, with the digits of the blobs still to be put in.
#[derive(Default)]
pub(super) struct ResourceSection {
    text: String,
    /// Each blob with the offset in `text` at which its digits go.
    blobs: Vec<(usize, Blob)>,
}

impl ResourceSection {
    /// Hands the whole text to `write`, piece by piece.
    pub(super) fn write<E>(&self, mut write: impl FnMut(&str) -> Result<(), E>) -> Result<(), E> {
        let mut written = 0;
        for (offset, blob) in &self.blobs {
            write(&self.text[written..*offset])?;
            blob.bytes().chunks(PIECE).try_for_each(|piece| write(&const_hex::encode_upper(piece)))?;
            written = *offset;
        }
        write(&self.text[written..])
    }
}

impl Printer<'_> {
    /// Writes a resource's key.
    pub(super) fn resource(&mut self, resource: Resource) -> &mut Self {
        let key = self.resources.key(self.cx, resource).to_owned();
        self.keyword_or_string(&key)
    }

    /// The section for the resources that have been named. It is empty if there is nothing to put into it.
    pub(super) fn resource_section(&mut self) -> ResourceSection {
        let cx = self.cx;
        let limit = self.options.elide_resources_larger_than.unwrap_or(u64::MAX);
        let keyed = std::mem::take(&mut self.resources).into_list();
        let blobs = keyed.iter().filter_map(|(resource, key)| Some((key.as_str(), resource.blob(cx)?)));
        let blobs: Vec<_> = blobs.filter(|(_, blob)| text_length(blob) <= limit).collect();
        let is_short = |value: Attr| value.as_bytes(cx).is_none_or(|text| text.len() as u64 + 2 <= limit);
        let mut tools = Vec::new();
        for (tool, entries) in &self.ir.external_resources {
            let entries = entries.iter().filter(|&&(_, value)| is_short(value));
            let entries: Vec<_> = entries.map(|&(key, value)| (key.as_str(cx), value)).collect();
            if !entries.is_empty() {
                tools.push((tool.as_str(cx), entries));
            }
        }
        let mut section = ResourceSection::default();
        if self.options.local_scope || (blobs.is_empty() && tools.is_empty()) {
            return section;
        }
        self.text("\n{-#");
        if !blobs.is_empty() {
            self.text("\n  dialect_resources: ").keyed_lines(1, [("builtin", blobs)], |p, blobs| {
                p.keyed_lines(2, blobs, |p, blob| {
                    p.text("\"0x").hexadecimal(&blob.alignment().to_le_bytes());
                    section.blobs.push((p.out.len(), blob));
                    p.text("\"")
                })
            });
            self.text(if tools.is_empty() { "" } else { "," });
        }
        if !tools.is_empty() {
            self.text("\n  external_resources: ");
            self.keyed_lines(1, tools, |p, entries| p.keyed_lines(2, entries, Self::attr));
        }
        section.text = std::mem::take(&mut self.text("\n#-}\n").out);
        section
    }

    /// Writes `{key: value, ...}` with a line for each entry, given the `depth` of the line that it starts on.
    fn keyed_lines<'k, T>(
        &mut self,
        depth: usize,
        entries: impl IntoIterator<Item = (&'k str, T)>,
        mut write: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        let indent = "  ".repeat(depth);
        let mut before = "{\n";
        for (key, value) in entries {
            write(self.text(before).text(&indent).text("  ").keyword_or_string(key).text(": "), value);
            before = ",\n";
        }
        self.text("\n").text(&indent).text("}")
    }
}

/// The length of `"0x..."`, with four bytes for the alignment.
fn text_length(blob: &Blob) -> u64 {
    4 + 2 * (4 + blob.bytes().len() as u64)
}
