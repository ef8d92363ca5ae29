//! Loads, computes and stores the vectors of a tile.

use hashbrown::HashMap;
use tessir_dialects::affine::{self, AppliedMap};
use tessir_dialects::vector;
use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Builder, Extent, Ir, Mapping, Op, OpState, Type, Value};

use super::nest::{Operand, Walk};
use super::plan::Plan;

/// The part of a tile that one accumulator holds: `width` columns of one row, counted from the tile's corner.
///
/// A width of 1 stands for a scalar.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub(super) row: i64,
    pub(super) column: i64,
    pub(super) width: i64,
}

/// The loops that have been entered.
pub(super) struct Position {
    pub(super) counters: Vec<Option<Value>>,
    /// How many iterations of each loop the tile covers.
    pub(super) lengths: Vec<i64>,
}

/// Writes the ops for the cells of a tile into one block, where the cells share loads and broadcasts.
pub(super) struct Cells<'a> {
    plan: Plan,
    at: &'a Position,
    /// By the buffer, the place of the first lane and the width.
    loads: HashMap<(Value, AffineMap, i64), Value>,
    broadcasts: HashMap<(Value, i64), Value>,
}

impl<'a> Cells<'a> {
    pub(super) fn new(plan: Plan, at: &'a Position) -> Self {
        Self { plan, at, loads: HashMap::new(), broadcasts: HashMap::new() }
    }

    /// The counter of a loop, for the first lane of `cell`.
    pub(super) fn counter(&self, builder: &mut Builder, counter: usize, cell: Cell) -> Value {
        let map = builder.projection_map(self.at.counters.len(), [counter]);
        self.apply(builder, self.shifted(builder, map, cell, 0)).build_result(builder, 0)
    }

    /// The elements of `buffer` for the lanes of `cell`; a scalar if it is one element for all.
    pub(super) fn load(&mut self, builder: &mut Builder, (buffer, operand): (Value, Operand), cell: Cell) -> Value {
        let walk = operand.walk(builder, self.plan.columns.counter);
        let width = if walk == Walk::Uniform { 1 } else { cell.width };
        let first = self.shifted(builder, operand.map, cell, 0);
        if let Some(&loaded) = self.loads.get(&(buffer, first, width)) {
            return loaded;
        }
        let loaded = match walk {
            Walk::Contiguous(_) if width > 1 => self.load_vector(builder, buffer, first, width),
            Walk::Stepped(step) if width >= step => self.load_stepped(builder, buffer, first, width, step),
            _ => assemble(builder, width, |builder, lane| {
                let place = self.apply(builder, self.shifted(builder, operand.map, cell, lane));
                affine::Load::create(builder, buffer, &place).result(builder)
            }),
        };
        self.loads.insert((buffer, first, width), loaded);
        loaded
    }

    fn load_vector(&self, builder: &mut Builder, buffer: Value, first: AffineMap, width: i64) -> Value {
        let (place, element) = (self.apply(builder, first), buffer.ty(builder).element_or_self(builder));
        let ty = widened(builder, element, width);
        affine::VectorLoad::build(builder, buffer, place.operands(), place.map(), ty).result(builder)
    }

    /// Picks every `step`th element out of vectors, which LLVM does with shuffles.
    fn load_stepped(&self, builder: &mut Builder, buffer: Value, first: AffineMap, width: i64, step: i64) -> Value {
        // The last vector is moved back so that it ends with the last element that is wanted, within the buffer.
        let (last_start, mut vectors) = ((width - 1) * step + 1 - width, HashMap::new());
        assemble(builder, width, |builder, lane| {
            let start = (lane * step / width * width).min(last_start);
            let vector = *vectors.entry(start).or_insert_with(|| {
                let mut indices = first.results(builder).to_vec();
                if let Some(last) = indices.last_mut() {
                    *last = last.add(builder, start);
                }
                let moved = first.with_results(builder, indices);
                self.load_vector(builder, buffer, moved, width)
            });
            extract(builder, vector, lane * step - start)
        })
    }

