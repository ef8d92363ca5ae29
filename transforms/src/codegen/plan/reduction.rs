//! Chooses the loop that the vectors of a reduction run along, and its register tile.
//!
//! For `c[i, j] = sum over k of a[i, k] * b[k, j]` the candidates are:
//!
//! | vectors along | strategy |
//! | --- | --- |
//! | `j` | a register tile that loads vectors of `b` and broadcasts `a` |
//! | `i` | a register tile that broadcasts `b`, and gathers `a` unless it is packed |
//! | no loop | a register tile of scalars |
//! | `k` | a horizontal reduction, if the steps may be reordered and no load would be a gather |

use tessir_ir_core::Op;

use super::cost::{self, INSTRUCTION, LoadCost, STREAMED_BYTES, STRIDED_LANE, TileModel, TileShape};
use super::{Planner, Schedule, Strategy, is_static_constant, lanes_within};
use crate::codegen::graph::{Access, LoopKind, Nest, Node, reorderable_reductions};

/// The cycles to add up the lanes of a vector, and to compute the epilogue on a scalar.
const HORIZONTAL_END: f64 = 12.0;
/// The cycles to copy one element of a contiguous operand into a panel.
const PACKED_LANE: f64 = 0.15;
/// So many rows must read an operand to make up for packing it at run time.
const ROWS_TO_PACK: f64 = 32.0;
/// Fewer are enough if the operand would otherwise be gathered.
const ROWS_TO_PACK_STRIDED: f64 = 9.0;

/// A way to run a reduction, and the operands that it reads from panels.
struct Candidate {
    schedule: Schedule,
    packed: Vec<Access>,
}

/// The parts that the loops and the loads of a reduction play in a register tile.
struct Orientation<'a> {
    column: usize,
    lanes: i64,
    rows: Vec<usize>,
    /// The loads that change from step to step.
    loads: Vec<&'a Access>,
    is_product: bool,
}

