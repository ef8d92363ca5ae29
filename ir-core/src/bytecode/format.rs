//! The numbers that the format assigns.

use crate::{FloatFormat, Signedness};

/// The bytes that start every file of bytecode.
pub const MAGIC: &[u8] = b"ML\xEFR";
/// Fills the gap before aligned data.
pub(super) const PADDING: u8 = 0xCB;
/// Set in a section's first byte if an alignment follows its length.
pub(super) const SECTION_IS_ALIGNED: u8 = 0x80;

/// The versions of the format, each named after what it brought.
pub(super) mod version {
    pub const DIALECT_VERSIONS: u64 = 1;
    pub const SECTIONS_FOR_ISOLATED_REGIONS: u64 = 2;
    pub const USE_ORDERS: u64 = 3;
    pub const OPTIONAL_ARGUMENT_LOCATIONS: u64 = 4;
    pub const PROPERTIES: u64 = 5;
    pub const PACKED_SEGMENT_SIZES: u64 = 6;
    pub const LATEST: u64 = PACKED_SEGMENT_SIZES;
}

/// The bits that say which parts an op has.
pub(super) mod has {
    pub const ATTRIBUTES: u8 = 0x01;
    pub const RESULTS: u8 = 0x02;
    pub const OPERANDS: u8 = 0x04;
    pub const SUCCESSORS: u8 = 0x08;
    pub const REGIONS: u8 = 0x10;
    pub const USE_ORDERS: u8 = 0x20;
    pub const PROPERTIES: u8 = 0x40;
    pub const ANY: u8 = 0x7F;
}

/// Declares an enum whose cases are numbered from zero.
macro_rules! codes {
    ($(#[$doc:meta])* $name:ident { $($case:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum $name { $($case),* }

        impl $name {
            pub(super) const ALL: &[Self] = &[$(Self::$case),*];

            pub(super) fn from_code(code: u64) -> Option<Self> {
                Self::ALL.get(usize::try_from(code).ok()?).copied()
            }
        }
    };
}

codes! {
    Section {
        Strings, Dialects, Entries, EntrySizes, Ops, Resources, ResourceSizes, DialectVersion, Properties,
    }
}

codes! {
    ResourceKind { Blob, Bool, String }
}

codes! {
    /// The builtin attributes. MLIR 22 knows those up to `Range`, and writes the others as text.
    AttrCode {
        Array, Dictionary, String, TypedString, FlatSymbolRef, SymbolRef, Type, Unit, Integer, Float, CallSite,
        Position, Fused, FusedWithMetadata, NamedLocation, UnknownLocation, DenseResource, DenseArray, Dense,
        DenseStrings, Sparse, Distinct, Range, AffineMap, IntegerSet, Strided,
    }
}

codes! {
    /// The builtin types that MLIR 22 knows. The codes of [`LATER_FLOATS`] follow.
    TypeCode {
        Integer, Index, Function, BF16, F16, F32, F64, F80, F128, Complex, MemRef, MemRefInSpace, None, Tensor,
        EncodedTensor, Tuple, UnrankedMemRef, UnrankedMemRefInSpace, UnrankedTensor, Vector, ScalableVector,
    }
}

pub(super) const FLOATS: [(TypeCode, FloatFormat); 6] = [
    (TypeCode::BF16, FloatFormat::BF16),
    (TypeCode::F16, FloatFormat::F16),
    (TypeCode::F32, FloatFormat::F32),
    (TypeCode::F64, FloatFormat::F64),
    (TypeCode::F80, FloatFormat::F80),
    (TypeCode::F128, FloatFormat::F128),
];

/// The types that have codes in MLIR 24, and are text in MLIR 22.
pub(super) const LATER_FLOATS: [&str; 12] = [
    "tf32",
    "f8E5M2",
    "f8E4M3",
    "f8E4M3FN",
    "f8E5M2FNUZ",
    "f8E4M3FNUZ",
    "f8E4M3B11FNUZ",
    "f8E3M4",
    "f4E2M1FN",
    "f6E2M3FN",
    "f6E3M2FN",
    "f8E8M0FNU",
];

/// By the two low bits of an integer type's number.
pub(super) const SIGNEDNESS: [Signedness; 3] = [Signedness::Signless, Signedness::Signed, Signedness::Unsigned];
