//! An affine map together with the values that it is applied to.

use smallvec::SmallVec;
use tessir_ir_core::affine::{AffineExpr, AffineMap, BinaryOp, ExprKind};
use tessir_ir_core::{Builder, Context, Ir, Value};

use super::{Apply, Composer, DelinearizeIndex};
use crate::arith;

/// An affine map with its operands: first the dimensions, then the symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AppliedMap {
    map: AffineMap,
    operands: SmallVec<[Value; 4]>,
}

impl AppliedMap {
    /// `map` applied to one operand for each of its inputs.
    pub fn new(map: AffineMap, operands: &[Value]) -> Self {
        Self { map, operands: operands.into() }
    }

    /// `() -> (value)`.
    pub fn constant(cx: &Context, value: i64) -> Self {
        Self::new(cx.constant_map(value), &[])
    }

    /// `(d0, d1) -> (d0, d1)` applied to `dims`.
    pub fn identity(cx: &Context, dims: &[Value]) -> Self {
        Self::new(cx.identity_map(dims.len()), dims)
    }

    /// `()[s0] -> (s0)` applied to `value`.
    pub fn symbol(cx: &Context, value: Value) -> Self {
        Self::new(cx.affine_map(0, 1, [cx.symbol_expr(0)]), &[value])
    }

    /// The map.
    pub fn map(&self) -> AffineMap {
        self.map
    }

    /// The dimensions and then the symbols.
    pub fn operands(&self) -> &[Value] {
        &self.operands
    }

    /// The dimensions, and apart from them the symbols.
    pub fn dims_and_symbols(&self, cx: &Context) -> (&[Value], &[Value]) {
        self.operands.split_at(self.map.dim_count(cx))
    }

    /// The results of the map.
    pub fn results<'a>(&self, cx: &'a Context) -> &'a [AffineExpr] {
        self.map.results(cx)
    }

    /// The value of a map whose only result is a constant.
    pub fn as_constant(&self, cx: &Context) -> Option<i64> {
        self.map.as_constant(cx)
    }

    /// The operand that `expr` is, if it is a lone dimension or symbol.
    pub fn operand_of(&self, cx: &Context, expr: AffineExpr) -> Option<Value> {
        let position = expr.as_dim(cx).or_else(|| Some(self.map.dim_count(cx) + expr.as_symbol(cx)?))?;
        Some(self.operands[position])
    }

    /// Other expressions over the same operands.
    #[must_use]
    pub fn with_results(&self, cx: &Context, results: impl IntoIterator<Item = AffineExpr>) -> Self {
        Self { map: self.map.with_results(cx, results), operands: self.operands.clone() }
    }

    /// The same results in the simplest form: see [`Composer`].
    #[must_use]
    pub fn composed(&self, ir: &Ir) -> Self {
        let mut composer = Composer::new();
        let results = composer.import(ir, self);
        composer.finish(ir, results)
    }

    /// The [composed](Self::composed) form, if that is another.
    pub fn simplified(&self, ir: &Ir) -> Option<Self> {
        let composed = self.composed(ir);
        let simpler = composed.with_digits_joined(ir).unwrap_or(composed);
        (simpler != *self).then_some(simpler)
    }

    /// The same results from the linear index, if the map puts its digits together again and no division is left over.
    fn with_digits_joined(&self, ir: &Ir) -> Option<Self> {
        if self.operands.iter().all(|&operand| DelinearizeIndex::defining(ir, operand).is_none()) {
            return None;
        }
        let mut composer = Composer::through_digits();
        let results = composer.import(ir, self);
        let joined = composer.finish(ir, results);
        (division_count(ir, joined.map) <= division_count(ir, self.map)).then_some(joined)
    }

    /// The result at `position` as a value: a constant, an operand, or else a composed `affine.apply`.
    pub fn build_result(&self, builder: &mut Builder<'_>, position: usize) -> Value {
        let single = self.with_results(builder, [self.results(builder)[position]]).composed(builder);
        match (single.as_constant(builder), single.operand_of(builder, single.results(builder)[0])) {
            (Some(constant), _) => arith::index_constant(builder, constant),
            (_, Some(operand)) => operand,
            _ => Apply::build(builder, single.operands(), single.map).result(builder),
        }
    }

    /// Each result [as a value](Self::build_result).
    pub fn build_results(&self, builder: &mut Builder<'_>) -> Vec<Value> {
        (0..self.results(builder).len()).map(|position| self.build_result(builder, position)).collect()
    }
}

/// Whether `map` has a value for all inputs, because each divisor is a positive constant.
pub(super) fn is_total(cx: &Context, map: AffineMap) -> bool {
    let mut positive_constant = |kind| match kind {
        ExprKind::Binary(BinaryOp::Mod | BinaryOp::FloorDiv | BinaryOp::CeilDiv, _, false) => Err(()),
        kind => Ok(matches!(kind, ExprKind::Constant(1..))),
    };
    map.results(cx).iter().all(|result| result.try_fold(cx, &mut positive_constant).is_ok())
}

fn division_count(cx: &Context, map: AffineMap) -> usize {
    let count = |kind| match kind {
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Mul, lhs, rhs) => lhs + rhs,
        ExprKind::Binary(_, lhs, rhs) => lhs + rhs + 1,
        _ => 0,
    };
    map.results(cx).iter().map(|result| result.fold::<usize>(cx, count)).sum()
}
