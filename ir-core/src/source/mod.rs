//! A file of MLIR text or bytecode, as it is read and as diagnostics show it.

mod blobs;
mod bytes;
mod render;

use std::borrow::Cow;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use blobs::DecodedBlobs;
pub(crate) use bytes::SharedBytes;

use crate::bytecode::MAGIC;

const READ_BUFFER: usize = 1 << 16;

/// The text or the bytecode of an input, under the name that its locations carry.
///
/// ```
/// use tessir_ir_core::{Context, Ir, ParseOptions, Source};
///
/// let source = Source::read("model.mlir", "module { oops }".as_bytes())?;
/// let mut ir = Ir::new(&Context::default());
/// let error = ir.parse_source(&source, &ParseOptions::default()).unwrap_err();
/// assert!(source.render(&ir, &error).starts_with("model.mlir:1:10: error: custom op 'oops' is unknown\nmodule {"));
/// # Ok::<(), tessir_ir_core::ReadError>(())
/// ```
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    /// The bytes whose digits `text` lacks.
    pub(crate) blobs: DecodedBlobs,
    line_starts: OnceLock<Vec<usize>>,
    /// If there is bytecode, `text` is empty.
    pub(crate) bytecode: Option<SharedBytes>,
}

/// Why [`Source::read`] fails.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The reader failed, or memory ran out.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A byte outside the comments belongs to no character.
    #[error("the text is not valid UTF-8; save the file as UTF-8, or write the byte as an escape such as \\E9")]
    Encoding {
        /// The byte's line, counted from 1.
        line: usize,
        /// The byte's column, counted from 1.
        column: usize,
    },
}

/// A part of a [`Source`] that is a program of its own.
#[derive(Clone, Copy, Debug)]
pub struct Excerpt<'a> {
    pub(crate) source: &'a Source,
    text: &'a str,
    first_line: u32,
}

impl<'a> Excerpt<'a> {
    /// The text, less the digits of large blobs. Bytecode has none.
    pub fn text(self) -> &'a str {
        self.text
    }

    /// The line of the source on which the text starts.
    pub fn first_line(self) -> u32 {
        self.first_line
    }
}

impl<'a> From<&'a Source> for Excerpt<'a> {
    fn from(source: &'a Source) -> Self {
        source.excerpt(0..source.text.len(), 1)
    }
}

impl Source {
    /// A text that is in memory already.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            blobs: DecodedBlobs::default(),
            line_starts: OnceLock::new(),
            bytecode: None,
        }
    }

    /// Reads bytecode, or text in UTF-8 or in what a byte-order mark announces.
    ///
    /// The large blobs of a text are decoded as they arrive, so a model takes as much memory as its weights, not as its
    /// text. They move to the IR that is parsed from the source, which therefore can be parsed once.
    pub fn read(name: impl Into<String>, mut reader: impl Read) -> Result<Self, ReadError> {
        let mut head = Vec::new();
        reader.by_ref().take(MAGIC.len() as u64).read_to_end(&mut head)?;
        if head == MAGIC {
            reader.read_to_end(&mut head)?;
            return Ok(Self::of_bytecode(name, head));
        }
        let (bytes, blobs) = blobs::read_apart(BufReader::with_capacity(READ_BUFFER, head.as_slice().chain(reader)))?;
        Ok(Self { blobs, ..Self::new(name, decode(bytes)?) })
    }

    /// As [`Source::read`], for a file that is in memory or mapped to it.
    ///
    /// The blobs of bytecode are not copied: they are parts of `bytes`, and keep it alive.
    pub fn from_bytes(
        name: impl Into<String>,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Self, ReadError> {
        if bytes.as_ref().starts_with(MAGIC) {
            Ok(Self::of_bytecode(name, bytes))
        } else {
            Self::read(name, bytes.as_ref())
        }
    }

    fn of_bytecode(name: impl Into<String>, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self { bytecode: Some(SharedBytes::new(bytes)), ..Self::new(name, "") }
    }

    /// The name that locations carry.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The parts between the lines that hold just `marker`.
    pub fn split(&self, marker: &str) -> Vec<Excerpt<'_>> {
        let mut excerpts = Vec::new();
        let mut part = 0..0;
        let mut first_line = 1;
        for (next_line, line) in (2..).zip(self.text.split_inclusive('\n')) {
            if line.trim() == marker {
                excerpts.push(self.excerpt(part.clone(), first_line));
                part.start = part.end + line.len();
                first_line = next_line;
            }
            part.end += line.len();
        }
        excerpts.push(self.excerpt(part, first_line));
        excerpts
    }

    fn excerpt(&self, part: Range<usize>, first_line: u32) -> Excerpt<'_> {
        Excerpt { source: self, text: &self.text[part], first_line }
    }

    /// The line with this number, counted from 1. It takes constant time, however long the line is.
    fn line(&self, number: u32) -> Option<&str> {
        let after_breaks = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|line_break| line_break + 1);
        let starts = self.line_starts.get_or_init(|| std::iter::once(0).chain(after_breaks).collect());
        let start = *starts.get((number as usize).checked_sub(1)?).filter(|&&start| start < self.text.len())?;
        let line = &self.text[start..starts.get(number as usize).map_or(self.text.len(), |next| next - 1)];
        Some(line.strip_suffix('\r').unwrap_or(line))
    }
}

fn decode(mut bytes: Vec<u8>) -> Result<String, ReadError> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        require_replacements_in_comments(&text)?;
    }
    match text {
        Cow::Owned(text) => Ok(text),
        // Only a byte-order mark is to go, and a copy would double the memory.
        Cow::Borrowed(text) => {
            bytes.drain(..bytes.len() - text.len());
            Ok(String::from_utf8(bytes).expect("the decoder has found the bytes valid"))
        }
    }
}

/// Anywhere else, an undecodable byte would change the program.
fn require_replacements_in_comments(text: &str) -> Result<(), ReadError> {
    for (line, contents) in (1..).zip(text.lines()) {
        if let Some(offset) = without_comment(contents).find(char::REPLACEMENT_CHARACTER) {
            return Err(ReadError::Encoding { line, column: offset + 1 });
        }
    }
    Ok(())
}

fn without_comment(line: &str) -> &str {
    let mut is_in_string = false;
    let mut characters = line.char_indices();
    while let Some((offset, character)) = characters.next() {
        match character {
            '"' => is_in_string = !is_in_string,
            '\\' if is_in_string => _ = characters.next(),
            // A lone carriage return ends a comment too.
            '/' if !is_in_string && line[offset..].starts_with("//") && !line[offset..].contains('\r') => {
                return &line[..offset];
            }
            _ => {}
        }
    }
    line
}
