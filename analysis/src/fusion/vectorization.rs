//! Which fusions leave innermost loops as easy to vectorise as they were.

use tessir_ir_core::Ir;

use super::nest::BandLoop;
use super::propose::Proposal;
use super::slice::Roles;
use super::{Nest, Slice};
use crate::access::{Access, Accesses, Index};

/// How much smaller than the other nest one must be for the speed of its innermost loop not to matter.
const NEGLIGIBLE_SHARE: f64 = 0.25;

/// What the last loop of a band holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Body {
    /// More loops.
    Loops,
    /// Code that walks through memory in order.
    Vector,
    /// Other code: a reduction, a gather, a call.
    Scalar,
}

impl Body {
    pub fn classify(ir: &Ir, band: &[BandLoop], accesses: &Accesses, is_plain: bool) -> Self {
        let Some(last) = band.last().filter(|_| accesses.loop_count() == band.len()) else { return Self::Loops };
        let is_contiguous = |access: &Access| matches!(access.stride(ir, band.len() - 1), Some(0 | 1));
        if is_plain && !last.accumulates && accesses.iter().all(is_contiguous) { Self::Vector } else { Self::Scalar }
    }

    pub fn after_fusion(host: &Nest, guest: &Nest, slice: &Slice) -> Self {
        match absorbed_bodies(host, guest, slice) {
            (Self::Loops, _) | (_, Self::Loops) => Self::Loops,
            (Self::Vector, Self::Vector) if is_lockstep(slice) => Self::Vector,
            _ => Self::Scalar,
        }
    }
}

/// What the host and the guest put into the innermost fused loop.
fn absorbed_bodies(host: &Nest, guest: &Nest, slice: &Slice) -> (Body, Body) {
    let body = |nest: &Nest, fused| if nest.band.len() == fused { nest.body } else { Body::Loops };
    (body(host, slice.depth()), body(guest, slice.removed_loops()))
}

/// Whether the innermost fused loop is the guest's last, unshifted and unguarded.
fn is_lockstep(slice: &Slice) -> bool {
    let innermost = slice.depth() - 1;
    let mut values = slice.values().iter().flatten().rev();
    values.next() == Some(&Index::of_loop(innermost))
        && values.all(|value| value.slope(innermost) == Some(0))
        && !slice.is_guarded()
}

/// Whether a proposal is harmful on its face: it reorders the guest's loops, or shares a loop that carries a sum.
pub(super) fn rules_out(Roles { host, guest, .. }: Roles, Proposal { depth, values }: &Proposal) -> bool {
    let replaced = values.iter().flatten().count();
    // A reduction loop around other loops is the one across which those keep their sums in registers.
    let splits_reduction = |nest: &Nest, fused: usize| {
        let outer = if nest.body == Body::Loops { fused } else { fused.min(nest.band.len() - 1) };
        nest.has_results || nest.band[..outer].iter().any(|outer| outer.accumulates)
    };
    values[..replaced].contains(&None) || splits_reduction(host, *depth) || splits_reduction(guest, replaced)
}

/// Whether the slice needs a guard, or mixes code that vectorises with more than a little that does not.
pub(super) fn is_hindered(Roles { host, guest, .. }: Roles, slice: &Slice) -> bool {
    if slice.is_guarded() {
        return true;
    }
    match absorbed_bodies(host, guest, slice) {
        (Body::Loops | Body::Scalar, Body::Loops) | (Body::Loops, Body::Scalar) => false,
        (Body::Scalar, Body::Scalar) => {
            slice.values().iter().flatten().any(|value| value.slope(slice.depth() - 1).is_none())
        }
        (Body::Vector, Body::Vector) => !is_lockstep(slice),
        (Body::Vector, _) => host.work > NEGLIGIBLE_SHARE * guest.work,
        (_, Body::Vector) => guest.work > NEGLIGIBLE_SHARE * host.work,
    }
}
