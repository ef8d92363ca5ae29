//! Arithmetic on offsets, sizes and strides, which makes an op only where the result is not static.

use tessir_ir_core::{Builder, Extent, Ir, Value};

use super::sign::is_non_negative;
use super::{AddI, MaxSI, MinSI, MulI, index_constant};
use crate::geometry::{Mixed, Slice};

impl Mixed {
    /// The value, or a new constant.
    pub fn to_value(self, builder: &mut Builder<'_>) -> Value {
        match self {
            Self::Static(number) => index_constant(builder, number),
            Self::Dynamic(value) => value,
        }
    }

    /// The sum. An op is made only if need be.
    pub fn add(self, builder: &mut Builder<'_>, other: Self) -> Self {
        let known = match (self.constant(builder), other.constant(builder)) {
            (Some(0), _) => return other,
            (_, Some(0)) => return self,
            (lhs, rhs) => Extent::from(lhs) + Extent::from(rhs),
        };
        if let Some(sum) = known.fixed() {
            return Self::Static(sum);
        }
        let lhs = self.to_value(builder);
        let rhs = other.to_value(builder);
        AddI::build(builder, lhs, rhs).result(builder).into()
    }

    /// The product. An op is made only if need be.
    pub fn mul(self, builder: &mut Builder<'_>, other: Self) -> Self {
        let known = match (self.constant(builder), other.constant(builder)) {
            (Some(1), _) => return other,
            (_, Some(1)) => return self,
            (lhs, rhs) => Extent::from(lhs) * Extent::from(rhs),
        };
        if let Some(product) = known.fixed() {
            return Self::Static(product);
        }
        let lhs = self.to_value(builder);
        let rhs = other.to_value(builder);
        MulI::build(builder, lhs, rhs).result(builder).into()
    }

    /// The product of all `factors`.
    pub fn product(builder: &mut Builder<'_>, factors: &[Self]) -> Self {
        factors.iter().fold(Self::Static(1), |product, &factor| product.mul(builder, factor))
    }

    /// The lesser of the two, read as signed.
    pub fn min(self, builder: &mut Builder<'_>, other: Self) -> Self {
        if let (Some(lhs), Some(rhs)) = (self.constant(builder), other.constant(builder)) {
            return lhs.min(rhs).into();
        }
        let lhs = self.to_value(builder);
        let rhs = other.to_value(builder);
        MinSI::build(builder, lhs, rhs).result(builder).into()
    }

    /// The greater of the two, read as signed.
    pub fn max(self, builder: &mut Builder<'_>, other: Self) -> Self {
        if let (Some(lhs), Some(rhs)) = (self.constant(builder), other.constant(builder)) {
            return lhs.max(rhs).into();
        }
        let lhs = self.to_value(builder);
        let rhs = other.to_value(builder);
        MaxSI::build(builder, lhs, rhs).result(builder).into()
    }

    /// Whether it is known to be at least 0.
    pub fn is_non_negative(self, ir: &Ir) -> bool {
        match self {
            Self::Static(number) => number >= 0,
            Self::Dynamic(value) => is_non_negative(ir, value),
        }
    }
}

impl Slice {
    /// The slice of the whole that `inner` is, which is a slice of this one's part that lacks the `dropped` dimensions.
    #[must_use]
    pub fn compose(&self, builder: &mut Builder<'_>, dropped: &[bool], inner: &Self) -> Self {
        let mut composed = self.clone();
        for (inner_dim, dim) in (0..dropped.len()).filter(|&dim| !dropped[dim]).enumerate() {
            let shift = inner.offsets[inner_dim].mul(builder, self.strides[dim]);
            composed.offsets[dim] = self.offsets[dim].add(builder, shift);
            composed.sizes[dim] = inner.sizes[inner_dim];
            composed.strides[dim] = inner.strides[inner_dim].mul(builder, self.strides[dim]);
        }
        composed
    }
}
