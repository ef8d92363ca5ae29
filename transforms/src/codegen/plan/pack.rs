//! Packs the operand that a register tile reads as vectors.
//!
//! A panel holds the columns of one tile for all steps of the reduction, in the order in which the tile reads them.
//! With tiles of 16 columns:
//!
//! ```text
//! b[k, j]    =>    packed[j / 16, k, j % 16]
//! ```
//!
//! So each step loads the vectors that follow those of the last, whatever the strides of the original are. A constant
//! is packed at compile time, and any other operand by a stage of its own.

use hashbrown::HashMap;
use tessir_dialects::arith;
use tessir_ir_core::{Attr, Ir, Op, Type};

use super::{Planned, Planner, Schedule, Strategy};
use crate::codegen::graph::{
    Access, Body, Buffer, BufferId, Graph, Index, LoopKind, Nest, Node, NodeId, Panels, Role, Size, flat_constant,
};
use crate::codegen::widen::Operation;

/// With so few rows, a product waits for its weights and not for its arithmetic.
const MAX_ROWS_BOUND_BY_MEMORY: f64 = 2.0;

/// The cycles of a stage that packs, for each element. They decide whether threads share it.
const COPY_CYCLES: f64 = 0.5;

/// A constant that a packed buffer holds whole, so that look-ups in it can use that too.
pub(crate) struct PackedTable {
    pub(crate) original: Attr,
    /// The element of the packed buffer, where loop `i` is the subscript `i` in the original.
    pub(crate) element: Access,
}

/// Packs each constant once, however many stages read it in one way.
#[derive(Default)]
pub(super) struct Packer {
    /// By the source, the packed shape, the width of a panel and the encoding.
    packed: HashMap<(Access, Vec<Size>, i64, Encoding), BufferId>,
    /// The shortest encoding of each constant, which takes a scan to find.
    encodings: HashMap<BufferId, Encoding>,
    tables: Vec<PackedTable>,
}

impl Packer {
    pub(super) fn into_tables(self) -> Vec<PackedTable> {
        self.tables
    }
}

/// How a packed constant stores a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Encoding {
    Plain,
    /// As the upper half of an `f32` whose lower half is 0. Weights that were trained as `bf16` are all so, and
    /// then take half the time to stream, with every bit kept.
    UpperHalf,
}

/// Whether `access` reads a constant at places that are known now and in bounds, and a copy of those is no larger.
pub(crate) fn is_static_constant(graph: &Graph, nest: &Nest, access: &Access) -> bool {
    let buffer = &graph.buffers[access.buffer];
    if !buffer.is_constant() {
        return false;
    }
    let offset = graph.offset(access);
    let Some(first @ 0..) = offset.offset.fixed() else { return false };
    let mut last = first;
    let mut count: i64 = 1;
    for (position, stride) in offset.steps() {
        let Some(stride @ 0..) = stride.fixed() else { return false };
        let Some(size @ 1..) = nest.loops[*position].size.fixed() else { return false };
        last = last.saturating_add(stride.saturating_mul(size - 1));
        count = count.saturating_mul(size);
    }
    buffer.length().fixed().is_some_and(|length| last < length && count <= length)
}

