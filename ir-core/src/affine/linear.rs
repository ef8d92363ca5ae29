//! Affine expressions as linear forms, in which like terms meet and cancel.
//!
//! `d1 + d0 mod 4 + (d0 floordiv 4) * 4` has the form `d0 + d1`, as `x mod 4` is `x - (x floordiv 4) * 4`.

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::{AffineExpr, BinaryOp, ExprKind, gcd};
use crate::{Context, Linear};

/// What the [linear form](AffineExpr::linear_form) of an expression sums multiples of, in the order of its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    /// The dimension at this position.
    Dim(usize),
    /// The symbol at this position.
    Symbol(usize),
    /// A `floordiv` or `ceildiv` of a simplified dividend, or a semi-affine product or remainder.
    #[non_exhaustive]
    Compound {
        /// Orders the compound atoms of one form, inner ones first. Ids cannot, as they depend on thread timing.
        rank: u32,
        /// The atom as an expression.
        expr: AffineExpr,
    },
}

impl Atom {
    /// The atom that `expr` is, if that is a dimension or a symbol.
    pub fn of_input(cx: &Context, expr: AffineExpr) -> Option<Self> {
        expr.as_dim(cx).map(Self::Dim).or_else(|| expr.as_symbol(cx).map(Self::Symbol))
    }

    /// The position, if this is a dimension.
    pub fn as_dim(self) -> Option<usize> {
        if let Self::Dim(position) = self { Some(position) } else { None }
    }

    /// The atom as an expression.
    pub fn to_expr(self, cx: &Context) -> AffineExpr {
        match self {
            Self::Dim(position) => cx.dim_expr(position),
            Self::Symbol(position) => cx.symbol_expr(position),
            Self::Compound { expr, .. } => expr,
        }
    }
}

impl Linear<Atom> {
    /// The sum as an expression.
    pub fn to_expr(&self, cx: &Context) -> AffineExpr {
        let terms = self.terms().iter().map(|&(atom, coefficient)| atom.to_expr(cx).mul(cx, coefficient));
        match terms.reduce(|sum, term| sum.add(cx, term)) {
            Some(sum) => sum.add(cx, self.constant()),
            None => cx.constant_expr(self.constant()),
        }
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

/// Turns an expression into a linear form, bottom up. A step fails on overflow, or at an atom that is too large.
struct Flattener<'a> {
    cx: &'a Context,
    remainders: Remainders,
    max_atom_size: usize,
    /// The addends of the subexpressions that still await their operator. They stay apart until one needs their total,
    /// so a long sum is sorted once rather than at each `+`.
    addends: SmallVec<[Linear<Atom>; 8]>,
    /// The rank of each compound atom.
    ranks: HashMap<AffineExpr, u32>,
}

impl Flattener<'_> {
    /// Pushes the addends of a subexpression and gives the position of the first. Its operands are such positions.
    fn step(&mut self, kind: ExprKind<usize>) -> Option<usize> {
        let form = match kind {
            ExprKind::Dim(position) => Linear::variable(Atom::Dim(position as usize)),
            ExprKind::Symbol(position) => Linear::variable(Atom::Symbol(position as usize)),
            ExprKind::Constant(value) => value.into(),
            ExprKind::Binary(BinaryOp::Add, lhs, _) => return Some(lhs),
            ExprKind::Binary(op, lhs, rhs) => {
                let rhs = self.pop_total(rhs)?;
                let lhs = self.pop_total(lhs)?;
                self.multiplicative(op, lhs, &rhs)?
            }
        };
        self.addends.push(form);
        Some(self.addends.len() - 1)
    }

    /// Removes the addends from `first` on, and gives their sum.
    fn pop_total(&mut self, first: usize) -> Option<Linear<Atom>> {
        let addends = &self.addends[first..];
        if addends.len() == 1 {
            return self.addends.pop();
        }
        let constant = addends.iter().try_fold(0_i64, |sum, addend| sum.checked_add(addend.constant()))?;
        let total = Linear::sum(addends.iter().flat_map(Linear::terms).copied(), constant);
        self.addends.truncate(first);
        total
    }

    /// A product, a quotient or a remainder.
    fn multiplicative(&mut self, op: BinaryOp, lhs: Linear<Atom>, rhs: &Linear<Atom>) -> Option<Linear<Atom>> {
        match (op, lhs.as_constant(), rhs.as_constant()) {
            (BinaryOp::Mul, Some(_), _) | (BinaryOp::Mul, _, Some(_)) => lhs.times(rhs),
            (BinaryOp::Mod, ..) if self.remainders == Remainders::Kept => self.opaque(op, &lhs, rhs.to_expr(self.cx)),
            (BinaryOp::Mod, _, Some(modulus @ 1..)) => {
                let quotient = self.quotient(BinaryOp::FloorDiv, &lhs, modulus)?;
                lhs.plus_multiple(&quotient, -modulus)
            }
            (_, _, Some(divisor @ 1..)) => self.quotient(op, &lhs, divisor),
            _ => self.opaque(op, &lhs, rhs.to_expr(self.cx)),
        }
    }

