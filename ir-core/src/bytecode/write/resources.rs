//! Encodes resources. Their section comes last, and its blobs are not copied.

use super::Bytecode;
use super::buffer::Buffer;
use super::entries::{BUILTIN, Entries};
use crate::bytecode::format::{PADDING, ResourceKind, SECTION_IS_ALIGNED, Section};
use crate::resources::ResourceKeys;
use crate::{Blob, Ir, Resource};

/// Each blob can take this much padding.
const MAX_ALIGNMENT: u32 = 1 << 20;

#[derive(Default)]
pub(super) struct Resources {
    /// The section that lists them.
    pub(super) sizes: Buffer,
    /// The section that holds them, less the blobs.
    data: Buffer,
    /// Each blob with the offset in `data` at which it goes.
    blobs: Vec<(usize, Blob)>,
    blob_bytes: usize,
    alignment: u32,
}

/// Encodes the entries of other tools, and the resources that `entries` has met.
pub(super) fn encode<'a>(ir: &'a Ir, entries: &mut Entries<'a>) -> Result<Resources, String> {
    let mut resources = Resources { alignment: 1, ..Resources::default() };
    resources.add_external(ir, entries);
    let named = entries.resources.items().to_vec();
    if !named.is_empty() {
        resources.sizes.size(BUILTIN).size(named.len());
    }
    let mut keys = ResourceKeys::default();
    for resource in named {
        let key = entries.string(keys.key(ir, resource).as_bytes().to_vec());
        resources.add_blob(ir, key, resource)?;
    }
    Ok(resources)
}

impl Resources {
    fn len(&self) -> usize {
        self.data.len() + self.blob_bytes
    }

    fn add_external<'a>(&mut self, ir: &'a Ir, entries: &mut Entries<'a>) {
        self.sizes.size(ir.external_resources.len());
        for (tool, values) in &ir.external_resources {
            self.sizes.size(entries.string(tool.as_str(ir).as_bytes())).size(values.len());
            for &(key, value) in values {
                let start = self.len();
                let kind = if let Some(text) = value.as_bytes(ir) {
                    self.data.size(entries.string(text));
                    ResourceKind::String
                } else {
                    self.data.byte((value.as_bool() == Some(true)).into());
                    ResourceKind::Bool
                };
                self.list(entries.string(key.as_str(ir).as_bytes()), start, kind);
            }
        }
    }

    /// A resource without contents is listed with no data.
    fn add_blob(&mut self, ir: &Ir, key: usize, resource: Resource) -> Result<(), String> {
        let start = self.len();
        if let Some(blob) = resource.blob(ir) {
            let alignment = blob.alignment().max(1);
            if alignment > MAX_ALIGNMENT {
                let name = resource.name(ir);
                return Err(format!(
                    "holds '{name}', whose alignment of {alignment} is over the limit of {MAX_ALIGNMENT}"
                ));
            }
            self.alignment = self.alignment.max(alignment);
            self.data.number(alignment.into()).size(blob.bytes().len());
            let offset = self.len();
            self.data.pad(offset, alignment);
            self.blob_bytes += blob.bytes().len();
            self.blobs.push((self.data.len(), blob));
        }
        self.list(key, start, ResourceKind::Blob);
        Ok(())
    }

    /// Lists the entry that has been written from `start` on.
    fn list(&mut self, key: usize, start: usize, kind: ResourceKind) {
        let length = self.len() - start;
        self.sizes.size(key).size(length).byte(kind as u8);
    }

    /// Ends `file` with the section that holds the resources.
    pub(super) fn append_to(self, mut file: Buffer) -> Bytecode {
        file.byte(Section::Resources as u8 | SECTION_IS_ALIGNED).size(self.len()).number(self.alignment.into());
        file.pad(file.len(), self.alignment);
        let start = file.len();
        file.bytes(&self.data.0);
        Bytecode { bytes: file, blobs: self.blobs.into_iter().map(|(offset, blob)| (start + offset, blob)).collect() }
    }
}

impl Buffer {
    /// Pads from `offset`, where the buffer ends, up to a multiple of `alignment`.
    fn pad(&mut self, offset: usize, alignment: u32) {
        self.0.extend(std::iter::repeat_n(PADDING, offset.next_multiple_of(alignment as usize) - offset));
    }
}
