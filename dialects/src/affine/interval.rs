//! The values that an index can take, as far as constants and loop bounds tell.
//!
//! This is interval arithmetic over the definitions of the index. In `affine.for %i = 0 to 10 step 4`, `%i` lies in
//! `0..=8`, and `%i floordiv 4 + 1` in `1..=3`. The bounds always hold, but the index need not reach them.

use tessir_ir_core::affine::{AffineExpr, BinaryOp, ExprKind};
use tessir_ir_core::{Ir, Value};

use super::role::dim_op;
use super::{AppliedMap, Apply, LoopRange};

/// How many definitions one question may look at. Bounds that depend on bounds would otherwise make it exponential.
const BUDGET: usize = 32;

/// Inclusive bounds on an index. Like all affine reasoning, they assume that no expression overflows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    low: Option<i64>,
    high: Option<i64>,
}

impl Interval {
    /// The bounds of an index value.
    pub fn of(ir: &Ir, value: Value) -> Self {
        Search { ir, budget: BUDGET }.value(value)
    }

    /// The bounds of `expr`, an expression over the operands of `applied`.
    pub fn of_expr(ir: &Ir, applied: &AppliedMap, expr: AffineExpr) -> Self {
        Search { ir, budget: BUDGET }.expr(expr, applied.dims_and_symbols(ir))
    }

    /// The bounds of a constant.
    pub fn point(value: i64) -> Self {
        Self { low: Some(value), high: Some(value) }
    }

    /// The least value, if one is known.
    pub fn low(self) -> Option<i64> {
        self.low
    }

    /// The greatest value, if one is known.
    pub fn high(self) -> Option<i64> {
        self.high
    }

    /// The value, if there is only one.
    pub fn as_point(self) -> Option<i64> {
        if self.low == self.high { self.low } else { None }
    }

    /// Whether no value is less than `bound`.
    pub fn is_at_least(self, bound: i64) -> bool {
        self.low.is_some_and(|low| low >= bound)
    }

    /// Whether no value is greater than `bound`.
    pub fn is_at_most(self, bound: i64) -> bool {
        self.high.is_some_and(|high| high <= bound)
    }

    /// The bounds of `self op rhs`.
    #[must_use]
    pub fn combine(self, op: BinaryOp, rhs: Self) -> Self {
        let sum = |a: Option<i64>, b: Option<i64>| a?.checked_add(b?);
        match (op, rhs.as_point()) {
            (BinaryOp::Add, _) => Self { low: sum(self.low, rhs.low), high: sum(self.high, rhs.high) },
            (BinaryOp::Mod, _) => Self { low: Some(0), high: sum(rhs.high, Some(-1)) },
            (BinaryOp::Mul, Some(factor)) => self.map_monotone(factor, |bound| bound.checked_mul(factor)),
            (_, Some(divisor)) => self.map_monotone(divisor, |bound| op.evaluate(bound, divisor)),
            _ => Self { low: (self.is_at_least(0) && rhs.is_at_least(0)).then_some(0), high: None },
        }
    }

    /// The image under a function that rises if `slope` is positive, and falls if it is negative.
    fn map_monotone(self, slope: i64, function: impl Fn(i64) -> Option<i64>) -> Self {
        let low = self.low.and_then(&function);
        let high = self.high.and_then(&function);
        if slope < 0 { Self { low: high, high: low } } else { Self { low, high } }
    }
}

type Operands<'a> = (&'a [Value], &'a [Value]);

struct Search<'a> {
    ir: &'a Ir,
    budget: usize,
}

