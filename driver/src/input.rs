//! Turns a file, or standard input, into text.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::io::Read;
use std::path::Path;

use crate::error::Error;

const BYTECODE_MAGIC: &[u8] = b"ML\xEFR";

/// Whether the path stands for standard input or output.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The bytes of a file, or of standard input for `-`.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let bytes = if is_standard_stream(path) {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(path)
    };
    bytes.map_err(|cause| Error::Read { path: path.into(), cause })
}

/// The text of an input, under the name that its locations carry.
pub(crate) struct Source<'a> {
    name: String,
    text: Cow<'a, str>,
    line_starts: OnceCell<Vec<usize>>,
}

/// A part of a [`Source`] that is a program of its own.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    pub(crate) text: &'a str,
    pub(crate) first_line: u32,
}

impl<'a> Source<'a> {
    /// Decodes UTF-8, or what a byte-order mark announces.
    pub(crate) fn decode(path: &Path, bytes: &'a [u8]) -> Result<Self, Error> {
        let name = if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() };
        if bytes.starts_with(BYTECODE_MAGIC) {
            return Err(Error::Bytecode(name));
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed && let Some((line, column)) = first_replacement_in_code(&text) {
            return Err(Error::Encoding { file: name, line, column });
        }
        Ok(Self { name, text, line_starts: OnceCell::new() })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn whole(&self) -> Chunk<'_> {
        Chunk { text: &self.text, first_line: 1 }
    }

    /// The parts between the lines that hold just `marker`.
    pub(crate) fn split(&self, marker: &str) -> Vec<Chunk<'_>> {
        let mut chunks = Vec::new();
        let (mut start, mut end, mut first_line) = (0, 0, 1);
        for (next_line, line) in (2..).zip(self.text.split_inclusive('\n')) {
            if line.trim() == marker {
                chunks.push(Chunk { text: &self.text[start..end], first_line });
                (start, first_line) = (end + line.len(), next_line);
            }
            end += line.len();
        }
        chunks.push(Chunk { text: &self.text[start..], first_line });
        chunks
    }

    /// The line with this number, counted from 1.
    pub(crate) fn line(&self, number: u32) -> Option<&str> {
        let after_newlines = self.text.match_indices('\n').map(|(newline, _)| newline + 1);
        let starts = self.line_starts.get_or_init(|| std::iter::once(0).chain(after_newlines).collect());
        self.text[*starts.get((number as usize).checked_sub(1)?)?..].lines().next()
    }
}

/// The line and column of the first undecodable byte outside comments. In a string it would change the program.
fn first_replacement_in_code(text: &str) -> Option<(usize, usize)> {
    (1..).zip(text.lines()).find_map(|(number, line)| {
        let (before, _) = line.split_once(char::REPLACEMENT_CHARACTER)?;
        let is_in_comment = before.split('"').step_by(2).any(|unquoted| unquoted.contains("//"));
        (!is_in_comment).then_some((number, before.len() + 1))
    })
}
