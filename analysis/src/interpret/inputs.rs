//! Seeded arguments for a function.

use tessir_ir_core::{ApFloat, ApInt, Attr, Context, Extent, Scalar, Type};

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

    pub(super) fn of_type(&mut self, ty: Type) -> Option<Attr> {
        let cx = self.cx;
        let Some(element) = ty.element(cx) else { return Some(cx.scalar_attr(self.scalar(ty)?, ty)) };
        let shape = ty.shape(cx).unwrap_or(&[Extent::DYNAMIC]).iter();
        let sizes: Vec<_> = shape.map(|size| Extent::new(size.fixed().unwrap_or(self.dynamic_size))).collect();
        let tensor = cx.tensor_type(&sizes, element);
        let count = tensor.element_count(cx).filter(|&count| count <= LARGEST_INPUT)?;
        cx.dense_attr(tensor, (0..count).map_while(|_| self.scalar(element)))
    }

    fn scalar(&mut self, ty: Type) -> Option<Scalar> {
        if let Some(format) = ty.float_format(self.cx) {
            return Some(ApFloat::from_f64(format, self.random.f64() * 4.0 - 2.0).into());
        }
        let range = if ty == Type::INDEX { 0..self.dynamic_size } else { self.smallest_integer..9 };
        Some(ApInt::from_i64(ty.bit_width(self.cx)?, self.random.i64(range)).into())
    }
}
