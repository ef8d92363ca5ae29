//! What unseen callers may make overlap, and the attributes that rule it out.

use tessir_ir_core::{Ident, Type, Value};

/// The user's promise that an argument overlaps neither itself nor other memory, wherever either is written.
pub const NOALIAS: &str = "llvm.noalias";

/// Marks the arguments of a function that an entry test has found apart from each other and injective.
#[doc(hidden)]
pub const TESTED: &str = "tessir.apart";

/// Lists, on a function, the globals from which its [`TESTED`] arguments are apart too.
#[doc(hidden)]
pub const TESTED_GLOBALS: &str = "tessir.apart_from";

/// The buffers of a function that its callers may make overlap, where that can change what it computes.
#[derive(Clone, Debug)]
pub struct PossibleOverlaps {
    /// The arguments in order, and then the globals.
    pub buffers: Vec<OutsideBuffer>,
    /// Whether the function stays within the sizes and strides of these buffers, so that their ranges can be tested.
    pub stays_in_bounds: bool,
    /// Whether these buffers are the only way to their memory while the function runs, once they are apart.
    pub is_closed: bool,
}

/// A buffer that may overlap the others of its [`PossibleOverlaps`].
#[derive(Clone, Copy, Debug)]
pub struct OutsideBuffer {
    /// Which buffer it is.
    pub source: Source,
    /// Its memref type.
    pub ty: Type,
    /// Whether the function may write or free it.
    pub is_written: bool,
    /// Whether it is written, and only its sizes and strides at run time tell whether it is injective.
    pub may_overlap_itself: bool,
}

/// Where a function gets a buffer that others know too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// It is this argument.
    Argument(Value),
    /// It is the global of this name.
    Global(Ident),
}
