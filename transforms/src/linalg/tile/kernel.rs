//! Writes the loops of a tiled op, and the tile within them.

use hashbrown::HashMap;
use tessir_dialects::affine::{self, AppliedMap, LoopRange};
use tessir_dialects::linalg::{self, Structured};
use tessir_dialects::vector;
use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Builder, Extent, Mapping, Op, OpState, Type, Value};

use super::nest::{Layout, Nest, Operand, Walk};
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

/// The part of a tile that one accumulator holds: `width` columns of one row, counted from the tile's corner.
#[derive(Clone, Copy)]
struct Cell {
    row: i64,
    column: i64,
    width: i64,
}

/// The loops that have been entered.
struct Position {
    counters: Vec<Option<Value>>,
    /// How many iterations of each loop the tile covers.
    lengths: Vec<i64>,
}

/// The loads and broadcasts of one block, which the cells share.
#[derive(Default)]
struct Shared {
    loads: HashMap<(Value, AffineMap, i64), Value>,
    broadcasts: HashMap<(Value, i64), Value>,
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
            (at.counters[counter], at.lengths[counter]) = (Some(for_loop.induction_var(builder)), range.step);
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

        let shared = &mut Shared::default();
        let first = accumulators().map(|(cell, (&init, start))| match start {
            Some(start) => shared.widen(builder, *start, cell.width),
            None => self.load(builder, init, at, cell, shared),
        });
        let first: Vec<_> = first.collect();
        let last = self.build_reductions(builder, &self.nest.reductions, at, &cells, &first);
        for ((cell, (&init, _)), value) in accumulators().zip(last) {
            self.store(builder, value, init, at, cell);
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
            let (shared, accumulators) = (&mut Shared::default(), before.chunks(self.starts.len()));
            return cells
                .iter()
                .zip(accumulators)
                .flat_map(|(&cell, own)| self.build_step(builder, at, cell, own, shared))
                .collect();
        };
        let range = LoopRange::up_to(builder, self.bounds[counter].clone());
        let for_loop = affine::For::create(builder, &range, before);
        at.counters[counter] = Some(for_loop.induction_var(builder));
        let (body, carried, terminator) =
            (for_loop.body(builder), for_loop.iter_args(builder).to_vec(), for_loop.terminator(builder));
        let after = self.build_reductions(&mut builder.inside(body), inner, at, cells, &carried);
        builder.set_operands(terminator, &after);
        at.counters[counter] = None;
        for_loop.results(builder).to_vec()
    }

    /// Copies the body for one cell. What is the same in all its columns stays a scalar.
    fn build_step(
        &self,
        builder: &mut Builder,
        at: &Position,
        cell: Cell,
        accumulators: &[Value],
        shared: &mut Shared,
    ) -> Vec<Value> {
        let (body, mut mapping) = (self.op.body(builder), Mapping::default());
        let mut elements = self.op.inputs(builder).to_vec();
        for (element, &operand) in
            elements.iter_mut().zip(&self.nest.inputs).filter(|(_, it)| it.layout != Layout::Unread)
        {
            *element = self.load(builder, (*element, operand), at, cell, shared);
        }
        mapping.insert_all(body.arguments(builder), &[&elements, accumulators].concat());
        for op in body.ops_before_terminator(builder).collect::<Vec<_>>() {
            if let Some(index) = linalg::Index::cast(builder, op) {
                let counter = builder.projection_map(at.counters.len(), [index.dim(builder) as usize]);
                let value = at.apply(builder, self.shifted(builder, counter, cell, 0)).build_result(builder, 0);
                mapping.insert(index.result(builder), value);
            } else {
                shared.copy_op(builder, op, cell.width, &mut mapping);
            }
        }
        let yielded = self.op.yielded(builder).to_vec();
        yielded.into_iter().map(|value| shared.widen(builder, mapping.apply(value), cell.width)).collect()
    }

    /// `map` for one lane of `cell`, where the counters are those of the tile's corner.
    fn shifted(&self, builder: &Builder, map: AffineMap, cell: Cell, lane: i64) -> AffineMap {
        let mut counters: Vec<_> = (0..self.bounds.len()).map(|counter| builder.dim_expr(counter)).collect();
        let mut shift = |counter: usize, by: i64| counters[counter] = counters[counter].add(builder, by);
        shift(self.plan.columns.counter, cell.column + lane);
        self.plan.rows.inspect(|rows| shift(rows.counter, cell.row));
        map.with_results(builder, map.results(builder).iter().map(|index| index.substitute(builder, &counters, &[])))
    }

    fn load(
        &self,
        builder: &mut Builder,
        (buffer, operand): (Value, Operand),
        at: &Position,
        cell: Cell,
        shared: &mut Shared,
    ) -> Value {
        let (walk, first) =
            (operand.walk(builder, self.plan.columns.counter), self.shifted(builder, operand.map, cell, 0));
        let width = if walk == Walk::Uniform { 1 } else { cell.width };
        *shared.loads.entry((buffer, first, width)).or_insert_with(|| {
            let ty = widened(builder, buffer.ty(builder).element_or_self(builder), width);
            if width > 1 && walk != Walk::Strided {
                let place = at.apply(builder, first);
                return affine::VectorLoad::build(builder, buffer, place.operands(), place.map(), ty).result(builder);
            }
            let load_lane = |builder: &mut Builder, lane| {
                let place = at.apply(builder, self.shifted(builder, operand.map, cell, lane));
                affine::Load::create(builder, buffer, &place).result(builder)
            };
            let element = load_lane(builder, 0);
            (1..width).fold(broadcast(builder, element, width), |lanes, lane| {
                let element = load_lane(builder, lane);
                vector::Insert::build(builder, element, lanes, &[], &[lane]).result(builder)
            })
        })
    }

    fn store(
        &self,
        builder: &mut Builder,
        value: Value,
        (buffer, operand): (Value, Operand),
        at: &Position,
        cell: Cell,
    ) {
        let place = |builder: &Builder, lane| at.apply(builder, self.shifted(builder, operand.map, cell, lane));
        if cell.width > 1 && operand.walk(builder, self.plan.columns.counter) != Walk::Strided {
            let place = place(builder, 0);
            affine::VectorStore::build(builder, value, buffer, place.operands(), place.map());
            return;
        }
        for lane in 0..cell.width {
            let (place, ty) = (place(builder, lane), value.ty(builder).element_or_self(builder));
            let element = if cell.width == 1 {
                value
            } else {
                vector::Extract::build(builder, value, &[], &[lane], ty).result(builder)
            };
            affine::Store::create(builder, element, buffer, &place);
        }
    }
}

