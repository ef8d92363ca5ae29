//! Indices as sums of multiples of the program's values.

use smallvec::SmallVec;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{affine, arith};
use tessir_ir_core::affine::{BinaryOp, ExprKind};
use tessir_ir_core::{Ir, Value};

/// How many ops are looked through for one index.
const MAX_OPS: usize = 12;

/// A constant plus multiples of values. Arithmetic gives `None` on overflow.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Linear {
    constant: i64,
    /// Sorted by value, with no zero coefficient.
    terms: SmallVec<[(Value, i64); 1]>,
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Self {
        Self { constant, terms: SmallVec::new() }
    }
}

impl Linear {
    pub(super) fn of(ir: &Ir, index: Mixed) -> Self {
        match index {
            Mixed::Static(constant) => constant.into(),
            Mixed::Dynamic(value) => Self::of_value(ir, value, &mut { MAX_OPS }),
        }
    }

    fn of_value(ir: &Ir, value: Value, budget: &mut usize) -> Self {
        let known = value.constant_int(ir).map(Self::from).or_else(|| Self::unfold(ir, value, budget));
        known.unwrap_or_else(|| Self { constant: 0, terms: [(value, 1)].into() })
    }

    fn unfold(ir: &Ir, value: Value, budget: &mut usize) -> Option<Self> {
        *budget = budget.checked_sub(1)?;
        let op = value.defining_op(ir)?;
        let mut operand = |position: usize| Self::of_value(ir, op.operands(ir)[position], budget);
        match op.def(ir) {
            def if def == arith::AddI::DEF => operand(0).plus_multiple(&operand(1), 1),
            def if def == arith::SubI::DEF => operand(0).plus_multiple(&operand(1), -1),
            def if def == arith::MulI::DEF => operand(0).times(&operand(1)),
            _ => {
                let map = affine::Apply::cast(ir, op)?.map(ir);
                let mut combine = |kind: ExprKind<Self>| match kind {
                    ExprKind::Dim(dim) => Some(operand(dim as usize)),
                    ExprKind::Symbol(symbol) => Some(operand(map.dim_count(ir) + symbol as usize)),
                    ExprKind::Constant(constant) => Some(constant.into()),
                    ExprKind::Binary(BinaryOp::Add, lhs, rhs) => lhs.plus_multiple(&rhs, 1),
                    ExprKind::Binary(BinaryOp::Mul, lhs, rhs) => lhs.times(&rhs),
                    ExprKind::Binary(..) => None,
                };
                map.results(ir).first()?.try_fold(ir, &mut |kind| combine(kind).ok_or(())).ok()
            }
        }
    }

    pub(super) fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub(super) fn symbols(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().map(|&(symbol, _)| symbol)
    }

    pub(super) fn coefficient(&self, symbol: Value) -> i64 {
        self.terms.iter().find(|term| term.0 == symbol).map_or(0, |term| term.1)
    }

    /// `self + factor * other`.
    pub(super) fn plus_multiple(&self, other: &Self, factor: i64) -> Option<Self> {
        let mut sum = self.clone();
        sum.constant = sum.constant.checked_add(other.constant.checked_mul(factor)?)?;
        for &(symbol, coefficient) in &other.terms {
            let added = coefficient.checked_mul(factor)?;
            match sum.terms.binary_search_by_key(&symbol, |term| term.0) {
                Ok(position) => sum.terms[position].1 = sum.terms[position].1.checked_add(added)?,
                Err(position) => sum.terms.insert(position, (symbol, added)),
            }
        }
        sum.terms.retain(|term| term.1 != 0);
        Some(sum)
    }

    /// The product, if one side is constant.
    pub(super) fn times(&self, other: &Self) -> Option<Self> {
        let (variable, factor) = if other.terms.is_empty() { (self, other) } else { (other, self) };
        Self::from(0).plus_multiple(variable, factor.as_constant()?)
    }

    /// `self - other`, if that is constant.
    pub(super) fn constant_difference(&self, other: &Self) -> Option<i64> {
        if self.terms == other.terms { self.constant.checked_sub(other.constant) } else { None }
    }
}
