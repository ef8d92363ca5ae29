//! Seeded arguments for a function.

use tessir_ir_core::{ApFloat, ApInt, Context, Extent, FloatFormat, Type};

use super::layout::element_count;
use crate::array::{Array, ElementType, Number};

/// Inputs are not made larger than this, whatever a signature asks for.
const LARGEST_INPUT: i64 = 1 << 24;

/// Makes inputs that most programs accept: small integers, moderate floats, and one value for all dynamic sizes.
pub(super) struct Inputs<'a> {
    cx: &'a Context,
    random: fastrand::Rng,
    dynamic_size: i64,
    /// Every other seed avoids negative numbers, which a program may use as indices.
    smallest_integer: i64,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(cx: &'a Context, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self {
            cx,
            dynamic_size: random.i64(4..8),
            smallest_integer: if seed.is_multiple_of(2) { 0 } else { -8 },
            random,
        }
    }

    pub(super) fn of_type(&mut self, ty: Type) -> Option<Array> {
        let element = ElementType::of(self.cx, ty)?;
        let unknown_rank: &[Extent] =
            if ty.is_tensor(self.cx) || ty.is_memref(self.cx) { &[Extent::DYNAMIC] } else { &[] };
        let extents = ty.shape(self.cx).unwrap_or(unknown_rank);
        let sizes: Vec<_> = extents.iter().map(|size| size.fixed().unwrap_or(self.dynamic_size)).collect();
        if sizes.iter().any(|&size| size > LARGEST_INPUT) || element_count(&sizes) > LARGEST_INPUT {
            return None;
        }
        let shape: Vec<_> = sizes.iter().map(|&size| size as usize).collect();
        let numbers = (0..element_count(&sizes)).map(|_| Some(self.number(element)));
        Some(Array::from_numbers(element, &shape, numbers))
    }

    fn number(&mut self, element: ElementType) -> Number {
        match element {
            ElementType::Float(format) => Number::Real(self.float(format).into()),
            ElementType::Complex(format) => Number::Complex([self.float(format), self.float(format)]),
            ElementType::Index => Number::Real(ApInt::from_i64(64, self.random.i64(0..self.dynamic_size)).into()),
            ElementType::Integer { width, .. } => {
                Number::Real(ApInt::from_i64(width, self.random.i64(self.smallest_integer..9)).into())
            }
        }
    }

    fn float(&mut self, format: FloatFormat) -> ApFloat {
        ApFloat::from_f64(format, self.random.f64() * 4.0 - 2.0)
    }
}
