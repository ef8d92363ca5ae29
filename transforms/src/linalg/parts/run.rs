//! Grows runs of ops backwards from their last, and estimates the heap that each needs in parts.

use tessir_dialects::linalg::Structured;
use tessir_ir_core::{Ir, Op, Value};

use super::LinalgComputeInParts;
use super::cut::{Cuts, Parts, operand_cuts, shape_of};
use super::timeline::{Bytes, Timeline};

/// A run lies within this many ops of the block, which keeps the search linear.
const WINDOW: usize = 96;

/// Ops that can be computed in parts. Only the last has users outside the run.
pub(super) struct Run {
    pub(super) parts: Parts,
    /// In the order of the block.
    pub(super) members: Vec<Member>,
}

pub(super) struct Member {
    pub(super) op: Op,
    /// The dimension along which the result is cut.
    pub(super) dim: usize,
    pub(super) operands: Cuts,
}

impl Run {
    pub(super) fn root(&self) -> &Member {
        &self.members[self.members.len() - 1]
    }
}

/// A run, by the positions of its first and last op and by how the last is cut.
pub(super) struct Candidate {
    pub(super) start: usize,
    end: usize,
    dim: usize,
    parts: Parts,
    /// The heap in use while the loop runs.
    pub(super) peak: Bytes,
}

/// What the members so far need of an op's result.
#[derive(Clone, Copy)]
enum Demand {
    Nothing,
    /// So many uses need parts along one dimension.
    Cut {
        dim: usize,
        uses: usize,
    },
    Whole,
}

pub(super) struct Search<'a> {
    ir: &'a Ir,
    timeline: &'a Timeline,
    options: &'a LinalgComputeInParts,
    /// For each position and each dimension of the result there.
    cuts: Vec<Vec<Option<Cuts>>>,
}

impl<'a> Search<'a> {
    pub(super) fn new(ir: &'a Ir, timeline: &'a Timeline, options: &'a LinalgComputeInParts) -> Self {
        let cuts = timeline.steps().iter().map(|step| operand_cuts(ir, step.op)).collect();
        Self { ir, timeline, options, cuts }
    }

    /// The runs that end at position `end`, those with fewer parts first.
    pub(super) fn candidates(&self, end: usize) -> Vec<Candidate> {
        let (step, mut candidates) = (&self.timeline.steps()[end], Vec::new());
        // A run that ends where the heap grows or stays would do as well without its last op.
        if step.bytes > 0 && step.bytes < step.dying {
            for parts in (2..=self.options.parts.into()).map(Parts::Equal).chain([Parts::EachIndex]) {
                (0..self.cuts[end].len()).for_each(|dim| self.estimate(end, dim, parts, &mut candidates));
            }
        }
        candidates
    }

    pub(super) fn run(&self, candidate: &Candidate) -> Run {
        let &Candidate { start, end, dim, parts, .. } = candidate;
        let members = self.grow(end, dim, parts).into_iter().rev().filter(|&(position, ..)| position >= start);
        let member = |(position, dim, operands): (usize, usize, &Cuts)| Member {
            op: self.timeline.steps()[position].op,
            dim,
            operands: operands.clone(),
        };
        Run { parts, members: members.map(member).collect() }
    }

    /// Adds a candidate for each op at which the longest run that ends at `end` could start.
    fn estimate(&self, end: usize, dim: usize, parts: Parts, candidates: &mut Vec<Candidate>) {
        let steps = self.timeline.steps();
        // The buffers that stay whole live as long as the loop: its result, its inputs and whatever outlasts it.
        let (mut whole, mut covered) = (steps[end].live_after, end + 1);
        // By the distance from the end, the size of the other buffers before they are cut.
        let (mut inner, mut inner_peak) = ([0; WINDOW], 0);
        for (start, ..) in self.grow(end, dim, parts).into_iter().skip(1) {
            whole += steps[start..covered].iter().map(|step| step.dying).sum::<Bytes>();
            covered = start;
            let step = &steps[start];
            if step.bytes == 0 {
                continue;
            }
            whole -= step.bytes;
            for position in step.first..=step.last {
                inner[end - position] += step.bytes;
                inner_peak = inner_peak.max(inner[end - position]);
            }
            let peak = whole + inner_peak / parts.expected_count() as Bytes;
            candidates.push(Candidate { start, end, dim, parts, peak });
        }
    }

    /// The position, cut dimension and operand cuts of each op in the longest run that ends at `end`, last first.
    fn grow(&self, end: usize, dim: usize, parts: Parts) -> Vec<(usize, usize, &Cuts)> {
        let (steps, mut members) = (self.timeline.steps(), Vec::new());
        // By the distance from the end.
        let mut demands = [Demand::Nothing; WINDOW];
        demands[0] = Demand::Cut { dim, uses: steps[end].use_count };
        for (distance, position) in (0..WINDOW).zip((0..=end).rev()) {
            let Demand::Cut { dim, uses } = demands[distance] else { continue };
            let is_private = uses == steps[position].use_count;
            let Some(cuts) = is_private.then(|| self.cuts_at(position, dim, parts)).flatten() else { continue };
            members.push((position, dim, cuts));
            for (&operand, &cut) in steps[position].op.operands(self.ir).iter().zip(cuts) {
                let definition = self.timeline.definition(self.ir, operand);
                if let Some(demand) = definition.and_then(|definition| demands.get_mut(end - definition)) {
                    *demand = demand.and(cut);
                }
            }
        }
        members
    }

    /// The cuts of the operands of the op at `position`, if it can be divided into `parts` along `dim`.
    fn cuts_at(&self, position: usize, dim: usize, parts: Parts) -> Option<&Cuts> {
        let (ir, op) = (self.ir, self.timeline.steps()[position].op);
        let (cuts, shape) = (self.cuts[position].get(dim)?.as_ref()?, shape_of(ir, op.results(ir)[0]));
        let length = parts.length(shape, dim)?;
        let sizes = shape.iter().enumerate().map(|(other, size)| if other == dim { length } else { size.raw() });
        let is_too_small = sizes.fold(1, i64::saturating_mul) < self.options.min_outputs.into()
            && Structured::cast(ir, op).is_some_and(|op| !op.is_parallel(ir) && op.inputs(ir).len() > 1);
        let divides = |(&operand, cut): (&Value, &Option<usize>)| {
            cut.is_none_or(|dim| parts.length(shape_of(ir, operand), dim).is_some())
        };
        (!is_too_small && op.operands(ir).iter().zip(cuts).all(divides)).then_some(cuts)
    }
}

impl Demand {
    /// The demand with one more use, which needs this `cut`.
    fn and(self, cut: Option<usize>) -> Self {
        match (self, cut) {
            (Self::Nothing, Some(dim)) => Self::Cut { dim, uses: 1 },
            (Self::Cut { dim, uses }, Some(other)) if dim == other => Self::Cut { dim, uses: uses + 1 },
            _ => Self::Whole,
        }
    }
}
