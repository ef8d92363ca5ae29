//! Unimodular transformations: permutation, skewing and shifting.
//!
//! ```text
//! for t in 0..m:                        for t in 0..m:
//!   for i in 0..n: S(t, i)        =>      for i in t..n+t: S(t, i - t)        skewed by 1
//! ```
//!
//! Skewing and shifting only renumber the iterations, so they keep every dependence. A permutation changes their order,
//! and has to ask.

use tessir_analysis::access::IndexRange;
use tessir_analysis::schedule::{LoopNest, Refusal};
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::{AppliedMap, Apply, For, LoopRange};
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Value};

use super::indices::{applied, compose_users};
use super::{bounds, require_band};

/// Runs the perfectly nested loops of `band` in the order in which `order[new]` is the old level, and gives the new
/// loops. Bounds may depend on outer loops of the band if all steps are 1.
pub fn permute(ir: &mut Ir, storage: &StorageMap, band: &[For], order: &[usize]) -> Result<Vec<For>, Refusal> {
    require_band(ir, band)?;
    if order.len() != band.len() || !(0..band.len()).all(|level| order.contains(&level)) {
        return Err(Refusal::Mismatch);
    }
    let permutation = Permutation::plan(ir, &LoopNest::of(ir, storage, band[0]), band, order)?;
    Ok(permutation.apply(ir, band))
}

/// A legal new order of a band.
pub(crate) struct Permutation {
    order: Vec<usize>,
    /// `None` if each loop keeps its range.
    ranges: Option<Vec<IndexRange>>,
}

impl Permutation {
    /// `band` starts at the root of `nest`, and need only be perfect by the time that this is applied.
    pub fn plan(ir: &Ir, nest: &LoopNest, band: &[For], order: &[usize]) -> Result<Self, Refusal> {
        nest.can_permute(order)?;
        let is_box = band.iter().all(|&inner| band.iter().all(|&outer| !bounds::is_triangular(ir, inner, outer)));
        let ranges = if is_box { None } else { Some(nest.permuted_ranges(ir, band, order)?) };
        Ok(Self { order: order.to_vec(), ranges })
    }

    pub fn apply(&self, ir: &mut Ir, band: &[For]) -> Vec<For> {
        let body: Vec<_> = band[band.len() - 1].body(ir).ops_before_terminator(ir).collect();
        let mut point = InsertPoint::Before(*band[0]);
        let mut loops = Vec::new();
        let mut variables = Vec::new();
        for (level, old) in self.order.iter().map(|&old| band[old]).enumerate() {
            let range = match &self.ranges {
                Some(ranges) => loop_range(ir, &ranges[level], &variables),
                None => LoopRange::new(old.lower(ir).composed(ir), old.upper(ir).composed(ir), old.step(ir)),
            };
            let location = old.location(ir);
            let new = For::create(&mut Builder::new(ir, point, location), &range, &[]);
            ir.copy_discardable_attrs(old, new);
            point = InsertPoint::before_terminator(ir, new.body(ir));
            loops.push(new);
            variables.push(new.induction_variable(ir));
        }
        body.into_iter().for_each(|op| ir.move_op(op, point));
        for (&old, variable) in self.order.iter().zip(variables) {
            ir.replace_uses(band[old].induction_variable(ir), variable);
        }
        ir.erase(band[0]);
        loops
    }
}

/// `range` as that of an op, given the induction variable of each level.
pub(crate) fn loop_range(ir: &mut Ir, range: &IndexRange, variables: &[Value]) -> LoopRange {
    LoopRange::new(applied(ir, range.lower(), variables), applied(ir, range.upper(), variables), range.step())
}

/// Drops the bounds of `for_loop` that the loops around it make redundant.
pub(crate) fn tighten(ir: &mut Ir, storage: &StorageMap, for_loop: For) {
    if let Ok(ranges) = LoopNest::of(ir, storage, for_loop).permuted_ranges(ir, &[for_loop], &[0]) {
        let range = loop_range(ir, &ranges[0], &[]);
        for_loop.set_range(ir, &range);
    }
}

/// Adds `factor` times the variable of `outer` to that of `inner`. The iterations keep their order, but a later
/// permutation, tiling or jamming sees other distances.
pub fn skew(ir: &mut Ir, inner: For, outer: For, factor: i32) -> Result<(), Refusal> {
    if inner == outer || !outer.contains(ir, *inner) {
        return Err(Refusal::Imperfect);
    }
    let variable = AppliedMap::identity(ir, &[outer.induction_variable(ir)]);
    translate(ir, inner, &variable.with_results(ir, [ir.dim_expr(0).mul(ir, i64::from(factor))]))
}

/// Adds `offset` to the variable of `for_loop`. The iterations keep their order, but line up with others in a fusion.
pub fn shift(ir: &mut Ir, for_loop: For, offset: i32) -> Result<(), Refusal> {
    translate(ir, for_loop, &AppliedMap::constant(ir, offset.into()))
}

fn translate(ir: &mut Ir, for_loop: For, offset: &AppliedMap) -> Result<(), Refusal> {
    super::strips::overhanging_extent(ir, for_loop, 1)?;
    let moved = |limits: &AppliedMap| bounds::combined(ir, limits, offset, |limit, offset| limit.add(ir, offset));
    let range = LoopRange::new(moved(&for_loop.lower(ir)), moved(&for_loop.upper(ir)), for_loop.step(ir));
    for_loop.set_range(ir, &range);

    let variable = for_loop.induction_variable(ir);
    let users: Vec<Op> = variable.users(ir).collect();
    let old = bounds::differences(ir, &AppliedMap::identity(ir, &[variable]), offset);
    let point = InsertPoint::start_of(ir, for_loop.body(ir));
    let location = for_loop.location(ir);
    let apply = Apply::build(&mut Builder::new(ir, point, location), old.operands(), old.map());
    ir.replace_uses_where(variable, apply.result(ir), |_, operand| operand.user() != *apply);
    compose_users(ir, &users, apply.result(ir));
    Ok(())
}
