//! Writes tokens.

use std::fmt::Write;

use super::Printer;
use crate::parse::{continues_keyword, starts_keyword};

impl Printer<'_> {
    /// Writes `text` as it is.
    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        match *text.as_bytes() {
            // Most tokens are one byte, which is not worth a call to `memcpy`.
            [byte @ ..0x80] => self.out.push(char::from(byte)),
            _ => self.out.push_str(text),
        }
        self
    }

    /// Writes a decimal integer.
    pub fn integer(&mut self, value: i64) -> &mut Self {
        self.text(itoa::Buffer::new().format(value))
    }

    /// Writes anything that can be displayed.
    pub fn display(&mut self, value: impl std::fmt::Display) -> &mut Self {
        // Writing to a `String` cannot fail.
        _ = write!(self.out, "{value}");
        self
    }

    /// Writes a string literal.
    pub fn string(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.push('"');
        for &byte in bytes {
            match byte {
                b'\\' => self.out.push_str("\\\\"),
                b' '..=b'~' if byte != b'"' => self.out.push(char::from(byte)),
                _ => _ = self.display(format_args!("\\{byte:02X}")),
            }
        }
        self.text("\"")
    }

    /// Writes `name` bare if it is an identifier, and quoted if not.
    pub fn keyword_or_string(&mut self, name: &str) -> &mut Self {
        let is_bare = name.bytes().next().is_some_and(starts_keyword) && name.bytes().all(continues_keyword);
        if is_bare { self.text(name) } else { self.string(name.as_bytes()) }
    }

    /// Writes `@name`.
    pub fn symbol_name(&mut self, name: &str) -> &mut Self {
        self.text("@").keyword_or_string(name)
    }

    /// Writes the items with commas between them.
    #[inline]
    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.text(", ");
            }
            print(self, item);
        }
        self
    }
}