impl Position {
    /// `map`, which uses only loops that have been entered, applied to their counters.
    fn apply(&self, builder: &Builder, map: AffineMap) -> AppliedMap {
        let any = self.counters.iter().flatten().next().expect("a tile lies in a loop");
        let counters: Vec<_> = self.counters.iter().map(|counter| counter.unwrap_or(*any)).collect();
        AppliedMap::new(map, &counters).composed(builder)
    }
}

impl Shared {
    fn widen(&mut self, builder: &mut Builder, value: Value, width: i64) -> Value {
        if value.ty(builder).is_vector(builder) {
            return value;
        }
        *self.broadcasts.entry((value, width)).or_insert_with(|| broadcast(builder, value, width))
    }

    /// Copies an op of the body, on vectors if any of its operands has become one.
    fn copy_op(&mut self, builder: &mut Builder, op: Op, width: i64, mapping: &mut Mapping) {
        let is_wide = op.operands(builder).iter().any(|&operand| mapping.apply(operand).ty(builder).is_vector(builder));
        let (width, mut state) = (if is_wide { width } else { 1 }, OpState::of(builder, op));
        for operand in state.operands_mut() {
            *operand = self.widen(builder, mapping.apply(*operand), width);
        }
        let types: Vec<_> =
            op.results(builder).iter().map(|result| widened(builder, result.ty(builder), width)).collect();
        let copy = builder.create(state.clear_results().add_results(&types));
        mapping.insert_all(op.results(builder), copy.results(builder));
    }
}

/// A width of 1 stands for a scalar.
fn widened(builder: &Builder, element: Type, width: i64) -> Type {
    if width == 1 { element } else { builder.vector_type(&[Extent::new(width)], element) }
}

fn broadcast(builder: &mut Builder, scalar: Value, width: i64) -> Value {
    let ty = widened(builder, scalar.ty(builder), width);
    if width == 1 { scalar } else { vector::Broadcast::build(builder, scalar, ty).result(builder) }
}
