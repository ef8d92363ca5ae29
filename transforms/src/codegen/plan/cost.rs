//! A rough model of a core, which prices register tiles in cycles.
//!
//! A step of a tile is bound by its arithmetic, by its loads, or by the latency of an accumulator, whichever is
//! longest. A larger tile shares each load among more accumulators, until it runs out of registers.

use tessir_ir_core::Context;

use crate::codegen::graph::Node;
use crate::codegen::tuning::Tuning;

/// The cycles of one instruction: a core starts two loads and two vector operations in a cycle.
pub(super) const INSTRUCTION: f64 = 0.5;
/// The cycles of one lane of a gather or a scatter.
pub(super) const STRIDED_LANE: f64 = 1.25;
/// The cycles from one update of an accumulator to the next.
const LATENCY: f64 = 4.0;
/// The cycles of a loop's counter and branch.
const LOOP_STEP: f64 = 0.3;
/// The share of the loads' time that does not overlap with arithmetic.
const EXPOSED_LOADS: f64 = 0.125;
/// The cycles to start an accumulator and to store it.
const ACCUMULATOR_ENDS: f64 = 2.0;
/// How many bytes of weights a core gets from main memory in a cycle.
pub(crate) const STREAMED_BYTES: f64 = 8.0;

/// Each row of a tile may need a general register for its address.
const MAX_ROWS: i64 = 8;
const MAX_VECTORS: i64 = 8;
/// Where the cells of a tile share no loads, more than these gain nothing: they already hide the latency.
const INDEPENDENT_CELLS: i64 = 8;
/// A tile repeats the step for each cell, and all copies together may take so many instructions.
const MAX_INSTRUCTIONS: f64 = 96.0;

/// About how many instructions `nodes` take, without their loads.
pub(super) fn instructions<'a>(cx: &Context, nodes: impl Iterator<Item = &'a Node>) -> f64 {
    nodes.filter_map(Node::as_operation).map(|operation| f64::from(operation.profile(cx).instructions)).sum()
}

/// The outputs that are accumulated together: so many rows, each of so many vectors. One vector is a *cell*.
#[derive(Clone, Copy)]
pub(crate) struct TileShape {
    pub(crate) rows: i64,
    pub(crate) vectors: i64,
}

/// One load of a reduction's step.
#[derive(Clone, Copy)]
pub(super) struct LoadCost {
    pub(super) cycles: f64,
    /// Whether each row loads its own element.
    pub(super) by_row: bool,
    /// Whether each column does, so that the load gives a vector.
    pub(super) by_column: bool,
}

/// A reduction as rows of vectors, each of which takes so many steps.
pub(super) struct TileModel {
    pub(super) rows: f64,
    pub(super) vectors: f64,
    pub(super) steps: f64,
    /// The arithmetic of one cell in one step.
    pub(super) instructions: f64,
    pub(super) loads: Vec<LoadCost>,
    /// The registers that one cell accumulates in.
    pub(super) accumulators: i64,
    pub(super) is_product: bool,
    /// Whether a step multiplies and adds with one instruction.
    pub(super) uses_fma: bool,
}

impl TileModel {
    /// The fastest tile that fits the registers, and the cycles of the whole reduction with it.
    pub(super) fn cheapest(&self, tuning: &Tuning) -> (TileShape, f64) {
        let most_rows = (self.rows as i64).clamp(1, MAX_ROWS);
        let most_vectors = (self.vectors as i64).clamp(1, MAX_VECTORS);
        let shapes =
            (1..=most_rows).flat_map(|rows| (1..=most_vectors).map(move |vectors| TileShape { rows, vectors }));
        let priced = shapes.filter(|&shape| self.fits(shape, tuning)).map(|shape| (shape, self.cycles(shape)));
        priced.min_by(|(_, left), (_, right)| left.total_cmp(right)).expect("one cell always fits")
    }

    fn fits(&self, TileShape { rows, vectors }: TileShape, tuning: &Tuning) -> bool {
        let cells = rows * vectors;
        let registers = i64::from(tuning.target.registers);
        // A back end computes products ahead of their additions: one with 16 registers, and five with 32.
        let for_products = if self.uses_fma { 0 } else { (registers / 4 - 3).max(1) };
        // The vectors that all rows share stay in registers, beside one number that is broadcast.
        let for_operands = if rows > 1 { vectors + 1 } else { 2 };
        let for_accumulators = tuning.accumulators.min(registers - for_operands - for_products);
        let has_registers = cells * self.accumulators <= for_accumulators;
        let is_short = cells as f64 * self.instructions <= MAX_INSTRUCTIONS;
        let is_useful = self.is_product || cells <= INDEPENDENT_CELLS;
        cells == 1 || (has_registers && is_short && is_useful)
    }

    /// The cycles of the whole reduction. The last tile of a row is narrower, but the last rows cost a full tile.
    pub(super) fn cycles(&self, shape: TileShape) -> f64 {
        let height = shape.rows as f64;
        let width = shape.vectors as f64;
        let edge = self.vectors % width;
        let edge_cycles = if edge > 0.0 { self.tile_cycles(height, edge) } else { 0.0 };
        let full_cycles = (self.vectors / width).floor() * self.tile_cycles(height, width);
        (self.rows / height).ceil() * (full_cycles + edge_cycles)
    }

    fn tile_cycles(&self, rows: f64, vectors: f64) -> f64 {
        let cycles_of = |load: &LoadCost| {
            let for_rows = if load.by_row { rows } else { 1.0 };
            // A vector comes from a further cache than a number that is broadcast, so it counts twice.
            let for_columns = if load.by_column { 2.0 * vectors } else { 1.0 };
            load.cycles * for_rows * for_columns
        };
        let loads: f64 = self.loads.iter().map(cycles_of).sum();
        let arithmetic = rows * vectors * self.instructions * INSTRUCTION;
        let step = arithmetic.max(loads).max(LATENCY) + loads * EXPOSED_LOADS + LOOP_STEP;
        step * self.steps + ACCUMULATOR_ENDS * rows * vectors
    }
}
