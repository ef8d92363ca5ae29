//! The IR of tessir: storage, types, attributes, op definitions and MLIR's text form.

pub mod affine;
mod attributes;
mod context;
mod diagnostic;
mod enums;
mod id;
mod interner;
mod location;
mod number;
mod parse;
mod print;
mod registry;
mod types;

pub use attributes::{Attr, AttrKind, Blob, NamedAttr, Resource};
pub use context::{Context, Ident};
pub use diagnostic::{Diagnostic, Note, Result, Severity};
pub use enums::{EnumDef, EnumStorage};
pub use id::{Id, SideTable};
pub use location::{Location, LocationKind, Position};
pub use number::{ApFloat, ApInt, Elements, FloatFormat, Rounding, Scalar};
pub use parse::{Brackets, Mark, ParseOptions, Parser};
pub use print::{PrintOptions, Printer};
pub use registry::{Dialect, Registry};
pub use types::{Extent, Signedness, Type, TypeKind};

/// How deeply regions, and within them attributes, types and parentheses, may nest in a text.
///
/// It leaves room for 1,000 levels inside a module, a function and the like.
pub const MAX_NESTING: usize = 1_024;
