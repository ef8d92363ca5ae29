//! Reads `arith` ops as indices. Front ends compute and check dynamic shapes with them, largely in `i64`.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_ir_core::{Op, Value};

use super::Index;
use super::values::Values;

/// A computation with a greater factor is more likely a hash, which wraps around on purpose, than a size or a subscript.
const MAX_COEFFICIENT: u64 = 1 << 24;

impl Values<'_> {
    /// The only result of `op`, if it is affine in the operands.
    pub fn arithmetic(&mut self, op: Op) -> Option<Index> {
        let def = op.def(self.ir);
        match *op.operands(self.ir) {
            [source] if def == arith::IndexCast::DEF || def == arith::IndexCastUI::DEF => self.resolve(source),
            [condition, if_true, if_false] if def == arith::Select::DEF => {
                let chosen = if self.decide(condition)? { if_true } else { if_false };
                self.resolve(chosen)
            }
            [lhs, rhs] => self.binary(op, lhs, rhs).filter(|result| {
                result.terms().iter().all(|(_, coefficient)| coefficient.unsigned_abs() <= MAX_COEFFICIENT)
            }),
            _ => None,
        }
    }

    fn binary(&mut self, op: Op, lhs: Value, rhs: Value) -> Option<Index> {
        let combine: fn(&Self, Index, Index) -> Option<Index> = match op.def(self.ir) {
            def if def == arith::AddI::DEF => |_, lhs, rhs| lhs.plus_multiple(&rhs, 1),
            def if def == arith::SubI::DEF => |_, lhs, rhs| lhs.minus(&rhs),
            def if def == arith::MulI::DEF => |_, lhs, rhs| lhs.times(&rhs),
            def if def == arith::DivSI::DEF => Self::truncating_quotient,
            def if def == arith::FloorDivSI::DEF => Self::floor_quotient,
            def if def == arith::MinSI::DEF => |this, lhs, rhs| Some(this.sorted(lhs, rhs)?.0),
            def if def == arith::MaxSI::DEF => |this, lhs, rhs| Some(this.sorted(lhs, rhs)?.1),
            _ => return None,
        };
        let (lhs, rhs) = (self.resolve(lhs)?, self.resolve(rhs)?);
        combine(self, lhs, rhs)
    }

    fn floor_quotient(&self, dividend: Index, divisor: Index) -> Option<Index> {
        dividend.exact_quotient(&divisor).or_else(|| dividend.floor_div(divisor.as_constant()?, &self.loops))
    }

    fn truncating_quotient(&self, dividend: Index, divisor: Index) -> Option<Index> {
        let rounds_down = dividend.range(&self.loops).min >= Some(0);
        if rounds_down { self.floor_quotient(dividend, divisor) } else { dividend.exact_quotient(&divisor) }
    }

    /// The lesser and the greater of the two, if that is the same throughout.
    fn sorted(&self, a: Index, b: Index) -> Option<(Index, Index)> {
        if self.is_less(&b, &a) == Some(false) {
            Some((a, b))
        } else {
            (self.is_less(&a, &b) == Some(false)).then_some((b, a))
        }
    }

    /// The value of a condition, if it is always the same.
    fn decide(&mut self, condition: Value) -> Option<bool> {
        let ir = self.ir;
        if let Some(constant) = condition.constant_int(ir) {
            return Some(constant != 0);
        }
        let comparison = arith::CmpI::defining(ir, condition)?;
        let (lhs, rhs) = (self.resolve(comparison.lhs(ir))?, self.resolve(comparison.rhs(ir))?);
        let (is_less, is_greater) = (self.is_less(&lhs, &rhs), self.is_less(&rhs, &lhs));
        let differs = || if is_less == Some(true) { is_less } else { is_greater.filter(|&so| so || is_less.is_some()) };
        match comparison.predicate(ir) {
            IntPredicate::Slt => is_less,
            IntPredicate::Sgt => is_greater,
            IntPredicate::Sge => Some(!is_less?),
            IntPredicate::Sle => Some(!is_greater?),
            IntPredicate::Ne => differs(),
            IntPredicate::Eq => Some(!differs()?),
            _ => None,
        }
    }

    /// Compares the ranges of the two rather than their difference, so an unbounded symbol decides nothing.
    fn is_less(&self, a: &Index, b: &Index) -> Option<bool> {
        let (own, theirs) = (a.range(&self.loops), b.range(&self.loops));
        if own.max.zip(theirs.min).is_some_and(|(max, min)| max < min) {
            return Some(true);
        }
        (a == b || theirs.max.zip(own.min).is_some_and(|(max, min)| max <= min)).then_some(false)
    }
}
