//! Computes affine expressions with `arith` ops.
//!
//! Affine `floordiv` rounds down and `mod` is never negative, unlike the instructions. Each subexpression carries its
//! bounds, so the correction is left out where both operands are known not to be negative: `%i mod 3` is one
//! `arith.remui` for the counter of a loop that starts at 0.

use hashbrown::HashMap;
use tessir_dialects::affine::{AppliedMap, Interval};
use tessir_dialects::arith::{self, IntPredicate};
use tessir_ir_core::affine::{AffineExpr, BinaryOp, ExprKind};
use tessir_ir_core::{Block, Builder, Diagnostic, InsertPoint, Ir, Op, Result, Trait, Value};

/// The index constants made so far, by the block at whose start they stand.
pub(super) type Constants = HashMap<(Block, i64), Value>;

/// A [`Builder`] before the op that is being lowered.
pub(super) struct Expander<'a> {
    builder: Builder<'a>,
    op: Op,
    constants: &'a mut Constants,
    constants_block: Option<Block>,
}

/// A subexpression. A constant gets an op only if an op needs it as it is.
#[derive(Clone, Copy)]
enum Term {
    Constant(i64),
    Computed(Value, Interval),
}

impl Term {
    fn bounds(self) -> Interval {
        match self {
            Self::Constant(value) => Interval::point(value),
            Self::Computed(_, bounds) => bounds,
        }
    }
}

impl<'a> Expander<'a> {
    pub(super) fn new(ir: &'a mut Ir, op: Op, constants: &'a mut Constants) -> Self {
        Self { builder: Builder::before(ir, op), op, constants, constants_block: None }
    }

    /// An index constant, of which each function has one for each value.
    pub(super) fn constant(&mut self, value: i64) -> Value {
        let block = *self.constants_block.get_or_insert_with(|| outermost_reachable_block(&self.builder, self.op));
        *self.constants.entry((block, value)).or_insert_with(|| {
            let start = InsertPoint::start_of(&self.builder, block);
            arith::index_constant(&mut self.builder.at(start), value)
        })
    }

    /// Each result of `applied`.
    pub(super) fn results(&mut self, applied: &AppliedMap) -> Result<Vec<Value>> {
        (0..applied.results(self).len()).map(|position| self.expr(applied, applied.results(self)[position])).collect()
    }

    /// The least result of `applied`.
    pub(super) fn least(&mut self, applied: &AppliedMap) -> Result<Value> {
        let values = self.results(applied)?;
        Ok(values[1..].iter().fold(values[0], |least, &next| arith::MinSI::build(self, least, next).result(self)))
    }

    /// The greatest result of `applied`.
    pub(super) fn greatest(&mut self, applied: &AppliedMap) -> Result<Value> {
        let values = self.results(applied)?;
        Ok(values[1..].iter().fold(values[0], |greatest, &next| arith::MaxSI::build(self, greatest, next).result(self)))
    }

    fn expr(&mut self, applied: &AppliedMap, expr: AffineExpr) -> Result<Value> {
        if let Some(operand) = applied.operand_of(self, expr) {
            return Ok(operand);
        }
        let cx = self.context().clone();
        let (dims, symbols) = applied.dims_and_symbols(&cx);
        let term = expr.try_fold(&cx, &mut |kind| match kind {
            ExprKind::Dim(position) => Ok(self.operand(dims[position as usize])),
            ExprKind::Symbol(position) => Ok(self.operand(symbols[position as usize])),
            ExprKind::Constant(value) => Ok(Term::Constant(value)),
            ExprKind::Binary(op, lhs, rhs) => self.binary(op, lhs, rhs),
        })?;
        Ok(self.value(term))
    }

    fn operand(&self, value: Value) -> Term {
        Term::Computed(value, Interval::of(self, value))
    }

    fn value(&mut self, term: Term) -> Value {
        match term {
            Term::Constant(value) => self.constant(value),
            Term::Computed(value, _) => value,
        }
    }

    fn binary(&mut self, op: BinaryOp, lhs: Term, rhs: Term) -> Result<Term> {
        let left = self.value(lhs);
        let result = match (op, rhs) {
            (BinaryOp::Mod, Term::Constant(..=0)) => return Err(self.refusal("a modulus that is not positive")),
            (BinaryOp::FloorDiv | BinaryOp::CeilDiv, Term::Constant(0)) => {
                return Err(self.refusal("a division by zero"));
            }
            // In two's complement, a shift rounds down and a mask is never negative.
            (BinaryOp::FloorDiv, Term::Constant(divisor @ 1..)) if divisor.count_ones() == 1 => {
                let shift = self.constant(divisor.trailing_zeros().into());
                arith::ShRSI::build(self, left, shift).result(self)
            }
            (BinaryOp::Mod, Term::Constant(modulus)) if modulus.count_ones() == 1 => {
                let mask = self.constant(modulus - 1);
                arith::AndI::build(self, left, mask).result(self)
            }
            _ => {
                let right = self.value(rhs);
                self.general(op, left, right, lhs.bounds().is_at_least(0) && rhs.bounds().is_at_least(0))
            }
        };
        Ok(Term::Computed(result, lhs.bounds().combine(op, rhs.bounds())))
    }

    fn general(&mut self, op: BinaryOp, lhs: Value, rhs: Value, are_non_negative: bool) -> Value {
        match op {
            BinaryOp::Add => arith::AddI::build(self, lhs, rhs).result(self),
            BinaryOp::Mul => arith::MulI::build(self, lhs, rhs).result(self),
            BinaryOp::FloorDiv if are_non_negative => arith::DivUI::build(self, lhs, rhs).result(self),
            BinaryOp::FloorDiv => arith::FloorDivSI::build(self, lhs, rhs).result(self),
            BinaryOp::CeilDiv => arith::CeilDivSI::build(self, lhs, rhs).result(self),
            BinaryOp::Mod if are_non_negative => arith::RemUI::build(self, lhs, rhs).result(self),
            BinaryOp::Mod => {
                let remainder = arith::RemSI::build(self, lhs, rhs).result(self);
                let zero = self.constant(0);
                let is_negative = arith::CmpI::build(self, remainder, zero, IntPredicate::Slt).result(self);
                let raised = arith::AddI::build(self, remainder, rhs).result(self);
                arith::Select::build(self, is_negative, raised, remainder).result(self)
            }
        }
    }

    fn refusal(&self, cause: &str) -> Diagnostic {
        self.op.error(self, format_args!("cannot be lowered: its map has {cause}"))
    }
}

/// The entry of the outermost region whose values `op` is known to be allowed to use.
fn outermost_reachable_block(ir: &Ir, op: Op) -> Block {
    let is_barrier = |parent: Op| parent.has(ir, Trait::IsolatedFromAbove) || !parent.is_registered(ir);
    let outermost = op
        .ancestors(ir)
        .find(|inner| inner.parent(ir).is_none_or(|parent| is_barrier(parent) || parent.block(ir).is_none()));
    outermost.and_then(|outermost| outermost.parent_region(ir)?.entry(ir)).expect("a lowered op is in a region")
}

impl<'a> std::ops::Deref for Expander<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl std::ops::DerefMut for Expander<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
