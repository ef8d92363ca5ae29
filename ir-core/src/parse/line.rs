//! Finds the line and column of an offset.

use memchr::{memchr, memrchr};

/// A line of the text. Offsets are asked for almost in order, so moving from the last line asked for is linear.
#[derive(Clone, Copy)]
pub(super) struct Line {
    number: u32,
    start: usize,
    /// The offset of the line break, or the length of the text.
    end: usize,
}

impl Line {
    pub(super) fn first(text: &[u8], number: u32) -> Self {
        Self::starting_at(text, 0, number)
    }

    #[inline]
    fn starting_at(text: &[u8], start: usize, number: u32) -> Self {
        Self { number, start, end: memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length) }
    }

    /// The line that holds `offset`.
    #[inline]
    pub(super) fn moved_to(mut self, text: &[u8], offset: usize) -> Self {
        while offset > self.end {
            self = Self::starting_at(text, self.end + 1, self.number.wrapping_add(1));
        }
        while offset < self.start {
            let end = self.start - 1;
            let start = memrchr(b'\n', &text[..end]).map_or(0, |line_break| line_break + 1);
            self = Self { number: self.number.wrapping_sub(1), start, end };
        }
        self
    }

    pub(super) fn number(self) -> u32 {
        self.number
    }

    pub(super) fn column(self, offset: usize) -> u32 {
        (offset - self.start + 1) as u32
    }
}
