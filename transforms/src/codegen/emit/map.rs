//! The loops of a stage without a reduction.

use super::Emitter;
use super::lanes::Lanes;
use super::writer::{Int, Writes};
use crate::codegen::graph::{LoopKind, Nest};
use crate::codegen::plan::{Planned, lanes_within};

impl Emitter<'_> {
    pub(super) fn write_map(&mut self, Planned { nest, schedule, .. }: &Planned) {
        let along = schedule.vector_loop;
        let lanes = Lanes::new(nest, along, lanes_within(self.graph.points(nest, &[along]), schedule.lanes));
        let mut outer = self.in_memory_order(nest, along);
        // A transposition finishes with the cache lines that a gather has touched before it goes on to others.
        let gathered =
            nest.loads().map(|access| &access.indices[0]).find(|index| index.step(along).is_some_and(|it| !it.is(1)));
        let along_lines =
            gathered.and_then(|index| outer.iter().position(|&at| index.step(at).is_some_and(|it| it.is(1))));
        let inner: Vec<_> = along_lines.map(|at| outer.remove(at)).into_iter().collect();
        let write_vectors = |this: &mut Self, lanes: &Lanes, range| {
            this.for_each_vector(lanes, range, |this, lanes| {
                this.for_each_point(nest, &inner, lanes, &mut |this, lanes| this.finish(nest, lanes, &[]));
            });
        };
        let length = self.size(&nest.loops[along].size);
        if !outer.is_empty() {
            return self.share_points(nest, &outer, &lanes, schedule.cycles, |this, lanes| {
                write_vectors(this, lanes, [0.into(), length])
            });
        }
        let vectors = self.writer.pieces(length, lanes.count);
        let expected = self.graph.points(nest, &[along]) / lanes.count as f64;
        self.share_out(vectors, expected, schedule.cycles, |this, range| {
            let [start, end] = range.map(|vector| this.writer.mul(vector, lanes.count.into()).multiple_of(lanes.count));
            let end = if range[1] == vectors { length } else { this.writer.min(end, length) };
            let start = this.writer.min(start, end);
            write_vectors(this, &lanes, [if range[0].fixed() == Some(0) { 0.into() } else { start }, end]);
        });
    }

    /// The parallel loops of a flat nest but `left_out`, those with the longest strides in its first store first.
    pub(super) fn in_memory_order(&self, nest: &Nest, left_out: usize) -> Vec<usize> {
        let offset = &nest.stores[0].access.indices[0];
        let stride = |&position: &usize| offset.step(position).map_or(0.0, |step| self.graph.estimate(step));
        let mut loops = nest.loops_of(LoopKind::Parallel);
        loops.retain(|&position| position != left_out);
        loops.sort_by(|outer, inner| stride(inner).total_cmp(&stride(outer)));
        loops
    }

    /// Runs `body` at each point of `loops`.
    pub(super) fn for_each_point(
        &mut self,
        nest: &Nest,
        loops: &[usize],
        lanes: &Lanes,
        body: &mut dyn FnMut(&mut Self, &Lanes),
    ) {
        let Some((&outer, inner)) = loops.split_first() else { return body(self, lanes) };
        let size = self.size(&nest.loops[outer].size);
        self.for_each([0.into(), size], 1, |this, variable| {
            this.for_each_point(nest, inner, &lanes.at(outer, variable), body)
        });
    }

    /// As [`for_each_point`](Self::for_each_point), with the threads sharing enough of the outer loops.
    pub(super) fn share_points(
        &mut self,
        nest: &Nest,
        loops: &[usize],
        lanes: &Lanes,
        cycles: f64,
        mut body: impl FnMut(&mut Self, &Lanes),
    ) {
        let wanted = if self.threads > 1 { 8.0 * self.threads as f64 } else { 0.0 };
        let count =
            (0..loops.len()).find(|&count| self.graph.points(nest, &loops[..count]) >= wanted).unwrap_or(loops.len());
        let (shared, inner) = loops.split_at(count);
        let sizes = self.loop_sizes(nest, shared);
        let items = self.writer.product(&sizes);
        self.share_out(items, self.graph.points(nest, shared), cycles, |this, range| {
            this.for_each(range, 1, |this, item| {
                let lanes = this.at_point(lanes, shared, &sizes, item);
                this.for_each_point(nest, inner, &lanes, &mut body);
            });
        });
    }

    pub(super) fn loop_sizes(&mut self, nest: &Nest, loops: &[usize]) -> Vec<Int> {
        loops.iter().map(|&position| self.size(&nest.loops[position].size)).collect()
    }

    /// `lanes` at the point with this `number` of `loops`, which have these `sizes`.
    pub(super) fn at_point(&mut self, lanes: &Lanes, loops: &[usize], sizes: &[Int], number: Int) -> Lanes {
        let digits = self.writer.digits(number, sizes);
        loops.iter().zip(digits).fold(lanes.clone(), |lanes, (&position, digit)| lanes.at(position, digit))
    }
}
