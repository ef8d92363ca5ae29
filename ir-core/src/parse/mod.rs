//! Reads MLIR text.

mod affine;
mod aliases;
mod attributes;
mod line;
mod location;
mod ops;
mod resources;
mod scan;
mod types;

use std::cell::Cell;

pub(crate) use aliases::{MAX_EXPANSION, allowed_expansion};
use hashbrown::HashMap;
pub use ops::{Argument, Operand};
pub use scan::{Brackets, Mark};
pub(crate) use scan::{continues_keyword, starts_keyword};

use crate::source::DecodedBlobs;
use crate::{Attr, Context, Ident, Ir, Resource, Result, Type};

/// Where a text comes from, and what it may hold.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ParseOptions {
    /// The name that locations carry.
    pub file_name: String,
    /// The line of the file on which the text starts.
    pub first_line: u32,
    /// Whether the ops, types and attributes of unknown dialects pass through.
    pub allow_unregistered: bool,
}

impl Default for ParseOptions {
    fn default() -> Self {
        Self { file_name: "<input>".into(), first_line: 1, allow_unregistered: false }
    }
}

/// A cursor in MLIR text. An op's custom syntax is read through one.
pub struct Parser<'a> {
    cx: &'a Context,
    text: &'a str,
    /// The blobs whose digits the text lacks.
    decoded_blobs: Option<&'a DecodedBlobs>,
    cursor: usize,
    /// The end of the last token taken.
    token_end: usize,
    file: Ident,
    /// The line of the last location.
    line: Cell<line::Line>,
    depth: usize,
    allow_unregistered: bool,
    aliases: aliases::Aliases<'a>,
    identities: Identities,
    ir: Ir,
    scopes: ops::Scopes<'a>,
}

/// What the file names without defining it first. The first mention makes it, and the others mean the same.
#[derive(Default)]
struct Identities {
    resources: HashMap<Ident, Resource>,
    distinct_attrs: HashMap<i64, Attr>,
}

impl Identities {
    fn is_empty(&self) -> bool {
        self.resources.is_empty() && self.distinct_attrs.is_empty()
    }
}

impl<'a> Parser<'a> {
    fn new(cx: &'a Context, text: &'a str, options: &ParseOptions) -> Self {
        let mut parser = Self {
            cx,
            text,
            decoded_blobs: None,
            cursor: 0,
            token_end: 0,
            file: cx.ident(&options.file_name),
            line: Cell::new(line::Line::first(text.as_bytes(), options.first_line)),
            depth: 0,
            allow_unregistered: options.allow_unregistered,
            aliases: aliases::Aliases::default(),
            identities: Identities::default(),
            ir: Ir::new(cx),
            scopes: ops::Scopes::default(),
        };
        parser.skip_trivia();
        parser
    }

    /// The context that the text is read into.
    pub fn context(&self) -> &'a Context {
        self.cx
    }

    /// The IR that the text is read into. A custom form that leaves a region out builds it here.
    pub fn ir(&mut self) -> &mut Ir {
        &mut self.ir
    }

    fn read_whole<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let value = read(&mut self).map_err(|fault| fault.placed(self.cx))?;
        if self.is_at_end() { Ok(value) } else { Err(self.error_here("unexpected text after the end").placed(self.cx)) }
    }
}

impl Context {
    /// Reads a text that is one type.
    pub fn parse_type(&self, text: &str, options: &ParseOptions) -> Result<Type> {
        Parser::new(self, text, options).read_whole(Parser::ty)
    }

    /// Reads a text that is one attribute.
    pub fn parse_attr(&self, text: &str, options: &ParseOptions) -> Result<Attr> {
        Parser::new(self, text, options).read_whole(Parser::attr)
    }
}
