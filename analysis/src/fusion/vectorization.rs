//! Which fusions leave innermost loops as easy to vectorise as they were.
//!
//! Each nest has a [`Body`], which says how well its innermost loop vectorises. Fusing `b[i] = 2 * a[i]` with the
//! gather `c[i] = a[p[i]]` saves a pass over `a`, but leaves one loop that is scalar throughout. These rules only ever
//! refuse legal fusions.

use tessir_dialects::memref::element_bytes;
use tessir_ir_core::Ir;

use super::nest::BandLoop;
use super::propose::Proposal;
use super::slice::Roles;
use super::{Nest, Slice};
use crate::access::{Access, Accesses, Index};

/// The size from which a buffer is taken to exceed the last-level cache.
const STREAMED_BYTES: f64 = 16e6;

/// How much smaller than the other nest one must be for the speed of its innermost loop not to matter.
const NEGLIGIBLE_SHARE: f64 = 0.25;

/// What the last loop of a band holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Body {
    /// More loops.
    Loops,
    /// Code that walks through memory in order.
    Vector,
    /// The same, but it also reduces all iterations into one element. Each addition waits for the last, so other work
    /// in the loop comes free.
    Total,
    /// Other code: a reduction of each row, a gather, a call.
    Scalar,
}

impl Body {
    /// `is_plain` says that the nest has no results and does nothing observable.
    pub fn classify(ir: &Ir, band: &[BandLoop], accesses: &Accesses, is_plain: bool) -> Self {
        if accesses.loop_count() != band.len() {
            return Self::Loops;
        }
        let Some(last) = band.last() else { return Self::Loops };
        let innermost = band.len() - 1;
        let is_contiguous = |access: &Access| matches!(access.stride(ir, innermost), Some(0 | 1));
        let adds_to_row = |access: &Access| {
            access.writes() && !access.varies_with(innermost) && (0..innermost).any(|level| access.varies_with(level))
        };
        if !is_plain || !accesses.iter().all(is_contiguous) || accesses.iter().any(adds_to_row) {
            Self::Scalar
        } else if last.accumulates {
            Self::Total
        } else {
            Self::Vector
        }
    }

    pub fn after_fusion(destination: &Nest, source: &Nest, slice: &Slice) -> Self {
        match absorbed_bodies(destination, source, slice) {
            (Self::Loops, _) | (_, Self::Loops) => Self::Loops,
            (Self::Vector, Self::Vector) if is_lockstep(slice) => Self::Vector,
            (Self::Vector | Self::Total, Self::Vector | Self::Total) if is_lockstep(slice) => Self::Total,
            _ => Self::Scalar,
        }
    }
}

/// What the destination and the source put into the innermost fused loop.
fn absorbed_bodies(destination: &Nest, source: &Nest, slice: &Slice) -> (Body, Body) {
    let body = |nest: &Nest, fused| if nest.band.len() == fused { nest.body } else { Body::Loops };
    (body(destination, slice.depth()), body(source, slice.removed_loops()))
}

/// Whether the innermost fused loop is the source's last, unshifted and unguarded.
fn is_lockstep(slice: &Slice) -> bool {
    let innermost = slice.depth() - 1;
    let mut values = slice.values().iter().flatten().rev();
    values.next() == Some(&Index::of_loop(innermost))
        && values.all(|value| value.slope(innermost) == Some(0))
        && !slice.is_guarded()
}

/// Whether one of the two adds to a total, and the other would run while it waits.
pub(super) fn hides_latency(a: &Nest, b: &Nest) -> bool {
    matches!((a.body, b.body), (Body::Total, Body::Vector) | (Body::Vector, Body::Total)) && a.ranges().eq(b.ranges())
}

/// Whether two nests over the same iterations gain from running in lockstep, although one of them holds a sum.
pub(super) fn gain_together(ir: &Ir, roles: Roles, proposal: &Proposal) -> bool {
    let Roles { destination, source, .. } = roles;
    let is_lockstep = destination.ranges().eq(source.ranges())
        && proposal.depth == source.band.len()
        && proposal.values.iter().enumerate().all(|(level, value)| *value == Some(Index::of_loop(level)));
    let has_total = matches!(
        (destination.body, source.body),
        (Body::Total, Body::Total | Body::Vector) | (Body::Vector, Body::Total)
    );
    is_lockstep && (has_total || stream_together(ir, roles))
}

/// Whether the two make one pass each over a matrix that no cache holds. Fetching it once then gains more than any
/// innermost loop can lose.
fn stream_together(ir: &Ir, Roles { destination, source, .. }: Roles) -> bool {
    let is_pass = |nest: &Nest| nest.band.len() == 2 && nest.body != Body::Loops && !nest.has_results;
    let is_streamed = |access: &Access| {
        let ty = access.base().ty(ir);
        let bytes = ty.element_count(ir).zip(element_bytes(ir, ty)).map(|(count, size)| count as f64 * size as f64);
        bytes >= Some(STREAMED_BYTES) && access.varies_with(0) && access.stride(ir, 1) == Some(1)
    };
    let streams = |nest: &Nest, storage| nest.uses[&storage].all().all(is_streamed);
    is_pass(destination)
        && is_pass(source)
        && source.shared_with(destination).any(|storage| streams(source, storage) && streams(destination, storage))
}

/// Whether a proposal can be refused without making its slice: it reorders the source's loops, or fuses a loop that
/// carries a sum.
pub(super) fn rules_out(Roles { destination, source, .. }: Roles, Proposal { depth, values }: &Proposal) -> bool {
    let replaced = values.iter().flatten().count();
    // Inner loops keep their sums in registers across a reduction loop around them. Other work there would evict those.
    let splits_reduction = |nest: &Nest, fused: usize| {
        let outer = if nest.body == Body::Loops { fused } else { fused.min(nest.band.len() - 1) };
        nest.has_results || nest.band[..outer].iter().any(|outer| outer.accumulates)
    };
    values[..replaced].contains(&None) || splits_reduction(destination, *depth) || splits_reduction(source, replaced)
}

/// Whether the slice needs a guard, or mixes code that vectorises with more than a little that does not.
pub(super) fn is_hindered(Roles { destination, source, .. }: Roles, slice: &Slice) -> bool {
    if slice.is_guarded() {
        return true;
    }
    match absorbed_bodies(destination, source, slice) {
        (Body::Loops | Body::Scalar | Body::Total, Body::Loops) | (Body::Loops, Body::Scalar | Body::Total) => false,
        (Body::Scalar | Body::Total, Body::Scalar | Body::Total) => {
            slice.values().iter().flatten().any(|value| value.slope(slice.depth() - 1).is_none())
        }
        (Body::Vector, Body::Vector) => !is_lockstep(slice),
        (Body::Vector, _) => destination.work > NEGLIGIBLE_SHARE * source.work,
        (_, Body::Vector) => source.work > NEGLIGIBLE_SHARE * destination.work,
    }
}
