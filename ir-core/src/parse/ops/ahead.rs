//! Reads the functions of a large file on several threads.
//!
//! The text is cut at lines that start as the first function's does. That is a guess, which a string or a nested
//! module can mislead. So a share counts only if the one before it ends where it starts, and if it needs nothing from
//! the others. What does not count, a share with an error too, is read again in order, so no result depends on the cuts.

use std::sync::{Mutex, PoisonError};

use memchr::{memmem, memrchr};

use super::{Located, Scopes};
use crate::parse::{Parser, starts_keyword};
use crate::{Block, InsertPoint, Ir, Result, Trait};

/// Less text than this is read in less time than it takes to hand it to another thread.
const SMALLEST_SHARE: usize = 128 << 10;

/// A parser for a later part of the text, with an IR of its own.
struct Share<'a> {
    parser: Parser<'a>,
    start: usize,
    /// Holds the ops until they move to their module.
    block: Block,
}

impl<'a> Parser<'a> {
    /// At the file's first function, reads it and as many of the next ops as is worth while, and says whether it did.
    #[inline]
    pub(super) fn read_ahead(&mut self, block: Block) -> Result<bool> {
        if self.scopes.has_read_ahead || !self.is_at_function() {
            return Ok(false);
        }
        self.scopes.has_read_ahead = true;
        let starts = self.share_starts();
        if starts.is_empty() {
            return Ok(false);
        }
        let mut shares: Vec<_> = starts.iter().map(|&start| self.share_from(start)).collect();
        let mut outcomes = self.read_beside(&mut shares, block);
        outcomes.remove(0)?;
        for (share, outcome) in shares.into_iter().zip(outcomes) {
            let follows = self.cursor == share.start && self.scopes.values.are_closed();
            let printed = self.aliases.printed + share.parser.aliases.printed;
            if !(follows && outcome.is_ok() && share.parser.is_self_contained() && self.may_print(printed)) {
                break;
            }
            self.aliases.printed = printed;
            self.adopt(share, block);
        }
        Ok(true)
    }

    /// Reads up to the first share while the shares are read. The first outcome is this parser's own.
    fn read_beside(&mut self, shares: &mut [Share<'a>], block: Block) -> Vec<Result> {
        let workers = &self.cx.shared.workers;
        let ends: Vec<_> = shares.iter().map(|share| share.start).chain([self.text.len()]).collect();
        let others = shares.iter_mut().map(|share| (Mutex::new(&mut share.parser), share.block));
        let jobs: Vec<_> = std::iter::once((Mutex::new(self), block)).chain(others).zip(ends).collect();
        workers.map(&jobs, |((parser, block), end)| {
            parser.lock().unwrap_or_else(PoisonError::into_inner).ops_before(*end, *block)
        })
    }

    /// Whether an isolated op that is no module comes next, in custom form.
    fn is_at_function(&self) -> bool {
        let def = self.peek_keyword().and_then(|name| self.cx.registry().op(name));
        def.is_some_and(|def| def.has(Trait::IsolatedFromAbove) && !def.has(Trait::SymbolTable))
    }

    /// Where the shares after this parser's own start, in rising order.
    fn share_starts(&self) -> Vec<usize> {
        let text = self.text.as_bytes();
        let length = self.rest().len();
        if length < 2 * SMALLEST_SHARE || !self.scopes.values.are_closed() {
            return Vec::new();
        }
        let line_start = memrchr(b'\n', &text[..self.cursor]).map_or(0, |line_break| line_break + 1);
        let name = self.peek_keyword().unwrap_or_default();
        let opening = [b"\n", &text[line_start..self.cursor], name.as_bytes(), b" "].concat();
        let count = self.cx.shared.threads.get().min(length / SMALLEST_SHARE);
        let start_in = |share: usize| {
            let [from, to] = [share, share + 1].map(|share| self.cursor + share * (length / count));
            Some(from + memmem::find(&text[from..to], &opening)? + 1 + (self.cursor - line_start))
        };
        (1..count).filter_map(start_in).collect()
    }

    fn share_from(&self, start: usize) -> Share<'a> {
        let mut parser = Parser {
            cursor: start,
            token_end: start,
            line: self.line.clone(),
            aliases: self.aliases.clone(),
            identities: Default::default(),
            ir: Ir::new(self.cx),
            scopes: Scopes { current: self.scopes.current, has_read_ahead: true, ..Scopes::default() },
            ..*self
        };
        parser.aliases.printed = 0;
        Share { block: parser.ir.new_block(), parser, start }
    }

    /// Reads ops up to `end`, or up to something that is no op.
    fn ops_before(&mut self, end: usize, block: Block) -> Result {
        while self.cursor < end && (starts_keyword(self.byte(0)) || matches!(self.byte(0), b'%' | b'"')) {
            self.op(block)?;
        }
        Ok(())
    }

    /// Whether nothing that has been read can name, or be named by, anything in another share.
    fn is_self_contained(&self) -> bool {
        self.scopes.values.are_closed() && self.identities.is_empty()
    }

    fn adopt(&mut self, share: Share<'a>, block: Block) {
        let mut reader = share.parser;
        reader.replace_stand_ins();
        let shift = self.ir.append(reader.ir);
        while let Some(op) = shift.block(share.block).first_op(&self.ir) {
            self.ir.move_op(op, InsertPoint::End(block));
        }
        for (located, alias, mark) in reader.scopes.deferred_locations {
            let located = match located {
                Located::Op(op) => Located::Op(shift.op(op)),
                Located::Argument(value) => Located::Argument(shift.value(value)),
            };
            self.scopes.deferred_locations.push((located, alias, mark));
        }
        self.cursor = reader.cursor;
        self.token_end = reader.token_end;
        self.line = reader.line;
    }
}
