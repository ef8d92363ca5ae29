//! Chooses how each stage is vectorised, and lays buffers out to suit.
//!
//! Stages are planned in order. The first writer of a temporary puts the dimension that its vectors run along
//! innermost, and later stages follow their inputs. So a chain of convolutions keeps its channels innermost from the
//! first to the last, with no transposes between.
//!
//! The invariant is that a layout never changes once a stage has been planned with it. Each candidate is priced in
//! cycles, and the cheapest wins; `reduction` lists the candidates of reductions, and `cost` prices register tiles.

mod cost;
mod pack;
mod reduction;

use std::cmp::Ordering;

pub(crate) use cost::{STREAMED_BYTES, TileShape};
use hashbrown::{HashMap, HashSet};
use pack::Packer;
pub(crate) use pack::{PackedTable, is_static_constant};
use tessir_ir_core::{Ir, Op, Type};

use super::graph::{Access, BufferId, Graph, Loop, LoopKind, Nest, Node, Role, Stage};
use super::{RegisterTile, Tuning};

/// The cycles for each element of a scatter, or of scalars that stride.
const STRIDED_STORE: f64 = 2.0 * cost::STRIDED_LANE;
/// The cycles charged for changing a layout. They only break ties in favour of the order that the program has.
const REORDERING: f64 = 0.01;
/// The cycles that a map waits for memory, for each element.
const MEMORY_WAIT: f64 = 0.1;
/// Vectors have the lanes of this width or a wider one, as narrower elements are mostly widened to it.
const LEAST_LANE_BITS: u32 = 32;

/// A stage, and how it runs.
#[derive(Clone)]
pub(crate) struct Planned {
    pub(crate) nest: Nest,
    pub(crate) site: Op,
    pub(crate) schedule: Schedule,
}

#[derive(Clone)]
pub(crate) struct Schedule {
    /// The loop whose iterations share vectors. It may be one of a single iteration.
    pub(crate) vector_loop: usize,
    /// The elements in a vector; 1 for scalars.
    pub(crate) lanes: i64,
    pub(crate) strategy: Strategy,
    /// About how long the stage takes.
    pub(crate) cycles: f64,
}

#[derive(Clone)]
pub(crate) enum Strategy {
    /// There is no reduction.
    Map,
    /// The lanes run along a reduction loop, and are combined at its end. This regroups the reduction.
    Horizontal,
    /// The lanes run along a parallel loop, the columns. A tile of outputs advances together in registers, so each
    /// output goes through its own operations in their order.
    Tile {
        shape: TileShape,
        /// The loops whose points are the rows.
        rows: Vec<usize>,
        /// Whether some loads are the same for all rows and others for all columns, as in a matrix product.
        is_product: bool,
    },
}

impl Schedule {
    fn by_cycles(&self, other: &Self) -> Ordering {
        self.cycles.total_cmp(&other.cycles)
    }
}

impl Planned {
    /// The loops whose points are the rows, if the stage is a product.
    pub(crate) fn product_rows(&self) -> Option<&[usize]> {
        match &self.schedule.strategy {
            Strategy::Tile { rows, is_product: true, .. } => Some(rows),
            _ => None,
        }
    }

    /// Whether the stage copies an operand into panels.
    pub(crate) fn packs(&self, graph: &Graph) -> bool {
        graph.buffers[self.nest.stores[0].access.buffer].layout.panels.is_some()
    }

    /// How many rows the stage works on at once.
    pub(crate) fn tile_rows(&self) -> i64 {
        if let Strategy::Tile { shape, .. } = self.schedule.strategy { shape.rows } else { 1 }
    }
}

/// Plans the stages of `graph`, and adds those that pack operands. Also returns the constants that were packed whole.
pub(super) fn plan(
    ir: &Ir,
    graph: &mut Graph,
    tuning: &Tuning,
    chosen: &HashMap<Op, RegisterTile>,
) -> (Vec<Planned>, Vec<PackedTable>) {
    let stages = std::mem::take(&mut graph.stages);
    let mut planner =
        Planner { ir, graph, tuning, chosen, laid_out: HashSet::new(), packer: Packer::default(), planned: Vec::new() };
    stages.into_iter().for_each(|stage| planner.plan(stage));
    (planner.planned, planner.packer.into_tables())
}

struct Planner<'a> {
    ir: &'a Ir,
    graph: &'a mut Graph,
    tuning: &'a Tuning,
    /// The tiles that a caller has chosen, by the site of the reduction.
    chosen: &'a HashMap<Op, RegisterTile>,
    /// The temporaries whose layout is settled.
    laid_out: HashSet<BufferId>,
    packer: Packer,
    planned: Vec<Planned>,
}

