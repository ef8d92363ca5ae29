//! The loops of a stage without a reduction.
//!
//! ```text
//! for each point of the outer loops, in the order of the result in memory:    shared among threads
//!     for each whole vector: load, compute, store
//!     once more with a mask, if lanes are left
//! ```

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
        // A transposition uses up the cache lines that a gather has touched before it goes on to the next vector.
        let inner = loop_along_gathered_lines(nest, along, &outer);
        outer.retain(|&position| Some(position) != inner);
        let write_vectors = |this: &mut Self, lanes: &Lanes, range| {
            this.for_each_vector(lanes, range, |this, lanes| {
                this.for_each_point(nest, inner.as_slice(), lanes, &mut |this, lanes| this.finish(nest, lanes, &[]));
            });
        };
        let length = self.size(&nest.loops[along].size);
        if !outer.is_empty() {
            return self.distribute_points(nest, &outer, &lanes, schedule.cycles, |this, lanes| {
                write_vectors(this, lanes, [0.into(), length])
            });
        }
        // With no outer loop, the threads share the vectors.
        let vectors = self.writer.ceil_div(length, lanes.count);
        let expected = self.graph.points(nest, &[along]) / lanes.count as f64;
        self.distribute(vectors, expected, schedule.cycles, |this, [first_vector, end_vector]| {
            let start = this.writer.mul(first_vector, lanes.count.into()).multiple_of(lanes.count);
            let end = this.writer.mul(end_vector, lanes.count.into()).multiple_of(lanes.count);
            let end = if end_vector == vectors { length } else { this.writer.min(end, length) };
            let start = if first_vector.fixed() == Some(0) { start } else { this.writer.min(start, end) };
            write_vectors(this, &lanes, [start, end]);
        });
    }

    /// The parallel loops of a flat nest but `left_out`, from the longest stride in its first store to the shortest.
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
    pub(super) fn distribute_points(
        &mut self,
        nest: &Nest,
        loops: &[usize],
        lanes: &Lanes,
        cycles: f64,
        mut body: impl FnMut(&mut Self, &Lanes),
    ) {
        let are_ample = |&count: &usize| self.graph.points(nest, &loops[..count]) >= self.ample_items();
        let count = (0..loops.len()).find(are_ample).unwrap_or(loops.len());
        let (shared, inner) = loops.split_at(count);
        let sizes = self.loop_sizes(nest, shared);
        let items = self.writer.product(&sizes);
        self.distribute(items, self.graph.points(nest, shared), cycles, |this, range| {
            this.for_each(range, 1, |this, item| {
                let lanes = this.at_point(lanes, shared, &sizes, item);
                this.for_each_point(nest, inner, &lanes, &mut body);
            });
        });
    }

    pub(super) fn loop_sizes(&mut self, nest: &Nest, loops: &[usize]) -> Vec<Int> {
        loops.iter().map(|&position| self.size(&nest.loops[position].size)).collect()
    }

    /// `lanes` at one point of `loops`, which have these `sizes`. The points are numbered in row-major order.
    pub(super) fn at_point(&mut self, lanes: &Lanes, loops: &[usize], sizes: &[Int], number: Int) -> Lanes {
        let digits = self.writer.delinearize(number, sizes);
        loops.iter().zip(digits).fold(lanes.clone(), |lanes, (&position, digit)| lanes.at(position, digit))
    }
}

/// The first of `loops` that walks element by element through the first operand which the vectors gather.
fn loop_along_gathered_lines(nest: &Nest, vector_loop: usize, loops: &[usize]) -> Option<usize> {
    let mut offsets = nest.loads().map(|access| &access.indices[0]);
    let gathered = offsets.find(|offset| offset.step(vector_loop).is_some_and(|step| !step.is(1)))?;
    loops.iter().copied().find(|&position| gathered.step(position).is_some_and(|step| step.is(1)))
}
