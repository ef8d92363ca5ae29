//! Conditions on buffers, for which ops are made only if the answer is not known.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::{bufferization, memref, scf};
use tessir_ir_core::{Builder, Ir, Type, Value};

/// Which op frees a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    Memref,
    Bufferization,
}

/// A condition that is known at compile time, or an `i1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flag {
    Known(bool),
    Computed(Value),
}

impl Flag {
    pub(crate) const FALSE: Self = Self::Known(false);
    pub(crate) const TRUE: Self = Self::Known(true);

    pub(crate) fn of(ir: &Ir, condition: Value) -> Self {
        condition.constant_int(ir).map_or(Self::Computed(condition), |bit| Self::Known(bit != 0))
    }

    pub(crate) fn compare(builder: &mut Builder, lhs: Value, predicate: IntPredicate, rhs: Value) -> Self {
        Self::Computed(arith::CmpI::build(builder, lhs, rhs, predicate).result(builder))
    }

    /// Whether two memrefs lie in the same allocation.
    pub(crate) fn same_allocation(builder: &mut Builder, one: Value, other: Value) -> Self {
        if one == other {
            return Self::TRUE;
        }
        let addresses = [one, other].map(|memref| address_of(builder, memref));
        let mut is_same = Self::compare(builder, addresses[0], IntPredicate::Eq, addresses[1]);
        // A `memref.view` has an address of its own, somewhere among the bytes that it views.
        for (bytes, start, inner) in [(one, addresses[0], addresses[1]), (other, addresses[1], addresses[0])] {
            if can_be_viewed(builder, bytes.ty(builder)) {
                let distance = arith::SubI::build(builder, inner, start).result(builder);
                let length = memref::dim(builder, bytes, 0).to_value(builder);
                let is_within = Self::compare(builder, distance, IntPredicate::Ult, length);
                is_same = is_same.or(builder, is_within);
            }
        }
        is_same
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

    /// Has `body` run if the flag holds.
    pub(crate) fn then(self, builder: &mut Builder, body: impl FnOnce(&mut Builder)) {
        match self {
            Self::FALSE => {}
            Self::TRUE => body(builder),
            Self::Computed(holds) => _ = scf::If::with_then(builder, holds, body),
        }
    }

    /// Frees the allocation of `buffer` if the flag holds.
    pub(crate) fn free(self, builder: &mut Builder, buffer: Value, spelling: Spelling) {
        if spelling == Spelling::Bufferization && self != Self::FALSE {
            let allocation = allocation_of(builder, buffer);
            let condition = self.to_value(builder);
            bufferization::Dealloc::build(builder, &[allocation], &[condition], &[], &[]);
            return;
        }
        self.then(builder, |builder| {
            let allocation = allocation_of(builder, buffer);
            memref::Dealloc::build(builder, allocation);
        });
    }
}

/// The aligned pointer of `memref`, as an index.
pub(crate) fn address_of(builder: &mut Builder, memref: Value) -> Value {
    memref::ExtractAlignedPointerAsIndex::build(builder, memref).result(builder)
}

/// Whether a memref of type `ty` can be the source of a `memref.view`.
pub(crate) fn can_be_viewed(ir: &Ir, ty: Type) -> bool {
    ty.rank(ir) == Some(1) && ty.element(ir) == Some(Type::I8) && ty.layout(ir).is_none()
}

/// A memref with a layout may be a part of its allocation, which is what a free must get.
fn allocation_of(builder: &mut Builder, buffer: Value) -> Value {
    let ty = buffer.ty(builder);
    let is_whole = ty.layout(builder).is_none()
        || ty.strides_and_offset(builder).is_none()
        || memref::Alloc::defining(builder, buffer).is_some();
    if is_whole { buffer } else { memref::ExtractStridedMetadata::create(builder, buffer).base_buffer(builder) }
}
