//! Reads a long block on several threads: the functions of a module, or the body of one large function.
//!
//! The text is cut into shares at lines that are indented as the block's ops are. Each share gets a parser and an IR
//! of its own, in which a value from before the cut looks like a forward reference:
//!
//! ```mlir
//! %a = arith.addi %x, %x : i32
//! // The cut. The share reads `%a` as a placeholder, which is replaced when the share joins the block.
//! %b = arith.muli %a, %a : i32
//! ```
//!
//! A cut is a guess, which odd indentation can mislead. So a share is adopted only if the text before it ends where it
//! starts, and its names agree with those in scope there. Any other share, and any with an error, is read again in
//! order. The invariant is that no result depends on the cuts, not even the order of a value's uses.

use std::sync::{Mutex, PoisonError};

use memchr::{memchr_iter, memrchr};

use super::{Located, Scopes};
use crate::parse::{Parser, starts_keyword};
use crate::{Block, InsertPoint, Ir, Result};

/// A block is tried on several threads once this much of its text has been read.
const LONG_BLOCK: usize = 32 << 10;
/// Less text than this is read in less time than it takes to hand it to another thread.
const SMALLEST_SHARE: usize = 128 << 10;
/// An attempt that fails may have scanned the whole file, so only so many are made.
const MAX_FAILURES: usize = 8;

/// A block that is being read.
pub(super) struct OpenBlock {
    block: Block,
    progress: Progress,
}

#[derive(Clone, Copy)]
enum Progress {
    Empty,
    /// The first op is at this offset.
    Started(usize),
    /// Threads have been tried.
    Tried,
}

impl OpenBlock {
    pub(super) fn new(block: Block) -> Self {
        Self { block, progress: Progress::Empty }
    }
}

/// A parser for a later part of the text, with an IR of its own.
struct Share<'a> {
    parser: Parser<'a>,
    start: usize,
    /// Holds the ops until they move to their own block.
    block: Block,
}

fn starts_op(byte: u8) -> bool {
    starts_keyword(byte) || matches!(byte, b'%' | b'"')
}

impl<'a> Parser<'a> {
    /// Appends the next op to the block; or, if the block is long, as many ops as several threads can read.
    #[inline]
    pub(super) fn next_ops(&mut self, open: &mut OpenBlock) -> Result {
        match open.progress {
            Progress::Empty => open.progress = Progress::Started(self.cursor),
            Progress::Started(start) if self.cursor - start >= LONG_BLOCK => {
                open.progress = Progress::Tried;
                return self.read_ahead(open.block);
            }
            _ => {}
        }
        self.op(open.block)
    }

    /// Reads at least one op.
    fn read_ahead(&mut self, block: Block) -> Result {
        let failures = self.scopes.failed_read_aheads;
        if failures >= MAX_FAILURES || self.cx.shared.workers.count() == 1 || !starts_op(self.byte(0)) {
            return self.op(block);
        }
        let Some((starts, end)) = self.cuts() else {
            self.scopes.failed_read_aheads += 1;
            return self.op(block);
        };
        // The threads are busy now, so no block within is cut.
        self.scopes.failed_read_aheads = MAX_FAILURES;
        let mut shares: Vec<_> = starts.into_iter().map(|start| self.share_from(start)).collect();
        let mut outcomes = self.read_beside(&mut shares, block, end);
        outcomes.remove(0)?;
        let mut finished = shares.into_iter().zip(outcomes);
        let adopts_all = finished.all(|(share, outcome)| outcome.is_ok() && self.adopt(share, block).is_some());
        self.scopes.failed_read_aheads = failures + usize::from(!adopts_all);
        Ok(())
    }

