//! Expressions as sums of terms, in which like terms meet and cancel.

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::{AffineExpr, BinaryOp, ExprKind, gcd};
use crate::Context;

/// `constant + coefficient * atom + ...`, with distinct atoms and no zero coefficient.
///
/// An atom is a dimension, a symbol, a `floordiv` or `ceildiv` of a simplified dividend, or a semi-affine product or
/// remainder. `x mod 4` is written as `x - (x floordiv 4) * 4`. Dimensions come first, then symbols, both by position,
/// then the other atoms, inner ones first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LinearForm {
    terms: SmallVec<[(AffineExpr, i64); 4]>,
    constant: i64,
}

impl LinearForm {
    /// The atoms with their coefficients.
    pub fn terms(&self) -> &[(AffineExpr, i64)] {
        &self.terms
    }

    /// The constant term.
    pub fn constant(&self) -> i64 {
        self.constant
    }

    /// The value, if there are no atoms.
    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The coefficient of `atom`; 0 if it does not occur.
    pub fn coefficient(&self, atom: AffineExpr) -> i64 {
        self.terms.iter().find(|term| term.0 == atom).map_or(0, |term| term.1)
    }

    /// The sum as an expression.
    pub fn to_expr(&self, cx: &Context) -> AffineExpr {
        let terms = self.terms.iter().map(|&(atom, coefficient)| atom.mul(cx, coefficient));
        match terms.reduce(|sum, term| sum.add(cx, term)) {
            Some(sum) => sum.add(cx, self.constant),
            None => cx.constant_expr(self.constant),
        }
    }

    fn of_atom(atom: AffineExpr) -> Self {
        Self { terms: smallvec![(atom, 1)], constant: 0 }
    }

    fn of_constant(constant: i64) -> Self {
        Self { terms: SmallVec::new(), constant }
    }

    /// Leaves like terms apart, so that a long sum is sorted once rather than at each `+`.
    fn plus(mut self, other: Self) -> Option<Self> {
        self.terms.extend(other.terms);
        self.constant = self.constant.checked_add(other.constant)?;
        Some(self)
    }

    fn map_numbers(mut self, change: impl Fn(i64) -> Option<i64>) -> Option<Self> {
        for number in self.terms.iter_mut().map(|term| &mut term.1).chain([&mut self.constant]) {
            *number = change(*number)?;
        }
        Some(self)
    }

    fn times(self, factor: i64) -> Option<Self> {
        self.map_numbers(|number| number.checked_mul(factor))
    }

    /// The greatest divisor of `divisor` that divides every coefficient and the constant.
    fn common_divisor(&self, divisor: i64) -> i64 {
        let numbers = self.terms.iter().map(|term| term.1).chain([self.constant]);
        numbers.fold(divisor.unsigned_abs(), |common, number| gcd(common, number.unsigned_abs())) as i64
    }
}

/// What becomes of `x mod 4`.
#[derive(Clone, Copy, PartialEq)]
enum Remainders {
    /// `x - (x floordiv 4) * 4`, which can cancel with the quotient.
    Expanded,
    /// An atom, which is shorter if nothing cancels.
    Kept,
}

/// Turns an expression into a [`LinearForm`], bottom up. Each step fails on overflow.
struct Flattener<'a> {
    cx: &'a Context,
    remainders: Remainders,
    /// The compound atoms, numbered as they were met: ids depend on thread timing and must not order anything.
    ranks: HashMap<AffineExpr, u32>,
}

