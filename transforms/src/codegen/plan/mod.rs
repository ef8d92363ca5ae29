//! Chooses how each stage is vectorised, and lays buffers out to suit.
//!
//! Stages are planned in order. The first writer of a temporary puts the dimension that its vectors run along
//! innermost, and later stages follow their inputs. So a chain of convolutions keeps its channels innermost from the
//! first to the last, with no transposes between.

mod cost;
mod pack;
mod product;
mod reduction;

pub(crate) use cost::{STREAMED_BYTES, TileShape};
use hashbrown::{HashMap, HashSet};
use pack::Packer;
pub(crate) use pack::{PackedTable, flat_constant, is_static_constant};
pub(crate) use product::Product;
pub(crate) use reduction::regrouping;
use tessir_dialects::{arith, math};
use tessir_ir_core::{Ir, Op, OpDef, Type};

use super::graph::{Access, BufferId, Graph, Loop, LoopKind, Nest, Node, Role, Stage};
use super::{RegisterTile, Tuning};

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
        /// Whether the rows share the loads that the columns do not, as in a matrix product.
        is_product: bool,
    },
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
        // The vector loop of a nest that stays scalar.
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

    /// The cycles for each element that vectors along a loop lose in loading `loads` and in the stores of `nest`.
    fn striding_cycles<'n>(&self, nest: &Nest, loads: impl Iterator<Item = &'n Node>, position: usize) -> f64 {
        /// Breaks ties in favour of the order that the program has.
        const REORDERING: f64 = 0.01;
        let is_strided = |access: &Access| !matches!(self.graph.stride(access, position).fixed(), Some(0 | 1));
        let loads = loads.filter_map(Node::as_load).filter(|access| is_strided(access)).count();
        let stores = nest.stores.iter().map(|store| &store.access).filter(|access| is_strided(access));
        let store_cycles =
            |access| if self.free_dim(access, position).is_some() { REORDERING } else { 2.0 * cost::STRIDED_LANE };
        loads as f64 * cost::STRIDED_LANE + stores.map(store_cycles).sum::<f64>()
    }

    fn plan_map(&self, nest: &Nest) -> Schedule {
        let stored = nest.stores.iter().map(|store| self.graph.buffers[store.access.buffer].element);
        let lanes = self.lanes_for(nest, stored);
        let loops = nest.loops_of(LoopKind::Parallel);
        let work = (cost::instructions(nest.epilogue_nodes()) + nest.accesses().count() as f64) * cost::INSTRUCTION;
        let in_vectors = |&position: &usize| {
            let striding = self.striding_cycles(nest, nest.epilogue_nodes(), position);
            // Short rows that lie side by side become one loop.
            let length = if striding == 0.0 { lanes as f64 } else { self.graph.points(nest, &[position]) };
            (position, lanes, work * (length / lanes as f64).ceil() / length + striding)
        };
        // Only a transposition has to stride, and its vector loop is better than any other order of scalars.
        let in_scalars = (nest.loops.len() - 1, 1, work + 2.0 * cost::STRIDED_LANE);
        let choices = loops.iter().rev().map(in_vectors).chain([in_scalars]);
        let (vector_loop, lanes, cycles) =
            choices.min_by(|left, right| left.2.total_cmp(&right.2)).unwrap_or(in_scalars);
        // Memory is slower than the model, which knows only instructions.
        let cycles = self.graph.points(nest, &loops) * (cycles + 0.1);
        Schedule { vector_loop, lanes, strategy: Strategy::Map, cycles }
    }

    /// The lanes of a vector that holds the widest of `types`; 1 if `nest` must stay scalar.
    fn lanes_for(&self, nest: &Nest, types: impl Iterator<Item = Type>) -> i64 {
        let bits_of = |ty: Type| ty.bit_width(self.ir).unwrap_or(64);
        let in_memory = nest.accesses().map(|access| self.graph.buffers[access.buffer].element);
        let mut in_memory = in_memory.chain(nest.accumulators.iter().map(|accumulator| accumulator.ty));
        // In a vector, narrower or odder elements lie closer than they do in a buffer.
        let has_whole_bytes = in_memory.all(|ty| matches!(bits_of(ty), 8 | 16 | 32 | 64));
        let has_vector_forms =
            nest.body.nodes().iter().filter_map(Node::as_operation).all(|operation| !needs_scalars(operation.def()));
        if has_whole_bytes && has_vector_forms {
            self.tuning.target.lanes(types.map(bits_of).fold(32, u32::max))
        } else {
            1
        }
    }
}

/// Whether an op has no vector form, or may fail on the lanes past the end of a loop, which hold any number.
fn needs_scalars(def: &'static OpDef) -> bool {
    let divisions = [
        arith::DivSI::DEF,
        arith::DivUI::DEF,
        arith::CeilDivSI::DEF,
        arith::CeilDivUI::DEF,
        arith::FloorDivSI::DEF,
        arith::RemSI::DEF,
        arith::RemUI::DEF,
        math::IPowI::DEF,
    ];
    // LLVM has powers only of one exponent for all lanes.
    divisions.contains(&def) || def == math::FPowI::DEF || !["arith", "math"].contains(&def.dialect())
}

/// The lanes of a vector for a loop of about `size` iterations, where one may have up to `most`.
pub(crate) fn lanes_within(size: f64, most: i64) -> i64 {
    ((size.min(most as f64).max(1.0) as u64).next_power_of_two() as i64).min(most)
}
