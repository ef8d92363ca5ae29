//! Reads `arith` ops as indices. Front ends compute and check dynamic shapes with them, largely in `i64`.
//!
//! These ops wrap around, and an [`Index`] does not. So an op is looked through only if it says `nsw` or its operands
//! bound its result. Any other result is a symbol of its own, or not affine.

use tessir_dialects::arith::{self, IntPredicate, Overflow};
use tessir_ir_core::define::Property;
use tessir_ir_core::{Op, Value};

use super::index::Atom;
use super::values::Values;
use super::{Index, IndexRange, Variable};

/// The magnitude of the least 64-bit integer.
const WORD: u128 = 1 << 63;

/// A bound on sizes and trip counts: no address space holds a longer row, and no loop gets through more iterations.
const LONGEST: u128 = 1 << 47;

/// The greatest magnitude of a sum that is looked through without `nsw`. Such a sum, like `n - 1`, can only wrap from
/// near one end of the integers to near the other. No subscript is in bounds there, and no loop gets that far.
const NEARLY_A_WORD: u128 = WORD + WORD / 4;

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
            [lhs, rhs] if [arith::AddI::DEF, arith::SubI::DEF, arith::MulI::DEF].contains(&def) => {
                self.wrapping(op, lhs, rhs)
            }
            [lhs, rhs] => self.signed(op, lhs, rhs),
            _ => None,
        }
    }

    fn wrapping(&mut self, op: Op, lhs: Value, rhs: Value) -> Option<Index> {
        let lhs = self.resolve(lhs)?;
        let rhs = self.resolve(rhs)?;
        let result = match op.def(self.ir) {
            def if def == arith::AddI::DEF => lhs.plus_multiple(&rhs, 1),
            def if def == arith::SubI::DEF => lhs.minus(&rhs),
            _ => lhs.times(&rhs),
        }?;
        let flags = op.attr(self.ir, "overflowFlags").and_then(|flags| Overflow::decode(self.ir, flags));
        let is_stated = flags.is_some_and(|flags| flags.contains(Overflow::NO_SIGNED_WRAP));
        (is_stated || self.magnitude(&result) <= NEARLY_A_WORD).then_some(result)
    }

    /// `value`, if it cannot have wrapped at all. An op that looks at the sign needs that.
    fn unwrapped(&mut self, value: Value) -> Option<Index> {
        self.resolve(value).filter(|index| self.magnitude(index) <= WORD)
    }

    /// A bound on the absolute value.
    fn magnitude(&self, index: &Index) -> u128 {
        index.terms().iter().fold(index.constant().unsigned_abs().into(), |sum, (atom, coefficient)| {
            let factor = match atom {
                Atom::Variable(Variable::Loop(level)) => self.magnitudes[*level as usize],
                Atom::Variable(Variable::Size(..)) => LONGEST,
                Atom::Variable(Variable::Symbol(value)) => self.magnitude_of_symbol(*value),
                Atom::Quotient(quotient) => self.magnitude(&quotient.dividend).div_ceil(quotient.divisor as u128),
            };
            factor.saturating_mul(coefficient.unsigned_abs().into()).saturating_add(sum)
        })
    }

    fn magnitude_of_symbol(&self, symbol: Value) -> u128 {
        let ir = self.ir;
        let is_cast = |op: &Op| [arith::IndexCast::DEF, arith::IndexCastUI::DEF].contains(&op.def(ir));
        let width = symbol.defining_op(ir).filter(is_cast).and_then(|cast| cast.operands(ir)[0].ty(ir).bit_width(ir));
        1 << width.map_or(63, |width| width.min(63))
    }

    /// A bound on the absolute value of an induction variable.
    pub fn magnitude_within(&self, range: &IndexRange) -> u128 {
        let start = range.lower.iter().map(|lower| self.magnitude(lower)).max().unwrap_or(WORD);
        let end = range.upper.iter().map(|upper| self.magnitude(upper)).min().unwrap_or(WORD);
        start.max(end).min(start.saturating_add(LONGEST * range.step as u128)).min(WORD)
    }

    fn signed(&mut self, op: Op, lhs: Value, rhs: Value) -> Option<Index> {
        let combine: fn(&Self, Index, Index) -> Option<Index> = match op.def(self.ir) {
            def if def == arith::DivSI::DEF => Self::truncating_quotient,
            def if def == arith::FloorDivSI::DEF => Self::floor_quotient,
            def if def == arith::MinSI::DEF => |this, lhs, rhs| Some(this.sorted(lhs, rhs)?.0),
            def if def == arith::MaxSI::DEF => |this, lhs, rhs| Some(this.sorted(lhs, rhs)?.1),
            _ => return None,
        };
        let lhs = self.unwrapped(lhs)?;
        let rhs = self.unwrapped(rhs)?;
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
    pub fn decide(&mut self, condition: Value) -> Option<bool> {
        let ir = self.ir;
        if let Some(constant) = condition.constant_int(ir) {
            return Some(constant != 0);
        }
        let comparison = arith::CmpI::defining(ir, condition)?;
        let lhs = self.unwrapped(comparison.lhs(ir))?;
        let rhs = self.unwrapped(comparison.rhs(ir))?;
        let is_less = self.is_less(&lhs, &rhs);
        let is_greater = self.is_less(&rhs, &lhs);
        let differs = match (is_less, is_greater) {
            (Some(true), _) | (_, Some(true)) => Some(true),
            (Some(false), Some(false)) => Some(false),
            _ => None,
        };
        match comparison.predicate(ir) {
            IntPredicate::Slt => is_less,
            IntPredicate::Sgt => is_greater,
            IntPredicate::Sge => Some(!is_less?),
            IntPredicate::Sle => Some(!is_greater?),
            IntPredicate::Ne => differs,
            IntPredicate::Eq => Some(!differs?),
            _ => None,
        }
    }

    /// Compares the ranges of the two rather than their difference, so an unbounded symbol decides nothing.
    fn is_less(&self, a: &Index, b: &Index) -> Option<bool> {
        let own = a.range(&self.loops);
        let theirs = b.range(&self.loops);
        if own.max.zip(theirs.min).is_some_and(|(max, min)| max < min) {
            return Some(true);
        }
        let is_never_less = a == b || theirs.max.zip(own.min).is_some_and(|(max, min)| max <= min);
        is_never_less.then_some(false)
    }
}
