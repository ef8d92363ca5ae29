//! Reductions whose lanes may be combined in any order: those of integers, and minima and maxima of floats.
//!
//! ```text
//! for i in 0..n: m = max(m, a[i])     =>     for i in 0..n step 4: v = max(v, a[i..i+4])
//!                                            m = max(m, v[0], v[1], v[2], v[3])
//! ```
//!
//! Each lane keeps a partial result of its own, so the lanes are combined once, after the loop.

use tessir_analysis::schedule::reduction_kind;
use tessir_dialects::affine::For;
use tessir_dialects::arith::{self, AtomicRmwKind};
use tessir_dialects::vector;
use tessir_ir_core::{Builder, InsertPoint, Ir, Value};

use crate::codegen::widen::widen;

/// The kind of the reduction into the carried value at `position`, if its order changes no bit.
pub(super) fn associative_kind(ir: &Ir, for_loop: For, position: usize) -> Option<AtomicRmwKind> {
    let (_, kind) = reduction_kind(ir, for_loop, position)?;
    (!matches!(kind, AtomicRmwKind::AddF | AtomicRmwKind::MulF)).then_some(kind)
}

/// Makes the loop `strips`, if it holds only `strip`, carry a vector for each associative reduction, and gives the
/// loop.
///
/// `strip` then starts from vectors where it had scalars, so it must be replaced with vector ops next.
pub(super) fn carry_vectors(ir: &mut Ir, strips: For, strip: For, lanes: u32) -> For {
    let kinds: Vec<_> = (0..strip.results(ir).len()).map(|position| associative_kind(ir, strip, position)).collect();
    if strip.parent(ir) != Some(*strips) || kinds.iter().all(Option::is_none) {
        return strips;
    }
    let range = strips.range(ir);
    let inits = strips.inits(ir).to_vec();
    let body = strips.body(ir);
    let builder = &mut Builder::before(ir, strips);
    let mut starts = inits.clone();
    for (start, kind) in starts.iter_mut().zip(&kinds) {
        if let Some(kind) = *kind {
            let neutral = neutral_element(builder, kind, *start);
            *start = widen(builder, neutral, lanes.into());
        }
    }
    let wide = For::create(builder, &range, &starts);
    let mut results = wide.results(builder).to_vec();
    for ((result, kind), init) in results.iter_mut().zip(kinds).zip(inits) {
        if let Some(kind) = kind {
            let of_lanes = reduce_by_halves(builder, kind, *result, lanes);
            *result = kind.build(builder, init, of_lanes);
        }
    }
    let arguments = wide.body(ir).arguments(ir).to_vec();
    let yielded = ir.inline_body(body, InsertPoint::before_terminator(ir, wide.body(ir)), &arguments);
    ir.set_operands(wide.terminator(ir), &yielded);
    ir.replace(strips, &results);
    wide
}

/// A value that each lane can start from without changing the result of a reduction that starts from `init`.
fn neutral_element(builder: &mut Builder, kind: AtomicRmwKind, init: Value) -> Value {
    let ty = init.ty(builder);
    // Not every float type has infinities, and a minimum or maximum may count a value twice.
    if ty.is_float(builder) {
        return init;
    }
    let identity = kind.identity(builder, ty);
    arith::constant(builder, identity)
}

/// Combines the two halves of `vector` as long as it has halves, and then the lanes that are left.
pub(super) fn reduce_by_halves(builder: &mut Builder, kind: AtomicRmwKind, mut vector: Value, mut lanes: u32) -> Value {
    while lanes.is_multiple_of(2) && lanes > 2 {
        lanes /= 2;
        let [low, high] = [0, lanes].map(|first| {
            let half: Vec<i64> = (first..first + lanes).map(i64::from).collect();
            vector::Shuffle::of(builder, vector, vector, &half).result(builder)
        });
        vector = kind.build(builder, low, high);
    }
    let mut total = extract(builder, vector, 0);
    for lane in 1..lanes {
        let next = extract(builder, vector, lane);
        total = kind.build(builder, total, next);
    }
    total
}

pub(super) fn extract(builder: &mut Builder, vector: Value, lane: u32) -> Value {
    let element = vector.ty(builder).element_or_self(builder);
    vector::Extract::build(builder, vector, &[], &[lane.into()], element).result(builder)
}