    pub(super) fn store(&self, builder: &mut Builder, value: Value, (buffer, operand): (Value, Operand), cell: Cell) {
        let place = |ir: &Ir, lane| self.apply(ir, self.shifted(ir, operand.map, cell, lane));
        if cell.width > 1 && matches!(operand.walk(builder, self.plan.columns.counter), Walk::Contiguous(_)) {
            let place = place(builder, 0);
            affine::VectorStore::build(builder, value, buffer, place.operands(), place.map());
            return;
        }
        for lane in 0..cell.width {
            let place = place(builder, lane);
            let element = if cell.width == 1 { value } else { extract(builder, value, lane) };
            affine::Store::create(builder, element, buffer, &place);
        }
    }

    /// `value` in each of `width` lanes, unless it is a vector already.
    pub(super) fn widen(&mut self, builder: &mut Builder, value: Value, width: i64) -> Value {
        if value.ty(builder).is_vector(builder) {
            return value;
        }
        *self.broadcasts.entry((value, width)).or_insert_with(|| broadcast(builder, value, width))
    }

    /// Copies an op of the body, on vectors if any of its operands has become one.
    pub(super) fn copy_op(&mut self, builder: &mut Builder, op: Op, width: i64, mapping: &mut Mapping) {
        let is_wide = op.operands(builder).iter().any(|&operand| mapping.apply(operand).ty(builder).is_vector(builder));
        let (width, mut state) = (if is_wide { width } else { 1 }, OpState::of(builder, op));
        for operand in state.operands_mut() {
            *operand = self.widen(builder, mapping.apply(*operand), width);
        }
        let types: Vec<_> = op.results(builder).iter().map(|it| widened(builder, it.ty(builder), width)).collect();
        let copy = builder.create(state.clear_results().add_results(&types));
        mapping.insert_all(op.results(builder), copy.results(builder));
    }

    /// `map` for one lane of `cell`, where the counters are those of the tile's corner.
    fn shifted(&self, ir: &Ir, map: AffineMap, cell: Cell, lane: i64) -> AffineMap {
        let mut counters: Vec<_> = (0..self.at.counters.len()).map(|counter| ir.dim_expr(counter)).collect();
        let mut shift = |counter: usize, by: i64| counters[counter] = counters[counter].add(ir, by);
        shift(self.plan.columns.counter, cell.column + lane);
        if let Some(rows) = self.plan.rows {
            shift(rows.counter, cell.row);
        }
        map.with_results(ir, map.results(ir).iter().map(|index| index.substitute(ir, &counters, &[])))
    }

    /// `map`, which uses only loops that have been entered, applied to their counters.
    fn apply(&self, ir: &Ir, map: AffineMap) -> AppliedMap {
        let any = self.at.counters.iter().flatten().next().expect("a tile lies in a loop");
        let counters: Vec<_> = self.at.counters.iter().map(|counter| counter.unwrap_or(*any)).collect();
        AppliedMap::new(map, &counters).composed(ir)
    }
}

fn widened(ir: &Ir, element: Type, width: i64) -> Type {
    if width == 1 { element } else { ir.vector_type(&[Extent::new(width)], element) }
}

fn broadcast(builder: &mut Builder, scalar: Value, width: i64) -> Value {
    let ty = widened(builder, scalar.ty(builder), width);
    if width == 1 { scalar } else { vector::Broadcast::build(builder, scalar, ty).result(builder) }
}

fn extract(builder: &mut Builder, vector: Value, lane: i64) -> Value {
    let element = vector.ty(builder).element_or_self(builder);
    vector::Extract::build(builder, vector, &[], &[lane], element).result(builder)
}

/// The vector of what `element` gives for each lane.
fn assemble(builder: &mut Builder, width: i64, mut element: impl FnMut(&mut Builder, i64) -> Value) -> Value {
    let first = element(builder, 0);
    (1..width).fold(broadcast(builder, first, width), |vector, lane| {
        let element = element(builder, lane);
        vector::Insert::build(builder, element, vector, &[], &[lane]).result(builder)
    })
}
