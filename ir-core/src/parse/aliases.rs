//! Texts that stand for something read before: aliases, and repeats of a type's or map's own text.

use hashbrown::HashMap;

use super::{Mark, Parser};
use crate::{Attr, AttrKind, Context, MAX_NESTING, Result, Type};

/// How many bytes longer than the whole file an alias may be once the aliases in it are written out.
///
/// Without a limit, sixty lines that each double the one before could never be printed.
pub(crate) const MAX_EXPANSION: usize = 1 << 28;

/// All uses of aliases together may add [`MAX_EXPANSION`] and this many times the length of the file.
const MAX_GROWTH: usize = 16;

/// How many bytes all uses of what a file of this length shares may add to the printed program.
pub(crate) fn allowed_expansion(file_length: usize) -> usize {
    MAX_EXPANSION + MAX_GROWTH * file_length
}

/// Longer texts seldom repeat, and searching for their end would be quadratic in their nesting.
const LONGEST_REMEMBERED_TEXT: usize = 256;

/// What earlier texts stand for. An alias's text includes its sigil.
#[derive(Clone, Default)]
pub(super) struct Aliases<'a> {
    attrs: HashMap<&'a str, Measured<Attr>>,
    types: HashMap<&'a str, Measured<Type>>,
    /// The greatest depth since the innermost [`Parser::measure`] began.
    deepest: usize,
    /// The bytes that writing out the aliases since then would add.
    expansion: usize,
    /// Whether the definition of an alias is being read.
    is_defining: bool,
    /// The bytes that the uses of aliases in ops add to the printed program.
    pub(super) printed: usize,
}

/// A type or attribute, with what it would cost to write it out in place.
#[derive(Clone, Copy)]
pub(super) struct Measured<T> {
    value: T,
    /// How many levels it nests.
    height: usize,
    /// Its bytes, with all aliases written out.
    length: usize,
}

/// A type or an attribute.
pub(super) trait Aliasable: Copy {
    const NOUN: &str;

    /// Whether the printer gives it an alias too, so that a use costs nothing.
    fn keeps_alias(self, _cx: &Context) -> bool {
        false
    }

    fn table<'t, 'a>(aliases: &'t mut Aliases<'a>) -> &'t mut HashMap<&'a str, Measured<Self>>;
}

impl Aliasable for Attr {
    const NOUN: &str = "attribute";

    fn keeps_alias(self, cx: &Context) -> bool {
        matches!(self.kind(cx), AttrKind::AffineMap { .. } | AttrKind::IntegerSet { .. } | AttrKind::Location(_))
    }

    fn table<'t, 'a>(aliases: &'t mut Aliases<'a>) -> &'t mut HashMap<&'a str, Measured<Self>> {
        &mut aliases.attrs
    }
}

impl Aliasable for Type {
    const NOUN: &str = "type";

    fn table<'t, 'a>(aliases: &'t mut Aliases<'a>) -> &'t mut HashMap<&'a str, Measured<Self>> {
        &mut aliases.types
    }
}

impl Aliases<'_> {
    /// The attribute that `#name` stands for.
    pub(super) fn attr(&self, name: &str) -> Option<Attr> {
        self.attrs.get(name).map(|measured| measured.value)
    }
}

