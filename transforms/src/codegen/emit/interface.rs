//! Puts kernels in the place of the lifted ops, and connects them with the code around.
//!
//! ```text
//! %in = bufferization.to_buffer %tensor read_only
//! %out = memref.alloc()
//! scf.execute_region { ...loops... } {tessir.kernel = "product"}
//! %result = bufferization.to_tensor %out restrict writable
//! ```

use hashbrown::{HashMap, HashSet};
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::{arith, bufferization, memref, scf, tensor};
use tessir_ir_core::{Attr, Builder, Extent, InsertPoint, Ir, Op, Type, Value};

use super::Emitter;
use super::lanes::Lanes;
use super::writer::{Int, Writer, Writes};
use crate::codegen::describe::Description;
use crate::codegen::graph::{Access, BufferId, Role};
use crate::codegen::lift::Lifted;
use crate::codegen::outline::mark_kernel;
use crate::codegen::plan::PackedTable;
use crate::codegen::tile::Step;
use crate::codegen::tuning::Tuning;

/// Writes `kernels`, which are in the order of the block, and erases what they replace.
pub(crate) fn write_kernels(
    ir: &mut Ir,
    lifted: &Lifted,
    kernels: &[(Step, Description)],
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
    let mut lives = Lives::of(kernels);
    for (number, (step, description)) in kernels.iter().enumerate() {
        emitter.write_kernel(number, step, description, &mut lives);
    }
    for (dim, size) in &lifted.dims {
        emitter.move_before(*dim);
        emitter.symbols.clear();
        let size = emitter.size(size);
        let size = emitter.writer.value(size);
        lives.replacements.push((dim.results(&emitter.writer.builder)[0], size));
    }
    for (old, new) in lives.replacements {
        emitter.writer.builder.replace_uses(old, new);
    }
    let constants = constants_used_by(&emitter.writer.builder, &lifted.replaced);
    let dims = lifted.dims.iter().map(|(dim, _)| dim);
    dims.chain(lifted.replaced.iter().rev()).for_each(|&op| emitter.writer.builder.erase(op));
    emitter.share_tables(&constants, tables);
}

/// When each buffer is last written and last used.
struct Lives {
    last_writer: HashMap<BufferId, usize>,
    last_user: HashMap<BufferId, usize>,
    /// The memref of each result, in its own shape.
    results: HashMap<BufferId, Value>,
    replacements: Vec<(Value, Value)>,
}

impl Lives {
    fn of(kernels: &[(Step, Description)]) -> Self {
        let mut lives = Self {
            last_writer: HashMap::new(),
            last_user: HashMap::new(),
            results: HashMap::new(),
            replacements: Vec::new(),
        };
        for (number, (step, _)) in kernels.iter().enumerate() {
            for stage in step.stages() {
                lives.last_writer.extend(stage.nest.stores.iter().map(|store| (store.access.buffer, number)));
                lives.last_user.extend(stage.nest.accesses().map(|access| (access.buffer, number)));
            }
        }
        lives
    }
}

/// The buffers that `step` shares with other code, each once.
fn shared_buffers(step: &Step) -> Vec<BufferId> {
    let mut seen: HashSet<BufferId> = step.scratch().into_iter().collect();
    let accesses = step.stages().into_iter().flat_map(|stage| stage.nest.accesses());
    accesses.map(|access| access.buffer).filter(|&buffer| seen.insert(buffer)).collect()
}

impl Emitter<'_> {
    fn move_before(&mut self, op: Op) {
        let location = op.location(&self.writer.builder);
        self.writer.builder.move_to(InsertPoint::Before(op));
        self.writer.builder.use_location(location);
        self.writer.forget();
    }

    fn write_kernel(&mut self, number: usize, step: &Step, description: &Description, lives: &mut Lives) {
        self.move_before(step.stages().last().expect("a kernel has a stage").site);
        let buffers = shared_buffers(step);
        buffers.iter().for_each(|&buffer| self.provide(buffer, lives));

        self.out_of_line(Some(description), |this| {
            this.kernel = this.writer.builder.point().block(&this.writer.builder).parent(&this.writer.builder);
            this.write_step(step);
            this.kernel = None;
        });

        for buffer in buffers {
            match self.graph.buffers[buffer].role {
                Role::Temporary if lives.last_user[&buffer] == number => self.free(self.memrefs[&buffer]),
                Role::Result(old) if lives.last_writer[&buffer] == number => {
                    let builder = &mut self.writer.builder;
                    let ty = old.ty(builder);
                    let tensor = bufferization::ToTensor::build(builder, lives.results[&buffer], ty);
                    builder.set_attr(tensor, "restrict", Attr::UNIT);
                    // Nothing may be computed in place in a buffer that a later kernel reads.
                    builder.set_attr(tensor, "writable", (lives.last_user[&buffer] == number).then_some(Attr::UNIT));
                    lives.replacements.push((old, tensor.result(builder)));
                }
                _ => {}
            }
        }
    }

    /// Marks what `write` writes as the body of a function: a kernel, or without a description a part of one.
    pub(super) fn out_of_line(&mut self, description: Option<&Description>, write: impl FnOnce(&mut Self)) {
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

    /// Makes sure that `buffer` has a flat memref.
    fn provide(&mut self, id: BufferId, lives: &mut Lives) {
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
                *lives.results.entry(id).or_insert(self.allocate_as(ty, &sizes))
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
        let ty = builder.memref_type(
            &[Extent::from(length.fixed())],
            shaped.ty(builder).element_or_self(builder),
            None,
            None,
        );
        if shaped.ty(builder) == ty {
            return shaped;
        }
        memref::ReinterpretCast::create(builder, shaped, &Slice::contiguous(vec![Mixed::Static(0)], vec![size]), ty)
            .result(builder)
    }

    /// Lets look-ups in a large constant read its packed copy, so that an embedding that is also a product's operand is
    /// stored once.
    fn share_tables(&mut self, constants: &HashMap<Attr, Value>, tables: &[PackedTable]) {
        for PackedTable { original, element } in tables {
            let ir = &self.writer.builder;
            let buffer = &self.graph.buffers[element.buffer];
            let (Some(&table), Role::Constant(packed)) = (constants.get(original), buffer.role) else { continue };
            let is_large = self.graph.estimate(&buffer.length()) * buffer.element_bytes(ir) > self.tuning.l2_bytes();
            let look_ups = table.users(ir).map(|user| tensor::Extract::cast(ir, user)).collect::<Option<Vec<_>>>();
            let Some(look_ups) = look_ups.filter(|all| is_large && !all.is_empty()) else { continue };
            self.move_before(table.defining_op(ir).expect("a constant is an op"));
            let packed = arith::constant(&mut self.writer.builder, packed);
            self.memrefs.insert(element.buffer, packed);
            let element: Access = super::flatten::flat_access(self.graph, element);
            for look_up in look_ups {
                self.move_before(*look_up);
                let point = look_up.indices(&self.writer.builder).iter().map(|&index| index.into()).collect();
                let offset = self.place(&element, &Lanes { point, along: 0, count: 1, active: None }).offset;
                let offset = [self.writer.value(offset)];
                let moved = tensor::Extract::build(&mut self.writer.builder, packed, &offset);
                self.writer.builder.replace_with_op(look_up, moved);
            }
        }
    }
}

fn constants_used_by(ir: &Ir, ops: &[Op]) -> HashMap<Attr, Value> {
    let operands = ops.iter().flat_map(|op| op.operands(ir));
    operands.filter_map(|&operand| Some((operand.constant(ir)?, operand))).collect()
}