    /// Where the shares after this parser's own start, in rising order, and where the last one ends.
    fn cuts(&self) -> Option<(Vec<usize>, usize)> {
        let text = self.text.as_bytes();
        let line_start = memrchr(b'\n', &text[..self.cursor])? + 1;
        let indent = &text[line_start..self.cursor];
        if !indent.trim_ascii().is_empty() {
            return None;
        }
        let end = self.last_line_of_block(indent.len());
        let count = self.cx.shared.workers.count().min((end - self.cursor) / SMALLEST_SHARE);
        let length = (end - self.cursor).checked_div(count)?;
        let is_op_line = |line: &usize| {
            let after_indent = text[*line..].strip_prefix(indent).and_then(|rest| rest.first());
            after_indent.is_some_and(|&byte| starts_op(byte))
        };
        // A cut far from its ideal place means that one op is most of the text. It is better to cut within that op.
        let cut_near = |ideal: usize| line_starts(text, ideal, ideal + length / 2).find(is_op_line);
        let lines = (1..count).filter_map(|share| cut_near(self.cursor + share * length));
        let starts: Vec<usize> = lines.map(|line| line + indent.len()).collect();
        (!starts.is_empty()).then_some((starts, end))
    }

    /// The start of the last line before one that is indented by less than `indent`.
    ///
    /// The shares stop there, as the terminator may name blocks that they do not know.
    fn last_line_of_block(&self, indent: usize) -> usize {
        let text = self.text.as_bytes();
        if indent == 0 {
            return text.len();
        }
        let is_indented = |line: &usize| {
            let margin = text[*line..].iter().take(indent);
            margin.take_while(|&&byte| byte != b'\n').all(u8::is_ascii_whitespace)
        };
        line_starts(text, self.cursor, text.len()).take_while(is_indented).last().unwrap_or(self.cursor)
    }

    fn share_from(&self, start: usize) -> Share<'a> {
        let mut parser = Parser {
            cursor: start,
            token_end: start,
            line: self.line.clone(),
            aliases: self.aliases.clone(),
            identities: Default::default(),
            ir: Ir::new(self.cx),
            scopes: Scopes { current: self.scopes.current, failed_read_aheads: MAX_FAILURES, ..Scopes::default() },
            ..*self
        };
        parser.aliases.printed = 0;
        Share { block: parser.ir.new_block(), parser, start }
    }

    /// Reads up to the first share while the shares are read. The first outcome is this parser's own.
    fn read_beside(&mut self, shares: &mut [Share<'a>], block: Block, end: usize) -> Vec<Result> {
        let workers = &self.cx.shared.workers;
        let ends: Vec<_> = shares.iter().map(|share| share.start).chain([end]).collect();
        let others = shares.iter_mut().map(|share| (Mutex::new(&mut share.parser), share.block));
        let jobs: Vec<_> = std::iter::once((Mutex::new(self), block)).chain(others).zip(ends).collect();
        workers.map(&jobs, |((parser, block), end)| {
            parser.lock().unwrap_or_else(PoisonError::into_inner).ops_before(*end, *block)
        })
    }

    /// Reads ops up to `end`, or up to something that is no op.
    fn ops_before(&mut self, end: usize, block: Block) -> Result {
        while self.cursor < end && starts_op(self.byte(0)) {
            self.op(block)?;
        }
        Ok(())
    }

    /// Appends the ops of `share` to `block`. `None` if reading them in order could give something else.
    fn adopt(&mut self, share: Share<'a>, block: Block) -> Option<()> {
        let reader = share.parser;
        let printed = self.aliases.printed + reader.aliases.printed;
        if self.cursor != share.start || !reader.identities.is_empty() || !self.may_print(printed) {
            return None;
        }
        let links = self.link_names(&reader)?;

        let shift = self.ir.append(reader.ir);
        while let Some(op) = shift.block(share.block).first_op(&self.ir) {
            self.ir.move_op(op, InsertPoint::End(block));
        }
        self.adopt_names(reader.scopes.values, links, &shift);
        for (located, alias, mark) in reader.scopes.deferred_locations {
            let located = match located {
                Located::Op(op) => Located::Op(shift.op(op)),
                Located::Argument(value) => Located::Argument(shift.value(value)),
            };
            self.scopes.deferred_locations.push((located, alias, mark));
        }
        self.aliases.printed = printed;
        self.cursor = reader.cursor;
        self.token_end = reader.token_end;
        self.line = reader.line;
        Some(())
    }
}

/// The offsets that follow the line breaks between `from` and `to`.
fn line_starts(text: &[u8], from: usize, to: usize) -> impl Iterator<Item = usize> {
    memchr_iter(b'\n', &text[from..to]).map(move |line_break| from + line_break + 1)
}
