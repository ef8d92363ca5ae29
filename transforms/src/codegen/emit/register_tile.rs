//! The loops of a reduction whose outputs advance a tile at a time, in registers.
//!
//! ```text
//! for each batch, block of rows and panel of columns:     shared among threads; the rows stay in the second cache
//!     for each block of steps:                            the panel's block stays in the second cache
//!         for each tile of rows:
//!             for each step: update rows x vectors accumulators, and prefetch a little of the next block
//!             after the last block: the epilogue
//! ```
//!
//! A tile that reaches past the last row repeats that row, and the last panel has masks.

use tessir_dialects::memref;
use tessir_ir_core::Value;

use super::Emitter;
use super::lanes::{Lanes, Place};
use super::writer::{Int, Writes};
use crate::codegen::graph::{Access, LoopKind, Nest, Node};
use crate::codegen::plan::{Planned, TileShape};
use crate::codegen::widen::widened_type;
use crate::target::Target;

/// An epilogue of so many ops is repeated for each accumulator. A longer one is a loop over a copy of the tile.
const SHORT_EPILOGUE: usize = 2;
/// A block of so many rows reads the panels slowly enough for any level of memory.
const FEWEST_BLOCK_ROWS: f64 = 128.0;
const MAX_BLOCK_ROWS: f64 = 512.0;
/// How far ahead a tile that is alone in its block fetches.
const STREAM_AHEAD_BYTES: f64 = 4096.0;

/// All that is static about the loops.
struct Blocking<'a> {
    nest: &'a Nest,
    /// Whole vectors at the first point.
    lanes: Lanes,
    shape: TileShape,
    rows: Vec<usize>,
    reductions: Vec<usize>,
    /// The rows in a block, unless all are one.
    block_rows: Option<i64>,
    /// The iterations of the outermost reduction loop in a block, unless all are one.
    block_steps: Option<i64>,
    /// Whether each tile has all its rows.
    has_whole_tiles: bool,
    /// Whether the accumulators go through memory on their way to the epilogue.
    spills: bool,
    /// Whether a tile is a function. Else a back end would keep the constants of the epilogue in its registers.
    is_apart: bool,
    prefetch: Option<Prefetch<'a>>,
}

/// Each tile of a block fetches its share of the next block of a packed operand.
struct Prefetch<'a> {
    operand: &'a Access,
    /// From the block that is read to the one that is fetched, in elements.
    distance: i64,
    /// How many elements a step fetches, and a tile.
    per_step: i64,
    per_tile: i64,
    per_line: i64,
}

/// Where the loops around a tile stand.
#[derive(Clone)]
struct Position {
    /// At the batch and the first column of the panel.
    lanes: Lanes,
    row_sizes: Vec<Int>,
    block: [Int; 2],
    first_row: Int,
    steps: [Int; 2],
    /// For each accumulator, the memory for a tile, or for a block of them if the steps are blocked.
    scratch: Vec<Value>,
}

impl Blocking<'_> {
    fn width(&self) -> i64 {
        self.shape.vectors * self.lanes.count
    }
}

