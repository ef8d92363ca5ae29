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
//! The invariant is that each output takes its steps in their order, in one lane of one accumulator. Between two
//! blocks of steps, and before a long epilogue, the accumulators are *spilled* to a scratch buffer. A tile that
//! reaches past the last row repeats that row, and the last panel has masks.

mod blocking;

use blocking::{Blocking, Prefetch};
use tessir_dialects::memref;
use tessir_ir_core::Value;

use super::Emitter;
use super::lanes::{Lanes, Place};
use super::writer::{Int, Writes};
use crate::codegen::plan::{Planned, TileShape};
use crate::codegen::widen::widened_type;

/// Where the loops around a tile stand.
#[derive(Clone)]
struct Position {
    /// At the batch and the first column of the panel.
    lanes: Lanes,
    /// The sizes of the loops of the rows. Rows are numbered through all of those.
    row_sizes: Vec<Int>,
    /// The first row of the block, and its end.
    block_start: Int,
    block_end: Int,
    /// The first row of the tile.
    first_row: Int,
    /// The block's range of the outermost reduction loop.
    first_step: Int,
    end_step: Int,
    /// For each accumulator, the memory for a tile, or for a block of them if the steps are blocked.
    scratch: Vec<Value>,
}

/// One vector of outputs in a tile.
struct Cell {
    row: Int,
    lanes: Lanes,
}

