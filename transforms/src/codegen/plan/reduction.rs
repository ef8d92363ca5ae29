//! Chooses the loop that the vectors of a reduction run along, and its register tile.

use tessir_dialects::arith::AtomicRmwKind;
use tessir_ir_core::Op;

use super::cost::{self, INSTRUCTION, LoadCost, STREAMED_BYTES, STRIDED_LANE, TileModel, TileShape};
use super::{Planner, Schedule, Strategy, is_static_constant, lanes_within};
use crate::codegen::graph::{Access, LoopKind, Nest, Node, NodeId};

/// Adding up the lanes of a vector, and computing the epilogue on a scalar.
const HORIZONTAL_END: f64 = 12.0;
/// Copying an element into a panel, with a vector.
const PACKED_LANE: f64 = 0.15;
/// With fewer rows, an operand is read too few times for a copy of it to pay: of a strided one, and of another.
const ROWS_TO_PACK_STRIDED: f64 = 9.0;
const ROWS_TO_PACK: f64 = 32.0;

/// A way to run a reduction, and the operands that it reads from panels.
struct Candidate {
    schedule: Schedule,
    packed: Vec<Access>,
}

/// For each accumulator, how it combines and with what, if the steps may be regrouped.
pub(crate) fn regrouping(nest: &Nest, fast_math: bool) -> Option<Vec<(AtomicRmwKind, NodeId)>> {
    use AtomicRmwKind::{AddF, MaxNumF, MinNumF, MulF};
    let regroup = |(number, next): (usize, NodeId)| {
        let Node::Apply(operation, operands) = &nest.body[next] else { return None };
        let kind = AtomicRmwKind::of_op(operation.def())?;
        if matches!(kind, AddF | MulF | MaxNumF | MinNumF) && !fast_math {
            return None;
        }
        let own = operands.iter().position(|&operand| nest.body[operand] == Node::Accumulator(number))?;
        let term = operands[1 - own];
        let is_recurrence = nest.body.needed_by([term]).any(|(_, node)| matches!(node, Node::Accumulator(_)));
        (!is_recurrence).then_some((kind, term))
    };
    nest.nexts().into_iter().enumerate().map(regroup).collect()
}