impl Parser<'_> {
    /// Reads `#name = attribute` or `!name = type`, given that `#` or `!` comes next.
    pub(super) fn alias_definition(&mut self) -> Result {
        if self.byte(0) == b'#' { self.define_alias(Self::attr) } else { self.define_alias(Self::ty) }
    }

    fn define_alias<T: Aliasable>(&mut self, read: fn(&mut Self) -> Result<T>) -> Result {
        let start = self.mark();
        let noun = T::NOUN;
        let name = self.prefixed_name()?;
        if T::table(&mut self.aliases).contains_key(name) {
            return Err(self.error_at(start, format!("redefinition of {noun} alias id '{}'", &name[1..])));
        }
        if name.contains('.') {
            return Err(self.error_at(start, format!("{noun} names with a '.' are reserved for dialect-defined names")));
        }
        self.punctuation("=", format_args!("in {noun} alias definition"))?;
        self.aliases.is_defining = true;
        let measured = self.measure(read)?;
        self.aliases.is_defining = false;
        if measured.length > self.text.len() + MAX_EXPANSION {
            let limit = MAX_EXPANSION >> 20;
            return Err(self.error_at(start, format!("alias '{name}' expands by more than the limit of {limit} MiB")));
        }
        T::table(&mut self.aliases).insert(name, measured);
        Ok(())
    }

    /// What the alias `name`, just taken from `start`, stands for.
    pub(super) fn resolve_alias<T: Aliasable>(&mut self, name: &str, start: Mark) -> Result<T> {
        let Some(&measured) = T::table(&mut self.aliases).get(name) else {
            return Err(self.error_at(Mark(self.token_end), format!("undefined symbol alias id '{}'", &name[1..])));
        };
        if !measured.value.keeps_alias(self.cx) {
            self.charge(measured.length, start)?;
        }
        self.reuse(measured, start)
    }

    /// Counts `length` bytes that the text at `start` adds to the printed program.
    fn charge(&mut self, length: usize, start: Mark) -> Result {
        if !self.aliases.is_defining {
            self.aliases.printed += length;
        }
        if self.may_print(self.aliases.printed) {
            return Ok(());
        }
        let limit = format!("{} MiB beyond {MAX_GROWTH} times the file", MAX_EXPANSION >> 20);
        Err(self.error_at(start, format!("the uses of aliases expand by more than the limit of {limit}")))
    }

    /// Whether the uses of aliases may add so many bytes.
    pub(super) fn may_print(&self, length: usize) -> bool {
        length <= allowed_expansion(self.text.len())
    }

    /// Reads `keyword<...>` through `read`, unless the same text has been read before.
    #[inline]
    pub(super) fn remembering<T: Aliasable>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let Some(length) = angled_length(self.rest()) else { return read(self) };
        let start = self.mark();
        let text = &self.text[start.0..][..length];
        if let Some(&measured) = T::table(&mut self.aliases).get(text) {
            self.skip(length);
            if !measured.value.keeps_alias(self.cx) {
                self.charge(measured.length - length, start)?;
            }
            return self.reuse(measured, start);
        }
        let measured = self.measure(read)?;
        if self.token_end == start.0 + length {
            T::table(&mut self.aliases).insert(text, measured);
        }
        Ok(measured.value)
    }

    /// Runs `read` on the parts of a type or attribute, one level deeper.
    pub(super) fn inside<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.aliases.deepest = self.aliases.deepest.max(self.depth + 1);
        self.nested(read)
    }

    /// Runs `read`, and finds how deep and how long its text is with all aliases written out.
    fn measure<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Measured<T>> {
        let start = self.cursor;
        let outer_deepest = std::mem::replace(&mut self.aliases.deepest, self.depth);
        let outer_expansion = std::mem::take(&mut self.aliases.expansion);
        let value = read(self)?;
        let Aliases { deepest, expansion, .. } = self.aliases;
        self.aliases.deepest = deepest.max(outer_deepest);
        self.aliases.expansion = expansion.saturating_add(outer_expansion);
        Ok(Measured { value, height: deepest - self.depth, length: expansion.saturating_add(self.token_end - start) })
    }

    /// Accounts for `measured` as if its text stood at `start`.
    #[inline]
    fn reuse<T>(&mut self, measured: Measured<T>, start: Mark) -> Result<T> {
        let depth = self.depth + measured.height;
        if depth > MAX_NESTING {
            return Err(self.error_at(start, format!("nesting is deeper than the limit of {MAX_NESTING}")));
        }
        self.aliases.deepest = self.aliases.deepest.max(depth);
        self.aliases.expansion = self.aliases.expansion.saturating_add(measured.length);
        Ok(measured.value)
    }
}

/// The length of `keyword<...>`. It is a guess, which strings and comments can mislead.
#[inline]
fn angled_length(text: &[u8]) -> Option<usize> {
    let text = &text[..text.len().min(LONGEST_REMEMBERED_TEXT)];
    let mut open = 0_usize;
    for at in memchr::memchr2_iter(b'<', b'>', text) {
        if text[at] == b'<' {
            open += 1;
        } else if !text[..at].ends_with(b"-") && text.get(at + 1) != Some(&b'=') {
            open = open.checked_sub(1)?;
            if open == 0 {
                return Some(at + 1);
            }
        }
    }
    None
}