impl Planner<'_> {
    /// Returns `nest` with a packed copy in the place of `access`.
    pub(super) fn pack(&mut self, nest: &Nest, site: Op, access: &Access, schedule: &Schedule) -> Nest {
        let Strategy::Tile { shape, rows, .. } = &schedule.strategy else { return nest.clone() };
        // The packed buffer has a dimension for each loop of the access: the batch, the columns, and the steps.
        let column = schedule.vector_loop;
        let used = |kind| nest.loops_of(kind).into_iter().filter(|&other| other != column && access.uses(other));
        let loops: Vec<_> = used(LoopKind::Parallel).chain([column]).chain(used(LoopKind::Reduction)).collect();
        let column_dim = used(LoopKind::Parallel).count();
        let sizes = nest.sizes(&loops);
        let source = access.substitute(&nest.variables_keeping(&loops));

        let width = shape.vectors * schedule.lanes;
        let mut packed = Buffer::new(sizes.clone(), self.graph.buffers[access.buffer].element, Role::Temporary);
        let count = self.graph.ceil_div(&sizes[column_dim], width);
        packed.layout.panels = Some(Panels { dim: column_dim, width, count });

        let mut encoding = Encoding::Plain;
        let packed = if is_static_constant(self.graph, nest, access) {
            if self.graph.points(nest, rows) <= MAX_ROWS_BOUND_BY_MEMORY {
                encoding = self.shortest_encoding(access.buffer);
            }
            self.pack_constant(source, packed, width, encoding)
        } else {
            let packed = self.graph.buffers.alloc(packed);
            let copy = Nest::copy(&sizes, Node::Load(source), Access::along(packed, 0..sizes.len()));
            let cycles = self.graph.points(nest, &loops) * COPY_CYCLES;
            let schedule = Schedule { vector_loop: column_dim, lanes: schedule.lanes, strategy: Strategy::Map, cycles };
            self.planned.push(Planned { nest: copy, site, schedule });
            packed
        };
        nest.rewritten(|body, node| {
            if node.as_load() == Some(access) {
                decode(self.ir, body, Access::along(packed, loops.iter().copied()), encoding)
            } else {
                body.add(node.clone())
            }
        })
    }

    /// The encoding with the fewest bytes that keeps every bit. A constant that fits the first cache gains nothing.
    fn shortest_encoding(&mut self, constant: BufferId) -> Encoding {
        let buffer = &self.graph.buffers[constant];
        if buffer.element != Type::F32 || self.graph.bytes(self.ir, constant) <= self.tuning.l1_bytes() {
            return Encoding::Plain;
        }
        *self.packer.encodings.entry(constant).or_insert_with(|| {
            let elements = buffer.elements(self.ir);
            let (numbers, _) = elements.bytes().as_chunks::<4>();
            if numbers.iter().all(|number| number[..2] == [0, 0]) { Encoding::UpperHalf } else { Encoding::Plain }
        })
    }

    /// Fills `packed`, whose subscripts are the loops of `source`.
    fn pack_constant(&mut self, source: Access, mut packed: Buffer, width: i64, encoding: Encoding) -> BufferId {
        let key = (source.clone(), packed.shape.clone(), width, encoding);
        if let Some(&known) = self.packer.packed.get(&key) {
            return known;
        }
        let original = &self.graph.buffers[source.buffer];
        let role = original.role;
        let elements = original.elements(self.ir);
        let size = packed.element.byte_size(self.ir).expect("a buffer holds numbers");
        if encoding == Encoding::UpperHalf {
            packed.element = Type::I16;
        }
        let copy = PanelCopy::new(&self.graph.offset(&source), &packed);
        let bytes = match (encoding, size) {
            (Encoding::UpperHalf, _) => copy.run(elements.bytes(), |[_, _, low, high]| [low, high]),
            (_, 1) => copy.run::<1, 1>(elements.bytes(), |number| number),
            (_, 2) => copy.run::<2, 2>(elements.bytes(), |number| number),
            (_, 4) => copy.run::<4, 4>(elements.bytes(), |number| number),
            _ => copy.run::<8, 8>(elements.bytes(), |number| number),
        };
        packed.role = Role::Constant(flat_constant(self.ir, packed.element, bytes));

        let is_whole =
            encoding == Encoding::Plain && packed.shape.iter().cloned().product::<Size>() == original.length();
        // For each dimension of the packed buffer, the same one in the original.
        let original_dim = |dim| source.indices.iter().position(|index| index.as_loop() == Some(dim));
        let original_dims: Option<Vec<_>> = (0..packed.shape.len()).map(original_dim).collect();
        let buffer = self.graph.buffers.alloc(packed);
        if is_whole
            && let Some(dims) = original_dims
            && let Role::Constant(original) = role
        {
            self.packer.tables.push(PackedTable { original, element: Access::along(buffer, dims) });
        }
        self.packer.packed.insert(key, buffer);
        buffer
    }
}

/// Loads an element of a packed buffer, and gives the number that it stands for.
fn decode(ir: &Ir, body: &mut Body, packed: Access, encoding: Encoding) -> NodeId {
    let stored = body.add(Node::Load(packed));
    if encoding == Encoding::Plain {
        return stored;
    }
    let lower = body.apply(Operation::new(arith::ExtUI::DEF, Type::I32), &[stored]);
    let distance = body.add(Node::Constant(ir.int_attr(16, Type::I32)));
    let upper = body.apply(Operation::new(arith::ShLI::DEF, Type::I32), &[lower, distance]);
    body.apply(Operation::new(arith::Bitcast::DEF, Type::F32), &[upper])
}

/// The places in a constant from which a packed buffer takes its elements.
struct PanelCopy {
    /// For each step of each panel, the offset of its first lane and the number of its lanes.
    rows: Vec<(usize, usize)>,
    lane_stride: usize,
    width: usize,
}

impl PanelCopy {
    fn new(source: &Index, packed: &Buffer) -> Self {
        let stride = |dim| source.step(dim).map_or(0, Size::expect_fixed);
        let panels = packed.layout.panels.as_ref().expect("a packed buffer has panels");
        let width = panels.width as usize;
        let mut rows = vec![(source.offset.expect_fixed(), width)];
        for (dim, size) in packed.shape.iter().map(Size::expect_fixed).enumerate() {
            let step = if dim == panels.dim { width } else { 1 };
            let stride = stride(dim);
            let along = |(start, lanes): (usize, usize)| {
                let lanes_at = move |index| if dim == panels.dim { width.min(size - index) } else { lanes };
                (0..size).step_by(step).map(move |index| (start + index * stride, lanes_at(index)))
            };
            rows = rows.into_iter().flat_map(along).collect();
        }
        Self { rows, lane_stride: stride(panels.dim), width }
    }

    /// The packed bytes. An element has `FROM` bytes in `source`, and `TO` in the result. Spare lanes are 0.
    fn run<const FROM: usize, const TO: usize>(
        &self,
        source: &[u8],
        encode: impl Fn([u8; FROM]) -> [u8; TO],
    ) -> Vec<u8> {
        let (source, _) = source.as_chunks();
        let mut bytes = vec![0; self.rows.len() * self.width * TO];
        for (row, &(start, lanes)) in bytes.as_chunks_mut().0.chunks_mut(self.width).zip(&self.rows) {
            for lane in 0..lanes {
                row[lane] = encode(source[start + lane * self.lane_stride]);
            }
        }
        bytes
    }
}
