//! Writes locations.

use super::Printer;
use super::aliases::Subject;
use crate::{Location, LocationKind, Position};

impl Printer<'_> {
    /// Called before an op is written: MLIR numbers the alias of an op's location ahead of those within the op.
    #[inline]
    pub(super) fn announce_location(&mut self, location: Location) {
        if self.options.debug_info {
            self.deferring_aliases(|p| p.mention(|p| p.location(location)));
        }
    }

    /// Writes the ` loc(...)` after an op, if locations are printed.
    #[inline]
    pub(super) fn trailing_location(&mut self, location: Location) -> &mut Self {
        if self.options.debug_info {
            self.deferring_aliases(|p| p.text(" loc(").location(location).text(")"));
        }
        self
    }

    /// Writes the ` loc(...)` after a block argument, if locations are printed. It gets an alias, yet is spelled out.
    #[inline]
    pub(super) fn argument_location(&mut self, location: Location) -> &mut Self {
        if self.options.debug_info {
            let kind = location.kind(self.cx);
            self.mention(|p| p.location(location)).text(" loc(").location_in_full(&kind).text(")");
        }
        self
    }

    fn location(&mut self, location: Location) -> &mut Self {
        let kind = location.kind(self.cx);
        if self.options.local_scope {
            return self.location_in_full(&kind);
        }
        self.subject(Subject::Attr(location.to_attr(self.cx)), |p| p.text("loc(").location_in_full(&kind).text(")"))
    }

    /// Writes what stands within `loc(...)`.
    pub(super) fn location_in_full(&mut self, kind: &LocationKind) -> &mut Self {
        match *kind {
            LocationKind::Unknown => self.text("unknown"),
            LocationKind::Position(position) => self.position(position),
            LocationKind::Range { start, end_line, end_column } => {
                self.position(start).text(" to ");
                if end_line != start.line() {
                    self.integer(end_line.into());
                }
                self.text(":").integer(end_column.into())
            }
            LocationKind::Name { name, child } => {
                self.string(name.as_str(self.cx).as_bytes());
                if child == Location::UNKNOWN { self } else { self.text("(").location(child).text(")") }
            }
            LocationKind::CallSite { callee, caller } => {
                self.text("callsite(").location(callee).text(" at ").location(caller).text(")")
            }
            LocationKind::Fused { ref parts, metadata } => {
                self.text("fused");
                if let Some(metadata) = metadata {
                    self.text("<").attr(metadata).text(">");
                }
                self.text("[").separated(parts.iter().copied(), Self::location).text("]")
            }
        }
    }

    fn position(&mut self, position: Position) -> &mut Self {
        self.string(position.file().as_str(self.cx).as_bytes());
        self.text(":").integer(position.line().into()).text(":").integer(position.column().into())
    }
}
