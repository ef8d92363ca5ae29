//! Writes kernels: scf loops over vectors of rank 1, on flat memrefs.

mod flatten;
mod horizontal;
mod interface;
mod lanes;
mod map;
mod register_tile;
mod writer;

use hashbrown::HashMap;
pub(super) use interface::write_kernels;
use tessir_dialects::{arith, memref, scf, tensor};
use tessir_ir_core::{Extent, InsertPoint, Op, Type, Value};
use writer::{Int, Writer, Writes};

use super::graph::{BufferId, Graph, Size, Symbol, Unknown};
use super::plan::{Planned, Strategy};
use super::tile::{Step, Strip};
use super::tuning::Tuning;
use super::widen::Operation;
use crate::target::Target;

/// Shorter work is done before another thread has heard of it.
const FEWEST_SHARED_CYCLES: f64 = 12_000.0;

struct Emitter<'a> {
    writer: Writer<'a>,
    graph: &'a Graph,
    tuning: &'a Tuning,
    /// The threads that the code at the insertion point may use.
    threads: i64,
    /// The op around the kernel that is being written.
    kernel: Option<Op>,
    memrefs: HashMap<BufferId, Value>,
    symbols: HashMap<Symbol, Int>,
}

impl<'a> Writes<'a> for Emitter<'a> {
    fn writer(&mut self) -> &mut Writer<'a> {
        &mut self.writer
    }
}