impl Planner<'_> {
    /// Plans `nest`, and makes it read its packed operands.
    pub(super) fn plan_reduction(&mut self, nest: &mut Nest, site: Op) -> Schedule {
        let may_reorder = reorderable_reductions(nest, self.tuning.fast_math).is_some();
        if may_reorder {
            *nest = self.with_reductions_in_memory_order(nest);
        }
        let lanes = self.lanes_for(nest, nest.accumulators.iter().map(|accumulator| accumulator.ty));
        let Candidate { mut schedule, packed } =
            self.chosen_tile(nest, site, lanes).unwrap_or_else(|| self.cheapest(nest, lanes, may_reorder));
        for access in packed {
            *nest = self.pack(nest, site, &access, &schedule);
        }
        // No schedule is faster than the weights arrive.
        let weights = nest.loads().filter(|access| self.graph.buffers[access.buffer].is_constant());
        let weight_bytes: f64 = weights.map(|access| self.graph.bytes(self.ir, access.buffer)).sum();
        schedule.cycles = schedule.cycles.max(weight_bytes / STREAMED_BYTES);
        schedule
    }

    /// The tile that the caller has chosen for the reduction at `site`.
    fn chosen_tile(&self, nest: &Nest, site: Op, lanes: i64) -> Option<Candidate> {
        let tile = self.chosen.get(&site)?;
        let &column = nest.loops_of(LoopKind::Parallel).get(tile.columns)?;
        let shape = TileShape { rows: tile.rows.into(), vectors: tile.vectors.into() };
        Some(self.tile_along(nest, column, lanes, Some(shape)))
    }

    /// The fastest candidate. Of equal ones, it is that with the innermost loop.
    fn cheapest(&self, nest: &Nest, lanes: i64, may_reorder: bool) -> Candidate {
        let scalar_loop = nest.loops.len() - 1;
        let columns = nest.loops_of(LoopKind::Parallel).into_iter().rev().chain([scalar_loop]);
        let tiles = columns.map(|column| self.tile_along(nest, column, lanes, None));
        let horizontal = if may_reorder { self.horizontal(nest, lanes) } else { None };
        let best = tiles.chain(horizontal).min_by(|left, right| left.schedule.by_cycles(&right.schedule));
        best.expect("scalars are always a candidate")
    }

    /// Orders the reduction loops by their strides in the first input that is no constant.
    fn with_reductions_in_memory_order(&self, nest: &Nest) -> Nest {
        let mut inputs = nest.step_nodes().filter_map(Node::as_load);
        let Some(input) = inputs.find(|access| !self.graph.buffers[access.buffer].is_constant()) else {
            return nest.clone();
        };
        let stride = |&position: &usize| self.graph.estimate(&self.graph.stride(input, position)).abs();
        let mut reductions = nest.loops_of(LoopKind::Reduction);
        reductions.sort_by(|outer, inner| stride(inner).total_cmp(&stride(outer)));
        let scalar_loop = nest.loops.len() - 1;
        nest.with_loops(&[nest.loops_of(LoopKind::Parallel), reductions, vec![scalar_loop]].concat())
    }

    /// The candidate whose vectors run along the innermost reduction loop, if that reads memory in order.
    fn horizontal(&self, nest: &Nest, lanes: i64) -> Option<Candidate> {
        let reductions = nest.loops_of(LoopKind::Reduction);
        let &vector_loop = reductions.last()?;
        let loads: Vec<_> = nest.step_nodes().filter_map(Node::as_load).collect();
        if lanes == 1 || loads.iter().any(|access| self.is_strided(access, vector_loop)) {
            return None;
        }
        // Weights stream faster from the panels of a tile, which are prefetched and may be stored in half the bytes.
        let parallel = nest.loops_of(LoopKind::Parallel);
        let would_fill_panels = |access: &&Access| {
            let fills_vector =
                |&column: &usize| access.uses(column) && self.graph.points(nest, &[column]) >= lanes as f64;
            parallel.iter().any(fills_vector) && is_static_constant(self.graph, nest, access)
        };
        if loads.iter().any(would_fill_panels) {
            return None;
        }
        let length = self.graph.points(nest, &[vector_loop]);
        let vectors = self.graph.points(nest, &reductions) / length * (length / lanes as f64).ceil();
        let instructions = cost::instructions(self.ir, nest.step_nodes()).max(loads.len() as f64);
        let step = (instructions * INSTRUCTION).max(1.0);
        let cycles = self.graph.points(nest, &parallel) * (vectors * step + HORIZONTAL_END);
        let schedule = Schedule { vector_loop, lanes, strategy: Strategy::Horizontal, cycles };
        Some(Candidate { schedule, packed: Vec::new() })
    }

    /// The register tile whose vectors run along the parallel loop `column`. Without a `shape`, it has the fastest.
    fn tile_along(&self, nest: &Nest, column: usize, most_lanes: i64, shape: Option<TileShape>) -> Candidate {
        let orientation = self.orient(nest, column, most_lanes);
        let mut packed = Vec::new();
        let mut packing_cycles = 0.0;
        for &access in &orientation.loads {
            if let Some(cycles) = self.packing_cycles(nest, &orientation, access) {
                packed.push(access.clone());
                packing_cycles += cycles;
            }
        }
        let model = self.model(nest, &orientation, &packed);
        let (shape, tile_cycles) = match shape {
            Some(shape) => (shape, model.cycles(shape)),
            None => model.cheapest(self.tuning),
        };

        // The model covers the rows and the columns, and the other parallel loops repeat it.
        let outputs = self.graph.points(nest, &nest.loops_of(LoopKind::Parallel));
        let step_cycles = tile_cycles * outputs / (model.rows * self.graph.points(nest, &[column]));
        let cycles = step_cycles + packing_cycles + outputs * self.output_cycles(nest, &orientation);
        let Orientation { lanes, rows, is_product, .. } = orientation;
        let strategy = Strategy::Tile { shape, rows, is_product };
        Candidate { schedule: Schedule { vector_loop: column, lanes, strategy, cycles }, packed }
    }

    fn orient<'n>(&self, nest: &'n Nest, column: usize, most_lanes: i64) -> Orientation<'n> {
        let reductions = nest.loops_of(LoopKind::Reduction);
        let mut loads: Vec<_> = nest.step_nodes().filter_map(Node::as_load).collect();
        loads.retain(|access| reductions.iter().any(|&position| access.uses(position)));
        let (vectors, broadcasts): (Vec<&Access>, Vec<&Access>) = loads.iter().partition(|access| access.uses(column));
        let is_product = !vectors.is_empty() && !broadcasts.is_empty();

        // The rows of a product share its vectors. A loop that changes those is a batch, and stays outside the tile.
        let is_batch = |position| is_product && vectors.iter().any(|access| access.uses(position));
        let mut rows = nest.loops_of(LoopKind::Parallel);
        rows.retain(|&position| position != column && !is_batch(position));
        let lanes = lanes_within(self.graph.points(nest, &[column]), most_lanes);
        Orientation { column, lanes, rows, loads, is_product }
    }

    /// The cycles that it takes to pack `access`, if that is worth it. A constant is packed at compile time, for free.
    fn packing_cycles(&self, nest: &Nest, tile: &Orientation, access: &Access) -> Option<f64> {
        if !tile.loads_vector(access) {
            return None;
        }
        if is_static_constant(self.graph, nest, access) {
            return Some(0.0);
        }
        let is_gather = self.is_gather(tile, access);
        let fewest_rows = if is_gather { ROWS_TO_PACK_STRIDED } else { ROWS_TO_PACK };
        if !tile.is_product || self.graph.points(nest, &tile.rows) < fewest_rows {
            return None;
        }
        let elements = self.graph.points(nest, &nest.loops_used_by(access));
        Some(elements * if is_gather { STRIDED_LANE } else { PACKED_LANE })
    }

    fn is_gather(&self, tile: &Orientation, access: &Access) -> bool {
        tile.loads_vector(access) && !self.graph.stride(access, tile.column).is(1)
    }

    fn model(&self, nest: &Nest, tile: &Orientation, packed: &[Access]) -> TileModel {
        let load_cost = |&access: &&Access| {
            let is_gather = self.is_gather(tile, access) && !packed.contains(access);
            LoadCost {
                cycles: if is_gather { tile.lanes as f64 * STRIDED_LANE } else { INSTRUCTION },
                by_row: tile.rows.iter().any(|&row| access.uses(row)),
                by_column: access.uses(tile.column),
            }
        };
        let is_float = nest.accumulators[0].ty.is_float(self.ir);
        let uses_fma = tile.is_product && is_float && self.tuning.fast_math && self.tuning.target.has_fma;
        TileModel {
            rows: self.graph.points(nest, &tile.rows),
            vectors: (self.graph.points(nest, &[tile.column]) / tile.lanes as f64).ceil(),
            steps: self.graph.points(nest, &nest.loops_of(LoopKind::Reduction)),
            instructions: (cost::instructions(self.ir, nest.step_nodes()) - f64::from(uses_fma)).max(1.0),
            loads: tile.loads.iter().map(load_cost).collect(),
            accumulators: nest.accumulators.len() as i64,
            is_product: tile.is_product,
            uses_fma,
        }
    }

    /// The cycles that one output takes before and after its steps.
    fn output_cycles(&self, nest: &Nest, tile: &Orientation) -> f64 {
        let roots = [nest.starts(), nest.stored_values()].concat();
        let nodes = nest.body.needed_by(roots).map(|(_, node)| node);
        let striding = if tile.lanes > 1 { self.striding_cycles(nest, nodes, tile.column) } else { 0.0 };
        let epilogue = cost::instructions(self.ir, nest.epilogue_nodes()) * INSTRUCTION / tile.lanes as f64;
        striding + epilogue
    }
}

impl Orientation<'_> {
    fn loads_vector(&self, access: &Access) -> bool {
        self.lanes > 1 && access.uses(self.column)
    }
}
