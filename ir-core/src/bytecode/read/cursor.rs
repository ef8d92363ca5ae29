//! Reads numbers and runs of bytes, and never beyond the part that it is given.

use std::fmt::Display;
use std::ops::Range;

use crate::bytecode::format::{PADDING, SECTION_IS_ALIGNED, Section};
use crate::number::little_endian;

pub(super) type Result<T = ()> = std::result::Result<T, Box<Fault>>;

/// Why a file cannot be read.
pub(super) struct Fault {
    /// From the start of the file.
    pub(super) offset: usize,
    pub(super) message: String,
}

/// What is left of a part of the file.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor<'a> {
    rest: &'a [u8],
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(file: &'a [u8]) -> Self {
        Self { rest: file, offset: 0 }
    }

    pub(super) fn rest(self) -> &'a [u8] {
        self.rest
    }

    /// Where the rest lies in the file.
    pub(super) fn range(self) -> Range<usize> {
        self.offset..self.offset + self.rest.len()
    }

    pub(super) fn is_empty(self) -> bool {
        self.rest.is_empty()
    }

    #[cold]
    pub(super) fn fault(self, message: impl Display) -> Box<Fault> {
        Box::new(Fault { offset: self.offset, message: message.to_string() })
    }

    #[inline]
    pub(super) fn require(self, holds: bool, message: impl Display) -> Result {
        if holds { Ok(()) } else { Err(self.fault(message)) }
    }

    pub(super) fn require_end(self, of: &str) -> Result {
        self.require(self.is_empty(), format_args!("{} bytes are left over after {of}", self.rest.len()))
    }

    /// Splits off the next `length` bytes.
    #[inline]
    pub(super) fn take(&mut self, length: u64) -> Result<Self> {
        let halves = usize::try_from(length).ok().and_then(|length| self.rest.split_at_checked(length));
        let Some((taken, rest)) = halves else {
            let left = self.rest.len();
            return Err(
                self.fault(format_args!("the data ends too early: {length} bytes are needed, and {left} are left"))
            );
        };
        let taken = Self { rest: taken, offset: self.offset };
        *self = Self { rest, offset: taken.range().end };
        Ok(taken)
    }

    #[inline]
    pub(super) fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?.rest[0])
    }

    pub(super) fn bool(&mut self) -> Result<bool> {
        let byte = self.byte()?;
        self.require(byte <= 1, format_args!("expected a boolean, but found {byte}"))?;
        Ok(byte == 1)
    }

    /// Reads a little-endian number. The zeros at the low end of its first byte count the bytes that follow.
    #[inline]
    pub(super) fn number(&mut self) -> Result<u64> {
        let first = self.byte()?;
        if first & 1 == 1 {
            return Ok(u64::from(first >> 1));
        }
        let more = first.trailing_zeros();
        let high = little_endian(self.take(more.into())?.rest) as u64;
        Ok(if first == 0 { high } else { (high << 8 | u64::from(first)) >> (more + 1) })
    }

    /// Reads a number whose lowest bit is its sign.
    pub(super) fn signed(&mut self) -> Result<i64> {
        let (magnitude, is_negative) = self.flagged()?;
        Ok(if is_negative { !magnitude } else { magnitude }.cast_signed())
    }

    /// Reads a number, and the flag in its lowest bit.
    #[inline]
    pub(super) fn flagged(&mut self) -> Result<(u64, bool)> {
        self.number().map(|number| (number >> 1, number & 1 == 1))
    }

    pub(super) fn small(&mut self) -> Result<u32> {
        let number = self.number()?;
        number.try_into().map_err(|_| self.fault(format_args!("{number} does not fit 32 bits")))
    }

    /// Reads the number of some items that follow.
    #[inline]
    pub(super) fn count(&mut self) -> Result<usize> {
        let count = self.number()?;
        self.plausible(count)
    }

    /// `count`, if so many items can follow. Each takes at least a byte, which bounds what is allocated for them.
    #[inline]
    pub(super) fn plausible(self, count: u64) -> Result<usize> {
        let left = self.rest.len();
        self.require(count <= left as u64, format_args!("{count} items cannot fit in the {left} bytes that are left"))?;
        Ok(count as usize)
    }

    /// Reads a count, and so many items.
    #[inline]
    pub(super) fn list<T, C: FromIterator<T>>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<C> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    /// The entry of `table` with this number.
    #[inline]
    pub(super) fn entry_of<T>(self, table: &[T], number: u64, noun: &str) -> Result<usize> {
        let count = table.len();
        self.require(number < count as u64, format_args!("{noun} #{number} is named, but there are only {count}"))?;
        Ok(number as usize)
    }

    /// Reads a number, and gives that entry of `table`.
    #[inline]
    pub(super) fn pick<T: Copy>(&mut self, table: &[T], noun: &str) -> Result<T> {
        let number = self.number()?;
        Ok(table[self.entry_of(table, number, noun)?])
    }

    /// Reads a length, and splits off so many bytes.
    pub(super) fn sized(&mut self) -> Result<Self> {
        let length = self.number()?;
        self.take(length)
    }

    pub(super) fn null_terminated(&mut self) -> Result<&'a [u8]> {
        let length = memchr::memchr(0, self.rest).ok_or_else(|| self.fault("a string has no end"))?;
        Ok(&self.take(length as u64 + 1)?.rest[..length])
    }

    pub(super) fn utf8(self, bytes: &[u8]) -> Result<&str> {
        str::from_utf8(bytes).map_err(|_| self.fault("a name is not valid UTF-8"))
    }

    /// Skips the padding up to a multiple of `alignment` from the start of the file.
    pub(super) fn align(&mut self, alignment: u32) -> Result {
        self.require(alignment.is_power_of_two(), format_args!("the alignment {alignment} is no power of two"))?;
        let gap = self.take((self.offset as u64).wrapping_neg() % u64::from(alignment))?;
        gap.require(gap.rest.iter().all(|&byte| byte == PADDING), "expected padding")
    }

    pub(super) fn section(&mut self) -> Result<(Section, Self)> {
        let first = self.byte()?;
        let code = first & !SECTION_IS_ALIGNED;
        let section = Section::from_code(code.into());
        let section = section.ok_or_else(|| self.fault(format_args!("there is no section of kind {code}")))?;
        let length = self.number()?;
        if first & SECTION_IS_ALIGNED != 0 {
            let alignment = self.small()?;
            self.align(alignment)?;
        }
        Ok((section, self.take(length)?))
    }

    pub(super) fn section_of(&mut self, wanted: Section) -> Result<Self> {
        let (found, contents) = self.section()?;
        contents.require(found == wanted, format_args!("expected the section {wanted:?}, but found {found:?}"))?;
        Ok(contents)
    }
}
