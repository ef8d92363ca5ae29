//! Unrolling, and unroll-and-jam.
//!
//! ```text
//! for i in 0..7: S(i)     =>     for i in 0..6 step 2: S(i); S(i + 1)
//!                                for i in 6..7: S(i)
//! ```
//!
//! Both strip-mine the loop, and replace the loop over one strip with copies of its body. In unroll-and-jam the copies
//! share their inner loops. That reorders iterations, so it has to ask.

use tessir_analysis::schedule::{LoopNest, Refusal, Segment, segments};
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::For;
use tessir_ir_core::{Builder, Ir, Mapping, Op, Value};

use super::indices::compose_users;
use super::separate::separate;
use super::strips::{Strips, strip_mine_evenly};
use super::{bounds, edit, require_no_carried_memref};

/// The most ops that the copies of one body may have.
const MAX_OPS: u64 = 1 << 16;

/// Repeats the body of `for_loop` `factor` times. A copy of the loop runs the iterations that are left over.
pub fn unroll(ir: &mut Ir, for_loop: For, factor: u32) -> Result<Strips, Refusal> {
    check_size(ir, for_loop, factor.into())?;
    let strips = strip_mine_evenly(ir, for_loop, factor)?;
    replace_with_copies(ir, for_loop, factor, InnerLoops::Copied);
    Ok(strips)
}

/// Replaces a loop of a constant trip count with that many copies of its body.
pub fn unroll_fully(ir: &mut Ir, for_loop: For) -> Result<(), Refusal> {
    let range = for_loop.range(ir).simplified(ir);
    if range.lower.results(ir).len() != 1 {
        return Err(Refusal::Bounds);
    }
    let trips = range.trip_count(ir).ok_or(Refusal::Bounds)?;
    check_size(ir, for_loop, trips)?;
    super::strips::extent(ir, for_loop, trips.max(1) as u32)?;
    for_loop.set_range(ir, &range);
    replace_with_copies(ir, for_loop, trips as u32, InnerLoops::Copied);
    Ok(())
}

/// Unrolls `for_loop` by `factor`, and lets the copies share each inner loop. Where the bounds of one depend on
/// `for_loop`, they share the iterations that all of them have, and the others become remainders.
pub fn unroll_and_jam(ir: &mut Ir, storage: &mut StorageMap, for_loop: For, factor: u32) -> Result<Strips, Refusal> {
    check_size(ir, for_loop, factor.into())?;
    require_no_carried_memref(ir, for_loop)?;
    if !edit::children(ir, for_loop).into_iter().any(|inner| bounds::is_triangular(ir, inner, for_loop)) {
        LoopNest::of(ir, storage, for_loop).can_jam(ir, factor)?;
        let strips = strip_mine_evenly(ir, for_loop, factor)?;
        replace_with_copies(ir, for_loop, factor, InnerLoops::Shared);
        return Ok(strips);
    }
    edit::attempt(ir, for_loop, |ir, strip| {
        let mut strips = strip_mine_evenly(ir, strip, factor)?;
        let parts = separate(ir, storage, strip, factor)?;
        for shared in parts.shared {
            LoopNest::of(ir, storage, shared).can_jam(ir, factor)?;
            replace_with_copies(ir, shared, factor, InnerLoops::Shared);
        }
        strips.remainders.extend(parts.edges);
        Ok(strips)
    })
}

fn check_size(ir: &Ir, for_loop: For, copies: u64) -> Result<(), Refusal> {
    let size = for_loop.walk(ir).count() as u64;
    if size.saturating_mul(copies) <= MAX_OPS { Ok(()) } else { Err(Refusal::TooLarge) }
}

#[derive(Clone, Copy)]
enum InnerLoops {
    Copied,
    Shared,
}

/// Replaces `strip`, which has one lower bound and `count` iterations, with a copy of its body for each.
fn replace_with_copies(ir: &mut Ir, strip: For, count: u32, inner_loops: InnerLoops) {
    let body = strip.body(ir);
    let mut parts = match inner_loops {
        InnerLoops::Copied => vec![Segment::Straight(body.ops_before_terminator(ir).collect())],
        InnerLoops::Shared => segments(ir, strip, body),
    };
    let Some(Segment::Straight(last)) = parts.pop() else { unreachable!("the last segment is straight") };
    let builder = &mut Builder::before(ir, strip);
    let variable_of = |builder: &mut Builder, copy: u32| {
        let value = bounds::plus(builder, &strip.lower(builder), i64::from(copy) * strip.step(builder));
        value.build_result(builder, 0)
    };
    let values: Vec<Value> = (0..count).map(|copy| variable_of(builder, copy)).collect();
    let mut copies = vec![Mapping::default(); values.len()];
    for (copy, &value) in copies.iter_mut().zip(&values) {
        copy.insert(strip.induction_variable(builder), value);
    }
    parts.iter().for_each(|part| emit(builder, strip, part, &mut copies));

    let mut carried = strip.inits(builder).to_vec();
    for copy in &mut copies {
        copy.insert_all(strip.iter_args(builder), &carried);
        for &op in last.iter() {
            builder.insert_clone(op, copy);
        }
        carried = strip.terminator(builder).values(builder).iter().map(|&value| copy.apply(value)).collect();
    }
    let old_bounds = strip.lower_operands(ir).to_vec();
    ir.replace(strip, &carried);
    for value in values.into_iter().filter(|value| !old_bounds.contains(value)) {
        let users: Vec<Op> = value.users(ir).collect();
        compose_users(ir, &users, value);
    }
}

/// Clones one segment of the body for all `copies`, each of which maps the old values to its own.
fn emit(builder: &mut Builder, strip: For, segment: &Segment, copies: &mut [Mapping]) {
    match segment {
        Segment::Straight(ops) => {
            for copy in copies {
                for &op in ops.iter() {
                    builder.insert_clone(op, copy);
                }
            }
        }
        &Segment::Shared(inner) => emit_shared(builder, strip, inner, copies),
    }
}

/// Makes one loop like `old` that carries the values of all copies.
fn emit_shared(builder: &mut Builder, strip: For, old: For, copies: &mut [Mapping]) {
    let of_all = |copies: &[Mapping], values: &[Value]| -> Vec<Value> {
        copies.iter().flat_map(|copy| values.iter().map(|&value| copy.apply(value))).collect()
    };
    let range = bounds::mapped_range(builder, old, &copies[0]);
    let inits = of_all(copies, old.inits(builder));
    let new = For::create(builder, &range, &inits);
    let location = old.location(builder);
    builder.set_location(new, location);
    let carried = old.results(builder).len();
    for (position, copy) in copies.iter_mut().enumerate() {
        let own = position * carried..(position + 1) * carried;
        copy.insert(old.induction_variable(builder), new.induction_variable(builder));
        copy.insert_all(old.iter_args(builder), &new.iter_args(builder)[own.clone()]);
        copy.insert_all(old.results(builder), &new.results(builder)[own]);
    }
    let body = new.body(builder);
    for segment in segments(builder, strip, old.body(builder)) {
        emit(&mut builder.inside(body), strip, &segment, copies);
    }
    let yielded = of_all(copies, old.terminator(builder).values(builder));
    let terminator = new.terminator(builder);
    builder.set_operands(terminator, &yielded);
}
