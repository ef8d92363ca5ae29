//! Picks the tile that a rough model of a processor runs fastest.

use hashbrown::HashMap;
use tessir_ir_core::{Extent, Ir};

use super::nest::{Layout, Nest, Operand, Walk};

/// A block of output elements that are accumulated together: `rows` times `columns` of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Plan {
    /// The loop along which elements share vectors.
    pub(super) columns: Span,
    /// The loop that is unrolled and jammed, if there is one.
    pub(super) rows: Option<Span>,
    /// The most elements in a vector; 1 for scalars.
    pub(super) lanes: i64,
}

impl std::fmt::Display for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} iterations of d{} in vectors of up to {}",
            self.columns.length, self.columns.counter, self.lanes
        )?;
        self.rows.map_or(Ok(()), |rows| write!(f, ", by {} of d{}", rows.length, rows.counter))
    }
}

/// So many iterations of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub(super) counter: usize,
    pub(super) length: i64,
}

/// What a dynamic size is taken to be. It is odd, so that no tile is assumed to divide it.
const ASSUMED_SIZE: i64 = 25;
/// Costs, in cycles.
const ARITHMETIC: f64 = 0.3;
const ACCESS: f64 = 0.5;
const LANE_ACCESS: f64 = 1.0;
const SHUFFLE: f64 = 0.5;
const LOOP_STEP: f64 = 0.5;
/// An accumulator cannot be updated more often than this.
const LATENCY: f64 = 3.0;
/// Each further kind of tile is more code to compile and to fetch, so it must save this share of the time.
const FURTHER_KIND: f64 = 0.04;

/// Plans tiles for one kind of processor, and remembers them: a model repeats its layers.
pub(super) struct Planner {
    vector_bits: u32,
    accumulators: i64,
    plans: HashMap<Nest, Plan>,
}

impl Planner {
    pub(super) fn new(vector_bits: u16, accumulators: u8) -> Self {
        Self { vector_bits: vector_bits.into(), accumulators: accumulators.into(), plans: HashMap::new() }
    }

    pub(super) fn plan(&mut self, ir: &Ir, nest: &Nest) -> Plan {
        let lanes = i64::from(self.vector_bits / nest.widest_bits).max(1);
        let budget = (self.accumulators / nest.inits.len() as i64).max(1);
        *self.plans.entry(nest.clone()).or_insert_with(|| cheapest(ir, nest, lanes, budget))
    }
}

fn size_of(nest: &Nest, counter: usize) -> i64 {
    nest.sizes[counter].fixed().unwrap_or(ASSUMED_SIZE)
}

/// The best plan with at most `budget` accumulators for each output.
fn cheapest(ir: &Ir, nest: &Nest, lanes: i64, budget: i64) -> Plan {
    let mut best: Option<(f64, Plan)> = None;
    for &column in nest.parallel.iter().rev() {
        let lanes = if nest.counted.contains(&column) { 1 } else { lanes };
        let others = nest.parallel.iter().rev().filter(|&&row| row != column).map(|&row| Some(row));
        for row in [None].into_iter().chain(others) {
            let model = Model::new(ir, nest, column, row);
            for plan in [lanes, 1].into_iter().flat_map(|lanes| tiles(nest, column, row, lanes, budget)) {
                let cost = model.total_cost(plan);
                if best.is_none_or(|(least, _)| cost < least) {
                    best = Some((cost, plan));
                }
            }
        }
    }
    best.expect("a nest has a parallel loop").1
}

fn tiles(nest: &Nest, column: usize, row: Option<usize>, lanes: i64, budget: i64) -> impl Iterator<Item = Plan> {
    let (width, height) = (size_of(nest, column).max(1), row.map_or(1, |row| size_of(nest, row)));
    (1..=budget.min((width - 1) / lanes + 1)).flat_map(move |vectors| {
        let columns = Span { counter: column, length: width.min(vectors * lanes) };
        let lengths = 1..=height.min(budget / vectors);
        lengths.map(move |length| Plan { columns, rows: row.map(|counter| Span { counter, length }), lanes })
    })
}

/// The length of each kind of tile along a loop of `size`, and how many there are.
///
/// What whole tiles leave is one shorter tile, or single iterations if the size is dynamic.
fn segments(size: Extent, length: i64) -> [(i64, i64); 2] {
    match size.fixed() {
        Some(size) => [(length, size / length), (size % length, i64::from(size % length > 0))],
        None => [(length, ASSUMED_SIZE / length), (1, length / 2)],
    }
}

/// The costs of the tiles over one pair of loops.
struct Model<'a> {
    nest: &'a Nest,
    /// For each operand, how the columns walk it and whether the rows do.
    inputs: Vec<(Walk, bool)>,
    inits: Vec<(Walk, bool)>,
    /// How often the loops around a tile run it, and how many steps it takes.
    repeats: f64,
    steps: f64,
}

impl<'a> Model<'a> {
    fn new(ir: &Ir, nest: &'a Nest, column: usize, row: Option<usize>) -> Self {
        let walks = |operands: &[Operand]| {
            let read = operands.iter().filter(|operand| operand.layout != Layout::Unread);
            read.map(|operand| (operand.walk(ir, column), row.is_some_and(|row| operand.map.uses_dim(ir, row))))
                .collect()
        };
        let outer = nest.parallel.iter().filter(|&&counter| counter != column && Some(counter) != row);
        let size = |&counter: &usize| size_of(nest, counter) as f64;
        let (repeats, steps) = (outer.map(size).product(), nest.reductions.iter().map(size).product());
        Self { nest, inputs: walks(&nest.inputs), inits: walks(&nest.inits), repeats, steps }
    }

    fn total_cost(&self, plan: Plan) -> f64 {
        let along = |span: Span| segments(self.nest.sizes[span.counter], span.length);
        let (mut total, mut kinds) = (0.0, 0.0);
        for (height, down) in plan.rows.map_or([(1, 1), (0, 0)], along) {
            for (width, across) in along(plan.columns) {
                total += down as f64 * across as f64 * self.tile_cost(height as f64, width as f64, plan.lanes as f64);
                kinds += f64::from(down > 0 && across > 0);
            }
        }
        total * self.repeats * (1.0 + FURTHER_KIND * kinds)
    }

    fn tile_cost(&self, height: f64, width: f64, lanes: f64) -> f64 {
        let vectors = (width / lanes).ceil();
        // A vector whose length is no power of two is loaded and stored in pieces.
        let pieces = (width / lanes).floor() + f64::from((2 * ((width % lanes) as u64).count_ones()).saturating_sub(1));
        let access = |&(walk, varies_by_row): &(Walk, bool)| {
            let per_row = match walk {
                Walk::Uniform => ACCESS,
                Walk::Strided if lanes > 1.0 => width * LANE_ACCESS,
                Walk::Stepped(step) if lanes > 1.0 => pieces * step as f64 * (ACCESS + SHUFFLE),
                Walk::Contiguous(_) | Walk::Stepped(_) | Walk::Strided => pieces * ACCESS,
            };
            if varies_by_row { per_row * height } else { per_row }
        };
        let arithmetic = height * vectors * self.nest.instructions as f64 * ARITHMETIC;
        let loads: f64 = self.inputs.iter().map(access).sum();
        // Loads and arithmetic overlap, but not perfectly.
        let step = (arithmetic.max(loads) + arithmetic.min(loads) / 4.0).max(LATENCY) + LOOP_STEP;
        step * self.steps + 2.0 * self.inits.iter().map(access).sum::<f64>()
    }
}
