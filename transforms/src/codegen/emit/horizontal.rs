//! The loops of a reduction whose lanes run along it.
//!
//! Each lane of a few vectors accumulates its own share of the terms, and the shares are combined at the end:
//!
//! ```text
//! for each output:
//!     each of 4 chains = the identity, in all lanes
//!     for each 4 vectors of terms: chain[n] += vector n
//!     the terms that are left go into the chains, the last with a mask
//!     total = start + all lanes of all chains
//! ```
//!
//! This reorders the steps, so it is planned only for [`reorderable_reductions`].

use tessir_dialects::arith::{self, AtomicRmwKind};
use tessir_dialects::vector;
use tessir_ir_core::Value;

use super::Emitter;
use super::lanes::Lanes;
use super::writer::{Int, Writes};
use crate::codegen::graph::{LoopKind, Nest, NodeId, reorderable_reductions};
use crate::codegen::plan::{Planned, lanes_within};
use crate::codegen::widen::{lanes_of, widened_type};

/// So many independent chains hide the latency of a step.
const MAX_CHAINS: f64 = 4.0;
/// A chain is added only for so many vectors of terms. Short chains of successive outputs overlap by themselves.
const VECTORS_PER_CHAIN: f64 = 4.0;

/// A reduction of terms that do not depend on the accumulators.
struct Sums<'a> {
    nest: &'a Nest,
    kinds: Vec<AtomicRmwKind>,
    terms: Vec<NodeId>,
}

impl Emitter<'_> {
    pub(super) fn write_horizontal(&mut self, Planned { nest, schedule, .. }: &Planned) {
        let reductions = reorderable_reductions(nest, true).expect("no other reduction is planned as horizontal");
        let (kinds, terms) = reductions.into_iter().unzip();
        let sums = Sums { nest, kinds, terms };
        let length = self.graph.points(nest, &[schedule.vector_loop]);
        let lanes = Lanes::new(nest, schedule.vector_loop, lanes_within(length, schedule.lanes));
        let chains = (length / lanes.count as f64 / VECTORS_PER_CHAIN).clamp(1.0, MAX_CHAINS) as usize;
        let outer = self.in_memory_order(nest, schedule.vector_loop);
        let mut outer_steps = nest.loops_of(LoopKind::Reduction);
        outer_steps.retain(|&position| position != schedule.vector_loop);
        self.distribute_points(nest, &outer, &lanes, schedule.cycles, |this, lanes| {
            let mut identities = Vec::new();
            for (kind, accumulator) in sums.kinds.iter().zip(&nest.accumulators) {
                let identity = this.writer.constant(kind.identity(&this.writer.builder, accumulator.ty));
                identities.push(this.writer.widen(identity, lanes.count));
            }
            let shares = this.accumulate_shares(&sums, &outer_steps, lanes, &identities.repeat(chains));
            let scalar = Lanes { count: 1, ..lanes.clone() };
            let mut totals = this.evaluate(nest, &nest.starts(), &scalar, &[]);
            for (number, (total, &kind)) in totals.iter_mut().zip(&sums.kinds).enumerate() {
                let own = shares.iter().copied().skip(number).step_by(sums.kinds.len()).collect();
                let combined = this.combine_all(kind, own);
                *total = kind.build(&mut this.writer.builder, *total, combined);
            }
            this.finish(nest, &scalar, &totals);
        });
    }

    /// Adds all terms to `shares`, which holds the accumulators of one chain after those of another.
    fn accumulate_shares(&mut self, sums: &Sums, outer: &[usize], lanes: &Lanes, shares: &[Value]) -> Vec<Value> {
        if let Some((&position, inner)) = outer.split_first() {
            let size = self.size(&sums.nest.loops[position].size);
            return self.for_loop([0.into(), size], 1, shares, |this, variable, shares| {
                this.accumulate_shares(sums, inner, &lanes.at(position, variable), shares)
            });
        }
        let per_chain = sums.kinds.len();
        let chain_count = (shares.len() / per_chain) as i64;
        let stride = chain_count * lanes.count;
        let length = self.size(&sums.nest.loops[lanes.along].size);
        let (_, rest) = self.writer.div_rem(length, stride.into());
        let whole_end = self.writer.sub(length, rest);
        let mut shares = self.for_loop([0.into(), whole_end], stride, shares, |this, start, shares| {
            let starts = (0..).map(|chain| start.plus(chain * lanes.count));
            let chains = shares.chunks(per_chain).zip(starts);
            chains.flat_map(|(own, start)| this.add_terms(sums, &lanes.at(lanes.along, start), own)).collect()
        });
        let add_rest = |this: &mut Self, start: Int, own: &[Value]| {
            let active = this.writer.sub(length, start);
            this.add_terms(sums, &lanes.partly_at(start, active), own)
        };
        // A static rest is unrolled over the chains, and a dynamic one is a loop on the first.
        if let Some(rest) = rest.fixed() {
            for (own, start) in shares.chunks_mut(per_chain).zip((0..rest).step_by(lanes.count as usize)) {
                let sums = add_rest(self, whole_end.plus(start), own);
                own.copy_from_slice(&sums);
            }
        } else {
            let sums = self.for_loop([whole_end, length], lanes.count, &shares[..per_chain], add_rest);
            shares[..per_chain].copy_from_slice(&sums);
        }
        shares
    }

    /// One step of one chain. A lane past the end of the loop keeps its share.
    fn add_terms(&mut self, sums: &Sums, lanes: &Lanes, shares: &[Value]) -> Vec<Value> {
        let terms = self.evaluate_wide(sums.nest, &sums.terms, lanes, &[]);
        let mask = self.mask(lanes);
        let builder = &mut self.writer.builder;
        let add = |((kind, &share), term): ((&AtomicRmwKind, &Value), Value)| {
            let sum = kind.build(builder, share, term);
            mask.map_or(sum, |mask| arith::Select::build(builder, mask, sum, share).result(builder))
        };
        sums.kinds.iter().zip(shares).zip(terms).map(add).collect()
    }

    /// Combines all lanes of all `vectors`, as a tree.
    fn combine_all(&mut self, kind: AtomicRmwKind, mut vectors: Vec<Value>) -> Value {
        let builder = &mut self.writer.builder;
        while let [first, second, ..] = vectors[..] {
            vectors.push(kind.build(builder, first, second));
            vectors.drain(..2);
        }
        let mut total = vectors[0];
        let element = total.ty(builder).element_or_self(builder);
        while let half @ 1.. = lanes_of(builder, total) / 2 {
            let [low, high] = [0, half].map(|start| match half {
                1 => vector::Extract::build(builder, total, &[], &[start], element).result(builder),
                _ => {
                    let ty = widened_type(builder, element, half);
                    let picked: Vec<_> = (start..start + half).collect();
                    vector::Shuffle::build(builder, total, total, &picked, ty).result(builder)
                }
            });
            total = kind.build(builder, low, high);
        }
        total
    }
}