impl Search<'_> {
    fn value(&mut self, value: Value) -> Interval {
        let ir = self.ir;
        if let Some(constant) = value.constant_int(ir) {
            Interval::point(constant)
        } else if let Some(apply) = Apply::defining(ir, value) {
            self.results(&apply.applied(ir)).next().unwrap_or_default()
        } else if let Some(range) = LoopRange::of_induction_variable(ir, value) {
            self.induction_variable(&range)
        } else {
            Interval { low: dim_op(ir, value).map(|_| 0), high: None }
        }
    }

    fn induction_variable(&mut self, range: &LoopRange) -> Interval {
        let low = self.results(&range.lower).filter_map(Interval::low).max();
        let high = self.results(&range.upper).filter_map(|bound| bound.high?.checked_sub(1)).min();
        match (range.lower.as_constant(self.ir), high) {
            (Some(first), Some(high)) if first <= high => {
                Interval { low, high: Some(high - (high.abs_diff(first) % range.step.unsigned_abs()) as i64) }
            }
            _ => Interval { low, high },
        }
    }

    /// The bounds of as many results as the budget allows.
    fn results(&mut self, applied: &AppliedMap) -> impl Iterator<Item = Interval> {
        applied.results(self.ir).iter().map_while(|&result| {
            let cost = if result.as_constant(self.ir).is_some() { 0 } else { 1 + result.size(self.ir) / 16 };
            self.budget = self.budget.checked_sub(cost)?;
            Some(self.expr(result, applied.dims_and_symbols(self.ir)))
        })
    }

    fn expr(&mut self, expr: AffineExpr, (dims, symbols): Operands<'_>) -> Interval {
        expr.fold(self.ir, |kind: ExprKind<Interval>| match kind {
            ExprKind::Dim(position) => self.value(dims[position as usize]),
            ExprKind::Symbol(position) => self.value(symbols[position as usize]),
            ExprKind::Constant(value) => Interval::point(value),
            ExprKind::Binary(op, lhs, rhs) => lhs.combine(op, rhs),
        })
    }
}

/// Dividends larger than this are left alone, as each division of a long chain would walk all before it.
const MAX_DIVIDEND_SIZE: usize = 256;

/// Simplifies `expr`, and resolves the divisions whose outcome the operands' bounds decide.
pub(super) fn simplify_within(ir: &Ir, expr: AffineExpr, dims: &[Value], symbols: &[Value]) -> AffineExpr {
    if expr.size(ir) == 1 {
        return expr;
    }
    let resolved = expr.fold(ir, |kind| match kind {
        ExprKind::Dim(position) => ir.dim_expr(position as usize),
        ExprKind::Symbol(position) => ir.symbol_expr(position as usize),
        ExprKind::Constant(value) => ir.constant_expr(value),
        ExprKind::Binary(op, lhs, rhs) => {
            resolve_division(ir, op, lhs, rhs, (dims, symbols)).unwrap_or_else(|| lhs.binary(ir, op, rhs))
        }
    });
    resolved.simplify(ir)
}

/// `(i * 4 + j) floordiv 4` is `i`, and the remainder is `j`, if `j` stays within `0..4`.
fn resolve_division(
    ir: &Ir,
    op: BinaryOp,
    lhs: AffineExpr,
    rhs: AffineExpr,
    operands: Operands<'_>,
) -> Option<AffineExpr> {
    if matches!(op, BinaryOp::Add | BinaryOp::Mul) || lhs.size(ir) > MAX_DIVIDEND_SIZE {
        return None;
    }
    let divisor = rhs.as_constant(ir).filter(|&divisor| divisor > 0)?;
    let form = lhs.linear_form(ir)?;
    let mut quotient = ir.constant_expr(0);
    let mut rest = ir.constant_expr(form.constant());
    for &(atom, coefficient) in form.terms() {
        let atom = atom.to_expr(ir);
        if coefficient % divisor == 0 {
            quotient = quotient.add(ir, atom.mul(ir, coefficient / divisor));
        } else {
            rest = rest.add(ir, atom.mul(ir, coefficient));
        }
    }
    let rounding = if op == BinaryOp::CeilDiv { op } else { BinaryOp::FloorDiv };
    let bounds = Search { ir, budget: BUDGET }.expr(rest, operands);
    let carry = bounds.combine(rounding, Interval::point(divisor)).as_point()?;
    Some(if op == BinaryOp::Mod { rest.sub(ir, carry.checked_mul(divisor)?) } else { quotient.add(ir, carry) })
}
