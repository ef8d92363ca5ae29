//! Tokens. There is no token stream: each method reads what it wants at the cursor.

use std::borrow::Cow;

use super::Parser;
use crate::{Diagnostic, Ident, Location, MAX_NESTING, Position, Result};

/// A place in the text being parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(pub(super) usize);

/// The brackets around a comma-separated list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brackets {
    /// `(a, b)`.
    Round,
    /// `[a, b]`.
    Square,
    /// `<a, b>`.
    Angle,
    /// `{a, b}`.
    Curly,
}

impl Brackets {
    pub(crate) const fn tokens(self) -> (&'static str, &'static str) {
        match self {
            Self::Round => ("(", ")"),
            Self::Square => ("[", "]"),
            Self::Angle => ("<", ">"),
            Self::Curly => ("{", "}"),
        }
    }
}

#[inline]
pub(crate) const fn starts_keyword(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

#[inline]
pub(crate) const fn continues_keyword(byte: u8) -> bool {
    const TABLE: [bool; 256] = alphanumerics_and(b"_$.");
    TABLE[byte as usize]
}

#[inline]
const fn continues_name(byte: u8) -> bool {
    const TABLE: [bool; 256] = alphanumerics_and(b"_$.-");
    TABLE[byte as usize]
}

/// For each byte, whether it is a letter, a digit or one of `others`.
const fn alphanumerics_and(mut others: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    while let [other, rest @ ..] = others {
        table[*other as usize] = true;
        others = rest;
    }
    table
}

impl<'a> Parser<'a> {
    /// The text from the cursor on. The cursor is always at the start of a token, or at the end.
    #[inline]
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.cursor..]
    }

    /// The byte `ahead` bytes after the cursor; 0 past the end.
    #[inline]
    pub(super) fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.cursor + ahead).copied().unwrap_or(0)
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.cursor == self.text.len()
    }

    /// The length of the run that begins with `first` bytes and goes on while `accepts` holds.
    #[inline]
    pub(super) fn run_length(&self, first: usize, accepts: impl Fn(u8) -> bool) -> usize {
        let rest = self.rest();
        rest[first..].iter().position(|&byte| !accepts(byte)).map_or(rest.len(), |length| first + length)
    }

    /// Takes `length` bytes as a token.
    #[inline]
    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let token = &self.text[self.cursor..self.cursor + length];
        self.skip(length);
        token
    }

    /// Moves past a token of `length` bytes, and the space and comments after it.
    #[inline]
    pub(super) fn skip(&mut self, length: usize) {
        self.token_end = self.cursor + length;
        // Within a line, tokens have one space between them or none.
        self.cursor = self.token_end + usize::from(self.byte(length) == b' ');
        if self.byte(0) <= b' ' || self.byte(0) == b'/' {
            self.skip_trivia();
        }
    }

    pub(super) fn skip_trivia(&mut self) {
        let bytes = self.text.as_bytes();
        let mut at = self.cursor;
        loop {
            match bytes.get(at) {
                Some(b' ' | b'\n' | b'\t' | b'\r' | 0) => at += 1,
                Some(b'/') if bytes.get(at + 1) == Some(&b'/') => {
                    at = memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |length| at + length);
                }
                _ => break,
            }
        }
        self.cursor = at;
    }

    /// Where the next token starts.
    #[inline]
    pub fn mark(&self) -> Mark {
        Mark(self.cursor)
    }

    /// The location of `mark`.
    #[inline]
    pub fn location_of(&self, mark: Mark) -> Location {
        let line = self.line.get().moved_to(self.text.as_bytes(), mark.0);
        self.line.set(line);
        Position::new(self.file, line.number(), line.column(mark.0)).into()
    }

    /// An error at `mark`.
    #[cold]
    pub fn error_at(&self, mark: Mark, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.location_of(mark), message)
    }

    /// An error at the next token.
    #[cold]
    pub fn error_here(&self, message: impl Into<String>) -> Diagnostic {
        self.error_at(self.mark(), message)
    }

    /// "expected `what`", placed after the last token, where the missing text belongs; or at the first.
    #[cold]
    pub fn expected(&self, what: impl std::fmt::Display) -> Diagnostic {
        // A terminal's colour codes or a no-break space would not show in the line that the error quotes.
        if let Some(found) = self.text.get(self.cursor..).and_then(|rest| rest.chars().next())
            && !found.is_ascii_graphic()
        {
            return self.error_here(format!("expected {what}, but found the character U+{:04X}", u32::from(found)));
        }
        let place = if self.token_end == 0 { self.cursor } else { self.token_end };
        self.error_at(Mark(place), format!("expected {what}"))
    }

    /// Whether the next token is this keyword or punctuation.
    #[inline]
    pub fn is_at(&self, token: &str) -> bool {
        // Tokens are short and mostly differ at once, so a loop beats a call to `memcmp`.
        token.bytes().enumerate().all(|(ahead, byte)| self.byte(ahead) == byte)
            && match token.as_bytes() {
                [b'-'] => self.byte(1) != b'>',
                [b'{'] => !self.rest().starts_with(b"{-#"),
                [first, ..] if starts_keyword(*first) => !continues_keyword(self.byte(token.len())),
                _ => true,
            }
    }

    /// Takes this keyword or punctuation if it comes next.
    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.is_at(token);
        if is_next {
            self.skip(token.len());
        }
        is_next
    }

    /// Takes this keyword or punctuation.
    #[inline]
    pub fn expect(&mut self, token: &str) -> Result {
        if self.eat(token) { Ok(()) } else { Err(self.missing_token(token)) }
    }

    /// MLIR reports a missing keyword at the token in its place, and missing punctuation after the token before.
    #[cold]
    fn missing_token(&self, token: &str) -> Diagnostic {
        if token.bytes().next().is_some_and(starts_keyword) {
            self.error_here(format!("expected '{token}'"))
        } else {
            self.expected(format_args!("'{token}'"))
        }
    }

    /// The bare identifier that comes next, without taking it.
    #[inline]
    pub fn peek_keyword(&self) -> Option<&'a str> {
        starts_keyword(self.byte(0))
            .then(|| &self.text[self.cursor..self.cursor + self.run_length(1, continues_keyword)])
    }

    /// Takes a bare identifier if one comes next.
    #[inline]
    pub fn optional_keyword(&mut self) -> Option<&'a str> {
        self.peek_keyword().inspect(|keyword| self.skip(keyword.len()))
    }

    /// Takes a bare identifier.
    pub fn keyword(&mut self) -> Result<&'a str> {
        self.optional_keyword().ok_or_else(|| self.error_here("expected valid keyword"))
    }

    /// Takes `%name`, `^name`, `#name` or `!name`, given that the sigil comes next; the result includes it.
    #[inline]
    pub(super) fn prefixed_name(&mut self) -> Result<&'a str> {
        let length = if self.byte(1).is_ascii_digit() {
            self.run_length(1, |byte| byte.is_ascii_digit())
        } else {
            self.run_length(1, continues_name)
        };
        if length == 1 {
            return Err(self.error_here(format!("expected a name after '{}'", char::from(self.byte(0)))));
        }
        Ok(self.take(length))
    }

    /// Takes a decimal or hexadecimal integer if one comes next.
    pub fn optional_integer(&mut self) -> Result<Option<i64>> {
        let start = self.mark();
        let is_negative = self.eat("-");
        let (prefix, radix) = match [self.byte(0), self.byte(1), self.byte(2)] {
            [b'0', b'x', digit] if digit.is_ascii_hexdigit() => (2, 16),
            [b'0'..=b'9', ..] => (0, 10),
            _ if is_negative => return Err(self.expected("integer value")),
            _ => return Ok(None),
        };
        let digits = &self.take(self.run_length(prefix, |byte| char::from(byte).is_digit(radix)))[prefix..];
        let magnitude = u64::from_str_radix(digits, radix).ok();
        let with_sign = if is_negative { i64::checked_sub_unsigned } else { i64::checked_add_unsigned };
        let value = magnitude.and_then(|magnitude| with_sign(0, magnitude));
        value.map(Some).ok_or_else(|| self.error_at(start, "integer value too large"))
    }

    /// Takes a decimal or hexadecimal integer.
    pub fn integer(&mut self) -> Result<i64> {
        self.optional_integer()?.ok_or_else(|| self.error_here("expected integer value"))
    }

    /// Takes a string literal and resolves its escapes.
    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.byte(0) != b'"' {
            return Err(self.error_here("expected string"));
        }
        let rest = self.rest();
        let mut unescaped = Vec::new();
        let mut at = 1;
        loop {
            let end = memchr::memchr3(b'"', b'\\', b'\n', &rest[at..]).map_or(rest.len(), |length| at + length);
            match rest.get(end) {
                Some(b'"') => {
                    self.skip(end + 1);
                    if at == 1 {
                        return Ok(Cow::Borrowed(&rest[1..end]));
                    }
                    unescaped.extend(&rest[at..end]);
                    return Ok(Cow::Owned(unescaped));
                }
                Some(b'\\') => {
                    let (byte, length) = unescape(&rest[end + 1..])
                        .ok_or_else(|| self.error_at(Mark(self.cursor + end), "unknown escape in string literal"))?;
                    unescaped.extend(&rest[at..end]);
                    unescaped.push(byte);
                    at = end + 1 + length;
                }
                _ => return Err(self.error_at(Mark(self.cursor + end), "expected '\"' in string literal")),
            }
        }
    }

    /// Takes a string literal that holds a name.
    pub(super) fn quoted_name(&mut self) -> Result<Ident> {
        let start = self.mark();
        let bytes = self.string()?;
        let name = str::from_utf8(&bytes).map_err(|_| self.error_at(start, "a name must be valid UTF-8"))?;
        Ok(self.cx.ident(name))
    }

    /// Takes `@name` or `@"name"`.
    pub fn symbol_name(&mut self) -> Result<Ident> {
        match [self.byte(0), self.byte(1)] {
            [b'@', b'"'] => {
                self.cursor += 1;
                self.quoted_name()
            }
            [b'@', first] if starts_keyword(first) => {
                let name = self.take(self.run_length(1, continues_keyword));
                Ok(self.cx.ident(&name[1..]))
            }
            _ => Err(self.error_here("expected valid '@'-identifier for symbol name")),
        }
    }

    /// Reads one or more items with commas between them.
    #[inline]
    pub fn separated<T, C: Default + Extend<T>>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<C> {
        let mut items = C::default();
        loop {
            items.extend([item(self)?]);
            if !self.eat(",") {
                return Ok(items);
            }
        }
    }

    /// Reads any number of items with commas between them, in brackets.
    #[inline]
    pub fn list<T, C: Default + Extend<T>>(
        &mut self,
        brackets: Brackets,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<C> {
        let (open, close) = brackets.tokens();
        self.expect(open)?;
        if self.eat(close) {
            return Ok(C::default());
        }
        let items = self.separated(item)?;
        if self.eat(close) { Ok(items) } else { Err(self.expected(format_args!("',' or '{close}'"))) }
    }

    /// Runs `parse` one level deeper. Every recursion of the parser passes through here.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self.error_here(format!("nesting is deeper than the limit of {MAX_NESTING}")));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}

/// The byte that the text after a backslash stands for, and that text's length.
fn unescape(text: &[u8]) -> Option<(u8, usize)> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|value| value as u8);
    match *text {
        [byte @ (b'"' | b'\\'), ..] => Some((byte, 1)),
        [b'n', ..] => Some((b'\n', 1)),
        [b't', ..] => Some((b'\t', 1)),
        [high, low, ..] => Some((digit(high)? << 4 | digit(low)?, 2)),
        _ => None,
    }
}
