//! Subscripts that differ whenever one induction variable does.

use tessir_dialects::shaped::Mixed;
use tessir_dialects::{affine, arith, scf};
use tessir_ir_core::affine::AffineExpr;
use tessir_ir_core::{Ir, Value};

/// How many ops are looked through.
const MAX_OPS: usize = 8;

/// The largest factor of an induction variable, so that different products do not wrap around to one.
const MAX_SCALE: i64 = 1 << 20;

/// An induction variable times a number that is not 0, plus what is the same in all iterations.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Subscript {
    /// The position of the induction variable.
    pub(super) variable: usize,
    scale: i64,
    constant: i64,
    /// Values from outside the loop, with their factors.
    invariants: Vec<(Value, i64)>,
}

impl Subscript {
    pub(super) fn of(ir: &Ir, index: Value, parallel: scf::Parallel) -> Option<Self> {
        let mut variable = None;
        let mut constant = 0_i64;
        let mut invariants = Vec::new();
        let mut budget = MAX_OPS;
        let mut pending = vec![(Mixed::from(index), 1_i64)];
        while let Some((term, factor)) = pending.pop() {
            match term.folded(ir) {
                Mixed::Static(number) => constant = constant.checked_add(number.checked_mul(factor)?)?,
                Mixed::Dynamic(value) if !value.is_defined_within(ir, *parallel) => invariants.push((value, factor)),
                Mixed::Dynamic(value) if parallel.induction_variables(ir).contains(&value) => {
                    if variable.replace((value.position(ir), factor)).is_some() {
                        return None;
                    }
                }
                Mixed::Dynamic(value) => {
                    budget = budget.checked_sub(1)?;
                    for (part, coefficient) in terms(ir, value)? {
                        pending.push((part, coefficient.checked_mul(factor)?));
                    }
                }
            }
        }
        let (variable, scale) = variable.filter(|(_, scale)| (1..=MAX_SCALE).contains(&scale.saturating_abs()))?;
        Some(Self { variable, scale, constant, invariants })
    }
}

/// `value` as a sum of multiples of its op's operands.
fn terms(ir: &Ir, value: Value) -> Option<Vec<(Mixed, i64)>> {
    let op = value.defining_op(ir)?;
    if let Some(apply) = affine::Apply::cast(ir, op) {
        let map = apply.map(ir);
        let form = map.results(ir)[0].linear_form(ir)?;
        let term = |&(atom, coefficient): &(AffineExpr, i64)| {
            let position = atom.as_dim(ir).or_else(|| Some(map.dim_count(ir) + atom.as_symbol(ir)?))?;
            Some((op.operands(ir)[position].into(), coefficient))
        };
        return form.terms().iter().map(term).chain([Some((form.constant().into(), 1))]).collect();
    }
    let &[lhs, rhs] = op.operands(ir) else { return None };
    if arith::AddI::cast(ir, op).is_some() {
        Some(vec![(lhs.into(), 1), (rhs.into(), 1)])
    } else if arith::SubI::cast(ir, op).is_some() {
        Some(vec![(lhs.into(), 1), (rhs.into(), -1)])
    } else {
        arith::MulI::cast(ir, op)?;
        let scaled = |term: Value, factor: Value| Some(vec![(term.into(), factor.constant_int(ir)?)]);
        scaled(lhs, rhs).or_else(|| scaled(rhs, lhs))
    }
}
