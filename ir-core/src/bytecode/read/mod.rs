//! Reads bytecode.
//!
//! No number in the file is trusted. A count is held against the bytes that are left before anything is allocated for
//! it, and nesting and sharing have the limits that they have in text. The reader ensures what the parser of text
//! ensures, and the verifier does the rest.

mod affine;
mod attributes;
mod constants;
mod cursor;
mod entries;
mod ops;
mod properties;
mod resources;
mod tables;
mod types;

use self::cursor::{Cursor, Result};
use self::entries::Entries;
use self::ops::OpReader;
use self::tables::Sections;
use super::format::{MAGIC, Section, version};
use crate::source::SharedBytes;
use crate::{Diagnostic, Ir, Location, Op, ParseOptions, Position};

/// The latest release of MLIR whose additions to the attributes and the ops are known here.
const LATEST_KNOWN_MLIR: u32 = 24;

/// The module in `file`, which starts with [`MAGIC`]. It is still to be verified.
pub(crate) fn read_module(ir: &mut Ir, file: &SharedBytes, options: &ParseOptions) -> crate::Result<Op> {
    let location = Position::new(ir.ident(&options.file_name), 0, 0).into();
    let mut producer = None;
    read_file(ir, file, options, location, &mut producer).map_err(|fault| {
        let message = format!("cannot read the bytecode at byte {}: {}", fault.offset, fault.message);
        let error = Diagnostic::error(location, message);
        match producer {
            Some(producer) => error.with_note(location, advice(&producer)),
            None => error,
        }
    })
}

fn advice(producer: &str) -> String {
    format!(
        "'{}' wrote the file, and tessir knows the bytecode of MLIR up to {LATEST_KNOWN_MLIR}. If the file is intact, \
         have that tool write text: leave out --emit-bytecode, or in Python use str(module)",
        producer.escape_debug()
    )
}

fn read_file(
    ir: &mut Ir,
    file: &SharedBytes,
    options: &ParseOptions,
    location: Location,
    producer: &mut Option<String>,
) -> Result<Op> {
    const LONGEST_PRODUCER: usize = 80;
    let mut input = Cursor::new(file);
    input.take(MAGIC.len() as u64)?;
    let version = input.number()?;
    *producer = Some(String::from_utf8_lossy(input.null_terminated()?).chars().take(LONGEST_PRODUCER).collect());
    let latest = version::LATEST;
    input.require(
        version <= latest,
        format_args!("the format has version {version}, and {latest} is the latest known"),
    )?;

    let sections = Sections::read(input)?;
    let strings = tables::strings(sections.required(Section::Strings)?)?;
    let (dialects, op_names) = tables::dialects_and_op_names(sections.required(Section::Dialects)?, &strings, version)?;
    let resources = resources::read(ir, file, &sections, &strings, &dialects)?;
    let properties = tables::properties(sections.optional(Section::Properties))?;
    let cx = ir.context().clone();
    let (attrs, types) = tables::attrs_and_types(&sections, &dialects)?;
    let entries = Entries::new(&cx, options, file.len(), strings, resources, attrs, types);
    OpReader::new(ir, version, entries, op_names, properties).module(sections.required(Section::Ops)?, location)
}