impl Emitter<'_> {
    pub(super) fn write_register_tiles(&mut self, stage: &Planned, shape: TileShape, rows: &[usize]) {
        let nest = &stage.nest;
        let column_loop = stage.schedule.vector_loop;
        let blocking = self.blocking(stage, shape, rows);
        let width = blocking.width();

        let batch_sizes = self.loop_sizes(nest, &blocking.batch);
        let row_sizes = self.loop_sizes(nest, &blocking.rows);
        let row_count = self.writer.product(&row_sizes);
        let columns = self.size(&nest.loops[column_loop].size);
        let blocks = blocking.block_rows.map_or(1.into(), |length| self.writer.ceil_div(row_count, length));
        let batches = self.writer.product(&batch_sizes);
        let panels = self.writer.ceil_div(columns, width);
        // The three outer loops are one, so that threads can share them.
        let counts = [batches, blocks, panels];
        let items = self.writer.product(&counts);
        self.distribute(items, blocking.expected_items, stage.schedule.cycles, |this, range| {
            let scratch = this.allocate_tile_scratch(&blocking);
            this.for_each(range, 1, |this, item| {
                let [batch, block, panel] = this.writer.delinearize(item, &counts)[..] else {
                    unreachable!("there is a digit for each count")
                };
                let first_column = this.writer.mul(panel, width.into()).multiple_of(width);
                let in_batch = this.at_point(&blocking.lanes, &blocking.batch, &batch_sizes, batch);
                let block_start = this.writer.mul(block, blocking.block_rows.unwrap_or(0).into());
                let block_end = match blocking.block_rows {
                    Some(length) => this.writer.min(block_start.plus(length), row_count),
                    None => row_count,
                };
                let at = Position {
                    lanes: in_batch.at(column_loop, first_column),
                    row_sizes,
                    block_start,
                    block_end,
                    first_row: block_start,
                    first_step: 0.into(),
                    end_step: this.size(&nest.loops[blocking.reductions[0]].size),
                    scratch: scratch.clone(),
                };
                this.write_step_blocks(&blocking, at);
            });
            scratch.into_iter().for_each(|memref| this.free(memref));
        });
    }

    /// The memory that each accumulator is spilled to.
    fn allocate_tile_scratch(&mut self, blocking: &Blocking) -> Vec<Value> {
        if !blocking.spills {
            return Vec::new();
        }
        let tile_rows = blocking.shape.rows;
        let rows = match (blocking.block_steps, blocking.block_rows) {
            (None, _) => tile_rows,
            (Some(_), Some(block_rows)) => block_rows,
            (Some(_), None) => {
                let tiles = (self.graph.points(blocking.nest, &blocking.rows) / tile_rows as f64).ceil();
                tiles as i64 * tile_rows
            }
        };
        let length = Int::from(rows * blocking.width());
        blocking.nest.accumulators.iter().map(|accumulator| self.allocate(accumulator.ty, length)).collect()
    }

    /// The loop over the blocks of steps. `at` spans all steps.
    fn write_step_blocks(&mut self, blocking: &Blocking, at: Position) {
        let all_steps = at.end_step;
        let Some(length) = blocking.block_steps else { return self.write_block(blocking, &at, all_steps) };
        // A reduction of no steps still stores its start.
        let end = self.writer.max(all_steps, 1.into());
        self.for_each([0.into(), end], length, |this, first_step| {
            let end_step = this.writer.min(first_step.plus(length), all_steps);
            this.write_block(blocking, &Position { first_step, end_step, ..at }, all_steps);
        });
    }

    /// The loop over the tiles of one block of rows and steps.
    fn write_block(&mut self, blocking: &Blocking, at: &Position, all_steps: Int) {
        self.for_each([at.block_start, at.block_end], blocking.shape.rows, |this, first_row| {
            let at = Position { first_row, ..at.clone() };
            if blocking.is_outlined {
                this.outlined(None, |this| this.write_tile(blocking, &at));
            } else {
                this.write_tile(blocking, &at);
            }
            if blocking.spills {
                this.if_less([at.end_step, all_steps], &[], |this, has_more_steps| {
                    if !has_more_steps {
                        this.write_epilogue(blocking, &at);
                    }
                    Vec::new()
                });
            }
        });
    }

    /// Accumulates one tile: of whole vectors, or of those that the last panel has.
    fn write_tile(&mut self, blocking: &Blocking, at: &Position) {
        let first = at.lanes.first();
        let columns = self.size(&blocking.nest.loops[at.lanes.along].size);
        let edge = columns.fixed().map(|columns| columns % blocking.width());
        if edge == Some(0) {
            return self.accumulate_columns(blocking, at, blocking.width());
        }
        self.if_less([columns, first.plus(blocking.width())], &[], |this, is_edge| {
            match edge {
                _ if !is_edge => this.accumulate_columns(blocking, at, blocking.width()),
                Some(edge) => this.accumulate_columns(blocking, at, edge),
                // An edge of unknown width takes one masked vector at a time.
                None => this.for_each([first, columns], at.lanes.count, |this, start| {
                    let active = this.writer.sub(columns, start);
                    this.accumulate(blocking, at, &[at.lanes.partly_at(start, active)], None);
                }),
            }
            Vec::new()
        });
    }

    /// Accumulates the first `count` columns of the panel together.
    fn accumulate_columns(&mut self, blocking: &Blocking, at: &Position, count: i64) {
        let vector_at = |start: i64| at.lanes.partly_at(at.lanes.first().plus(start), (count - start).into());
        let vectors: Vec<_> = (0..count).step_by(at.lanes.count as usize).map(vector_at).collect();
        self.accumulate(blocking, at, &vectors, blocking.prefetch.as_ref());
    }

    /// Takes the block's steps for these `vectors` of each row of the tile, and then spills or stores the totals.
    fn accumulate(&mut self, blocking: &Blocking, at: &Position, vectors: &[Lanes], prefetch: Option<&Prefetch>) {
        let nest = blocking.nest;
        let cells = self.cells(blocking, at, vectors);
        let mut carried = self.start_accumulators(blocking, at, &cells);
        carried.extend(prefetch.map(|prefetch| self.first_prefetch(blocking, at, prefetch)));

        let lanes: Vec<_> = cells.iter().map(|cell| cell.lanes.clone()).collect();
        let totals = self.write_steps(blocking, 0, [at.first_step, at.end_step], &lanes, &carried, prefetch);
        for (cell, totals) in cells.iter().zip(totals.chunks(nest.accumulators.len())) {
            if blocking.spills {
                for (place, &total) in self.spill_places(blocking, at, cell).into_iter().zip(totals) {
                    self.store(total, place, &at.lanes);
                }
            } else {
                self.finish(nest, &cell.lanes, totals);
            }
        }
    }

    /// The cells of the tile, row by row. A row past the end of the block repeats the last one.
    fn cells(&mut self, blocking: &Blocking, at: &Position, vectors: &[Lanes]) -> Vec<Cell> {
        let mut cells = Vec::new();
        for row in 0..blocking.shape.rows {
            let mut number = at.first_row.plus(row);
            if row > 0 && !blocking.has_whole_tiles {
                number = self.writer.min(number, at.block_end.plus(-1));
            }
            for vector in vectors {
                let lanes = self.at_point(vector, &blocking.rows, &at.row_sizes, number);
                cells.push(Cell { row: row.into(), lanes });
            }
        }
        cells
    }

    /// The accumulators of each cell before the block's steps: their starts, or what the last block has spilled.
    fn start_accumulators(&mut self, blocking: &Blocking, at: &Position, cells: &[Cell]) -> Vec<Value> {
        let nest = blocking.nest;
        let vector_of = |ty| widened_type(&self.writer.builder, ty, at.lanes.count);
        let cell_types: Vec<_> = nest.accumulators.iter().map(|accumulator| vector_of(accumulator.ty)).collect();
        self.if_less([0.into(), at.first_step], &cell_types.repeat(cells.len()), |this, resumes| {
            let start = |cell: &Cell| {
                if resumes {
                    this.load_spilled(blocking, at, cell)
                } else {
                    this.evaluate_wide(nest, &nest.starts(), &cell.lanes, &[])
                }
            };
            cells.iter().flat_map(start).collect()
        })
    }

    /// The reduction loops from `depth` inward.
    ///
    /// They carry the accumulators of each cell, and then the offset to prefetch.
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
        self.for_loop(range, 1, carried, |this, variable, carried| {
            let cells: Vec<_> = cells.iter().map(|lanes| lanes.at(blocking.reductions[depth], variable)).collect();
            if let Some(&inner) = blocking.reductions.get(depth + 1) {
                let range = [0.into(), this.size(&nest.loops[inner].size)];
                return this.write_steps(blocking, depth + 1, range, &cells, carried, prefetch);
            }
            let nexts = nest.nexts();
            let mut updated = Vec::new();
            for (lanes, accumulators) in cells.iter().zip(carried.chunks(nexts.len())) {
                updated.extend(this.evaluate_wide(nest, &nexts, lanes, accumulators));
            }
            if let Some(prefetch) = prefetch {
                let offset = carried[carried.len() - 1];
                updated.push(this.write_prefetch(prefetch, offset.into()));
            }
            updated
        })
    }

    /// The offset at which this tile's share of the next block starts.
    fn first_prefetch(&mut self, blocking: &Blocking, at: &Position, prefetch: &Prefetch) -> Value {
        let current_block = self.place(prefetch.operand, &at.lanes.at(blocking.reductions[0], at.first_step)).offset;
        let row = self.writer.sub(at.first_row, at.block_start);
        let (tile, _) = self.writer.div_rem(row, blocking.shape.rows.into());
        let share = self.writer.mul(tile, prefetch.per_tile.into());
        let offset = self.writer.add(current_block.plus(prefetch.distance), share);
        self.writer.value(offset)
    }

    /// Fetches the elements of one step into the second-level cache, and returns the offset for the next step.
    fn write_prefetch(&mut self, prefetch: &Prefetch, offset: Int) -> Value {
        const IS_WRITE: bool = false;
        const SECOND_LEVEL: i64 = 2;
        const IS_DATA: bool = true;
        let memref = self.memrefs[&prefetch.operand.buffer];
        for line in (0..prefetch.per_step).step_by(prefetch.per_line as usize) {
            let index = [self.writer.value(offset.plus(line))];
            memref::Prefetch::build(&mut self.writer.builder, memref, &index, IS_WRITE, SECOND_LEVEL as _, IS_DATA);
        }
        self.writer.value(offset.plus(prefetch.per_step))
    }

    /// The loops that take the spilled totals of a tile through the epilogue, one vector at a time.
    fn write_epilogue(&mut self, blocking: &Blocking, at: &Position) {
        let rows_left = self.writer.sub(at.block_end, at.first_row);
        let tile_rows = Int::from(blocking.shape.rows);
        let rows = if blocking.has_whole_tiles { tile_rows } else { self.writer.min(tile_rows, rows_left) };
        let first = at.lanes.first();
        let columns = self.size(&blocking.nest.loops[at.lanes.along].size);
        let divides = |length: i64| length == 1 || columns.fixed().is_some_and(|columns| columns % length == 0);
        let end = first.plus(blocking.width());
        let end = if divides(blocking.width()) { end } else { self.writer.min(end, columns) };
        self.for_each([0.into(), rows], 1, |this, row| {
            let number = this.writer.add(at.first_row, row);
            let lanes = this.at_point(&at.lanes, &blocking.rows, &at.row_sizes, number);
            let finish = |this: &mut Self, lanes: &Lanes| {
                let totals = this.load_spilled(blocking, at, &Cell { row, lanes: lanes.clone() });
                this.finish(blocking.nest, lanes, &totals);
            };
            if divides(lanes.count) {
                this.for_each([first, end], lanes.count, |this, start| finish(this, &lanes.at(lanes.along, start)));
            } else {
                this.for_each_vector(&lanes, [first, end], finish);
            }
        });
    }

    /// Where each accumulator of `cell` is spilled. There is room for whole vectors, so it takes no mask.
    fn spill_places(&mut self, blocking: &Blocking, at: &Position, cell: &Cell) -> Vec<Place> {
        let holds_block = blocking.block_steps.is_some();
        let tile_start = if holds_block { self.writer.sub(at.first_row, at.block_start) } else { 0.into() };
        let row = self.writer.add(tile_start, cell.row);
        let row_start = self.writer.mul(row, blocking.width().into());
        let column = self.writer.sub(cell.lanes.first(), at.lanes.first());
        let offset = self.writer.add(row_start, column);
        at.scratch.iter().map(|&memref| Place { memref, offset, stride: 1.into() }).collect()
    }

    fn load_spilled(&mut self, blocking: &Blocking, at: &Position, cell: &Cell) -> Vec<Value> {
        self.spill_places(blocking, at, cell).into_iter().map(|place| self.load(place, &at.lanes)).collect()
    }
}
