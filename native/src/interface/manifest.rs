//! The description that a library carries, as JSON in a section of its own.

use std::fs::File;
use std::path::Path;

use object::{Object, ObjectSection, ReadCache};
use serde::{Deserialize, Serialize};

use super::processor::Processor;

/// Raised whenever a library of the earlier format would be misread or called wrongly.
const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u32,
    processor: Processor,
    /// Whether globals may hold on to buffers that a call has allocated.
    pub(crate) keeps_buffers: bool,
    /// The entries that repair the state which a failed call leaves behind.
    pub(crate) recoveries: Vec<String>,
    /// The functions that have an entry `_tessir_packed_NAME`.
    pub(crate) exports: Vec<Entry>,
    /// The declarations that call the host.
    pub(crate) imports: Vec<Entry>,
}

/// A function that is called across the library's boundary. Types are MLIR text.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) name: String,
    /// The function's type as the user wrote it.
    pub(crate) declared: String,
    /// Its type after the passes.
    pub(crate) lowered: String,
    /// The positions of the arguments that may be written.
    pub(crate) written: Vec<usize>,
}

impl Manifest {
    pub(crate) const SECTION: &str = ".tessir.manifest";

    pub(super) fn new(
        processor: Processor,
        keeps_buffers: bool,
        recoveries: Vec<String>,
        exports: Vec<Entry>,
        imports: Vec<Entry>,
    ) -> Self {
        Self { format: FORMAT, processor, keeps_buffers, recoveries, exports, imports }
    }

    pub(crate) fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a manifest has only strings, numbers and lists")
    }

    /// Reads the manifest of a library that this process can run, without running any of it. An error gives the cause.
    pub(crate) fn read(library: &Path) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct AnyFormat {
            format: u32,
        }

        let file = ReadCache::new(File::open(library).map_err(|cause| cause.to_string())?);
        let file = object::File::parse(&file).map_err(|_| "it is not an ELF library")?;
        let json = file.section_by_name(Self::SECTION).and_then(|section| section.data().ok());
        let json = json.ok_or("it was not written by tessir-opt --emit=shared-library")?;
        let damaged = |cause| format!("its description is damaged: {cause}");
        let AnyFormat { format } = serde_json::from_slice(json).map_err(damaged)?;
        if format != FORMAT {
            return Err(format!("it has format {format}, and this version of tessir reads format {FORMAT}"));
        }
        let manifest: Self = serde_json::from_slice(json).map_err(damaged)?;
        manifest.processor.require_host().map(|()| manifest)
    }
}
