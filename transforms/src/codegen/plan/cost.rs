//! A rough model of a core, which prices register tiles in cycles.

use tessir_dialects::arith;

use crate::codegen::graph::Node;
use crate::codegen::tuning::Tuning;

/// A core starts two loads and two vector operations in a cycle.
pub(super) const INSTRUCTION: f64 = 0.5;
/// One lane of a gather or a scatter.
pub(super) const STRIDED_LANE: f64 = 1.25;
/// An accumulator cannot be updated more often than this.
const LATENCY: f64 = 4.0;
const LOOP_STEP: f64 = 0.3;
/// How many bytes of weights a core gets from main memory in a cycle.
pub(crate) const STREAMED_BYTES: f64 = 8.0;

/// Each row of a tile may need a general register for its address.
const MAX_ROWS: i64 = 8;
const MAX_VECTORS: i64 = 8;
/// Where cells share no loads, so many hide the latency.
const INDEPENDENT_CELLS: i64 = 8;
/// A tile repeats the body for each cell.
const MAX_INSTRUCTIONS: f64 = 96.0;

/// About how many instructions `nodes` take.
pub(super) fn instructions<'a>(nodes: impl Iterator<Item = &'a Node>) -> f64 {
    let cost = |operation: &crate::codegen::widen::Operation| match operation.def() {
        def if def.dialect() == "math" => 12.0,
        def if [arith::MaximumF::DEF, arith::MinimumF::DEF, arith::DivF::DEF].contains(&def) => 4.0,
        _ => 1.0,
    };
    nodes.filter_map(Node::as_operation).map(cost).sum()
}

/// The outputs that are accumulated together: so many rows, each of so many vectors.
#[derive(Clone, Copy)]
pub(crate) struct TileShape {
    pub(crate) rows: i64,
    pub(crate) vectors: i64,
}

/// One load of a reduction's step.
#[derive(Clone, Copy)]
pub(super) struct LoadCost {
    pub(super) cycles: f64,
    pub(super) by_row: bool,
    pub(super) by_column: bool,
}

/// A reduction as rows of vectors, each of which takes so many steps.
pub(super) struct TileModel {
    pub(super) rows: f64,
    pub(super) vectors: f64,
    pub(super) steps: f64,
    pub(super) instructions: f64,
    pub(super) loads: Vec<LoadCost>,
    /// The registers that one cell accumulates in.
    pub(super) accumulators: i64,
    pub(super) is_product: bool,
    /// Whether a step multiplies and adds with one instruction.
    pub(super) fuses: bool,
}

impl TileModel {
    /// The fastest tile that fits the registers, and the cycles of the whole reduction with it.
    pub(super) fn cheapest(&self, tuning: &Tuning) -> (TileShape, f64) {
        let rows = 1..=MAX_ROWS.min(self.rows as i64).max(1);
        let vectors = 1..=MAX_VECTORS.min(self.vectors as i64).max(1);
        let shapes = rows.flat_map(|rows| vectors.clone().map(move |vectors| TileShape { rows, vectors }));
        let priced = shapes.filter(|&shape| self.fits(shape, tuning)).map(|shape| (shape, self.cycles(shape)));
        priced.min_by(|left, right| left.1.total_cmp(&right.1)).expect("one cell always fits")
    }

    fn fits(&self, TileShape { rows, vectors }: TileShape, tuning: &Tuning) -> bool {
        let cells = rows * vectors;
        let registers = i64::from(tuning.target.registers);
        // A back end with many registers computes several products ahead of their additions.
        let products = if self.fuses { 0 } else { (registers / 4 - 3).max(1) };
        let operands = if rows > 1 { vectors + 1 } else { 2 };
        let has_registers = cells * self.accumulators <= tuning.accumulators.min(registers - operands - products);
        let is_short =
            cells as f64 * self.instructions <= MAX_INSTRUCTIONS && (self.is_product || cells <= INDEPENDENT_CELLS);
        cells == 1 || (has_registers && is_short)
    }

    pub(super) fn cycles(&self, shape: TileShape) -> f64 {
        let width = shape.vectors as f64;
        let edge = self.vectors % width;
        let of_edge = if edge > 0.0 { self.tile_cycles(shape.rows as f64, edge) } else { 0.0 };
        let of_rows = (self.vectors / width).floor() * self.tile_cycles(shape.rows as f64, width) + of_edge;
        (self.rows / shape.rows as f64).ceil() * of_rows
    }

    fn tile_cycles(&self, rows: f64, vectors: f64) -> f64 {
        // A vector comes from further away than a number that is broadcast, so it counts twice.
        let cycles_of = |load: &LoadCost| {
            load.cycles * if load.by_row { rows } else { 1.0 } * if load.by_column { 2.0 * vectors } else { 1.0 }
        };
        let loads: f64 = self.loads.iter().map(cycles_of).sum();
        let arithmetic = rows * vectors * self.instructions * INSTRUCTION;
        // Loads and arithmetic overlap, but not perfectly.
        let step = arithmetic.max(loads).max(LATENCY) + loads / 8.0 + LOOP_STEP;
        step * self.steps + 2.0 * rows * vectors
    }
}
