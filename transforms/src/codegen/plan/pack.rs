//! Packs the operand that a register tile reads as vectors.
//!
//! A panel holds the columns of one tile for all steps of the reduction, in the order in which the tile reads them.
//! A constant is packed now, and any other operand by a stage of its own.

use hashbrown::HashMap;
use tessir_dialects::arith;
use tessir_ir_core::{Attr, Extent, Ir, Op, Type};

use super::{Planned, Planner, Schedule, Strategy};
use crate::codegen::graph::{
    Access, Body, Buffer, BufferId, Graph, Index, LoopKind, Nest, Node, NodeId, Panels, Role, Size,
};
use crate::codegen::widen::Operation;

/// With so few rows, a product waits for its weights and not for its arithmetic.
const MAX_ROWS_BOUND_BY_MEMORY: f64 = 2.0;

/// A constant that a packed buffer holds whole, so that look-ups in it can use that too.
pub(crate) struct PackedTable {
    pub(crate) original: Attr,
    /// The element of the packed buffer, where loop `i` is the subscript `i` in the original.
    pub(crate) element: Access,
}

/// Packs each constant once, however many stages read it in one way.
#[derive(Default)]
pub(super) struct Packer {
    known: HashMap<(Access, Vec<Size>, i64, Encoding), BufferId>,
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

/// Whether `access` reads a constant at places that are known now, none twice.
pub(crate) fn is_static_constant(graph: &Graph, nest: &Nest, access: &Access) -> bool {
    let buffer = &graph.buffers[access.buffer];
    let offset = graph.offset(access);
    let mut last = offset.offset.clone();
    let mut count = Size::from(1);
    for (position, stride) in offset.steps() {
        let size = &nest.loops[*position].size;
        if stride.fixed().is_none_or(|stride| stride < 0) {
            return false;
        }
        last = &last + &(stride * &(size - &1.into()));
        count = &count * size;
    }
    let length = buffer.length();
    let is_within = offset.offset.covers(&0.into()) && length.covers(&(&last + &1.into()));
    buffer.is_constant() && is_within && length.covers(&count) && count.covers(&1.into())
}

impl Planner<'_> {
    /// Returns `nest` with a packed copy in the place of `access`.
    pub(super) fn pack(&mut self, nest: &Nest, site: Op, access: &Access, schedule: &Schedule) -> Nest {
        let Strategy::Tile { shape, rows, .. } = &schedule.strategy else { return nest.clone() };
        let used = |kind| nest.loops_of(kind).into_iter().filter(|&at| at != schedule.vector_loop && access.uses(at));
        let batch: Vec<_> = used(LoopKind::Parallel).collect();
        let loops: Vec<_> =
            batch.iter().copied().chain([schedule.vector_loop]).chain(used(LoopKind::Reduction)).collect();
        let sizes: Vec<_> = loops.iter().map(|&at| nest.loops[at].size.clone()).collect();
        let mut variables = vec![Index::default(); nest.loops.len()];
        loops.iter().enumerate().for_each(|(dim, &at)| variables[at] = Index::of_loop(dim));
        let source = access.substitute(&variables);

        let width = shape.vectors * schedule.lanes;
        let mut buffer = Buffer::new(sizes.clone(), self.graph.buffers[access.buffer].element, Role::Temporary);
        let count = self.graph.pieces(&sizes[batch.len()], width);
        buffer.layout.panels = Some(Panels { dim: batch.len(), width, count });
        let (buffer, encoding) = if is_static_constant(self.graph, nest, access) {
            let is_bound_by_memory = self.graph.points(nest, rows) <= MAX_ROWS_BOUND_BY_MEMORY;
            let encoding = if is_bound_by_memory { self.shortest_encoding(access.buffer) } else { Encoding::Plain };
            (self.pack_constant(source, buffer, width, encoding), encoding)
        } else {
            let buffer = self.graph.buffers.alloc(buffer);
            let copy = Nest::copy(&sizes, Node::Load(source), Access::along(buffer, 0..sizes.len()));
            let cycles = self.graph.points(nest, &loops) / 2.0;
            let schedule =
                Schedule { vector_loop: batch.len(), lanes: schedule.lanes, strategy: Strategy::Map, cycles };
            self.planned.push(Planned { nest: copy, site, schedule });
            (buffer, Encoding::Plain)
        };
        nest.rewritten(|body, node| {
            if node.as_load() == Some(access) {
                decode(self.ir, body, Access::along(buffer, loops.iter().copied()), encoding)
            } else {
                body.add(node.clone())
            }
        })
    }

    fn shortest_encoding(&self, constant: BufferId) -> Encoding {
        let buffer = &self.graph.buffers[constant];

        let is_large = self.graph.estimate(&buffer.length()) * buffer.element_bytes(self.ir) > self.tuning.l1_bytes();
        let has_zero_halves = |bytes: &[u8]| bytes.as_chunks().0.iter().all(|number: &[u8; 4]| number[..2] == [0, 0]);
        let fits = buffer.element == Type::F32 && is_large && has_zero_halves(buffer.elements(self.ir).bytes());
        if fits { Encoding::UpperHalf } else { Encoding::Plain }
    }

    /// Fills `packed`, whose subscripts are the loops of `source`.
    fn pack_constant(&mut self, source: Access, mut packed: Buffer, width: i64, encoding: Encoding) -> BufferId {
        let key = (source.clone(), packed.shape.clone(), width, encoding);
        if let Some(&known) = self.packer.known.get(&key) {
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

        // For each dimension of the packed buffer, that of the original which it is.
        let same_dim = |dim| (0..source.indices.len()).find(|&at| source.indices[at].as_loop() == Some(dim));
        let dims = (0..packed.shape.len()).map(same_dim).collect::<Option<Vec<_>>>();
        let is_whole =
            encoding == Encoding::Plain && packed.shape.iter().cloned().product::<Size>() == original.length();
        let buffer = self.graph.buffers.alloc(packed);
        if let (Some(dims), Role::Constant(original)) = (dims, role)
            && is_whole
        {
            self.packer.tables.push(PackedTable { original, element: Access::along(buffer, dims) });
        }
        self.packer.known.insert(key, buffer);
        buffer
    }
}

/// A constant tensor of rank 1.
pub(crate) fn flat_constant(ir: &Ir, element: Type, bytes: Vec<u8>) -> Attr {
    let length = bytes.len() / element.byte_size(ir).expect("a buffer holds numbers");
    let ty = ir.tensor_type(&[Extent::new(length as i64)], element);
    ir.blob_attr("packed", ty, bytes).expect("the bytes are those of the type")
}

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
    /// The place of the first lane of each row of each panel, and how many lanes it has.
    rows: Vec<(usize, usize)>,
    lane_stride: usize,
    width: usize,
}

impl PanelCopy {
    fn new(source: &Index, packed: &Buffer) -> Self {
        let stride = |dim| source.step(dim).map_or(0, Size::known);
        let panels = packed.layout.panels.as_ref().expect("a packed buffer has panels");
        let width = panels.width as usize;
        let mut rows = vec![(source.offset.known(), width)];
        for (dim, size) in packed.shape.iter().map(Size::known).enumerate() {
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
