//! Cache blocking: how many rows and steps of a reduction are worked on together, and what is fetched ahead.

use crate::codegen::emit::Emitter;
use crate::codegen::emit::lanes::Lanes;
use crate::codegen::graph::{Access, LoopKind, Nest, Node};
use crate::codegen::plan::{Planned, TileShape};
use crate::target::Target;

/// An epilogue of so many cheap ops is repeated for each accumulator. Any other is a loop over a copy of the tile.
const SHORT_EPILOGUE: usize = 2;
/// A block of so many rows reads the panels slowly enough for any level of memory.
const FEWEST_BLOCK_ROWS: f64 = 128.0;
const MAX_BLOCK_ROWS: f64 = 512.0;
/// The shares of the second-level cache for the inputs of a block's rows, and for its part of a panel.
const CACHE_FOR_ROWS: f64 = 0.5;
const CACHE_FOR_PANEL: f64 = 0.25;
/// How far ahead a tile that is alone in its block fetches.
const STREAM_AHEAD_BYTES: f64 = 4096.0;

/// All that is static about the loops around the register tiles of a reduction.
pub(super) struct Blocking<'a> {
    pub(super) nest: &'a Nest,
    /// Whole vectors at the first point.
    pub(super) lanes: Lanes,
    pub(super) shape: TileShape,
    /// The loops of the nest, by their part. The batch is all parallel loops but the rows and the columns.
    pub(super) batch: Vec<usize>,
    pub(super) rows: Vec<usize>,
    pub(super) reductions: Vec<usize>,
    /// The rows in a block; none if one block has them all.
    pub(super) block_rows: Option<i64>,
    /// The iterations of the outermost reduction loop in a block; none if one block has them all.
    pub(super) block_steps: Option<i64>,
    /// About how many pairs of a panel and a block of rows there are. These are what threads share.
    pub(super) expected_items: f64,
    /// Whether each tile has all its rows.
    pub(super) has_whole_tiles: bool,
    /// Whether the accumulators go through memory on their way to the epilogue.
    pub(super) spills: bool,
    /// Whether a tile is a function of its own. Else a back end would keep the epilogue's constants in its registers.
    pub(super) is_outlined: bool,
    pub(super) prefetch: Option<Prefetch<'a>>,
}

/// Each tile of a block fetches its share of the next block of a packed operand. All numbers count elements.
pub(super) struct Prefetch<'a> {
    pub(super) operand: &'a Access,
    /// From the block that is read to the one that is fetched.
    pub(super) distance: i64,
    pub(super) per_step: i64,
    pub(super) per_tile: i64,
    pub(super) per_line: i64,
}

impl Blocking<'_> {
    /// The columns of a tile.
    pub(super) fn width(&self) -> i64 {
        self.shape.vectors * self.lanes.count
    }
}

