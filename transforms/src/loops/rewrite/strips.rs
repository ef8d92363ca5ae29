//! Strip-mining: cuts the range of a loop into strips. That keeps the order of the iterations, so it is always legal.
//!
//! ```text
//! for i in 0..n: S(i)     =>     for s in 0..n step 4:
//!                                  for i in s..min(s + 4, n): S(i)
//! ```
//!
//! The *point* loop is the original one, which then runs over one strip. A *margin* is an expression that is not
//! negative where a strip is whole.

use tessir_analysis::schedule::Refusal;
use tessir_dialects::affine::{AppliedMap, For, LoopRange};
use tessir_ir_core::Ir;

use super::{bounds, edit, overflow};

/// The widest strip, in values of the induction variable.
pub(super) const MAX_EXTENT: i64 = 1 << 40;

/// What is left of a loop whose iterations run several at a time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Strips {
    /// The loop over the whole strips.
    pub main: For,
    /// The loops that run the other iterations one by one.
    pub remainders: Vec<For>,
}

/// By how much the variable of `for_loop` grows in `width` iterations, if no constant bound then wraps around.
pub(crate) fn extent(ir: &Ir, for_loop: For, width: u32) -> Result<i64, Refusal> {
    let extent = for_loop.step(ir).checked_mul(width.into()).filter(|extent| (1..=MAX_EXTENT).contains(extent));
    let limits = bounds::joined(ir, [&for_loop.lower(ir), &for_loop.upper(ir)]);
    let mut constants = limits.results(ir).iter().filter_map(|limit| limit.as_constant(ir));
    let has_headroom = constants.all(|constant| constant.unsigned_abs() < 1 << 62);
    if has_headroom { extent.ok_or(Refusal::Bounds) } else { Err(Refusal::Bounds) }
}

/// As [`extent`], for a last strip that may reach beyond the bound, and must not wrap around there.
pub(crate) fn overhanging_extent(ir: &Ir, for_loop: For, width: u32) -> Result<i64, Refusal> {
    if overflow::has_headroom(ir, for_loop) { extent(ir, for_loop, width) } else { Err(Refusal::Bounds) }
}

/// Makes `point` run over one strip of at most `width` iterations, and gives the new loop over the strips.
pub(crate) fn strip_mine(ir: &mut Ir, point: For, width: u32) -> Result<For, Refusal> {
    let extent = overhanging_extent(ir, point, width)?;
    let range = point.range(ir);
    let is_even = range.trip_count(ir).is_some_and(|trips| trips % u64::from(width) == 0);
    let strips = edit::wrap(ir, point, &LoopRange::new(range.lower, range.upper.clone(), extent));
    let mut strip = whole_strip(ir, strips, range.step);
    if !is_even {
        strip.upper = bounds::joined(ir, [&strip.upper, &range.upper]);
    }
    point.set_range(ir, &strip);
    Ok(strips)
}

/// Makes `point` run over one strip of exactly `width` iterations. A copy of it runs those that fill no strip.
pub(crate) fn strip_mine_evenly(ir: &mut Ir, point: For, width: u32) -> Result<Strips, Refusal> {
    let extent = extent(ir, point, width)?;
    let range = point.range(ir).simplified(ir);
    let (least, most) = range.trip_count_bounds(ir);
    if most.is_some_and(|most| most < width.into()) {
        return Err(Refusal::TooShort);
    }
    if most == Some(least) && least % u64::from(width) == 0 {
        return Ok(Strips { main: strip_mine(ir, point, width)?, remainders: Vec::new() });
    }
    if range.lower.results(ir).len() > 1 || range.upper.results(ir).len() > 1 {
        overhanging_extent(ir, point, width)?;
        return Ok(test_each_strip(ir, point, &range, extent));
    }
    let end = bounds::combined(ir, &range.lower, &range.upper, |lower, upper| {
        let trips = upper.sub(ir, lower).ceil_div(ir, range.step);
        lower.add(ir, trips.floor_div(ir, i64::from(width)).mul(ir, extent))
    });
    // For an empty range `end` lies anywhere, so each part keeps the old bound as well.
    let may_be_empty = least == 0;
    let rest_lower = if may_be_empty { bounds::joined(ir, [&range.lower, &end]) } else { end.clone() };
    let main_upper = if may_be_empty { bounds::joined(ir, [&end, &range.upper]) } else { end };
    let rest = edit::continue_in_copy(ir, point);
    rest.set_range(ir, &LoopRange::new(rest_lower, range.upper, range.step));
    let main = edit::wrap(ir, point, &LoopRange::new(range.lower, main_upper, extent));
    point.set_range(ir, &whole_strip(ir, main, range.step));
    Ok(Strips { main, remainders: vec![rest] })
}

/// With several bounds on a side no affine expression tells where the whole strips end, so each strip is tested.
fn test_each_strip(ir: &mut Ir, point: For, range: &LoopRange, extent: i64) -> Strips {
    let main = edit::wrap(ir, point, &LoopRange::new(range.lower.clone(), range.upper.clone(), extent));
    let start = main.induction_variable(ir);
    let margins = bounds::differences(ir, &range.upper, &bounds::at(ir, start, extent - range.step + 1));
    let inits = point.inits(ir).to_vec();
    let otherwise = edit::guard_by(ir, *point, &margins, &inits).ensure_else_block(ir);
    let rest = edit::copy_into_branch(ir, point, otherwise);
    rest.set_range(ir, &LoopRange::new(bounds::at(ir, start, 0), range.upper.clone(), range.step));
    point.set_range(ir, &whole_strip(ir, main, range.step));
    Strips { main, remainders: vec![rest] }
}

/// The range of the current strip of `strips`.
pub(super) fn whole_strip(ir: &Ir, strips: For, step: i64) -> LoopRange {
    let start = strips.induction_variable(ir);
    LoopRange::new(bounds::at(ir, start, 0), bounds::at(ir, start, strips.step(ir)), step)
}

/// Leaves `first`, whose step is 1, the iterations below the only result of `point`, and gives a copy for the others.
pub(crate) fn split_at(ir: &mut Ir, first: For, point: &AppliedMap) -> For {
    let range = first.range(ir);
    let second = edit::continue_in_copy(ir, first);
    second.set_range(ir, &LoopRange::new(bounds::joined(ir, [&range.lower, point]), range.upper.clone(), 1));
    first.set_range(ir, &LoopRange::new(range.lower, bounds::joined(ir, [&range.upper, point]), 1));
    second
}
