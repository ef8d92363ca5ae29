//! How the elements of a buffer lie in the memory of compiled code, which is as in MLIR's lowering to LLVM.

use tessir_ir_core::{Context, Type, TypeKind};

/// The bytes of a pointer or an index.
const WORD: i64 = 8;

/// No number is aligned to more.
const MAX_NUMBER_ALIGNMENT: u64 = 16;

/// The bytes that an element of a buffer takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryLayout {
    /// With padding, so that it is a multiple of the alignment.
    pub size: i64,
    /// What a new buffer of such elements is aligned to.
    pub alignment: i64,
}

impl MemoryLayout {
    /// The layout of a number, a vector, a memref or a function.
    ///
    /// Each row of a vector is padded to a power of two, and a scalable vector has its least size. A memref is its
    /// descriptor, and a function its address.
    pub fn of(cx: &Context, ty: Type) -> Option<Self> {
        match ty.kind(cx) {
            TypeKind::Vector { element, .. } => {
                let shape = ty.shape(cx)?;
                let (lanes, rows) = shape.split_last().map_or((1, shape), |(lanes, rows)| (lanes.raw(), rows));
                let bits = lanes.unsigned_abs().checked_mul(element.bit_width(cx)?.into())?;
                let row = whole_bytes(bits).next_power_of_two() as i64;
                let size = rows.iter().try_fold(row, |bytes, count| bytes.checked_mul(count.raw()))?;
                Some(Self { size, alignment: row })
            }
            &TypeKind::Complex(part) => {
                let part = Self::of(cx, part)?;
                Some(Self { size: 2 * part.size, ..part })
            }
            // Two pointers and an offset, then the sizes and the strides.
            TypeKind::MemRef { shape, .. } => Some(Self::words(3 + 2 * shape.len())),
            // The rank, and a pointer to the rest.
            TypeKind::UnrankedMemRef { .. } => Some(Self::words(2)),
            TypeKind::Function { .. } => Some(Self::words(1)),
            _ => {
                let bytes = whole_bytes(ty.bit_width(cx)?.into());
                let alignment = bytes.next_power_of_two().min(MAX_NUMBER_ALIGNMENT);
                Some(Self { size: bytes.next_multiple_of(alignment) as i64, alignment: alignment as i64 })
            }
        }
    }

    /// The layout of `count` pointers or indices.
    pub fn words(count: usize) -> Self {
        Self { size: WORD * count as i64, alignment: WORD }
    }
}

/// The distance in bytes between two neighbouring elements of a memref.
pub fn element_bytes(cx: &Context, memref: Type) -> Option<u64> {
    Some(MemoryLayout::of(cx, memref.element(cx)?)?.size.unsigned_abs())
}

/// The bytes of all elements of a memref of static shape.
pub fn static_bytes(cx: &Context, memref: Type) -> Option<u64> {
    let count = u64::try_from(memref.element_count(cx)?).ok()?;
    element_bytes(cx, memref)?.checked_mul(count)
}

fn whole_bytes(bits: u64) -> u64 {
    bits.div_ceil(8).max(1)
}
