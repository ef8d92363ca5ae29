//! Reads locations.

use super::{Mark, Parser};
use crate::{Location, Result};

/// The `loc(...)` after an op or argument, which may name an alias that the file defines later.
#[derive(Clone, Copy, Debug)]
pub(super) enum TrailingLocation<'a> {
    Known(Location),
    Deferred { alias: &'a str, mark: Mark },
}

impl<'a> Parser<'a> {
    /// Reads `loc(...)` if it comes next.
    pub(super) fn trailing_location(&mut self) -> Result<Option<TrailingLocation<'a>>> {
        todo!()
    }

    /// The location that a deferred alias names, once the whole file is read.
    pub(super) fn deferred_location(&self, _alias: &str, _mark: Mark) -> Result<Location> {
        todo!()
    }
}
