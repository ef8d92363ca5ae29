//! Puts weights and the manifest into the object file without showing them to clang.
//!
//! The LLVM text reserves sections, with a label for each weight. Like `.bss`, such a section has a size but no
//! contents, and so costs clang nothing. The contents are then appended to clang's object file, and the sections'
//! headers are pointed at them.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use object::elf::{FileHeader64, SHT_PROGBITS};
use object::read::elf::FileHeader;
use object::{LittleEndian as LE, pod};
use tessir_dialects::core::Global;
use tessir_ir_core::{Ir, Op, Visibility};
use tessir_transforms::llvm::Weights;
use tessir_transforms::target::{Target, TargetName};

use super::architecture;
use crate::interface::Manifest;
use crate::members;

/// More weights than this may lie beyond the reach of 32-bit offsets.
const NEAR_BYTES: u64 = 1 << 30;

pub(super) struct Sections<'a> {
    ir: &'a Ir,
    sections: Vec<Section>,
    is_x86: bool,
}

struct Section {
    name: &'static str,
    /// As the assembler spells them.
    flags: String,
    /// The contents, with their offsets.
    pieces: Vec<(u64, Piece)>,
    size: u64,
    alignment: u64,
}

enum Piece {
    Weight(Global),
    Bytes(Vec<u8>),
}

impl Section {
    fn new(name: &'static str, flags: String) -> Self {
        Self { name, flags, pieces: Vec::new(), size: 0, alignment: 1 }
    }

    fn add(&mut self, piece: Piece, size: u64, alignment: u64) {
        let offset = self.size.next_multiple_of(alignment);
        self.pieces.push((offset, piece));
        self.size = offset + size;
        self.alignment = self.alignment.max(alignment);
    }
}

impl<'a> Sections<'a> {
    pub(super) fn new(ir: &'a Ir, module: Op, manifest: &Manifest, target: TargetName) -> Self {
        let is_x86 = architecture(target) == "x86_64";
        // Linkers put large sections last, so that they push nothing else out of the reach of 32-bit offsets.
        let large = if is_x86 { "l" } else { "" };
        let mut constants = Section::new(".lrodata.tessir", format!("a{large}"));
        let mut variables = Section::new(".ldata.tessir", format!("aw{large}"));
        let globals = members(ir, module).filter_map(|op| Global::cast(ir, op));
        for global in globals.filter(|&global| Weights::Declared.leaves_out(ir, global)) {
            let section = if global.is_constant(ir) { &mut constants } else { &mut variables };
            let alignment = (global.alignment(ir) as u64).max(Target::CACHE_LINE_BYTES.into());
            section.add(Piece::Weight(global), global.size(ir) as u64, alignment);
        }
        let mut description = Section::new(Manifest::SECTION, "a".into());
        let json = manifest.to_json();
        let size = json.len() as u64;
        description.add(Piece::Bytes(json), size, 1);
        let sections = [constants, variables, description].into_iter().filter(|section| section.size > 0).collect();
        Self { ir, sections, is_x86 }
    }

    /// Whether code needs 64-bit offsets to reach the weights.
    pub(super) fn are_far(&self) -> bool {
        self.is_x86 && self.sections.iter().map(|section| section.size).sum::<u64>() > NEAR_BYTES
    }

    /// Writes the LLVM text that reserves the sections and defines their labels.
    pub(super) fn reserve(&self, text: &mut impl Write) -> io::Result<()> {
        let mut line = |assembly: String| writeln!(text, "module asm \"{}\"", assembly.replace('"', "\\22"));
        for Section { name, flags, pieces, size, alignment } in &self.sections {
            line(format!(".pushsection {name},\"{flags}\",%nobits"))?;
            line(format!(".balign {alignment}"))?;
            for (offset, piece) in pieces {
                let Piece::Weight(global) = piece else { continue };
                // The name of a weight has no character that would need an escape.
                let label = format!("\"{}\"", global.sym_name(self.ir));
                if global.visibility(self.ir) == Visibility::Public {
                    line(format!(".globl {label}"))?;
                }
                line(format!(".org {offset}; .type {label},%object; .size {label},{}", global.size(self.ir)))?;
                line(format!("{label}:"))?;
            }
            line(format!(".org {size}; .popsection"))?;
        }
        Ok(())
    }

    /// Appends the contents to the object file that clang made of that text.
    pub(super) fn fill(&self, path: &Path) -> io::Result<()> {
        let object = fs::read(path)?;
        let file_header = FileHeader64::<LE>::parse(&*object).map_err(io::Error::other)?;
        let table = file_header.sections(LE, &*object).map_err(io::Error::other)?;
        let mut file = BufWriter::new(File::options().write(true).open(path)?);
        let mut end = object.len() as u64;
        for section in &self.sections {
            let (index, header) =
                table.section_by_name(LE, section.name.as_bytes()).ok_or(io::ErrorKind::InvalidData)?;
            let start = end.next_multiple_of(section.alignment);
            let mut header = *header;
            header.sh_type.set(LE, SHT_PROGBITS);
            header.sh_offset.set(LE, start);
            file.seek(SeekFrom::Start(file_header.e_shoff(LE) + (index.0 * size_of_val(&header)) as u64))?;
            file.write_all(pod::bytes_of(&header))?;
            for (offset, piece) in &section.pieces {
                file.seek(SeekFrom::Start(start + offset))?;
                match piece {
                    Piece::Weight(global) => global.write_contents(self.ir, &mut file)?,
                    Piece::Bytes(bytes) => file.write_all(bytes)?,
                }
            }
            end = start + section.size;
        }
        file.flush()
    }
}
