//! Puts kernels in the place of the lifted ops, and connects them with the code around.
//!
//! ```text
//! %in = bufferization.to_buffer %tensor read_only
//! %out = memref.alloc()
//! scf.execute_region { ...loops... } {tessir.kernel = {kind = "product", ...}}
//! %result = bufferization.to_tensor %out restrict writable
//! ```

use hashbrown::{HashMap, HashSet};
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::{bufferization, memref, scf};
use tessir_ir_core::{Attr, Builder, Extent, InsertPoint, Ir, Op, Type, Value};

use super::tables::constants_used_by;
use super::writer::{Int, Writer, Writes};
use super::{Emitter, Kernel};
use crate::codegen::describe::Description;
use crate::codegen::graph::{BufferId, Role};
use crate::codegen::lift::Lifted;
use crate::codegen::outline::mark_kernel;
use crate::codegen::plan::PackedTable;
use crate::codegen::tile::ScheduleTree;
use crate::codegen::tuning::Tuning;

/// Writes `kernels`, which are in the order of the block, and erases what they replace.
pub(in crate::codegen) fn write_kernels(
    ir: &mut Ir,
    lifted: &Lifted,
    kernels: &[Kernel],
    tables: &[PackedTable],
    tuning: &Tuning,
) {
    let Some(&first) = lifted.replaced.first() else { return };
    let mut emitter = Emitter {
        writer: Writer::new(Builder::before(ir, first)),
        graph: &lifted.graph,
        tuning,
        threads: tuning.threads,
        kernel: None,
        memrefs: HashMap::new(),
        symbols: HashMap::new(),
    };
    let live_ranges = LiveRanges::of(kernels);
    let mut results = Results::default();
    for (number, kernel) in kernels.iter().enumerate() {
        let buffers = shared_buffers(&kernel.tree);
        emitter.write_kernel(kernel, &buffers, &mut results);
        for buffer in buffers {
            emitter.release(buffer, number, &live_ranges, &mut results);
        }
    }
    for (dim, size) in &lifted.dims {
        emitter.move_before(*dim);
        // What was read for a later kernel does not dominate this op.
        emitter.symbols.clear();
        let size = emitter.size(size);
        let size = emitter.writer.value(size);
        results.replacements.push((dim.results(&emitter.writer.builder)[0], size));
    }

    let builder = &mut emitter.writer.builder;
    for (old, new) in results.replacements {
        builder.replace_uses(old, new);
    }
    let constants = constants_used_by(builder, &lifted.replaced);
    for &op in lifted.dims.iter().map(|(dim, _)| dim).chain(lifted.replaced.iter().rev()) {
        builder.erase(op);
    }
    for table in tables {
        if let Some(&original) = constants.get(&table.original) {
            emitter.share_table(original, table);
        }
    }
}

/// For each buffer, the numbers of the last kernel that writes it and of the last that uses it.
#[derive(Default)]
struct LiveRanges {
    last_writer: HashMap<BufferId, usize>,
    last_user: HashMap<BufferId, usize>,
}

impl LiveRanges {
    fn of(kernels: &[Kernel]) -> Self {
        let mut ranges = Self::default();
        for (number, kernel) in kernels.iter().enumerate() {
            for stage in kernel.tree.stages() {
                ranges.last_writer.extend(stage.nest.buffers_written().map(|buffer| (buffer, number)));
                ranges.last_user.extend(stage.nest.accesses().map(|access| (access.buffer, number)));
            }
        }
        ranges
    }
}

/// What the kernels give to the surrounding code.
#[derive(Default)]
struct Results {
    /// The memref of each result, in its own shape.
    memrefs: HashMap<BufferId, Value>,
    /// Each result of a replaced op, with the value that takes its place.
    replacements: Vec<(Value, Value)>,
}

/// The buffers that `tree` shares with other code, each once.
fn shared_buffers(tree: &ScheduleTree) -> Vec<BufferId> {
    let mut seen: HashSet<BufferId> = tree.scratch().into_iter().collect();
    let accesses = tree.stages().into_iter().flat_map(|stage| stage.nest.accesses());
    accesses.map(|access| access.buffer).filter(|&buffer| seen.insert(buffer)).collect()
}

