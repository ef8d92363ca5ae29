#![doc = include_str!("../README.md")]

pub mod affine;
mod attributes;
mod block_table;
pub mod builtin;
pub mod bytecode;
mod cfg;
mod context;
pub mod define;
mod diagnostic;
mod dominance;
mod effects;
mod enums;
mod id;
mod interner;
mod ir;
mod linear;
mod location;
mod number;
mod parse;
pub mod pass;
mod print;
mod registry;
mod resources;
mod rewrite;
mod shares;
mod source;
mod symbols;
mod types;
mod verify;
mod workers;

pub use attributes::{Attr, AttrKind, NamedAttr};
pub use cfg::{Edge, Predecessors};
pub use context::{Context, Ident};
pub use define::{OpDef, Trait};
pub use diagnostic::{Diagnostic, Note, Result, Severity};
pub use dominance::DominatorTree;
pub use effects::EffectKind;
pub use enums::{EnumDef, EnumStorage};
pub use id::{Id, SideTable};
pub use ir::{Block, Builder, Definition, InsertPoint, Ir, Mapping, Op, OpState, Region, Use, Value};
pub use linear::{Coefficient, Linear};
pub use location::{Location, LocationKind, Position};
pub use number::{ApFloat, ApInt, Elements, FloatFormat, Rounding, Scalar};
pub use parse::{Argument, Brackets, Mark, Operand, ParseOptions, Parser};
pub use print::{EntryArguments, PrintOptions, Printer, Terminator};
pub use registry::{AttrSite, Dialect, Registry};
pub use resources::{Blob, Resource};
pub use rewrite::{Changed, Folded, VisitOrder};
pub use source::{Excerpt, ReadError, Source};
pub use symbols::{Symbols, Visibility};
pub use types::{Extent, Signedness, Type, TypeKind};

/// How deeply regions, and within them attributes, types and parentheses, may nest in a file.
///
/// It leaves room for 1,000 levels inside a module, a function and the like.
pub const MAX_NESTING: usize = 1_024;
