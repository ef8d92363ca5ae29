//! Conditions on buffers, for which ops are made only if the answer is not known.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::{memref, scf};
use tessir_ir_core::{Builder, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flag {
    Known(bool),
    Computed(Value),
}

impl Flag {
    pub(crate) const FALSE: Self = Self::Known(false);
    pub(crate) const TRUE: Self = Self::Known(true);

    /// Whether two memrefs lie in the same allocation.
    pub(crate) fn same_allocation(builder: &mut Builder, one: Value, other: Value) -> Self {
        if one == other {
            return Self::TRUE;
        }
        let [one, other] =
            [one, other].map(|memref| memref::ExtractAlignedPointerAsIndex::build(builder, memref).result(builder));
        Self::Computed(arith::CmpI::build(builder, one, other, IntPredicate::Eq).result(builder))
    }

    pub(crate) fn and(self, builder: &mut Builder, other: Self) -> Self {
        match (self, other) {
            (Self::FALSE, _) | (_, Self::FALSE) => Self::FALSE,
            (Self::TRUE, only) | (only, Self::TRUE) => only,
            (Self::Computed(lhs), Self::Computed(rhs)) => {
                Self::Computed(arith::AndI::build(builder, lhs, rhs).result(builder))
            }
        }
    }

    pub(crate) fn or(self, builder: &mut Builder, other: Self) -> Self {
        match (self, other) {
            (Self::TRUE, _) | (_, Self::TRUE) => Self::TRUE,
            (Self::FALSE, only) | (only, Self::FALSE) => only,
            (Self::Computed(lhs), Self::Computed(rhs)) => {
                Self::Computed(arith::OrI::build(builder, lhs, rhs).result(builder))
            }
        }
    }

    /// Whether this holds and `other` does not.
    pub(crate) fn and_not(self, builder: &mut Builder, other: Self) -> Self {
        match (self, other) {
            (Self::FALSE, _) | (_, Self::TRUE) => Self::FALSE,
            (_, Self::FALSE) => self,
            (_, Self::Computed(value)) => {
                let ones = arith::bool_constant(builder, true);
                let negated = arith::XOrI::build(builder, value, ones).result(builder);
                self.and(builder, Self::Computed(negated))
            }
        }
    }

    pub(crate) fn to_value(self, builder: &mut Builder) -> Value {
        match self {
            Self::Known(holds) => arith::bool_constant(builder, holds),
            Self::Computed(value) => value,
        }
    }

    /// Frees the allocation of `buffer` if the flag holds.
    pub(crate) fn free(self, builder: &mut Builder, buffer: Value) {
        match self {
            Self::FALSE => {}
            Self::TRUE => free_allocation(builder, buffer),
            Self::Computed(holds) => _ = scf::If::with_then(builder, holds, |builder| free_allocation(builder, buffer)),
        }
    }
}

/// A memref with a layout may be a part of its allocation, which is what `memref.dealloc` must get.
fn free_allocation(builder: &mut Builder, buffer: Value) {
    let ty = buffer.ty(builder);
    let is_whole = ty.layout(builder).is_none()
        || ty.strides_and_offset(builder).is_none()
        || memref::Alloc::defining(builder, buffer).is_some();
    let allocation =
        if is_whole { buffer } else { memref::ExtractStridedMetadata::create(builder, buffer).base_buffer(builder) };
    memref::Dealloc::build(builder, allocation);
}
