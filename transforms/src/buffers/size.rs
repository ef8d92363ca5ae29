//! How many bytes buffers take.

use tessir_ir_core::{Context, Type};

/// The bytes of one element of a memref, if it is a number or a vector. Compiled code pads numbers and the rows of
/// vectors to powers of two.
pub(super) fn element_bytes(cx: &Context, memref: Type) -> Option<u64> {
    let element = memref.element(cx)?;
    if !element.is_vector(cx) {
        return (element.byte_size(cx)? as u64).checked_next_power_of_two();
    }
    let lane_bytes = element.element(cx)?.byte_size(cx)? as u64;
    let mut extents = element.shape(cx)?.iter().rev().map(|extent| extent.raw() as u64);
    let row_bytes = extents.next().unwrap_or(1).checked_mul(lane_bytes)?.checked_next_power_of_two()?;
    extents.try_fold(row_bytes, u64::checked_mul)
}

/// The bytes of all elements of a memref of static shape.
pub(super) fn static_bytes(cx: &Context, memref: Type) -> Option<u64> {
    let count = u64::try_from(memref.element_count(cx)?).ok()?;
    element_bytes(cx, memref)?.checked_mul(count)
}