impl Emitter<'_> {
    /// Blocks `stage`, whose register tiles have about this `shape` and take their rows from `row_loops`.
    pub(super) fn blocking<'n>(&self, stage: &'n Planned, mut shape: TileShape, row_loops: &[usize]) -> Blocking<'n> {
        let nest = &stage.nest;
        let lanes = Lanes::new(nest, stage.schedule.vector_loop, stage.schedule.lanes);
        let others = nest.loops_of(LoopKind::Parallel).into_iter().filter(|&position| position != lanes.along);
        let (rows, batch): (Vec<_>, Vec<_>) = others.partition(|position| row_loops.contains(position));
        let reductions = nest.loops_of(LoopKind::Reduction);

        let row_count = self.graph.points(nest, &rows);
        let fixed_rows = nest.volume(&rows).fixed();
        if fixed_rows.is_some() {
            // The same number of tiles, but as even as can be: 8 rows in tiles of 6 become two tiles of 4.
            let tiles = (row_count / shape.rows as f64).ceil();
            shape.rows = (row_count / tiles).ceil() as i64;
        }
        let width = (shape.vectors * lanes.count) as f64;
        let panels = (self.graph.points(nest, &[lanes.along]) / width).ceil() * self.graph.points(nest, &batch);
        let steps = self.graph.points(nest, &reductions);
        let bytes = nest.accumulators[0].ty.byte_size(&self.writer.builder).unwrap_or(1) as f64;

        let cached_rows = self.tuning.l2_bytes() * CACHE_FOR_ROWS / (steps * bytes);
        let cached_rows = cached_rows.clamp(FEWEST_BLOCK_ROWS, MAX_BLOCK_ROWS);
        let row_blocks =
            self.even_for_threads((row_count / cached_rows).round(), panels, row_count / shape.rows as f64);
        let tiles_in_block = (row_count / row_blocks / shape.rows as f64).ceil();
        let block_rows = match fixed_rows {
            _ if row_blocks > 1.0 => Some(tiles_in_block as i64 * shape.rows),
            Some(_) => None,
            // There may be many more rows than the estimate says.
            None => Some((cached_rows / shape.rows as f64).ceil() as i64 * shape.rows),
        };

        // Blocks of steps keep a panel in the cache for the next tile, so a tile that is alone needs none.
        let is_product = stage.product_rows().is_some();
        let outer_steps = self.graph.points(nest, &reductions[..1]);
        let step_blocks = (steps * width * bytes / (self.tuning.l2_bytes() * CACHE_FOR_PANEL)).ceil().min(outer_steps);
        let blocks_steps = is_product && tiles_in_block > 1.0 && step_blocks > 1.0;
        let block_steps = blocks_steps.then(|| (outer_steps / step_blocks).ceil() as i64);
        let steps_in_block = block_steps.map_or(steps, |length| steps / outer_steps * length as f64);

        let spills = blocks_steps || !self.has_short_epilogue(nest);
        Blocking {
            nest,
            lanes,
            shape,
            batch,
            rows,
            reductions,
            block_rows,
            block_steps,
            expected_items: panels * block_rows.map_or(1.0, |length| (row_count / length as f64).ceil()),
            has_whole_tiles: shape.rows == 1 || fixed_rows.is_some_and(|count| count % shape.rows == 0),
            spills,
            is_outlined: spills && is_product,
            prefetch: if is_product { self.prefetch(nest, width, tiles_in_block, steps_in_block) } else { None },
        }
    }

    /// At least so many `blocks` of rows, and more if there are few items and they do not divide among the threads.
    fn even_for_threads(&self, blocks: f64, panels: f64, most_blocks: f64) -> f64 {
        let is_uneven = |items: f64| items < self.ample_items() && items % self.threads as f64 != 0.0;
        let mut blocks = blocks.max(1.0);
        while is_uneven(blocks * panels) && blocks < most_blocks {
            blocks += 1.0;
        }
        blocks
    }

    fn has_short_epilogue(&self, nest: &Nest) -> bool {
        let operations: Vec<_> = nest.epilogue_nodes().filter_map(Node::as_operation).collect();
        operations.len() <= SHORT_EPILOGUE
            && operations.iter().all(|operation| operation.profile(&self.writer.builder).is_cheap())
    }

    /// How a block of so many `tiles` and `steps` fetches the first packed operand that is unlikely to be cached.
    fn prefetch<'n>(&self, nest: &'n Nest, width: f64, tiles: f64, steps: f64) -> Option<Prefetch<'n>> {
        let cx = &self.writer.builder;
        let operand = nest.step_nodes().filter_map(Node::as_load).find(|access| {
            let buffer = &self.graph.buffers[access.buffer];
            // A temporary has just been written, but weights have been pushed out of the caches since the last call.
            let cached_bytes = if buffer.is_constant() { self.tuning.l1_bytes() } else { self.tuning.l2_bytes() };
            buffer.layout.panels.is_some() && self.graph.bytes(cx, access.buffer) > cached_bytes
        })?;
        let bytes = self.graph.buffers[operand.buffer].element_bytes(cx);
        let distance = if tiles > 1.0 { steps * width } else { STREAM_AHEAD_BYTES / bytes };
        let per_step = (width / tiles).ceil();
        Some(Prefetch {
            operand,
            distance: distance as i64,
            per_step: per_step as i64,
            per_tile: (per_step * steps) as i64,
            per_line: (f64::from(Target::CACHE_LINE_BYTES) / bytes) as i64,
        })
    }
}