impl Planner<'_> {
    fn plan(&mut self, Stage { mut nest, site }: Stage) {
        // A last loop of one iteration serves as the vector loop if the nest stays scalar.
        nest.loops.push(Loop::parallel(1.into()));
        let schedule = if nest.reduces() { self.plan_reduction(&mut nest, site) } else { self.plan_map(&nest) };
        for store in &nest.stores {
            if let Some(dim) = self.free_dim(&store.access, schedule.vector_loop) {
                let order = &mut self.graph.buffers[store.access.buffer].layout.order;
                order.retain(|&other| other != dim);
                order.push(dim);
            }
            self.laid_out.insert(store.access.buffer);
        }
        self.planned.push(Planned { nest, site, schedule });
    }

    /// The dimension that a loop walks, if it can still be put innermost.
    fn free_dim(&self, store: &Access, position: usize) -> Option<usize> {
        let is_free =
            self.graph.buffers[store.buffer].role == Role::Temporary && !self.laid_out.contains(&store.buffer);
        if is_free { store.dim_walked_by(position) } else { None }
    }

    /// The cycles for each element that go to gathers and scatters, if vectors run along the loop at `position`.
    ///
    /// It counts the loads among `nodes`, and all stores of `nest`.
    fn striding_cycles<'n>(&self, nest: &Nest, nodes: impl Iterator<Item = &'n Node>, position: usize) -> f64 {
        let is_strided = |access: &&Access| self.is_strided(access, position);
        let gathers = nodes.filter_map(Node::as_load).filter(is_strided).count();
        let strided_stores = nest.stores.iter().map(|store| &store.access).filter(is_strided);
        let store_cycles = |access| if self.free_dim(access, position).is_some() { REORDERING } else { STRIDED_STORE };
        gathers as f64 * cost::STRIDED_LANE + strided_stores.map(store_cycles).sum::<f64>()
    }

    /// Whether the lanes along a loop reach elements that are neither the same nor side by side.
    fn is_strided(&self, access: &Access, position: usize) -> bool {
        !matches!(self.graph.stride(access, position).fixed(), Some(0 | 1))
    }

    /// Tries each loop as the vector loop, and scalars.
    fn plan_map(&self, nest: &Nest) -> Schedule {
        let stored_types = nest.buffers_written().map(|buffer| self.graph.buffers[buffer].element);
        let lanes = self.lanes_for(nest, stored_types);
        let loops = nest.loops_of(LoopKind::Parallel);
        let instructions = cost::instructions(self.ir, nest.epilogue_nodes()) + nest.accesses().count() as f64;
        let work = instructions * cost::INSTRUCTION;

        // The candidates hold the cycles of one element.
        let candidate = |vector_loop, lanes, cycles| Schedule { vector_loop, lanes, strategy: Strategy::Map, cycles };
        let in_vectors = |&position: &usize| {
            let striding = self.striding_cycles(nest, nest.epilogue_nodes(), position);
            // Short rows that lie side by side will be merged into one loop, and so fill their vectors.
            let length = if striding == 0.0 { lanes as f64 } else { self.graph.points(nest, &[position]) };
            candidate(position, lanes, work * (length / lanes as f64).ceil() / length + striding)
        };
        // Scalars matter only where every vector loop strides, as in a transposition. They then stride too.
        let in_scalars = candidate(nest.loops.len() - 1, 1, work + STRIDED_STORE);
        let candidates = loops.iter().rev().map(in_vectors).chain([in_scalars]);
        let best = candidates.min_by(Schedule::by_cycles).expect("scalars are always a candidate");
        Schedule { cycles: self.graph.points(nest, &loops) * (best.cycles + MEMORY_WAIT), ..best }
    }

    /// The lanes of a vector that holds the widest of `types`; 1 if `nest` must stay scalar.
    fn lanes_for(&self, nest: &Nest, types: impl Iterator<Item = Type>) -> i64 {
        let bits_of = |ty: Type| ty.bit_width(self.ir).unwrap_or(64);
        let accessed = nest.accesses().map(|access| self.graph.buffers[access.buffer].element);
        let accumulated = nest.accumulators.iter().map(|accumulator| accumulator.ty);
        // Elements of any other width lie closer in a vector than they do in a buffer.
        let has_whole_bytes = accessed.chain(accumulated).all(|ty| matches!(bits_of(ty), 8 | 16 | 32 | 64));
        let mut operations = nest.body.nodes().iter().filter_map(Node::as_operation);
        if !has_whole_bytes || !operations.all(|operation| operation.profile(self.ir).is_vectorizable) {
            return 1;
        }
        self.tuning.target.lanes(types.map(bits_of).fold(LEAST_LANE_BITS, u32::max))
    }
}

/// The lanes of a vector for a loop of about `size` iterations, where one may have up to `most`.
pub(crate) fn lanes_within(size: f64, most: i64) -> i64 {
    let wanted = (size as i64).clamp(1, most);
    most.min(wanted.cast_unsigned().next_power_of_two().cast_signed())
}