    /// Cancels the factor that `divisor` shares with all of `dividend`, and then divides.
    fn quotient(&mut self, op: BinaryOp, dividend: &Linear<Atom>, divisor: i64) -> Option<Linear<Atom>> {
        let numbers = dividend.terms().iter().map(|&(_, coefficient)| coefficient).chain([dividend.constant()]);
        let common = numbers.fold(divisor.unsigned_abs(), |common, number| gcd(common, number.unsigned_abs())) as i64;
        let terms = dividend.terms().iter().map(|&(atom, coefficient)| (atom, coefficient / common));
        let reduced = Linear::sum(terms, dividend.constant() / common)?;
        if common == divisor {
            return Some(reduced);
        }
        self.split_sum(reduced.to_expr(self.cx).binary(self.cx, op, divisor / common))
    }

    /// `lhs op rhs` as an atom, unless it is an exact division by a symbol: one where every term has that factor.
    fn opaque(&mut self, op: BinaryOp, lhs: &Linear<Atom>, rhs: AffineExpr) -> Option<Linear<Atom>> {
        let cx = self.cx;
        let cofactor = |atom: AffineExpr| match atom.as_binary(cx, BinaryOp::Mul) {
            _ if atom == rhs => Some(cx.constant_expr(1)),
            Some((left, right)) if right == rhs => Some(left),
            Some((left, right)) if left == rhs => Some(right),
            _ => None,
        };
        let may_divide = op != BinaryOp::Mul && lhs.constant() == 0 && rhs.as_symbol(cx).is_some();
        let exact_quotient = lhs.terms().iter().try_fold(cx.constant_expr(0), |sum, &(atom, coefficient)| {
            Some(sum.add(cx, cofactor(atom.to_expr(cx))?.mul(cx, coefficient)))
        });
        match exact_quotient {
            Some(_) if may_divide && op == BinaryOp::Mod => Some(Linear::default()),
            Some(quotient) if may_divide => self.split_sum(quotient),
            _ => self.split_sum(lhs.to_expr(cx).binary(cx, op, rhs)),
        }
    }

    /// The terms of an expression whose atoms are simplified already. Building a quotient can make a sum of it.
    fn split_sum(&mut self, sum: AffineExpr) -> Option<Linear<Atom>> {
        let mut terms = SmallVec::<[_; 4]>::new();
        let mut constant = 0_i64;
        let mut pending: SmallVec<[_; 4]> = smallvec![(sum, 1_i64)];
        while let Some((part, scale)) = pending.pop() {
            if let Some(value) = part.as_constant(self.cx) {
                constant = constant.checked_add(value.checked_mul(scale)?)?;
            } else if let Some((lhs, rhs)) = part.as_binary(self.cx, BinaryOp::Add) {
                pending.extend([(rhs, scale), (lhs, scale)]);
            } else if let Some((lhs, factor)) = part.as_binary_with_constant(self.cx, BinaryOp::Mul) {
                pending.push((lhs, scale.checked_mul(factor)?));
            } else {
                terms.push((self.atom(part)?, scale));
            }
        }
        Linear::sum(terms, constant)
    }

    fn atom(&mut self, expr: AffineExpr) -> Option<Atom> {
        if let Some(input) = Atom::of_input(self.cx, expr) {
            return Some(input);
        }
        let next_rank = self.ranks.len() as u32;
        let rank = *self.ranks.entry(expr).or_insert(next_rank);
        (expr.size(self.cx) <= self.max_atom_size).then_some(Atom::Compound { rank, expr })
    }
}

impl AffineExpr {
    /// The expression as a sum of terms, unless a coefficient overflows or the form would be vastly larger.
    pub fn linear_form(self, cx: &Context) -> Option<Linear<Atom>> {
        self.flatten(cx, Remainders::Expanded)
    }

    fn flatten(self, cx: &Context, remainders: Remainders) -> Option<Linear<Atom>> {
        // Each `mod` writes its dividend twice, so nested ones double the size at every level.
        let max_atom_size = 16 * self.size(cx) + 256;
        let mut flattener =
            Flattener { cx, remainders, max_atom_size, addends: SmallVec::new(), ranks: HashMap::new() };
        let first = self.try_fold(cx, &mut |kind| flattener.step(kind).ok_or(())).ok()?;
        flattener.pop_total(first)
    }

    /// An equal expression in which like terms are merged, in the order of their [atoms](Atom).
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
