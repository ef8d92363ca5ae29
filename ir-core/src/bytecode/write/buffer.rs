//! Writes numbers and runs of bytes.

use crate::bytecode::format::Section;

#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Buffer(pub(super) Vec<u8>);

impl Buffer {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub(super) fn byte(&mut self, byte: u8) -> &mut Self {
        self.0.push(byte);
        self
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// Writes a little-endian number. The zeros at the low end of its first byte count the bytes that follow.
    #[inline]
    pub(super) fn number(&mut self, number: u64) -> &mut Self {
        if number < 0x80 {
            return self.byte((number as u8) << 1 | 1);
        }
        match (number.ilog2() + 1).div_ceil(7) {
            length @ ..=8 => self.bytes(&((number << 1 | 1) << (length - 1)).to_le_bytes()[..length as usize]),
            _ => self.byte(0).bytes(&number.to_le_bytes()),
        }
    }

    /// Writes a count, a length, or the position of an entry in its table.
    #[inline]
    pub(super) fn size(&mut self, size: usize) -> &mut Self {
        self.number(size as u64)
    }

    /// Writes a size with a flag in the lowest bit.
    #[inline]
    pub(super) fn flagged(&mut self, size: usize, flag: bool) -> &mut Self {
        self.number((size as u64) << 1 | u64::from(flag))
    }

    /// Writes a number with its sign in the lowest bit.
    pub(super) fn signed(&mut self, number: i64) -> &mut Self {
        self.number((number << 1 ^ number >> 63).cast_unsigned())
    }

    /// Writes bytes after their length.
    pub(super) fn sized(&mut self, bytes: &[u8]) -> &mut Self {
        self.size(bytes.len()).bytes(bytes)
    }

    /// Writes sizes after their count.
    pub(super) fn list(&mut self, sizes: impl ExactSizeIterator<Item = usize>) -> &mut Self {
        self.size(sizes.len());
        sizes.fold(self, Self::size)
    }

    /// Writes a section, whose contents are the `parts` one after another.
    pub(super) fn section(&mut self, section: Section, parts: &[&Self]) -> &mut Self {
        self.byte(section as u8).size(parts.iter().map(|part| part.len()).sum());
        parts.iter().fold(self, |out, part| out.bytes(&part.0))
    }
}