impl Emitter<'_> {
    pub(super) fn write_register_tiles(&mut self, stage: &Planned, shape: TileShape, rows: &[usize]) {
        let nest = &stage.nest;
        let column = stage.schedule.vector_loop;
        let (rows, batch): (Vec<_>, Vec<_>) =
            nest.loops_of(LoopKind::Parallel).into_iter().filter(|&at| at != column).partition(|at| rows.contains(at));
        let panel_count = (self.graph.points(nest, &[column]) / (shape.vectors * stage.schedule.lanes) as f64).ceil();
        let panel_count = panel_count * self.graph.points(nest, &batch);
        let blocking = self.blocking(stage, shape, rows, panel_count);

        let batch_sizes = self.loop_sizes(nest, &batch);
        let row_sizes = self.loop_sizes(nest, &blocking.rows);
        let row_count = self.writer.product(&row_sizes);
        let columns = self.size(&nest.loops[column].size);
        let blocks = blocking.block_rows.map_or(1.into(), |length| self.writer.pieces(row_count, length));
        let radices = [self.writer.product(&batch_sizes), blocks, self.writer.pieces(columns, blocking.width())];
        let items = self.writer.product(&radices);
        let block_count =
            blocking.block_rows.map_or(1.0, |length| (self.graph.points(nest, &blocking.rows) / length as f64).ceil());
        self.share_out(items, panel_count * block_count, stage.schedule.cycles, |this, range| {
            let scratch = this.allocate_tile_scratch(&blocking);
            this.for_each(range, 1, |this, item| {
                let digits = this.writer.digits(item, &radices);
                let first_column = this.writer.mul(digits[2], blocking.width().into()).multiple_of(blocking.width());
                let lanes = this.at_point(&blocking.lanes, &batch, &batch_sizes, digits[0]).at(column, first_column);
                let first_row = this.writer.mul(digits[1], blocking.block_rows.unwrap_or(0).into());
                let end_row =
                    blocking.block_rows.map_or(row_count, |length| this.writer.min(first_row.plus(length), row_count));
                let steps = [0.into(), this.size(&nest.loops[blocking.reductions[0]].size)];
                let at = Position {
                    lanes,
                    row_sizes,
                    block: [first_row, end_row],
                    first_row,
                    steps,
                    scratch: scratch.clone(),
                };
                this.write_block(&blocking, at);
            });
            scratch.into_iter().for_each(|memref| this.free(memref));
        });
    }

    fn blocking<'n>(
        &self,
        stage: &'n Planned,
        mut shape: TileShape,
        rows: Vec<usize>,
        panel_count: f64,
    ) -> Blocking<'n> {
        let nest = &stage.nest;
        let reductions = nest.loops_of(LoopKind::Reduction);
        let lanes = Lanes::new(nest, stage.schedule.vector_loop, stage.schedule.lanes);
        let width = (shape.vectors * lanes.count) as f64;
        let row_count = self.graph.points(nest, &rows);
        let fixed_rows = nest.volume(&rows).fixed();
        if fixed_rows.is_some() {
            shape.rows = (row_count / (row_count / shape.rows as f64).ceil()).ceil() as i64;
        }
        let steps = self.graph.points(nest, &reductions);
        let bytes = nest.accumulators[0].ty.byte_size(&self.writer.builder).unwrap_or(1) as f64;
        let is_product = stage.product_rows().is_some();

        let cached_rows = (self.tuning.l2_bytes() / 2.0 / (steps * bytes)).clamp(FEWEST_BLOCK_ROWS, MAX_BLOCK_ROWS);
        let mut blocks = (row_count / cached_rows).round().max(1.0);
        // Few items must divide evenly among the threads.
        let threads = self.threads as f64;
        while blocks * panel_count < 8.0 * threads
            && (blocks * panel_count) % threads != 0.0
            && blocks < row_count / shape.rows as f64
        {
            blocks += 1.0;
        }
        let tiles = (row_count / blocks / shape.rows as f64).ceil();
        let block_rows = match fixed_rows {
            None if blocks == 1.0 => Some((cached_rows / shape.rows as f64).ceil() as i64 * shape.rows),
            _ => (blocks > 1.0).then_some(tiles as i64 * shape.rows),
        };

        let outer_steps = self.graph.points(nest, &reductions[..1]);
        let step_blocks = (steps * width * bytes / (self.tuning.l2_bytes() / 4.0)).ceil().min(outer_steps);
        let is_blocked = is_product && tiles > 1.0 && step_blocks > 1.0;
        let block_steps = is_blocked.then(|| (outer_steps / step_blocks).ceil() as i64);

        let steps_in_block = block_steps.map_or(steps, |length| steps / outer_steps * length as f64);
        let prefetch = nest.step_nodes().filter_map(Node::as_load).find_map(|operand| {
            let buffer = &self.graph.buffers[operand.buffer];
            let bytes = buffer.element_bytes(&self.writer.builder);
            // Weights have been pushed out of the caches since the last call.
            let near = if buffer.is_constant() { self.tuning.l1_bytes() } else { self.tuning.l2_bytes() };
            let is_far = buffer.layout.panels.is_some() && self.graph.estimate(&buffer.length()) * bytes > near;
            let per_step = (width / tiles).ceil();
            (is_product && is_far).then(|| Prefetch {
                operand,
                distance: if tiles > 1.0 { steps_in_block * width } else { STREAM_AHEAD_BYTES / bytes } as i64,
                per_step: per_step as i64,
                per_tile: (per_step * steps_in_block) as i64,
                per_line: (f64::from(Target::CACHE_LINE_BYTES) / bytes) as i64,
            })
        });
        let is_short = |node: &crate::codegen::widen::Operation| node.def().dialect() == "arith";
        let epilogue: Vec<_> = nest.epilogue_nodes().filter_map(Node::as_operation).collect();
        let spills = is_blocked || epilogue.len() > SHORT_EPILOGUE || !epilogue.into_iter().all(is_short);
        let has_whole_tiles = shape.rows == 1 || fixed_rows.is_some_and(|count| count % shape.rows == 0);
        Blocking {
            nest,
            lanes,
            shape,
            rows,
            reductions,
            block_rows,
            block_steps,
            has_whole_tiles,
            spills,
            is_apart: spills && is_product,
            prefetch,
        }
    }

    fn allocate_tile_scratch(&mut self, blocking: &Blocking) -> Vec<Value> {
        let tile_rows = blocking.shape.rows;
        let all_rows =
            || (self.graph.points(blocking.nest, &blocking.rows) / tile_rows as f64).ceil() as i64 * tile_rows;
        let rows = blocking.block_steps.map_or(tile_rows, |_| blocking.block_rows.unwrap_or_else(all_rows));
        let accumulators = if blocking.spills { &blocking.nest.accumulators[..] } else { &[] };
        accumulators.iter().map(|accumulator| self.allocate(accumulator.ty, (rows * blocking.width()).into())).collect()
    }

    fn write_block(&mut self, blocking: &Blocking, at: Position) {
        let all_steps = at.steps[1];
        let write_tiles = |this: &mut Self, steps: [Int; 2]| {
            this.for_each(at.block, blocking.shape.rows, |this, first_row| {
                let at = Position { first_row, steps, ..at.clone() };
                if blocking.is_apart {
                    this.out_of_line(None, |this| this.write_tile(blocking, &at));
                } else {
                    this.write_tile(blocking, &at);
                }
                if blocking.spills {
                    this.if_less([steps[1], all_steps], &[], |this, goes_on| {
                        if !goes_on {
                            this.write_epilogue(blocking, &at);
                        }
                        Vec::new()
                    });
                }
            });
        };
        let Some(length) = blocking.block_steps else { return write_tiles(self, at.steps) };
        // A reduction of no steps still stores its start.
        let end = self.writer.max(all_steps, 1.into());
        self.for_each([0.into(), end], length, |this, first| {
            let last = this.writer.min(first.plus(length), all_steps);
            write_tiles(this, [first, last]);
        });
    }

    /// Accumulates one tile: of whole vectors, or of those that the last panel has.
    fn write_tile(&mut self, blocking: &Blocking, at: &Position) {
        let lanes = &at.lanes;
        let first = lanes.point[lanes.along];
        let columns = self.size(&blocking.nest.loops[lanes.along].size);
        let write_static = |this: &mut Self, count: i64| {
            let starts = (0..count).step_by(lanes.count as usize);
            let vectors: Vec<_> =
                starts.map(|start| lanes.partly_at(first.plus(start), (count - start).into())).collect();
            this.accumulate(blocking, at, &vectors, blocking.prefetch.as_ref());
        };
        let edge = columns.fixed().map(|columns| columns % blocking.width());
        if edge == Some(0) {
            return write_static(self, blocking.width());
        }
        self.if_less([columns, first.plus(blocking.width())], &[], |this, is_edge| {
            match edge {
                _ if !is_edge => write_static(this, blocking.width()),
                Some(edge) => write_static(this, edge),
                None => this.for_each([first, columns], lanes.count, |this, start| {
                    let active = this.writer.sub(columns, start);
                    this.accumulate(blocking, at, &[lanes.partly_at(start, active)], None);
                }),
            }
            Vec::new()
        });
    }

    fn accumulate(&mut self, blocking: &Blocking, at: &Position, vectors: &[Lanes], prefetch: Option<&Prefetch>) {
        let nest = blocking.nest;
        let mut cells = Vec::new();
        for row in 0..blocking.shape.rows {
            let number = at.first_row.plus(row);
            let may_be_past = row > 0 && !blocking.has_whole_tiles;
            let number = if may_be_past { self.writer.min(number, at.block[1].plus(-1)) } else { number };
            cells.extend(
                vectors.iter().map(|vector| (row, self.at_point(vector, &blocking.rows, &at.row_sizes, number))),
            );
        }
        let types = nest.accumulators.iter().map(|it| widened_type(&self.writer.builder, it.ty, at.lanes.count));
        let types = types.collect::<Vec<_>>().repeat(cells.len());
        let mut carried = self.if_less([0.into(), at.steps[0]], &types, |this, resumes| {
            let start = |(row, lanes): &(i64, Lanes)| {
                if resumes {
                    this.load_spilled(blocking, at, (*row).into(), lanes)
                } else {
                    this.evaluate_wide(nest, &nest.starts(), lanes, &[])
                }
            };
            cells.iter().flat_map(start).collect()
        });
        carried.extend(prefetch.map(|prefetch| self.first_prefetch(blocking, at, prefetch)));

        let lanes: Vec<_> = cells.iter().map(|(_, lanes)| lanes.clone()).collect();
        let totals = self.write_steps(blocking, 0, at.steps, &lanes, &carried, prefetch);
        for ((row, lanes), totals) in cells.iter().zip(totals.chunks(nest.accumulators.len())) {
            if blocking.spills {
                for (place, &total) in self.spill_places(blocking, at, (*row).into(), lanes).into_iter().zip(totals) {
                    self.store(total, place, &at.lanes);
                }
            } else {
                self.finish(nest, lanes, totals);
            }
        }
    }

    /// The reduction loops from `depth` inward. `carried` is the accumulators of each cell, and then what to prefetch.
    fn write_steps(
        &mut self,
        blocking: &Blocking,
        depth: usize,
        range: [Int; 2],
        cells: &[Lanes],
        carried: &[Value],
        prefetch: Option<&Prefetch>,
    ) -> Vec<Value> {
        let nest = blocking.nest;
        self.fold(range, 1, carried, |this, variable, carried| {
            let cells: Vec<_> = cells.iter().map(|lanes| lanes.at(blocking.reductions[depth], variable)).collect();
            if let Some(&inner) = blocking.reductions.get(depth + 1) {
                let range = [0.into(), this.size(&nest.loops[inner].size)];
                return this.write_steps(blocking, depth + 1, range, &cells, carried, prefetch);
            }
            let nexts = nest.nexts();
            let steps = cells.iter().zip(carried.chunks(nexts.len()));
            let mut updated: Vec<_> =
                steps.flat_map(|(lanes, own)| this.evaluate_wide(nest, &nexts, lanes, own)).collect();
            updated.extend(prefetch.map(|prefetch| this.write_prefetch(prefetch, carried[carried.len() - 1].into())));
            updated
        })
    }

    fn first_prefetch(&mut self, blocking: &Blocking, at: &Position, prefetch: &Prefetch) -> Value {
        let block_start = self.place(prefetch.operand, &at.lanes.at(blocking.reductions[0], at.steps[0])).offset;
        let row = self.writer.sub(at.first_row, at.block[0]);
        let (tile, _) = self.writer.div_rem(row, blocking.shape.rows.into());
        let share = self.writer.mul(tile, prefetch.per_tile.into());
        let offset = self.writer.add(block_start.plus(prefetch.distance), share);
        self.writer.value(offset)
    }

    /// Fetches the elements of one step into the second-level cache, and returns the offset for the next step.
    fn write_prefetch(&mut self, prefetch: &Prefetch, offset: Int) -> Value {
        const SECOND_LEVEL: i64 = 2;
        for line in (0..prefetch.per_step).step_by(prefetch.per_line as usize) {
            let index = [self.writer.value(offset.plus(line))];
            memref::Prefetch::build(
                &mut self.writer.builder,
                self.memrefs[&prefetch.operand.buffer],
                &index,
                false,
                SECOND_LEVEL as _,
                true,
            );
        }
        self.writer.value(offset.plus(prefetch.per_step))
    }

    fn write_epilogue(&mut self, blocking: &Blocking, at: &Position) {
        let rows_left = self.writer.sub(at.block[1], at.first_row);
        let tile_rows = Int::from(blocking.shape.rows);
        let rows = if blocking.has_whole_tiles { tile_rows } else { self.writer.min(tile_rows, rows_left) };
        let first = at.lanes.point[at.lanes.along];
        let columns = self.size(&blocking.nest.loops[at.lanes.along].size);
        let divides = |length: i64| length == 1 || columns.fixed().is_some_and(|columns| columns % length == 0);
        let end = first.plus(blocking.width());
        let end = if divides(blocking.width()) { end } else { self.writer.min(end, columns) };
        self.for_each([0.into(), rows], 1, |this, row| {
            let number = this.writer.add(at.first_row, row);
            let lanes = this.at_point(&at.lanes, &blocking.rows, &at.row_sizes, number);
            let finish = |this: &mut Self, lanes: &Lanes| {
                let totals = this.load_spilled(blocking, at, row, lanes);
                this.finish(blocking.nest, lanes, &totals);
            };
            if divides(lanes.count) {
                this.for_each([first, end], lanes.count, |this, start| finish(this, &lanes.at(lanes.along, start)));
            } else {
                this.for_each_vector(&lanes, [first, end], finish);
            }
        });
    }

    /// Where the accumulators of a cell are kept. There is room for whole vectors.
    fn spill_places(&mut self, blocking: &Blocking, at: &Position, row: Int, lanes: &Lanes) -> Vec<Place> {
        let tile_row =
            if blocking.block_steps.is_some() { self.writer.sub(at.first_row, at.block[0]) } else { 0.into() };
        let row = self.writer.add(tile_row, row);
        let row_start = self.writer.mul(row, blocking.width().into());
        let column = self.writer.sub(lanes.point[lanes.along], at.lanes.point[lanes.along]);
        let offset = self.writer.add(row_start, column);
        at.scratch.iter().map(|&memref| Place { memref, offset, stride: 1.into() }).collect()
    }

    fn load_spilled(&mut self, blocking: &Blocking, at: &Position, row: Int, lanes: &Lanes) -> Vec<Value> {
        self.spill_places(blocking, at, row, lanes).into_iter().map(|place| self.load(place, &at.lanes)).collect()
    }
}
