//! Subscripts and bounds as quasi-affine expressions in a canonical form.
//!
//! The only operation beside sums and multiples is the quotient, so `i mod 4` is `i - 4 * (i floordiv 4)`. Multiples of
//! the divisor are taken out of a quotient: `(4 * i + j) floordiv 4` is `i + j floordiv 4`, or just `i` if
//! `0 <= j < 4`.

use std::sync::Arc;

use tessir_dialects::affine;
use tessir_ir_core::affine::AffineExpr;
use tessir_ir_core::{Block, Context, Definition, Ir, Linear, Trait, Value};

use super::values::{KnownValues, Values};
use crate::presburger::Bounds;

/// The most terms that an [`Index`] holds, with those inside quotients. Each nested `mod` doubles them.
const MAX_WEIGHT: usize = 256;

/// An unknown of an [`Index`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Variable {
    /// The induction variable of the loop at this level, where 0 is the outermost.
    Loop(u32),
    /// A value that none of the loops changes.
    Symbol(Value),
    /// The size of a memref that none of the loops changes, in this dimension.
    Size(Value, u32),
}

/// What an [`Index`] sums multiples of.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    /// An unknown.
    Variable(Variable),
    /// A division.
    Quotient(Arc<Quotient>),
}

/// A division that rounds down, by a number above 1.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Quotient {
    /// What is divided.
    pub dividend: Index,
    /// By what.
    pub divisor: i64,
    /// The number of terms in the dividend, with those inside its quotients.
    weight: usize,
}

/// A sum of multiples of variables and of quotients, plus a constant. Equal forms have equal values.
///
/// Arithmetic gives `None` where a number overflows or the form grows unwieldy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Index(Linear<Atom>);

impl std::ops::Deref for Index {
    type Target = Linear<Atom>;

    fn deref(&self) -> &Linear<Atom> {
        &self.0
    }
}

impl From<i64> for Index {
    fn from(constant: i64) -> Self {
        Self(constant.into())
    }
}

impl From<Variable> for Index {
    fn from(variable: Variable) -> Self {
        Self::of_atom(Atom::Variable(variable))
    }
}

impl Atom {
    /// The level, if this is a loop's variable.
    pub fn as_loop(&self) -> Option<usize> {
        if let Self::Variable(Variable::Loop(level)) = *self { Some(level as usize) } else { None }
    }

    /// Whether the value depends on a loop whose level `accepts` picks.
    pub fn uses_loop(&self, accepts: &impl Fn(usize) -> bool) -> bool {
        match self {
            Self::Quotient(quotient) => quotient.dividend.terms().iter().any(|(atom, _)| atom.uses_loop(accepts)),
            Self::Variable(_) => self.as_loop().is_some_and(accepts),
        }
    }

    fn range(&self, loops: &[Bounds]) -> Bounds {
        match self {
            Self::Variable(Variable::Loop(level)) => loops.get(*level as usize).copied().unwrap_or_default(),
            Self::Variable(Variable::Symbol(_)) => Bounds::default(),
            Self::Variable(Variable::Size(..)) => Bounds { min: Some(0), max: None },
            Self::Quotient(quotient) => {
                let Bounds { min, max } = quotient.dividend.range(loops);
                let divide = |bound: i64| bound.div_euclid(quotient.divisor);
                Bounds { min: min.map(divide), max: max.map(divide) }
            }
        }
    }
}

impl Index {
    fn of_atom(atom: Atom) -> Self {
        Self(Linear::variable(atom))
    }

    /// The variable of the loop at `level`.
    pub fn of_loop(level: usize) -> Self {
        Variable::Loop(level as u32).into()
    }

    /// `value` in terms of what it is computed from, with no regard to the loops around it: their variables are
    /// symbols.
    pub fn of_value(ir: &Ir, value: Value) -> Option<Self> {
        Values::new(ir, &mut KnownValues::default()).index(value)
    }