impl Emitter<'_> {
    pub(super) fn move_before(&mut self, op: Op) {
        let location = op.location(&self.writer.builder);
        self.writer.builder.move_to(InsertPoint::Before(op));
        self.writer.builder.use_location(location);
        self.writer.forget();
    }

    /// Writes `kernel`, and before it the memrefs of the `buffers` that it shares with other code.
    fn write_kernel(&mut self, kernel: &Kernel, buffers: &[BufferId], results: &mut Results) {
        self.move_before(kernel.tree.stages().last().expect("a kernel has a stage").site);
        for &buffer in buffers {
            self.provide(buffer, results);
        }
        self.outlined(Some(&kernel.description), |this| {
            let builder = &this.writer.builder;
            this.kernel = builder.point().block(builder).parent(builder);
            this.write_tree(&kernel.tree);
            this.kernel = None;
        });
    }

    /// After the kernel with this `number`, frees a temporary that is dead, or makes a tensor of a complete result.
    fn release(&mut self, buffer: BufferId, number: usize, live_ranges: &LiveRanges, results: &mut Results) {
        let is_last_use = live_ranges.last_user[&buffer] == number;
        match self.graph.buffers[buffer].role {
            Role::Temporary if is_last_use => self.free(self.memrefs[&buffer]),
            Role::Result(old) if live_ranges.last_writer[&buffer] == number => {
                let builder = &mut self.writer.builder;
                let ty = old.ty(builder);
                let tensor = bufferization::ToTensor::build(builder, results.memrefs[&buffer], ty);
                builder.set_attr(tensor, "restrict", Attr::UNIT);
                // Nothing may be computed in place in a buffer that a later kernel reads.
                builder.set_attr(tensor, "writable", is_last_use.then_some(Attr::UNIT));
                results.replacements.push((old, tensor.result(builder)));
            }
            _ => {}
        }
    }

    /// Makes what `write` writes the body of a future function: a kernel, or without a description a part of one.
    pub(super) fn outlined(&mut self, description: Option<&Description>, write: impl FnOnce(&mut Self)) {
        let builder = &mut self.writer.builder;
        let kernel = scf::ExecuteRegion::build(builder, &[]);
        mark_kernel(builder, *kernel, description);
        let region = kernel.regions(builder)[0];
        let location = builder.location();
        let block = builder.append_block(region, &[], location);
        scf::Yield::build(&mut builder.at(InsertPoint::End(block)), &[]);
        // Equal kernels are then written alike, wherever they stand.
        self.writer.forget();
        self.inside(block, |this| {
            write(this);
            Vec::new()
        });
    }

    /// Makes sure that the buffer has a flat memref.
    fn provide(&mut self, id: BufferId, results: &mut Results) {
        let buffer = &self.graph.buffers[id];
        let shaped = match buffer.role {
            Role::Temporary | Role::Result(_) if self.memrefs.contains_key(&id) => return,
            Role::Temporary => {
                self.allocate_for(&[id]);
                return;
            }
            Role::Result(tensor) => {
                let ty = self.buffer_type(tensor);
                let extents = ty.shape(&self.writer.builder).unwrap_or_default().to_vec();
                let dynamic = extents.iter().zip(&buffer.shape).filter(|(extent, _)| extent.is_dynamic());
                let sizes: Vec<_> = dynamic.map(|(_, size)| self.size(size)).collect();
                let sizes: Vec<_> = sizes.into_iter().map(|size| self.writer.value(size)).collect();
                let memref = self.allocate_as(ty, &sizes);
                results.memrefs.insert(id, memref);
                memref
            }
            Role::Constant(attr) => {
                let tensor = self.writer.constant(attr);
                self.read_only(tensor)
            }
            Role::External(tensor) if tensor.ty(&self.writer.builder).is_tensor(&self.writer.builder) => {
                self.read_only(tensor)
            }
            Role::External(memref) => memref,
        };
        let length = self.size(&buffer.length());
        let flat = self.flat_view(shaped, length);
        self.memrefs.insert(id, flat);
    }

    fn buffer_type(&self, tensor: Value) -> Type {
        memref::buffer_for(&self.writer.builder, tensor.ty(&self.writer.builder), None, None)
    }

    fn read_only(&mut self, tensor: Value) -> Value {
        let ty = self.buffer_type(tensor);
        let builder = &mut self.writer.builder;
        let buffer = bufferization::ToBuffer::build(builder, tensor, ty);
        builder.set_attr(buffer, "read_only", Attr::UNIT);
        buffer.result(builder)
    }

    fn flat_view(&mut self, shaped: Value, length: Int) -> Value {
        let size = length.fixed().map_or_else(|| Mixed::Dynamic(self.writer.value(length)), Mixed::Static);
        let builder = &mut self.writer.builder;
        let element = shaped.ty(builder).element_or_self(builder);
        let ty = builder.memref_type(&[Extent::from(length.fixed())], element, None, None);
        if shaped.ty(builder) == ty {
            return shaped;
        }
        let whole = Slice::contiguous(vec![Mixed::Static(0)], vec![size]);
        memref::ReinterpretCast::create(builder, shaped, &whole, ty).result(builder)
    }
}
