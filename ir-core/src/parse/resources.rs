//! Reads the `{-# ... #-}` section that holds a file's resources.

use super::{Brackets, Mark, Parser};
use crate::source::SharedBytes;
use crate::{Ident, Resource, Result};

impl Parser<'_> {
    /// Reads the section, given that `{-#` comes next.
    pub(super) fn resource_section(&mut self) -> Result {
        self.expect("{-#")?;
        if !self.is_at("#-}") {
            self.separated::<_, ()>(Self::resource_category)?;
        }
        self.punctuation("#-}", "at the end of the file metadata dictionary")
    }

    /// Takes a key, and gives the resource that it names in this file.
    pub(super) fn resource_handle(&mut self) -> Result<Resource> {
        let key = self.resource_key()?;
        Ok(*self.identities.resources.entry(key).or_insert_with(|| self.cx.new_resource(key.as_str(self.cx))))
    }

    fn resource_key(&mut self) -> Result<Ident> {
        match self.optional_keyword() {
            Some(keyword) => Ok(self.cx.ident(keyword)),
            None if self.byte(0) == b'"' => self.quoted_name(),
            None => Err(self.error_here("expected identifier key for 'resource' entry")),
        }
    }

    fn resource_category(&mut self) -> Result {
        let start = self.mark();
        let key = self.optional_keyword();
        let key = key.ok_or_else(|| self.error_here("expected identifier key in file metadata dictionary"))?;
        self.expect(":")?;
        match key {
            "dialect_resources" => self.list(Brackets::Curly, Self::dialect_resources),
            "external_resources" => self.list(Brackets::Curly, Self::external_resources),
            _ => Err(self.error_at(start, format!("unknown key '{key}' in file metadata dictionary"))),
        }
    }

    fn dialect_resources(&mut self) -> Result {
        let start = self.mark();
        match self.resource_key()?.as_str(self.cx) {
            "builtin" => self.expect(":").and_then(|()| self.list(Brackets::Curly, Self::blob_entry)),
            name if self.cx.registry().dialect(name).is_some() => {
                Err(self.error_at(start, format!("unexpected 'resource' section for dialect '{name}'")))
            }
            name => Err(self.error_at(start, format!("dialect '{name}' is unknown"))),
        }
    }

    /// Reads another tool's entries, which pass through.
    fn external_resources(&mut self) -> Result {
        let tool = self.resource_key()?;
        self.expect(":")?;
        let entries: Vec<_> = self.list(Brackets::Curly, |p| {
            let key = p.resource_key()?;
            p.expect(":")?;
            let is_flag = p.is_at("true") || p.is_at("false");
            Ok((key, if is_flag { p.attr()? } else { p.cx.string_attr(p.string()?) }))
        })?;
        if !entries.is_empty() {
            self.ir.external_resources.push((tool, entries));
        }
        Ok(())
    }

    /// Reads `key: "0x..."`, whose first four bytes give the alignment.
    fn blob_entry(&mut self) -> Result {
        let resource = self.resource_handle()?;
        self.expect(":")?;
        let start = self.mark();
        let text = if self.byte(0) == b'"' { self.string()? } else { Default::default() };
        let (alignment, bytes) = self.decode_blob(&text, resource.name(self.cx), start)?;
        let mut contents = self.bytes_decoded_ahead(start)?;
        if contents.is_empty() {
            contents = bytes;
        } else {
            contents.extend(bytes);
        }
        self.ir.fill_resource(resource, alignment, SharedBytes::new(contents));
        Ok(())
    }

    /// The first bytes of the blob whose string is at `start`, if they were decoded when the file was read.
    fn bytes_decoded_ahead(&self, start: Mark) -> Result<Vec<u8>> {
        let Some((blobs, position)) = self.decoded_blobs.zip(self.location_of(start).plain_position()) else {
            return Ok(Vec::new());
        };
        let complaint = "the blob has moved to the IR that was parsed from this source before; read the file again";
        blobs.take(position).ok_or_else(|| self.error_at(start, complaint))
    }

    fn decode_blob(&self, text: &[u8], key: &str, start: Mark) -> Result<(u32, Vec<u8>)> {
        let error = |detail: &str| self.error_at(start, format!("expected hex string blob for key '{key}'{detail}"));
        let in_header = " to encode alignment in first 4 bytes";
        let digits = text.strip_prefix(b"0x").ok_or_else(|| error(""))?;
        let (header, data) = digits.split_at_checked(8).ok_or_else(|| error(in_header))?;
        let alignment = u32::from_le_bytes(const_hex::decode_to_array(header).map_err(|_| error(""))?);
        if alignment != 0 && !alignment.is_power_of_two() {
            return Err(error(&format!("{in_header}, but got non-power-of-2 value: {alignment}")));
        }
        Ok((alignment, const_hex::decode(data).map_err(|_| error(""))?))
    }
}
