//! Decodes the blobs of a file while it is read, so that their digits, which are twice their size, are never held.
//!
//! In the section `dialect_resources`, a long line `key: "0x04000000AABB..."` is kept as `key: "0x04000000"`, and the
//! bytes are filed under the position of the quote. Whatever is not plain digits stays in the text, for the parser to
//! judge.

use std::io::{self, BufRead, Read};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;
use memchr::memmem;

use crate::Position;

/// Shorter lines are kept whole.
const LONG_LINE: u64 = 1 << 12;
/// How many digits are decoded at a time.
const PIECE: u64 = 1 << 16;
const BEFORE_STRING: &[u8] = b": ";
/// What stays of a blob's string: the quote, `0x` and the eight digits of the alignment.
const HEADER_LENGTH: usize = 11;

/// The blobs by the line and column of their strings. One that has moved to an IR is `None`.
#[derive(Default)]
pub(crate) struct DecodedBlobs(Mutex<BlobsByPosition>);

type BlobsByPosition = HashMap<(u32, u32), Option<Vec<u8>>>;

impl DecodedBlobs {
    /// Takes the first bytes of the blob whose string starts at `position`. `None` if they have been taken before.
    pub(crate) fn take(&self, position: Position) -> Option<Vec<u8>> {
        let mut blobs = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        blobs.get_mut(&(position.line(), position.column())).map_or(Some(Vec::new()), Option::take)
    }
}

impl std::fmt::Debug for DecodedBlobs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DecodedBlobs").finish_non_exhaustive()
    }
}

/// The part of a file that a line is in.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Ops,
    /// After `{-#`.
    Metadata,
    DialectResources,
    /// Other tools' strings, which pass through as they are.
    ExternalResources,
}

impl Section {
    /// The section that `line` leads to. No string or comment can be mistaken, as neither starts before its line does.
    fn after(self, line: &[u8]) -> Self {
        let line = line.trim_ascii_start();
        let holds = |word: &[u8]| memmem::find(line, word).is_some();
        match self {
            Self::Ops => line.strip_prefix(b"{-#").map_or(self, |rest| Self::Metadata.after(rest)),
            _ if holds(b"#-}") => Self::Ops,
            _ if holds(b"external_resources") => Self::ExternalResources,
            Self::Metadata if line.starts_with(b"dialect_resources") => Self::DialectResources,
            _ => self,
        }
    }
}

/// The text of a file without the digits of its large blobs, and these blobs.
pub(super) fn read_apart(mut reader: impl BufRead) -> io::Result<(Vec<u8>, DecodedBlobs)> {
    let mut text = Vec::new();
    let mut blobs = BlobsByPosition::new();
    let mut section = Section::Ops;
    let mut line = 0_u32;
    loop {
        if section == Section::Ops {
            line = line.wrapping_add(copy_lines_of_ops(&mut reader, &mut text)?);
        }
        line = line.wrapping_add(1);
        let start = text.len();
        if read_up_to(&mut reader, b'\n', LONG_LINE, &mut text)? == 0 {
            break;
        }
        if section == Section::DialectResources
            && let Some(quote) = start_of_long_blob(&text[start..])
            && section.after(&text[start..]) == section
        {
            let first_digits = text.split_off(start + quote + HEADER_LENGTH);
            blobs.insert((line, quote as u32 + 1), Some(decode_digits(&mut reader, first_digits, &mut text)?));
        }
        while !text.ends_with(b"\n") && read_up_to(&mut reader, b'\n', PIECE, &mut text)? > 0 {}
        section = section.after(&text[start..]);
    }
    Ok((text, DecodedBlobs(Mutex::new(blobs))))
}

/// Appends the whole lines that the reader has at hand, up to one that may end the ops, and returns their number.
fn copy_lines_of_ops(reader: &mut impl BufRead, text: &mut Vec<u8>) -> io::Result<u32> {
    let buffered = match reader.fill_buf() {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(0),
        buffered => buffered?,
    };
    let ops = &buffered[..memmem::find(buffered, b"{-#").unwrap_or(buffered.len())];
    let length = memchr::memrchr(b'\n', ops).map_or(0, |line_break| line_break + 1);
    let count = memchr::memchr_iter(b'\n', ops).count();
    text.try_reserve(length)?;
    text.extend_from_slice(&ops[..length]);
    reader.consume(length);
    Ok(count as u32)
}

/// Appends bytes up to and with `end`, but at most `limit`, and returns their number.
fn read_up_to(reader: &mut impl BufRead, end: u8, limit: u64, bytes: &mut Vec<u8>) -> io::Result<usize> {
    bytes.try_reserve(limit as usize)?;
    reader.take(limit).read_until(end, bytes)
}

/// The offset of the quote, if `head`, the start of a long line, ends in the digits of a blob.
fn start_of_long_blob(head: &[u8]) -> Option<usize> {
    let quote = memmem::find(head, &[BEFORE_STRING, b"\"0x"].concat())? + BEFORE_STRING.len();
    let is_long = head.len() as u64 == LONG_LINE && quote + HEADER_LENGTH <= head.len();
    (is_long && head[quote + 3..].iter().all(u8::is_ascii_hexdigit)).then_some(quote)
}

/// Decodes `digits` and those that follow, up to a quote. What it has read and cannot decode is appended to `text`.
fn decode_digits(reader: &mut impl BufRead, mut digits: Vec<u8>, text: &mut Vec<u8>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let is_last = read_up_to(reader, b'"', PIECE, &mut digits)? == 0 || digits.ends_with(b"\"");
        let count = digits.strip_suffix(b"\"").unwrap_or(&digits).len() / 2;
        let decoded = bytes.len();
        bytes.try_reserve(count)?;
        bytes.resize(decoded + count, 0);
        if const_hex::decode_to_slice(&digits[..2 * count], &mut bytes[decoded..]).is_err() {
            bytes.truncate(decoded);
            break;
        }
        digits.drain(..2 * count);
        if is_last {
            break;
        }
    }
    text.append(&mut digits);
    bytes.shrink_to_fit();
    Ok(bytes)
}
