//! Memref layouts as affine maps and as strides.

use super::{AffineExpr, AffineMap, BinaryOp, ExprKind};
use crate::{Context, Extent};

impl Context {
    /// `(d0, d1)[s0, s1] -> (d0 * s1 + d1 + s0)`: a symbol stands for the offset and for each stride that is dynamic.
    pub fn strided_map(&self, strides: &[Extent], offset: Extent) -> AffineMap {
        let mut symbols = 0;
        let mut expr_of = |extent: Extent| match extent.fixed() {
            Some(value) => self.constant_expr(value),
            None => {
                symbols += 1;
                self.symbol_expr(symbols - 1)
            }
        };
        let mut address = expr_of(offset);
        for (dim, &stride) in strides.iter().enumerate() {
            address = address.add(self, self.dim_expr(dim).mul(self, expr_of(stride)));
        }
        self.affine_map(strides.len(), symbols, [address])
    }
}

impl AffineMap {
    /// The strides and offset of the memref layout that this map is, if it is a strided one.
    pub(crate) fn strides_and_offset(self, cx: &Context) -> Option<(Vec<Extent>, Extent)> {
        let [address] = *self.results(cx) else { return None };
        let mut strides = vec![Extent::new(0); self.dim_count(cx)];
        let mut offset = Extent::new(0);
        let extent_of = |symbolic: AffineExpr| Extent::from(symbolic.as_constant(cx));
        let mut pending = vec![(address.simplify(cx), Extent::new(1))];
        while let Some((part, scale)) = pending.pop() {
            match part.kind(cx) {
                _ if part.is_symbolic(cx) => offset = offset + extent_of(part) * scale,
                ExprKind::Dim(dim) => strides[dim as usize] = strides[dim as usize] + scale,
                ExprKind::Binary(BinaryOp::Add, lhs, rhs) => pending.extend([(lhs, scale), (rhs, scale)]),
                ExprKind::Binary(BinaryOp::Mul, lhs, rhs) if rhs.is_symbolic(cx) => {
                    pending.push((lhs, scale * extent_of(rhs)));
                }
                _ => return None,
            }
        }
        Some((strides, offset))
    }
}
