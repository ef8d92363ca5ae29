//! Puts weights into the object file without showing them to clang.
//!
//! The LLVM text reserves a section with a label for each weight. Like `.bss`, such a section has a size but no
//! contents, and so costs clang nothing. The contents are then appended to clang's object file, and the section's
//! header is pointed at them.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use hashbrown::HashMap;
use object::elf::{FileHeader64, SHT_PROGBITS};
use object::read::elf::FileHeader;
use object::{LittleEndian as LE, pod};
use tessir_dialects::memref::Global;
use tessir_ir_core::{Context, Elements, Ir, Op, Visibility};
use tessir_transforms::target::{Target, TargetName};

use super::architecture;

/// Linkers put sections of this name last, so that they push nothing else out of the reach of 32-bit offsets.
const CONSTANTS: &str = ".lrodata.tessir";
/// More weights than this may lie beyond the reach of 32-bit offsets themselves.
const NEAR_BYTES: u64 = 1 << 30;
/// Smaller constants stay in the text, where LLVM can fold them.
const LEAST_BYTES: usize = 1024;

pub(super) struct Sections<'a> {
    pieces: Vec<Piece<'a>>,
    size: u64,
    alignment: u64,
    is_x86: bool,
}

struct Piece<'a> {
    labels: Vec<String>,
    offset: u64,
    elements: Elements<'a>,
}

impl<'a> Sections<'a> {
    /// Turns the module's large private constants into declarations, and keeps their contents.
    pub(super) fn take_weights(cx: &'a Context, ir: &mut Ir, module: Op, target: TargetName) -> Self {
        let alignment = Target::CACHE_LINE_BYTES.into();
        let mut sections = Self { pieces: Vec::new(), size: 0, alignment, is_x86: architecture(target) == "x86_64" };
        let mut positions = HashMap::new();
        let globals: Vec<Global> = module.regions(ir)[0].ops(ir).filter_map(|op| Global::cast(ir, op)).collect();
        for global in globals {
            let Some(elements) = weight(cx, ir, global) else { continue };
            let alignment = (global.alignment(ir).unwrap_or(1) as u64).max(alignment);
            let position =
                *positions.entry((elements.clone(), alignment)).or_insert_with(|| sections.add(elements, alignment));
            sections.pieces[position].labels.push(global.sym_name(ir).into());
            ir.set_attr(global, "initial_value", None);
        }
        sections
    }

    fn add(&mut self, elements: Elements<'a>, alignment: u64) -> usize {
        let offset = self.size.next_multiple_of(alignment);
        self.size = offset + elements.bytes().len() as u64;
        self.alignment = self.alignment.max(alignment);
        self.pieces.push(Piece { labels: Vec::new(), offset, elements });
        self.pieces.len() - 1
    }

    /// Whether code needs 64-bit offsets to reach the weights.
    pub(super) fn are_far(&self) -> bool {
        self.is_x86 && self.size > NEAR_BYTES
    }

    /// Writes the LLVM text that reserves the section and defines its labels.
    pub(super) fn reserve(&self, text: &mut impl Write) -> io::Result<()> {
        if self.pieces.is_empty() {
            return Ok(());
        }
        let mut line = |assembly: &str| writeln!(text, "module asm \"{}\"", assembly.replace('"', "\\22"));
        let large = if self.is_x86 { "l" } else { "" };
        line(&format!(".pushsection {CONSTANTS},\"a{large}\",%nobits"))?;
        line(&format!(".balign {}", self.alignment))?;
        for piece in &self.pieces {
            line(&format!(".org {}", piece.offset))?;
            piece.labels.iter().try_for_each(|label| line(&format!("\"{label}\":")))?;
        }
        line(&format!(".org {}", self.size))?;
        line(".popsection")
    }

    /// Appends the contents to the object file that clang made of that text.
    pub(super) fn fill(&self, path: &Path) -> io::Result<()> {
        if self.pieces.is_empty() {
            return Ok(());
        }
        let object = fs::read(path)?;
        let file_header = FileHeader64::<LE>::parse(&*object).map_err(io::Error::other)?;
        let table = file_header.sections(LE, &*object).map_err(io::Error::other)?;
        let (index, header) = table.section_by_name(LE, CONSTANTS.as_bytes()).ok_or(io::ErrorKind::InvalidData)?;
        let start = (object.len() as u64).next_multiple_of(self.alignment);
        let mut header = *header;
        header.sh_type.set(LE, SHT_PROGBITS);
        header.sh_offset.set(LE, start);

        let mut file = BufWriter::new(File::options().write(true).open(path)?);
        file.seek(SeekFrom::Start(file_header.e_shoff(LE) + (index.0 * size_of_val(&header)) as u64))?;
        file.write_all(pod::bytes_of(&header))?;
        for piece in &self.pieces {
            file.seek(SeekFrom::Start(start + piece.offset))?;
            file.write_all(piece.elements.bytes())?;
        }
        file.flush()
    }
}

fn weight<'a>(cx: &'a Context, ir: &Ir, global: Global) -> Option<Elements<'a>> {
    let elements = global.initial_value(ir)?.as_elements(cx)?;
    let has_whole_words = matches!(global.ty(ir).element_or_self(ir).bit_width(ir), Some(8 | 16 | 32 | 64));
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
    let is_own = global.visibility(ir) == Visibility::Private && global.sym_name(ir).bytes().all(is_plain);
    let is_large = !elements.is_splat() && elements.bytes().len() >= LEAST_BYTES;
    (global.is_constant(ir) && has_whole_words && is_own && is_large).then_some(elements)
}