impl Planner<'_> {
    /// Plans `nest`, and makes it read its packed operands.
    pub(super) fn plan_reduction(&mut self, nest: &mut Nest, site: Op) -> Schedule {
        let may_regroup = regrouping(nest, self.tuning.fast_math).is_some();
        if may_regroup {
            *nest = self.with_reductions_in_memory_order(nest);
        }
        let lanes = self.lanes_for(nest, nest.accumulators.iter().map(|accumulator| accumulator.ty));
        let parallel = nest.loops_of(LoopKind::Parallel);
        let chosen = self.chosen.get(&site).and_then(|tile| {
            let shape = TileShape { rows: tile.rows.into(), vectors: tile.vectors.into() };
            Some(self.tile_along(nest, *parallel.get(tile.columns)?, lanes, Some(shape)))
        });
        let Candidate { mut schedule, packed } = chosen.unwrap_or_else(|| {
            let columns = parallel.iter().copied().rev().chain([nest.loops.len() - 1]);
            let tiles = columns.map(|column| self.tile_along(nest, column, lanes, None));
            let horizontal = if may_regroup { self.horizontal(nest, lanes) } else { None };
            let by_cycles =
                |left: &Candidate, right: &Candidate| left.schedule.cycles.total_cmp(&right.schedule.cycles);
            tiles.chain(horizontal).min_by(by_cycles).expect("scalars are always a candidate")
        });
        for access in packed {
            *nest = self.pack(nest, site, &access, &schedule);
        }
        let weights =
            nest.loads().map(|access| &self.graph.buffers[access.buffer]).filter(|buffer| buffer.is_constant());
        let streamed: f64 =
            weights.map(|buffer| self.graph.estimate(&buffer.length()) * buffer.element_bytes(self.ir)).sum();
        schedule.cycles = schedule.cycles.max(streamed / STREAMED_BYTES);
        schedule
    }

    /// Orders the reduction loops by their strides in the first input that is no constant. The last loop stays last.
    fn with_reductions_in_memory_order(&self, nest: &Nest) -> Nest {
        let mut inputs = nest.step_nodes().filter_map(Node::as_load);
        let Some(input) = inputs.find(|access| !self.graph.buffers[access.buffer].is_constant()) else {
            return nest.clone();
        };
        let stride = |&position: &usize| self.graph.estimate(&self.graph.stride(input, position)).abs();
        let mut reductions = nest.loops_of(LoopKind::Reduction);
        reductions.sort_by(|outer, inner| stride(inner).total_cmp(&stride(outer)));
        nest.with_loops(&[nest.loops_of(LoopKind::Parallel), reductions, vec![nest.loops.len() - 1]].concat())
    }

    fn horizontal(&self, nest: &Nest, lanes: i64) -> Option<Candidate> {
        let reductions = nest.loops_of(LoopKind::Reduction);
        let &vector_loop = reductions.last()?;
        let loads: Vec<_> = nest.step_nodes().filter_map(Node::as_load).collect();
        if lanes == 1
            || loads.iter().any(|access| !matches!(self.graph.stride(access, vector_loop).fixed(), Some(0 | 1)))
        {
            return None;
        }
        // Weights stream faster from the panels of a tile, which are prefetched and may be stored shorter.
        let parallel = nest.loops_of(LoopKind::Parallel);
        let fills_panels = |access: &&Access| {
            let is_wide = |&at: &usize| access.uses(at) && self.graph.points(nest, &[at]) >= lanes as f64;
            parallel.iter().any(is_wide) && is_static_constant(self.graph, nest, access)
        };
        if loads.iter().any(fills_panels) {
            return None;
        }
        let length = self.graph.points(nest, &[vector_loop]);
        let vectors = self.graph.points(nest, &reductions) / length * (length / lanes as f64).ceil();
        let step = (cost::instructions(nest.step_nodes()).max(loads.len() as f64) * INSTRUCTION).max(1.0);
        let cycles = self.graph.points(nest, &parallel) * (vectors * step + HORIZONTAL_END);
        Some(Candidate {
            schedule: Schedule { vector_loop, lanes, strategy: Strategy::Horizontal, cycles },
            packed: Vec::new(),
        })
    }

    /// The register tile of this `shape`, or of the best, whose columns are the iterations of the parallel loop `column`.
    fn tile_along(&self, nest: &Nest, column: usize, most_lanes: i64, shape: Option<TileShape>) -> Candidate {
        let graph = &*self.graph;
        let parallel = nest.loops_of(LoopKind::Parallel);
        let reductions = nest.loops_of(LoopKind::Reduction);
        let loads = nest.step_nodes().filter_map(Node::as_load);
        let loads: Vec<_> = loads.filter(|access| reductions.iter().any(|&position| access.uses(position))).collect();
        let (varying, uniform): (Vec<&Access>, Vec<&Access>) = loads.iter().partition(|access| access.uses(column));
        let is_product = !varying.is_empty() && !uniform.is_empty();
        let is_row = |&position: &usize| {
            position != column && !(is_product && varying.iter().any(|access| access.uses(position)))
        };
        let rows: Vec<_> = parallel.iter().copied().filter(is_row).collect();
        let row_count = graph.points(nest, &rows);
        let columns = graph.points(nest, &[column]);
        let lanes = lanes_within(columns, most_lanes);

        let mut packed = Vec::new();
        let mut packing_cycles = 0.0;
        let mut price = |access: &&Access| {
            let by_column = access.uses(column);
            let mut is_strided = by_column && lanes > 1 && !graph.stride(access, column).is(1);
            let pays = is_product && row_count >= if is_strided { ROWS_TO_PACK_STRIDED } else { ROWS_TO_PACK };
            let is_free = is_static_constant(graph, nest, access);
            if by_column && lanes > 1 && (is_free || pays) {
                let own_loops: Vec<_> = (0..nest.loops.len()).filter(|&position| access.uses(position)).collect();
                let lane = if is_strided { STRIDED_LANE } else { PACKED_LANE };
                packing_cycles += if is_free { 0.0 } else { graph.points(nest, &own_loops) * lane };
                packed.push((*access).clone());
                is_strided = false;
            }
            let cycles = if is_strided { lanes as f64 * STRIDED_LANE } else { INSTRUCTION };
            LoadCost { cycles, by_row: rows.iter().any(|&row| access.uses(row)), by_column }
        };
        let is_float = nest.accumulators[0].ty.is_float(self.ir);
        let fuses = is_product && is_float && self.tuning.fast_math && self.tuning.target.has_fma;
        let model = TileModel {
            rows: row_count,
            vectors: (columns / lanes as f64).ceil(),
            steps: graph.points(nest, &reductions),
            instructions: (cost::instructions(nest.step_nodes()) - f64::from(fuses)).max(1.0),
            loads: loads.iter().map(&mut price).collect(),
            accumulators: nest.accumulators.len() as i64,
            is_product,
            fuses,
        };
        let (shape, cycles) = shape.map_or_else(|| model.cheapest(self.tuning), |shape| (shape, model.cycles(shape)));

        let outputs = graph.points(nest, &parallel);
        let ends = nest.body.needed_by([nest.starts(), nest.stored_values()].concat()).map(|(_, node)| node);
        let striding = if lanes > 1 { self.striding_cycles(nest, ends, column) } else { 0.0 };
        let epilogue = cost::instructions(nest.epilogue_nodes()) * INSTRUCTION / lanes as f64;
        let cycles = cycles * outputs / (row_count * columns) + packing_cycles + outputs * (striding + epilogue);
        let strategy = Strategy::Tile { shape, rows, is_product };
        Candidate { schedule: Schedule { vector_loop: column, lanes, strategy, cycles }, packed }
    }
}
