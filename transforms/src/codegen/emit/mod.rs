//! Writes kernels: scf loops over vectors of rank 1, on flat memrefs.
//!
//! | module | writes |
//! | --- | --- |
//! | `interface` | the buffers of a kernel, and their connection with the tensors around it |
//! | this one | the loops over the tiles of a group |
//! | `threads` | the parallel loop around a stage or a group |
//! | `map`, `horizontal`, `register_tile` | the loops of a stage, each for one [`Strategy`] |
//! | `lanes` | the body of a nest, for one vector |
//! | `writer` | index arithmetic, loops and branches |

mod flatten;
mod horizontal;
mod interface;
mod lanes;
mod map;
mod register_tile;
mod tables;
mod threads;
mod writer;

use hashbrown::HashMap;
pub(super) use interface::write_kernels;
use tessir_dialects::{arith, memref, tensor};
use tessir_ir_core::{Extent, InsertPoint, Op, Type, Value};
use writer::{Int, Writer, Writes};

use super::describe::Description;
use super::graph::{BufferId, Graph, Size, Symbol, Unknown};
use super::plan::{Planned, Strategy};
use super::tile::{ScheduleTree, TileLoop};
use super::tuning::Tuning;
use super::widen::Operation;
use crate::target::Target;

/// A kernel that is ready to be written.
pub(super) struct Kernel {
    pub(super) tree: ScheduleTree,
    pub(super) description: Description,
}

struct Emitter<'a> {
    writer: Writer<'a>,
    graph: &'a Graph,
    tuning: &'a Tuning,
    /// The threads that the code at the insertion point may use.
    threads: i64,
    /// The op around the kernel that is being written.
    kernel: Option<Op>,
    /// The flat memref of each buffer that has one so far.
    memrefs: HashMap<BufferId, Value>,
    /// The values of the dimensions that have been read, and of the current tiles.
    symbols: HashMap<Symbol, Int>,
}

impl<'a> Writes<'a> for Emitter<'a> {
    fn writer(&mut self) -> &mut Writer<'a> {
        &mut self.writer
    }
}

impl Emitter<'_> {
    fn write_tree(&mut self, tree: &ScheduleTree) {
        match tree {
            ScheduleTree::Stage(stage) => self.write_stage(&flatten::flatten(self.graph, stage)),
            ScheduleTree::Tiled { loops, scratch, body } => {
                let tile_cycles = tree.stages().iter().map(|stage| stage.schedule.cycles).sum();
                self.write_tiles(loops, scratch, body, tile_cycles);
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

    /// One loop over all tiles of `loops`. Each thread has its own `scratch`.
    fn write_tiles(&mut self, loops: &[TileLoop], scratch: &[Vec<BufferId>], body: &[ScheduleTree], tile_cycles: f64) {
        let sizes: Vec<_> = loops.iter().map(|each| self.size(&each.size)).collect();
        let counts: Vec<_> =
            loops.iter().zip(&sizes).map(|(each, &size)| self.writer.ceil_div(size, each.length)).collect();
        let tiles = self.writer.product(&counts);
        let expected_along = |each: &TileLoop| (self.graph.estimate(&each.size) / each.length as f64).ceil();
        let expected: f64 = loops.iter().map(expected_along).product();
        // With too few tiles for the threads, the tiles run in turn and each stage distributes its own work.
        let threads = self.threads as f64;
        let keeps_threads_busy = expected >= 2.0 * threads || expected == threads;
        let shared_cycles = if keeps_threads_busy { tile_cycles * expected } else { 0.0 };
        self.distribute(tiles, expected, shared_cycles, |this, range| {
            let allocations: Vec<_> = scratch.iter().map(|buffers| this.allocate_for(buffers)).collect();
            this.for_each(range, 1, |this, tile| {
                let numbers = this.writer.delinearize(tile, &counts);
                for ((tile_loop, number), &size) in loops.iter().zip(numbers).zip(&sizes) {
                    this.enter_tile(tile_loop, number, size);
                }
                this.write_tile_body(body);
            });
            allocations.into_iter().for_each(|memref| this.free(memref));
        });
    }

    /// Gives the symbols of `tile_loop` their values in the tile with this `number`, along an axis of this `size`.
    fn enter_tile(&mut self, tile_loop: &TileLoop, number: Int, size: Int) {
        let start = self.writer.mul(number, tile_loop.length.into());
        self.symbols.insert(tile_loop.start, start);
        if let Some(extent) = tile_loop.extent {
            let rest = self.writer.sub(size, start);
            let length = self.writer.min(rest, tile_loop.length.into());
            self.symbols.insert(extent, length);
        }
    }

    fn write_tile_body(&mut self, body: &[ScheduleTree]) {
        for tree in body {
            // A product needs all registers, and a back end would keep the other stages' constants in some.
            let is_product = matches!(tree, ScheduleTree::Stage(stage) if stage.product_rows().is_some());
            if is_product && body.len() > 1 {
                self.outlined(None, |this| this.write_tree(tree));
            } else {
                self.write_tree(tree);
            }
        }
    }

    /// Computes `size` at the insertion point.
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
            Unknown::CeilDiv(ref size, length) => {
                let size = self.size(size);
                self.writer.ceil_div(size, length)
            }
            // It is read before the kernel. Kernels are written in the order of the block, so it dominates later ones.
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
