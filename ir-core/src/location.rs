//! Where an op came from.

use hashbrown::HashSet;
use smallvec::{SmallVec, smallvec};

use crate::{Attr, AttrKind, Context, Ident};

/// A place in a file. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    file: Ident,
    line: u32,
    column: u32,
}

impl Position {
    /// `file:line:column`.
    pub fn new(file: Ident, line: u32, column: u32) -> Self {
        Self { file, line, column }
    }

    /// The file's name.
    pub fn file(self) -> Ident {
        self.file
    }

    /// The line.
    pub fn line(self) -> u32 {
        self.line
    }

    /// The column, in bytes.
    pub fn column(self) -> u32 {
        self.column
    }
}

/// What a [`Location`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named as in MLIR's language reference")]
pub enum LocationKind {
    /// `unknown`.
    Unknown,
    /// `"file":1:2`.
    Position(Position),
    /// `"file":1:2 to 3:4`.
    Range { start: Position, end_line: u32, end_column: u32 },
    /// `"name"(child)`.
    Name { name: Ident, child: Location },
    /// `callsite(callee at caller)`.
    CallSite { callee: Location, caller: Location },
    /// `fused<metadata>[a, b]`.
    Fused { parts: Box<[Location]>, metadata: Option<Attr> },
}

/// The origin of an op or block argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location(Stored);

/// Nearly every op has a position of its own, so positions are held inline rather than interned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stored {
    Position(Position),
    Other(Option<Attr>),
}

impl From<Position> for Location {
    fn from(position: Position) -> Self {
        Self(Stored::Position(position))
    }
}

impl Location {
    /// No known origin.
    pub const UNKNOWN: Self = Self(Stored::Other(None));

    /// The location that `kind` describes.
    pub fn new(cx: &Context, kind: LocationKind) -> Self {
        match kind {
            LocationKind::Unknown => Self::UNKNOWN,
            LocationKind::Position(position) => position.into(),
            kind => Self(Stored::Other(Some(cx.intern_attr(AttrKind::Location(kind))))),
        }
    }

    /// The location in a `loc(...)` attribute.
    pub fn from_attr(cx: &Context, attr: Attr) -> Option<Self> {
        if let AttrKind::Location(kind) = attr.kind(cx) { Some(Self::new(cx, kind.clone())) } else { None }
    }

    /// The location as a `loc(...)` attribute.
    pub fn to_attr(self, cx: &Context) -> Attr {
        cx.intern_attr(AttrKind::Location(self.kind(cx)))
    }

    /// The attribute that holds the location, unless it is a plain position or unknown.
    pub(crate) fn interned(self) -> Option<Attr> {
        if let Stored::Other(attr) = self.0 { attr } else { None }
    }

    /// The position, if the location is nothing more. It needs no context.
    pub(crate) fn plain_position(self) -> Option<Position> {
        if let Stored::Position(position) = self.0 { Some(position) } else { None }
    }

    /// `file:line:column`, or `<unknown>:0`.
    pub fn to_place(self, cx: &Context) -> String {
        match self.position(cx) {
            Some(at) => format!("{}:{}:{}", at.file().as_str(cx), at.line(), at.column()),
            None => "<unknown>:0".into(),
        }
    }

    /// What the location is.
    pub fn kind(self, cx: &Context) -> LocationKind {
        match self.0 {
            Stored::Position(position) => LocationKind::Position(position),
            Stored::Other(attr) => match attr.map(|attr| attr.kind(cx)) {
                Some(AttrKind::Location(kind)) => kind.clone(),
                _ => LocationKind::Unknown,
            },
        }
    }

    /// The first file position within the location: the one at which a diagnostic is shown.
    pub fn position(self, cx: &Context) -> Option<Position> {
        let mut pending: SmallVec<[Self; 4]> = smallvec![self];
        // Locations share their parts, so there can be exponentially many paths to one.
        let mut searched = HashSet::new();
        while let Some(location) = pending.pop() {
            if location.interned().is_some_and(|attr| !searched.insert(attr)) {
                continue;
            }
            match location.kind(cx) {
                LocationKind::Unknown => {}
                LocationKind::Position(start) | LocationKind::Range { start, .. } => return Some(start),
                LocationKind::Name { child, .. } => pending.push(child),
                LocationKind::CallSite { callee, caller } => pending.extend([caller, callee]),
                LocationKind::Fused { parts, .. } => pending.extend(parts.into_iter().rev()),
            }
        }
        None
    }
}
