//! Reads locations.

use hashbrown::HashSet;

use super::{Mark, Parser};
use crate::{Attr, Context, Ident, Location, LocationKind, Position, Result};

/// The `loc(...)` after an op or argument, which may name an alias that the file defines later.
#[derive(Clone, Copy, Debug)]
pub(super) enum TrailingLocation<'a> {
    Known(Location),
    Deferred { alias: &'a str, mark: Mark },
}

impl<'a> Parser<'a> {
    /// Reads `loc(...)` if it comes next.
    #[inline]
    pub(super) fn trailing_location(&mut self) -> Result<Option<TrailingLocation<'a>>> {
        if !self.eat("loc") {
            return Ok(None);
        }
        self.punctuation("(", "in location")?;
        let mark = self.mark();
        let location = match self.byte(0) {
            b'#' => TrailingLocation::Deferred { alias: self.prefixed_name()?, mark },
            _ => TrailingLocation::Known(self.location_instance()?),
        };
        self.punctuation(")", "in location")?;
        Ok(Some(match location {
            TrailingLocation::Deferred { alias, .. } if self.aliases.attr(alias).is_some() => {
                TrailingLocation::Known(self.deferred_location(alias, mark)?)
            }
            location => location,
        }))
    }

    /// The location that a deferred alias names, once the whole file is read.
    pub(super) fn deferred_location(&self, alias: &str, mark: Mark) -> Result<Location> {
        let attr = self.aliases.attr(alias);
        self.as_location(attr.ok_or_else(|| self.error_at(mark, "operation location alias was never defined"))?, mark)
    }

    /// Reads `loc(...)` as an attribute, given that the keyword comes next.
    pub(super) fn inline_location(&mut self) -> Result<Location> {
        self.keyword()?;
        self.punctuation("(", "in inline location")?;
        let location = self.location_instance()?;
        self.punctuation(")", "in inline location")?;
        Ok(location)
    }

    fn as_location(&self, attr: Attr, mark: Mark) -> Result<Location> {
        Location::from_attr(self.cx, attr)
            .ok_or_else(|| self.error_at(mark, format!("expected location, but found '{}'", attr.to_text(self.cx))))
    }

    fn location_instance(&mut self) -> Result<Location> {
        let start = self.mark();
        let kind = match self.byte(0) {
            b'#' => return self.attr().and_then(|attr| self.as_location(attr, start)),
            b'"' => self.named_or_file_location()?,
            _ if self.eat("unknown") => LocationKind::Unknown,
            _ if self.eat("callsite") => self.inside(Self::call_site_location)?,
            _ if self.eat("fused") => self.inside(Self::fused_location)?,
            _ => return Err(self.expected("location instance")),
        };
        Ok(Location::new(self.cx, kind))
    }

    fn named_or_file_location(&mut self) -> Result<LocationKind> {
        let name = self.quoted_name()?;
        if self.eat(":") {
            return self.file_location(name);
        }
        let mut child = Location::UNKNOWN;
        if self.eat("(") {
            child = self.inside(Self::location_instance)?;
            self.punctuation(")", "after child location of NameLoc")?;
        }
        Ok(LocationKind::Name { name, child })
    }

    /// Reads `1`, `1:2`, `1:2 to :4` or `1:2 to 3:4`.
    fn file_location(&mut self, file: Ident) -> Result<LocationKind> {
        let line = self.coordinate("line")?;
        let column = if self.eat(":") { self.coordinate("column")? } else { 0 };
        let start = Position::new(file, line, column);
        if !self.eat("to") {
            return Ok(LocationKind::Position(start));
        }
        let end_line = if self.byte(0).is_ascii_digit() { self.coordinate("line")? } else { line };
        if !self.eat(":") {
            return Err(self.expected("either integer or `:` post `to` in FileLineColRange"));
        }
        let end_column = self.coordinate("column")?;
        let is_point = (end_line, end_column) == (line, column);
        Ok(if is_point { LocationKind::Position(start) } else { LocationKind::Range { start, end_line, end_column } })
    }

    fn coordinate(&mut self, axis: &str) -> Result<u32> {
        let start = self.mark();
        let number = self.integer().ok().and_then(|number| number.try_into().ok());
        number.ok_or_else(|| self.error_at(start, format!("expected integer {axis} number in FileLineColRange")))
    }

    fn call_site_location(&mut self) -> Result<LocationKind> {
        self.punctuation("(", "in callsite location")?;
        let callee = self.location_instance()?;
        self.punctuation("at", "in callsite location")?;
        let caller = self.location_instance()?;
        self.punctuation(")", "in callsite location")?;
        Ok(LocationKind::CallSite { callee, caller })
    }

    fn fused_location(&mut self) -> Result<LocationKind> {
        let mut metadata = None;
        if self.eat("<") {
            metadata = Some(self.attr()?);
            self.punctuation(">", "after fused location metadata")?;
        }
        self.punctuation("[", "in fused location")?;
        let parts = if self.is_at("]") { Vec::new() } else { self.separated(Self::location_instance)? };
        self.punctuation("]", "in fused location")?;
        Ok(fuse(self.cx, parts, metadata))
    }
}

/// The one form of a fused location: flat, with no unknown or repeated part, and not a mere wrapper.
fn fuse(cx: &Context, written: Vec<Location>, metadata: Option<Attr>) -> LocationKind {
    let mut parts = Vec::new();
    for part in written {
        match part.kind(cx) {
            LocationKind::Fused { parts: inner, metadata: same } if same == metadata => parts.extend(inner),
            _ => parts.push(part),
        }
    }
    let mut seen = HashSet::<_>::from_iter([Location::UNKNOWN]);
    parts.retain(|&part| seen.insert(part));
    if parts.is_empty() {
        parts.push(Location::UNKNOWN);
    }
    match parts[..] {
        [only] if metadata.is_none() => only.kind(cx),
        _ => LocationKind::Fused { parts: parts.into(), metadata },
    }
}