    /// The variable, if that is all there is.
    pub fn as_variable(&self) -> Option<Variable> {
        match (self.terms(), self.constant()) {
            (&[(Atom::Variable(variable), 1)], 0) => Some(variable),
            _ => None,
        }
    }

    /// By how much the value grows when the variable of the loop at `level` grows by 1, if that is constant.
    pub fn slope(&self, level: usize) -> Option<i64> {
        let mut slope = 0;
        for (atom, coefficient) in self.terms().iter().filter(|(atom, _)| atom.uses_loop(&|other| other == level)) {
            // A quotient grows in jumps.
            atom.as_loop()?;
            slope = *coefficient;
        }
        Some(slope)
    }

    /// The same value as an affine expression, given one for each variable.
    #[doc(hidden)]
    pub fn to_expr(&self, cx: &Context, variable: &mut dyn FnMut(Variable) -> AffineExpr) -> AffineExpr {
        let sum = self.terms().iter().fold(cx.constant_expr(0), |sum, (atom, coefficient)| {
            let factor = match atom {
                Atom::Variable(own) => variable(*own),
                Atom::Quotient(quotient) => quotient.dividend.to_expr(cx, variable).floor_div(cx, quotient.divisor),
            };
            sum.add(cx, factor.mul(cx, *coefficient))
        });
        sum.add(cx, self.constant())
    }

    /// Whether an affine op can compute the value: each symbol is a valid operand, and each size is of an argument.
    #[doc(hidden)]
    pub fn is_affine(&self, ir: &Ir) -> bool {
        let is_scope = |block: Block| block.parent(ir).is_some_and(|parent| parent.has(ir, Trait::AffineScope));
        let mut is_affine = true;
        self.for_each_variable(&mut |variable| {
            is_affine &= match variable {
                Variable::Loop(_) => true,
                // Fusing a nest replaces its results, which the summaries of other nests go on naming.
                Variable::Symbol(value) if value.defining_op(ir).is_some_and(|op| op.is_erased(ir)) => false,
                Variable::Symbol(value) => affine::is_valid_dim(ir, value),
                Variable::Size(memref, _) => {
                    matches!(memref.definition(ir), Definition::Argument(block, _) if is_scope(block))
                }
            };
        });
        is_affine
    }

    /// Calls `visit` for each occurrence of a variable.
    pub(crate) fn for_each_variable(&self, visit: &mut dyn FnMut(Variable)) {
        for (atom, _) in self.terms() {
            match atom {
                Atom::Variable(variable) => visit(*variable),
                Atom::Quotient(quotient) => quotient.dividend.for_each_variable(visit),
            }
        }
    }

    /// Whether the value depends on a loop whose level `accepts` picks.
    pub fn uses_loop(&self, accepts: impl Fn(usize) -> bool) -> bool {
        self.terms().iter().any(|(atom, _)| atom.uses_loop(&accepts))
    }

    /// Whether a division depends on a loop.
    pub(crate) fn divides_loops(&self) -> bool {
        self.terms().iter().any(|(atom, _)| atom.as_loop().is_none() && atom.uses_loop(&|_| true))
    }

    /// The terms that `accepts` picks, and the others with the constant.
    pub(crate) fn split(&self, accepts: impl Fn(&Atom, i64) -> bool) -> (Self, Self) {
        let (picked, others) = self.0.split(accepts);
        (Self(picked), Self(others))
    }

    /// `self + factor * other`.
    pub fn plus_multiple(self, other: &Self, factor: i64) -> Option<Self> {
        let sum = Self(self.0.plus_multiple(other, factor)?);
        (sum.weight() <= MAX_WEIGHT).then_some(sum)
    }

    /// `self + constant`.
    pub fn plus(self, constant: i64) -> Option<Self> {
        self.0.plus(constant).map(Self)
    }

    /// `self - other`.
    pub fn minus(self, other: &Self) -> Option<Self> {
        self.plus_multiple(other, -1)
    }

    pub(crate) fn scaled(&self, factor: i64) -> Option<Self> {
        self.times(&factor.into())
    }

