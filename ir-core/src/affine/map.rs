//! Affine maps.

use super::{AffineExpr, ExprKind};
use crate::{Attr, AttrKind, Context};

/// An interned `affine_map<...>` attribute: a list of expressions over some dimensions and symbols.
///
/// ```
/// use tessir_ir_core::{Attr, Context};
///
/// let cx = Context::default();
/// let index = cx.dim_expr(0);
/// let split = cx.affine_map(1, 0, [index.floor_div(&cx, 4), index.modulo(&cx, 4)]);
/// assert_eq!(split.evaluate(&cx, &[9]), Some(vec![2, 1]));
///
/// let transposed = cx.projection_map(2, [1, 0]).compose(&cx, split);
/// assert_eq!(Attr::from(transposed).to_text(&cx), "affine_map<(d0) -> (d0 mod 4, d0 floordiv 4)>");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap(pub(crate) Attr);

impl From<AffineMap> for Attr {
    fn from(map: AffineMap) -> Self {
        map.0
    }
}

impl Context {
    /// `(d0, ...)[s0, ...] -> (results)`. The results may use only that many dimensions and symbols.
    pub fn affine_map(&self, dims: usize, symbols: usize, results: impl IntoIterator<Item = AffineExpr>) -> AffineMap {
        let results: Box<[_]> = results.into_iter().collect();
        debug_assert!(results.iter().all(|e| e.dims_needed(self) <= dims && e.symbols_needed(self) <= symbols));
        AffineMap(self.intern_attr(AttrKind::AffineMap { dims: dims as u32, symbols: symbols as u32, results }))
    }

    /// `(d0, d1) -> (d0, d1)`.
    pub fn identity_map(&self, dims: usize) -> AffineMap {
        self.projection_map(dims, 0..dims)
    }

    /// `() -> (value)`.
    pub fn constant_map(&self, value: i64) -> AffineMap {
        self.affine_map(0, 0, [self.constant_expr(value)])
    }

    /// The map from `dims` dimensions to those at `positions`: a permutation, if each is listed once.
    pub fn projection_map(&self, dims: usize, positions: impl IntoIterator<Item = usize>) -> AffineMap {
        self.affine_map(dims, 0, positions.into_iter().map(|position| self.dim_expr(position)))
    }

    /// `(d0, d1, d2) -> (d1, d2)`: the last `results` of `dims` dimensions.
    pub fn minor_identity_map(&self, dims: usize, results: usize) -> AffineMap {
        self.projection_map(dims, dims.saturating_sub(results)..dims)
    }
}

impl AffineMap {
    #[inline]
    fn parts(self, cx: &Context) -> (usize, usize, &[AffineExpr]) {
        match self.0.kind(cx) {
            AttrKind::AffineMap { dims, symbols, results } => (*dims as usize, *symbols as usize, results),
            _ => unreachable!("an `AffineMap` is made only of a map attribute"),
        }
    }

    /// The number of dimensions.
    pub fn dim_count(self, cx: &Context) -> usize {
        self.parts(cx).0
    }

    /// The number of symbols.
    pub fn symbol_count(self, cx: &Context) -> usize {
        self.parts(cx).1
    }

    /// The number of dimensions and symbols together.
    pub fn input_count(self, cx: &Context) -> usize {
        let (dims, symbols, _) = self.parts(cx);
        dims + symbols
    }

    /// The results.
    #[inline]
    pub fn results(self, cx: &Context) -> &[AffineExpr] {
        self.parts(cx).2
    }

    /// The value of a map whose only result is a constant.
    pub fn as_constant(self, cx: &Context) -> Option<i64> {
        if let [result] = self.results(cx) { result.as_constant(cx) } else { None }
    }

    /// Whether the results are the dimensions, in order.
    pub fn is_identity(self, cx: &Context) -> bool {
        let (dims, _, results) = self.parts(cx);
        results.iter().map(|result| result.kind(cx)).eq((0..dims as u32).map(ExprKind::Dim))
    }

    /// Whether the results are the last dimensions, in order.
    pub fn is_minor_identity(self, cx: &Context) -> bool {
        self == cx.minor_identity_map(self.dim_count(cx), self.results(cx).len())
    }

    /// The position of each result, if all are distinct dimensions and there are no symbols.
    pub fn as_projected_permutation(self, cx: &Context) -> Option<Vec<usize>> {
        let (dims, 0, results) = self.parts(cx) else { return None };
        let mut is_taken = vec![false; dims];
        let mut take = |&dim: &usize| !std::mem::replace(&mut is_taken[dim], true);
        results.iter().map(|result| result.as_dim(cx).filter(&mut take)).collect()
    }

    /// Whether the results are distinct dimensions and there are no symbols.
    pub fn is_projected_permutation(self, cx: &Context) -> bool {
        self.as_projected_permutation(cx).is_some()
    }

    /// Whether the results are all the dimensions, in any order.
    pub fn is_permutation(self, cx: &Context) -> bool {
        self.results(cx).len() == self.dim_count(cx) && self.is_projected_permutation(cx)
    }

    /// The map that recovers each dimension from the first result that is that dimension, if each has one.
    pub fn inverse_permutation(self, cx: &Context) -> Option<Self> {
        let (dims, _, results) = self.parts(cx);
        let mut sources = vec![None; dims];
        for (position, result) in results.iter().enumerate() {
            if let Some(dim) = result.as_dim(cx) {
                sources[dim].get_or_insert(position);
            }
        }
        Some(cx.projection_map(results.len(), sources.into_iter().collect::<Option<Vec<_>>>()?))
    }

    /// Whether any result uses the dimension at `position`.
    pub fn uses_dim(self, cx: &Context, position: usize) -> bool {
        self.results(cx).iter().any(|result| result.uses_dim(cx, position))
    }

    /// The map with the same inputs and other results.
    #[must_use]
    pub fn with_results(self, cx: &Context, results: impl IntoIterator<Item = AffineExpr>) -> Self {
        let (dims, symbols, _) = self.parts(cx);
        cx.affine_map(dims, symbols, results)
    }

    /// `self` applied to the results of `inner`, which must be as many as the dimensions of `self`.
    ///
    /// The symbols of `self` come before those of `inner`.
    #[must_use]
    pub fn compose(self, cx: &Context, inner: Self) -> Self {
        let (_, symbols, results) = self.parts(cx);
        let (inner_dims, inner_symbols, inner_results) = inner.parts(cx);
        let inputs: Vec<_> = inner_results.iter().map(|result| result.shift(cx, 0, symbols)).collect();
        let results = results.iter().map(|result| result.substitute(cx, &inputs, &[]));
        cx.affine_map(inner_dims, symbols + inner_symbols, results)
    }

    /// The map with each result [simplified](AffineExpr::simplify).
    #[must_use]
    pub fn simplify(self, cx: &Context) -> Self {
        self.with_results(cx, self.results(cx).iter().map(|result| result.simplify(cx)))
    }

    /// The [value](AffineExpr::evaluate) of each result, given the dimensions and then the symbols.
    pub fn evaluate<C: FromIterator<i64>>(self, cx: &Context, inputs: &[i64]) -> Option<C> {
        let (dims, _, results) = self.parts(cx);
        let (dims, symbols) = inputs.split_at_checked(dims)?;
        results.iter().map(|result| result.evaluate(cx, dims, symbols)).collect()
    }
}