impl Emitter<'_> {
    fn write_step(&mut self, step: &Step) {
        match step {
            Step::Stage(stage) => self.write_stage(&flatten::flatten(self.graph, stage)),
            Step::Tiled { strips, scratch, body } => {
                let cycles = step.stages().iter().map(|stage| stage.schedule.cycles).sum();
                self.write_tiles(strips, scratch, body, cycles);
            }
        }
    }

    fn write_stage(&mut self, stage: &Planned) {
        match &stage.schedule.strategy {
            Strategy::Map => self.write_map(stage),
            Strategy::Horizontal => self.write_horizontal(stage),
            Strategy::Tile { shape, rows, .. } => self.write_register_tiles(stage, *shape, rows),
        }
    }

    fn write_tiles(&mut self, strips: &[Strip], scratch: &[Vec<BufferId>], body: &[Step], tile_cycles: f64) {
        let sizes: Vec<_> = strips.iter().map(|strip| self.size(&strip.size)).collect();
        let counts: Vec<_> =
            strips.iter().zip(&sizes).map(|(strip, &size)| self.writer.pieces(size, strip.length)).collect();
        let tiles = self.writer.product(&counts);
        let expected =
            strips.iter().map(|strip| (self.graph.estimate(&strip.size) / strip.length as f64).ceil()).product::<f64>();
        // With too few tiles for the threads, each stage shares out its own work.
        let threads = self.threads as f64;
        let is_even = expected >= 2.0 * threads || expected == threads;
        let cycles = if is_even { tile_cycles * expected } else { 0.0 };
        self.share_out(tiles, expected, cycles, |this, range| {
            let allocations: Vec<_> = scratch.iter().map(|buffers| this.allocate_for(buffers)).collect();
            this.for_each(range, 1, |this, tile| {
                let digits = this.writer.digits(tile, &counts);
                for ((strip, digit), &size) in strips.iter().zip(digits).zip(&sizes) {
                    let start = this.writer.mul(digit, strip.length.into());
                    this.symbols.insert(strip.start, start);
                    if let Some(extent) = strip.extent {
                        let left = this.writer.sub(size, start);
                        let length = this.writer.min(left, strip.length.into());
                        this.symbols.insert(extent, length);
                    }
                }
                for step in body {
                    match step {
                        // A product needs all registers, and a back end would keep the other stages' constants in some.
                        Step::Stage(stage) if stage.product_rows().is_some() && body.len() > 1 => {
                            this.out_of_line(None, |this| this.write_step(step))
                        }
                        _ => this.write_step(step),
                    }
                }
            });
            allocations.into_iter().for_each(|memref| this.free(memref));
        });
    }

    /// Runs `body` on ranges that together are `0..items`: on one, or on a few for each thread if the work pays.
    fn share_out(&mut self, items: Int, expected_items: f64, cycles: f64, body: impl FnOnce(&mut Self, [Int; 2])) {
        let threads = self.threads;
        if threads == 1 || expected_items < 2.0 || cycles < FEWEST_SHARED_CYCLES {
            return body(self, [0.into(), items]);
        }
        // More tasks than threads make up for one that is held up, but each starts with cold caches.
        let rounds = (expected_items / 8.0).min(cycles / (16.0 * FEWEST_SHARED_CYCLES)) as i64 / threads;
        let tasks = Int::from((threads * rounds.clamp(1, 4)).min(items.fixed().unwrap_or(i64::MAX)));
        let [start, end, step] = [0.into(), tasks, 1.into()].map(|bound| [self.writer.value(bound)]);
        let builder = &mut self.writer.builder;
        let parallel = scf::Parallel::empty(builder, [&start, &end, &step], &[]);
        let count = builder.int_attr(threads, Type::I64);
        builder.set_attr(parallel, "tessir.threads", count);
        let task = Int::from(parallel.induction_variables(builder)[0]);
        let block = parallel.body(builder);
        self.threads = 1;
        self.inside(block, |this| {
            let range = [task, task.plus(1)].map(|task| {
                let scaled = this.writer.mul(task, items);
                this.writer.div_rem(scaled, tasks).0
            });
            body(this, range);
            Vec::new()
        });
        self.threads = threads;
    }

    fn size(&mut self, size: &Size) -> Int {
        let mut sum = Int::from(0);
        for term in size.terms() {
            let symbols: Vec<_> = term.symbols.iter().map(|&symbol| self.symbol(symbol)).collect();
            let product = self.writer.product(&symbols);
            let term = self.writer.mul(product, term.factor.into());
            sum = self.writer.add(sum, term);
        }
        sum
    }

    fn symbol(&mut self, symbol: Symbol) -> Int {
        if let Some(&known) = self.symbols.get(&symbol) {
            return known;
        }
        match self.graph.symbols[symbol] {
            Unknown::Value(value) if value.ty(&self.writer.builder) == Type::INDEX => value.into(),
            Unknown::Value(value) => {
                self.writer.apply(&Operation::new(arith::IndexCast::DEF, Type::INDEX), &[value]).into()
            }
            Unknown::Pieces(ref size, length) => {
                let size = self.size(size);
                self.writer.pieces(size, length)
            }
            // Kernels are written in the order of the block, so the size dominates all later ones.
            Unknown::Dim(shaped, dim) => {
                let point = self.kernel.map_or(self.writer.builder.point(), InsertPoint::Before);
                let outside = &mut self.writer.builder.at(point);
                let size = if shaped.ty(outside).is_tensor(outside) {
                    tensor::dim(outside, shaped, dim)
                } else {
                    memref::dim(outside, shaped, dim)
                };
                *self.symbols.entry(symbol).or_insert(size.to_value(outside).into())
            }
            Unknown::OfTile(_) => unreachable!("the loop over tiles gives its symbols values"),
        }
    }

    /// One allocation for `buffers`, which hold the same type and take turns in it.
    fn allocate_for(&mut self, buffers: &[BufferId]) -> Value {
        let lengths: Vec<_> = buffers.iter().map(|&buffer| self.size(&self.graph.buffers[buffer].length())).collect();
        let longest = lengths[1..].iter().fold(lengths[0], |longest, &length| self.writer.max(longest, length));
        let memref = self.allocate(self.graph.buffers[buffers[0]].element, longest);
        self.memrefs.extend(buffers.iter().map(|&buffer| (buffer, memref)));
        memref
    }

    fn allocate(&mut self, element: Type, length: Int) -> Value {
        let ty = self.writer.builder.memref_type(&[Extent::from(length.fixed())], element, None, None);
        let dynamic = length.fixed().is_none().then(|| self.writer.value(length));
        self.allocate_as(ty, dynamic.as_slice())
    }

    fn allocate_as(&mut self, ty: Type, dynamic_sizes: &[Value]) -> Value {
        let builder = &mut self.writer.builder;
        let allocation = memref::Alloc::create(builder, ty, dynamic_sizes);
        let alignment = builder.int_attr(Target::CACHE_LINE_BYTES.into(), Type::I64);
        builder.set_attr(allocation, "alignment", alignment);
        allocation.result(builder)
    }

    fn free(&mut self, memref: Value) {
        memref::Dealloc::build(&mut self.writer.builder, memref);
    }
}
