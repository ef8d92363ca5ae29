//! Writes the loops of a tiled op, and the tile within them.

use tessir_dialects::affine::{self, AppliedMap, LoopRange};
use tessir_dialects::linalg::{self, Structured};
use tessir_ir_core::{Builder, Mapping, Value};

use super::cells::{Cell, Cells, Position};
use super::nest::{Layout, Nest};
use super::plan::Plan;

/// An op on buffers, with all that its tiled form needs.
pub(super) struct Kernel<'a> {
    pub(super) op: Structured,
    pub(super) nest: &'a Nest,
    pub(super) plan: Plan,
    /// The size of each loop.
    pub(super) bounds: Vec<AppliedMap>,
    /// For each init, the value that all its elements start from, if they need not be loaded.
    pub(super) starts: Vec<Option<Value>>,
}

impl Kernel<'_> {
    /// Builds the loops. The rows are innermost, so that what a panel of columns reads stays in the cache.
    pub(super) fn build(&self, builder: &mut Builder) {
        let tiled: Vec<_> = [Some(self.plan.columns), self.plan.rows].into_iter().flatten().collect();
        let untiled = self.nest.parallel.iter().filter(|&&counter| tiled.iter().all(|span| span.counter != counter));
        let loops = untiled.map(|&counter| (counter, 1)).chain(tiled.iter().map(|span| (span.counter, span.length)));
        let count = self.bounds.len();
        let mut position = Position { counters: vec![None; count], lengths: vec![1; count] };
        self.build_parallel_loops(builder, &loops.collect::<Vec<_>>(), &mut position);
    }

    fn build_parallel_loops(&self, builder: &mut Builder, loops: &[(usize, i64)], at: &mut Position) {
        let Some((&(counter, length), inner)) = loops.split_first() else { return self.build_tile(builder, at) };
        let end = &self.bounds[counter];
        let whole = end.results(builder)[0].floor_div(builder, length).mul(builder, length);
        let whole = end.with_results(builder, [whole]);
        let rest = end.as_constant(builder).map_or(1, |size| size % length);
        let tiles = LoopRange::new(AppliedMap::constant(builder, 0), whole.clone(), length);
        let leftover = (length > 1 && rest > 0).then(|| LoopRange::new(whole, end.clone(), rest));
        for range in [Some(tiles), leftover].into_iter().flatten() {
            let for_loop = affine::For::create(builder, &range, &[]);
            (at.counters[counter], at.lengths[counter]) = (Some(for_loop.induction_variable(builder)), range.step);
            let body = for_loop.body(builder);
            self.build_parallel_loops(&mut builder.inside(body), inner, at);
        }
    }

    fn build_tile(&self, builder: &mut Builder, at: &mut Position) {
        let (width, lanes) = (at.lengths[self.plan.columns.counter], self.plan.lanes);
        let columns = (0..width).step_by(lanes as usize).map(|column| (column, lanes.min(width - column)));
        let rows = 0..self.plan.rows.map_or(1, |rows| at.lengths[rows.counter]);
        let cells: Vec<_> =
            rows.flat_map(|row| columns.clone().map(move |(column, width)| Cell { row, column, width })).collect();
        let inits: Vec<_> = self.op.inits(builder).iter().copied().zip(self.nest.inits.iter().copied()).collect();
        let accumulators =
            || cells.iter().flat_map(|&cell| inits.iter().zip(&self.starts).map(move |init| (cell, init)));

        let mut before = Cells::new(self.plan, at);
        let first = accumulators().map(|(cell, (&init, start))| match start {
            Some(start) => before.widen(builder, *start, cell.width),
            None => before.load(builder, init, cell),
        });
        let first: Vec<_> = first.collect();
        let last = self.build_reductions(builder, &self.nest.reductions, at, &cells, &first);
        let after = Cells::new(self.plan, at);
        for ((cell, (&init, _)), value) in accumulators().zip(last) {
            after.store(builder, value, init, cell);
        }
    }

    /// Builds `loops` around one step of every cell, and returns the accumulators after them.
    fn build_reductions(
        &self,
        builder: &mut Builder,
        loops: &[usize],
        at: &mut Position,
        cells: &[Cell],
        before: &[Value],
    ) -> Vec<Value> {
        let Some((&counter, inner)) = loops.split_first() else {
            let (mut step, accumulators) = (Cells::new(self.plan, at), before.chunks(self.starts.len()));
            let steps =
                cells.iter().zip(accumulators).map(|(&cell, own)| self.build_step(builder, &mut step, cell, own));
            return steps.flatten().collect();
        };
        let range = LoopRange::up_to(builder, self.bounds[counter].clone());
        let for_loop = affine::For::create(builder, &range, before);
        at.counters[counter] = Some(for_loop.induction_variable(builder));
        let (body, carried, terminator) =
            (for_loop.body(builder), for_loop.iter_args(builder).to_vec(), for_loop.terminator(builder));
        let after = self.build_reductions(&mut builder.inside(body), inner, at, cells, &carried);
        builder.set_operands(terminator, &after);
        at.counters[counter] = None;
        for_loop.results(builder).to_vec()
    }

    /// Copies the body for one cell. What is the same in all its columns stays a scalar.
    fn build_step(&self, builder: &mut Builder, cells: &mut Cells, cell: Cell, accumulators: &[Value]) -> Vec<Value> {
        let (body, mut mapping) = (self.op.body(builder), Mapping::default());
        let mut elements = self.op.inputs(builder).to_vec();
        for (element, &operand) in elements.iter_mut().zip(&self.nest.inputs) {
            if operand.layout != Layout::Unread {
                *element = cells.load(builder, (*element, operand), cell);
            }
        }
        mapping.insert_all(body.arguments(builder), &[&elements, accumulators].concat());
        for op in body.ops_before_terminator(builder).collect::<Vec<_>>() {
            if let Some(index) = linalg::Index::cast(builder, op) {
                let counter = index.dim(builder) as usize;
                mapping.insert(index.result(builder), cells.counter(builder, counter, cell));
            } else {
                cells.copy_op(builder, op, cell.width, &mut mapping);
            }
        }
        let yielded = self.op.yielded(builder).to_vec();
        yielded.into_iter().map(|value| cells.widen(builder, mapping.apply(value), cell.width)).collect()
    }
}