impl Flattener<'_> {
    fn step(&mut self, kind: ExprKind<LinearForm>) -> Option<LinearForm> {
        match kind {
            ExprKind::Dim(position) => Some(LinearForm::of_atom(self.cx.dim_expr(position as usize))),
            ExprKind::Symbol(position) => Some(LinearForm::of_atom(self.cx.symbol_expr(position as usize))),
            ExprKind::Constant(value) => Some(LinearForm::of_constant(value)),
            ExprKind::Binary(BinaryOp::Add, lhs, rhs) => lhs.plus(rhs),
            ExprKind::Binary(op, lhs, rhs) => {
                let lhs = self.collect_terms(lhs)?;
                let rhs = self.collect_terms(rhs)?;
                match (op, lhs.as_constant(), rhs.as_constant()) {
                    (BinaryOp::Mul, _, Some(factor)) => lhs.times(factor),
                    (BinaryOp::Mul, Some(factor), _) => rhs.times(factor),
                    (BinaryOp::Mod, ..) if self.remainders == Remainders::Kept => {
                        self.opaque(op, &lhs, rhs.to_expr(self.cx))
                    }
                    (BinaryOp::Mod, _, Some(modulus @ 1..)) => {
                        let quotient = self.quotient(BinaryOp::FloorDiv, lhs.clone(), modulus)?;
                        lhs.plus(quotient.times(-modulus)?)
                    }
                    (_, _, Some(divisor @ 1..)) => self.quotient(op, lhs, divisor),
                    _ => self.opaque(op, &lhs, rhs.to_expr(self.cx)),
                }
            }
        }
    }

    fn quotient(&mut self, op: BinaryOp, dividend: LinearForm, divisor: i64) -> Option<LinearForm> {
        let common = dividend.common_divisor(divisor);
        let reduced = dividend.map_numbers(|number| Some(number / common))?;
        if common == divisor {
            return Some(reduced);
        }
        self.split_sum(reduced.to_expr(self.cx).binary(self.cx, op, divisor / common))
    }

    /// `lhs op rhs` as an atom, unless it is an exact division by a symbol: one where every term has that factor.
    fn opaque(&mut self, op: BinaryOp, lhs: &LinearForm, rhs: AffineExpr) -> Option<LinearForm> {
        let cx = self.cx;
        let cofactor = |atom: AffineExpr| match atom.as_binary(cx, BinaryOp::Mul) {
            _ if atom == rhs => Some(cx.constant_expr(1)),
            Some((left, right)) if right == rhs => Some(left),
            Some((left, right)) if left == rhs => Some(right),
            _ => None,
        };
        let may_divide = op != BinaryOp::Mul && lhs.constant == 0 && rhs.as_symbol(cx).is_some();
        let exact_quotient = lhs.terms.iter().try_fold(cx.constant_expr(0), |sum, &(atom, coefficient)| {
            Some(sum.add(cx, cofactor(atom)?.mul(cx, coefficient)))
        });
        match exact_quotient {
            Some(_) if may_divide && op == BinaryOp::Mod => Some(LinearForm::default()),
            Some(quotient) if may_divide => self.split_sum(quotient),
            _ => self.split_sum(lhs.to_expr(cx).binary(cx, op, rhs)),
        }
    }

    /// The terms of an expression whose atoms are simplified already. Building a quotient can make a sum of it.
    fn split_sum(&mut self, sum: AffineExpr) -> Option<LinearForm> {
        let mut form = LinearForm::default();
        let mut pending: SmallVec<[_; 4]> = smallvec![(sum, 1_i64)];
        while let Some((part, scale)) = pending.pop() {
            if let Some(value) = part.as_constant(self.cx) {
                form.constant = form.constant.checked_add(value.checked_mul(scale)?)?;
            } else if let Some((lhs, rhs)) = part.as_binary(self.cx, BinaryOp::Add) {
                pending.extend([(rhs, scale), (lhs, scale)]);
            } else if let Some((lhs, factor)) = part.as_binary_with_constant(self.cx, BinaryOp::Mul) {
                pending.push((lhs, scale.checked_mul(factor)?));
            } else {
                let next_rank = self.ranks.len() as u32;
                self.ranks.entry(part).or_insert(next_rank);
                form.terms.push((part, scale));
            }
        }
        Some(form)
    }

    /// Sorts the terms, merges like ones and drops those that cancel.
    fn collect_terms(&self, mut form: LinearForm) -> Option<LinearForm> {
        form.terms.sort_by_key(|&(atom, _)| match atom.kind(self.cx) {
            ExprKind::Dim(position) => (0, position),
            ExprKind::Symbol(position) => (1, position),
            _ => (2, self.ranks[&atom]),
        });
        let mut merged = LinearForm::of_constant(form.constant);
        for like in form.terms.chunk_by(|a, b| a.0 == b.0) {
            let coefficient = like.iter().try_fold(0_i64, |sum, term| sum.checked_add(term.1))?;
            if coefficient != 0 {
                merged.terms.push((like[0].0, coefficient));
            }
        }
        Some(merged)
    }
}

impl AffineExpr {
    /// The expression as a sum of terms, unless a coefficient overflows or the form would be vastly larger.
    pub fn linear_form(self, cx: &Context) -> Option<LinearForm> {
        self.flatten(cx, Remainders::Expanded)
    }

    fn flatten(self, cx: &Context, remainders: Remainders) -> Option<LinearForm> {
        // Each `mod` writes its dividend twice, so nested ones double the size at every level.
        let size_limit = 16 * self.size(cx) + 256;
        let mut flattener = Flattener { cx, remainders, ranks: HashMap::new() };
        let mut step = |kind| {
            let form = flattener.step(kind).ok_or(())?;
            let is_too_large = form.terms.last().is_some_and(|term| term.0.size(cx) > size_limit);
            if is_too_large { Err(()) } else { Ok(form) }
        };
        let form = self.try_fold(cx, &mut step).ok()?;
        flattener.collect_terms(form)
    }

    /// An equal expression in which like terms are merged and ordered as in a [`LinearForm`].
    #[must_use]
    pub fn simplify(self, cx: &Context) -> Self {
        if self.size(cx) == 1 {
            return self;
        }
        let rebuilt = |remainders| self.flatten(cx, remainders).map(|form| form.to_expr(cx));
        match rebuilt(Remainders::Expanded) {
            Some(expanded) if expanded.size(cx) < self.size(cx) || expanded == self => expanded,
            expanded => {
                expanded.into_iter().chain(rebuilt(Remainders::Kept)).min_by_key(|e| e.size(cx)).unwrap_or(self)
            }
        }
    }
}
