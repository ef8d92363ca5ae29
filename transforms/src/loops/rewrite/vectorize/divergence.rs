//! Divergence analysis: which values of a loop differ from lane to lane, and whether every op has a vector form.
//!
//! The induction variable varies, and so does whatever is computed from it or loaded at it. Those values become
//! vectors. All others are uniform and stay scalars, and the bounds and conditions of inner ops must be among them.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::schedule::{Refusal, combiner_of};
use tessir_dialects::affine::{self, AccessOp, AppliedMap, For};
use tessir_ir_core::{EffectKind, Ir, Op, Value};

use crate::codegen::widen::{Operation, is_number};
use crate::loops::rewrite::parallelize::contribution;

/// What differs from lane to lane within a loop.
pub(super) struct Divergence {
    root: For,
    pub varying: HashSet<Value>,
    /// The ops that update the root's carried values, with the position of each value.
    pub combiners: HashMap<Op, usize>,
    /// An op that must not run in a lane without an iteration.
    pub unmaskable: Option<Op>,
}

impl Divergence {
    pub fn of(ir: &Ir, root: For) -> Result<Self, Refusal> {
        let varying = HashSet::from([root.induction_variable(ir)]);
        let mut divergence = Self { root, varying, combiners: HashMap::new(), unmaskable: None };
        for position in 0..root.results(ir).len() {
            let combiner = combiner_of(ir, root, position).ok_or(Refusal::CarriedValue)?;
            Operation::of(ir, combiner).ok_or(Refusal::NotVectorizable(combiner))?;
            let other = contribution(ir, combiner, root.iter_args(ir)[position]);
            if root.iter_args(ir).contains(&other) {
                return Err(Refusal::CarriedValue);
            }
            divergence.combiners.insert(combiner, position);
            divergence.unmaskable = Some(combiner);
        }
        for op in root.walk(ir).skip(1) {
            let varies = divergence.varies(ir, op).ok_or(Refusal::NotVectorizable(op))?;
            if !varies {
                continue;
            }
            let arguments = For::cast(ir, op).map_or(&[][..], |inner| inner.iter_args(ir));
            for &value in op.results(ir).iter().chain(arguments) {
                if !is_number(ir, value.ty(ir)) {
                    return Err(Refusal::NotVectorizable(op));
                }
                divergence.varying.insert(value);
            }
        }
        Ok(divergence)
    }

    /// Whether the results of `op` differ from lane to lane, if it has a vector form.
    fn varies(&mut self, ir: &Ir, op: Op) -> Option<bool> {
        let any_varies = |values: &[Value]| values.iter().any(|value| self.varying.contains(value));
        let variable = self.root.induction_variable(ir);
        // An index is made anew for each lane, so it must follow from the lane's iteration alone.
        let index_varies = |applied: AppliedMap| {
            let composed = applied.composed(ir);
            let is_known = composed.operands().iter().all(|&operand| operand == variable || !any_varies(&[operand]));
            is_known.then(|| composed.operands().contains(&variable))
        };
        if let Some(access) = AccessOp::cast(ir, op) {
            let is_scalar = is_number(ir, access.value(ir).ty(ir));
            return if is_scalar { index_varies(access.subscripts(ir)) } else { None };
        }
        if let Some(apply) = affine::Apply::cast(ir, op) {
            return index_varies(apply.applied(ir)).map(|_| any_varies(op.operands(ir)));
        }
        if let Some(inner) = For::cast(ir, op) {
            return (!any_varies(inner.lower_operands(ir)) && !any_varies(inner.upper_operands(ir))).then_some(true);
        }
        if affine::If::cast(ir, op).is_some() {
            return (!any_varies(op.operands(ir))).then_some(true);
        }
        if affine::Yield::cast(ir, op).is_some() || self.combiners.contains_key(&op) {
            return Some(false);
        }
        if !any_varies(op.operands(ir)) {
            let only_reads = op.effects(ir)?.all(|(kind, _)| kind == EffectKind::Reads);
            let gives_memref = op.results(ir).iter().any(|result| result.ty(ir).is_memref(ir));
            return (only_reads && !gives_memref && op.regions(ir).is_empty()).then_some(false);
        }
        Operation::of(ir, op)?;
        if !op.is_speculatable(ir) {
            self.unmaskable = Some(op);
        }
        Some(true)
    }
}
