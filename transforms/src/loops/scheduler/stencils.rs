//! Saves the loads of stencils, which read each element several times.
//!
//! The vectors `u[i, j..j+32]` and `u[i, j+1..j+33]` share all but one element. So the second is made by a shuffle of
//! the first and of one register from its end.

use tessir_dialects::affine::{self, AccessKind, AccessOp, AppliedMap, For, is_valid_dim, is_valid_symbol};
use tessir_dialects::interfaces::view_index_map;
use tessir_dialects::{memref, vector};
use tessir_ir_core::{Builder, EffectKind, Ir, Value};

use super::{Scheduler, profile};
use crate::codegen::widen::widened_type;
use crate::loops::rewrite::bounds;
use crate::loops::views::subscripts_in_source;
use crate::target::Target;

/// Makes the loads of `nest` read the buffers behind subviews, where shifted slices show as neighbouring elements.
pub(super) fn bypass_subviews(ir: &mut Ir, nest: For) {
    for load in profile::loads(ir, nest).filter(|load| load.vector_type(ir).is_none()).collect::<Vec<_>>() {
        if let Some((source, subscripts)) = behind_subview(ir, load) {
            load.retarget(ir, source, &subscripts);
        }
    }
}

fn behind_subview(ir: &Ir, load: AccessOp) -> Option<(Value, AppliedMap)> {
    let view = memref::SubView::defining(ir, load.memref(ir))?;
    if view.slice(ir).strides.iter().any(|stride| stride.as_static() != Some(1)) {
        return None;
    }
    let source = view.source(ir);
    let subscripts =
        subscripts_in_source(ir, &view_index_map(ir, view.result(ir))?, source, &[], &load.subscripts(ir))?;
    let (dims, symbols) = subscripts.dims_and_symbols(ir);
    let is_affine = dims.iter().all(|&dim| is_valid_dim(ir, dim)) && symbols.iter().all(|&it| is_valid_symbol(ir, it));
    is_affine.then_some((source, subscripts))
}

/// By how much each subscript of `b` exceeds that of `a`, if they touch one buffer at a constant distance.
fn distance(ir: &Ir, a: AccessOp, b: AccessOp) -> Option<Vec<i64>> {
    if a.memref(ir) != b.memref(ir) {
        return None;
    }
    let both = bounds::listed(ir, &[a.subscripts(ir), b.subscripts(ir)]);
    let (own, theirs) = both.results(ir).split_at(both.results(ir).len() / 2);
    own.iter().zip(theirs).map(|(&own, theirs)| theirs.sub(ir, own).simplify(ir).as_constant(ir)).collect()
}

/// By how much the last subscript of `a` exceeds that of `b`, if the others are equal.
fn shift_in_row(a: &[i64], b: &[i64]) -> Option<i64> {
    let (a_column, a_row) = a.split_last()?;
    let (b_column, b_row) = b.split_last()?;
    if a_row == b_row { a_column.checked_sub(*b_column) } else { None }
}

impl Scheduler<'_> {
    /// Whether a shuffle is cheaper than a load. That is so where a register is as wide as a cache line, so that
    /// nearly every load reads two lines.
    fn prefers_shuffles(&self) -> bool {
        self.target.vector_bits >= 8 * Target::CACHE_LINE_BYTES
    }

    /// Whether the next iteration of `rows` could use some of what `innermost` loads in this one.
    pub(super) fn rereads_rows(&self, ir: &Ir, innermost: For, rows: For) -> bool {
        let reach = if self.prefers_shuffles() { profile::lanes(ir, &self.target, innermost) } else { 0 };
        let loads: Vec<AccessOp> = profile::loads(ir, innermost).collect();
        loads.iter().any(|&load| {
            let step = bounds::slopes(ir, &load.subscripts(ir), rows.induction_variable(ir)).unwrap_or_default();
            let is_next_row = |&other: &AccessOp| {
                let shift = distance(ir, load, other).and_then(|distance| shift_in_row(&distance, &step));
                shift.is_some_and(|shift| shift.unsigned_abs() <= reach.into())
            };
            step.iter().any(|&slope| slope != 0) && loads.iter().any(is_next_row)
        })
    }

    /// Makes the loads of `vectorized` that overlap an earlier one shuffle that, but for one register at their end.
    pub(super) fn share_overlapping_loads(&self, ir: &mut Ir, vectorized: For, lanes: u32) {
        if !self.prefers_shuffles() {
            return;
        }
        let mut kept: Vec<AccessOp> = Vec::new();
        for op in vectorized.body(ir).ops(ir).collect::<Vec<_>>() {
            let load =
                AccessOp::cast(ir, op).filter(|it| it.kind() == AccessKind::Load && it.vector_type(ir).is_some());
            let Some(load) = load else {
                let writes = |memref| {
                    let changes =
                        |(kind, touched)| kind != EffectKind::Reads && self.storage.may_alias(touched, memref);
                    op.walk(ir).any(|inner| inner.effects(ir).is_none_or(|mut effects| effects.any(changes)))
                };
                kept.retain(|earlier| !writes(earlier.memref(ir)));
                continue;
            };
            let shift_from = |&earlier: &AccessOp| {
                let distance = distance(ir, earlier, load)?;
                let (&shift, outer) = distance.split_last()?;
                let is_near = outer.iter().all(|&it| it == 0) && shift.unsigned_abs() <= lanes.into();
                (is_near && earlier.vector_type(ir) == load.vector_type(ir)).then_some((earlier, shift))
            };
            match kept.iter().find_map(shift_from) {
                Some((earlier, shift)) => shuffle_from(ir, load, earlier, shift, lanes.into()),
                None => kept.push(load),
            }
        }
    }
}

/// Replaces `load`, which starts `shift` elements after `earlier`. Both have several registers of `lanes`.
fn shuffle_from(ir: &mut Ir, load: AccessOp, earlier: AccessOp, shift: i64, lanes: i64) {
    let whole = earlier.value(ir);
    if shift == 0 {
        return ir.replace(load.op(), &[whole]);
    }
    let width = whole.ty(ir).element_count(ir).expect("a vector has a fixed size");
    let edge = if shift < 0 { 0..lanes } else { width - lanes..width };
    let subscripts = load.subscripts(ir);
    let mut results = subscripts.results(ir).to_vec();
    let last = results.last_mut().expect("a vector is loaded along a dimension");
    *last = last.add(ir, edge.start);
    let subscripts = subscripts.with_results(ir, results);
    let ty = widened_type(ir, whole.ty(ir).element_or_self(ir), lanes);
    let memref = load.memref(ir);
    let builder = &mut Builder::before(ir, load.op());
    let register =
        affine::VectorLoad::build(builder, memref, subscripts.operands(), subscripts.map(), ty).result(builder);
    let source = |lane: i64| if edge.contains(&lane) { width + lane - edge.start } else { lane + shift };
    let shuffle = vector::Shuffle::of(builder, whole, register, &(0..width).map(source).collect::<Vec<_>>());
    ir.replace_with_op(load.op(), shuffle);
}
