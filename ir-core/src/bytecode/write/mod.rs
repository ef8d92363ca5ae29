//! Writes bytecode, in one walk over the ops. An entry joins its table when it is first named.

mod attributes;
mod buffer;
mod entries;
mod ops;
mod resources;
mod table;
mod types;

use std::io;

use self::buffer::Buffer;
use self::entries::Entries;
use self::ops::OpWriter;
use super::format::{MAGIC, Section, version};
use crate::{Blob, Ir, Op, Result, Trait};

const PRODUCER: &str = concat!("tessir", env!("CARGO_PKG_VERSION"), "\0");

/// A file of bytecode that is ready to be written. It shares the blobs of its IR, and keeps them alive.
pub struct Bytecode {
    bytes: Buffer,
    /// Each blob with the offset in `bytes` at which it goes.
    blobs: Vec<(usize, Blob)>,
}

impl Bytecode {
    /// Writes the file.
    pub fn write_to(&self, sink: &mut dyn io::Write) -> io::Result<()> {
        let mut written = 0;
        for (offset, blob) in &self.blobs {
            sink.write_all(&self.bytes.0[written..*offset])?;
            sink.write_all(blob.bytes())?;
            written = *offset;
        }
        sink.write_all(&self.bytes.0[written..])
    }
}

impl std::fmt::Debug for Bytecode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Bytecode").finish_non_exhaustive()
    }
}

impl Ir {
    /// `module` as bytecode, with its locations. It must pass the verifier.
    ///
    /// # Errors
    /// If `module` needs anything from around it, or a blob asks for an alignment of more than 1 MiB.
    pub fn to_bytecode(&self, module: impl Into<Op>) -> Result<Bytecode> {
        let module = module.into();
        let stands_alone = module.has(self, Trait::IsolatedFromAbove)
            && module.operands(self).is_empty()
            && module.results(self).is_empty()
            && module.successors(self).is_empty();
        module.require(self, stands_alone, "cannot be written as bytecode: it must be isolated, and have no values")?;

        let mut entries = Entries::new(self);
        let mut bytes = Buffer::default();
        bytes.bytes(MAGIC).number(version::LATEST).bytes(PRODUCER.as_bytes());
        OpWriter::new(self, &mut entries).write_sections(module, &mut bytes);
        let resources = resources::encode(self, &mut entries).map_err(|complaint| module.error(self, complaint))?;
        entries.write_sections(&mut bytes);
        bytes.section(Section::ResourceSizes, &[&resources.sizes]);
        Ok(resources.append_to(bytes))
    }
}