    /// The product, if one factor is constant.
    pub(crate) fn times(&self, other: &Self) -> Option<Self> {
        self.0.times(other).map(Self)
    }

    /// The quotient, if the division plainly leaves no remainder.
    pub(crate) fn exact_quotient(&self, divisor: &Self) -> Option<Self> {
        let quotient = match divisor.terms().first() {
            None => self.floor_div(divisor.constant(), &[])?,
            Some((_, unit)) => self.terms().first()?.1.checked_div(*unit)?.into(),
        };
        (quotient.times(divisor)? == *self).then_some(quotient)
    }

    /// The quotient by a positive number, rounded down, and simplified for loop variables within `loops`.
    pub(crate) fn floor_div(&self, divisor: i64, loops: &[Bounds]) -> Option<Self> {
        if divisor < 1 {
            return None;
        }
        let (multiples, others) = self.split(|_, coefficient| coefficient % divisor == 0);
        let divided = multiples.terms().iter().map(|(atom, coefficient)| (atom.clone(), coefficient / divisor));
        let whole = Self(Linear::sum(divided, self.constant().div_euclid(divisor))?);
        let rest = Self(Linear::sum(others.terms().iter().cloned(), self.constant().rem_euclid(divisor))?);
        let quotient = Atom::Quotient(Arc::new(Quotient { weight: rest.weight(), dividend: rest, divisor }));
        match quotient.range(loops) {
            Bounds { min: Some(min), max: Some(max) } if min == max => whole.plus(min),
            _ => whole.plus_multiple(&Self::of_atom(quotient), 1),
        }
    }

    pub(crate) fn modulo(&self, divisor: i64, loops: &[Bounds]) -> Option<Self> {
        self.clone().plus_multiple(&self.floor_div(divisor, loops)?, -divisor)
    }

    /// Replaces the variable of each loop. The ranges in `loops` are those of the new variables.
    pub(crate) fn substitute(&self, value: &dyn Fn(usize) -> Option<Self>, loops: &[Bounds]) -> Option<Self> {
        self.terms().iter().try_fold(Self::from(self.constant()), |sum, (atom, coefficient)| {
            let factor = match atom {
                Atom::Variable(Variable::Loop(level)) => value(*level as usize)?,
                Atom::Variable(_) => Self::of_atom(atom.clone()),
                Atom::Quotient(old) => old.dividend.substitute(value, loops)?.floor_div(old.divisor, loops)?,
            };
            sum.plus_multiple(&factor, *coefficient)
        })
    }

    /// Bounds on the value, given bounds on the variable of each loop.
    pub(crate) fn range(&self, loops: &[Bounds]) -> Bounds {
        let start = Bounds { min: Some(self.constant()), max: Some(self.constant()) };
        self.terms().iter().fold(start, |sum, (atom, coefficient)| {
            let Bounds { min, max } = atom.range(loops);
            let low = if *coefficient > 0 { min } else { max };
            let high = if *coefficient > 0 { max } else { min };
            let add = |sum: Option<i64>, bound: Option<i64>| sum?.checked_add(bound?.checked_mul(*coefficient)?);
            Bounds { min: add(sum.min, low), max: add(sum.max, high) }
        })
    }

    /// The value if every symbol and size is `symbol`, unless a loop changes it.
    pub(crate) fn evaluate(&self, symbol: i64) -> Option<i64> {
        self.terms().iter().try_fold(self.constant(), |sum, (atom, coefficient)| {
            let factor = match atom {
                Atom::Variable(Variable::Loop(_)) => return None,
                Atom::Variable(_) => symbol,
                Atom::Quotient(quotient) => quotient.dividend.evaluate(symbol)?.div_euclid(quotient.divisor),
            };
            sum.checked_add(factor.checked_mul(*coefficient)?)
        })
    }

    fn weight(&self) -> usize {
        self.terms().iter().map(|(atom, _)| if let Atom::Quotient(inner) = atom { 1 + inner.weight } else { 1 }).sum()
    }
}
