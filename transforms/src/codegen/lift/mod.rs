//! Turns linalg and tensor ops into a [`Graph`], in one walk over a block.
//!
//! ```text
//! %t = linalg.transpose ins(%a) permutation = [1, 0]        t[j, i] = a[i, j]
//! %r = linalg.reduce { arith.addf } ins(%t) outs(%z)   =>   r[j] = z[j] + sum over i of t[j, i]
//! ```
//!
//! An op that does not fit stays as it is, and meets the graph through tensors. The invariant is that lifting changes
//! no IR, so it can give up on an op at any point.

mod buffers;
mod sizes;
mod structured;
mod views;

pub(crate) use buffers::lift_on_buffers;
use hashbrown::{HashMap, HashSet};
use sizes::{Sizes, is_short};
use tessir_dialects::linalg::{self, Structured};
use tessir_dialects::tensor;
use tessir_ir_core::{Block, Ir, Op, Type, TypeKind, Value};

use super::graph::{Access, Buffer, BufferId, Graph, Index, Nest, Node, Role, Size, Stage};
use super::widen::is_number;

/// Why an op is left to the plain lowering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant has its message")]
pub enum Refusal {
    #[error("it accumulates along no loop, or along all")]
    NoReduction,
    #[error("its outputs are not indexed by the same loops, each once")]
    IrregularOutputs,
    #[error("a subscript is not linear")]
    IrregularSubscript,
    #[error("its body holds an op that is not elementwise on numbers")]
    IrregularBody,
    #[error("an operand is empty, has no rank, or does not hold numbers in row-major order")]
    IrregularOperand,
    #[error("it has too many loops, operands or ops")]
    TooLarge,
    #[error("an output may overlap another operand, or itself")]
    Overlap,
    #[error("it updates a tensor in place")]
    InPlace,
    #[error("the tile is empty, or names a loop that it does not have")]
    NoSuchTile,
}

/// Strides and offsets within this many elements are far from wrapping around.
const MAX_ELEMENTS: i64 = 1 << 40;
/// The most dimensions of an operand, and loops of an op.
const MAX_DIMS: usize = 12;
/// So many views are followed back to their source, which keeps a chain of them linear.
const MAX_VIEW_DEPTH: usize = 12;

/// A graph, and what it takes the place of.
pub(crate) struct Lifted {
    pub(crate) graph: Graph,
    /// The ops to erase, in the order of the block.
    pub(crate) replaced: Vec<Op>,
    /// The `tensor.dim` ops of their results, each with its answer.
    pub(crate) dims: Vec<(Op, Size)>,
}

/// Lifts the ops of `block` that `is_wanted` accepts, where they fit.
pub(crate) fn lift_block(ir: &Ir, block: Block, is_wanted: impl Fn(Op) -> bool) -> Lifted {
    let mut lifter = Lifter::new(ir);
    let mut lifted = Vec::new();
    let mut dims = Vec::new();
    for op in block.ops(ir) {
        if is_wanted(op) && lifter.lift(op).is_some() {
            lifted.push(op);
            continue;
        }
        lifter.sizes.observe(ir, &mut lifter.graph, op);
        if let Some(dim) = tensor::Dim::cast(ir, op)
            && lifter.computed.contains_key(&dim.source(ir))
            && let Some(size) =
                dim.dimension(ir).and_then(|position| lifter.shape(dim.source(ir)).get(position).cloned())
        {
            dims.push((op, size));
        }
    }
    let replaced = lifter.export_results(block, &lifted, &dims);
    Lifted { graph: lifter.graph, replaced, dims }
}

struct Lifter<'a> {
    ir: &'a Ir,
    graph: Graph,
    sizes: Sizes,
    /// The buffer of each result of a lifted op.
    computed: HashMap<Value, BufferId>,
    /// The buffer of each other tensor or memref that a lifted op reads.
    external: HashMap<Value, BufferId>,
}

impl<'a> Lifter<'a> {
    fn new(ir: &'a Ir) -> Self {
        Self {
            ir,
            graph: Graph::default(),
            sizes: Sizes::default(),
            computed: HashMap::new(),
            external: HashMap::new(),
        }
    }

    /// Adds the stages that compute the results of `op`, if it fits.
    fn lift(&mut self, op: Op) -> Option<()> {
        let ir = self.ir;
        let is_plain = |value: &Value| is_plain_tensor(ir, value.ty(ir));
        if op.results(ir).is_empty() || !op.results(ir).iter().all(is_plain) {
            return None;
        }
        let (buffers, nests) = match Structured::cast(ir, op) {
            Some(structured) => self.lift_on_tensors(structured).ok()?,
            None => self.lift_view(op).map(|(buffer, nests)| (vec![buffer], nests))?,
        };
        let shapes = buffers.iter().flat_map(|&buffer| &self.graph.buffers[buffer].shape);
        let loop_sizes = nests.iter().flat_map(|nest| &nest.loops).map(|each| &each.size);
        if !shapes.clone().all(is_short) || !shapes.chain(loop_sizes).all(is_plain_size) {
            return None;
        }
        for (&result, buffer) in op.results(ir).iter().zip(buffers) {
            self.sizes.set_shape(result, self.graph.buffers[buffer].shape.clone());
            self.computed.insert(result, buffer);
        }
        let stages = nests.iter().map(|nest| Stage { nest: Nest::without_unit_loops(nest), site: op });
        self.graph.stages.extend(stages);
        Some(())
    }

    /// Marks the results that other code uses, and returns the ops that the graph replaces.
    ///
    /// A view or a fill that other code uses stays an op too, as bufferization does it without a copy.
    fn export_results(&mut self, block: Block, lifted: &[Op], dims: &[(Op, Size)]) -> Vec<Op> {
        let ir = self.ir;
        let mut replaced: HashSet<Op> = dims.iter().map(|&(op, _)| op).collect();
        for &op in lifted.iter().rev() {
            let stays = |user: Op| user.ancestor_in(ir, block).is_none_or(|user| !replaced.contains(&user));
            let used: Vec<_> = op.results(ir).iter().copied().filter(|result| result.users(ir).any(stays)).collect();
            if !used.is_empty() && self.is_cheaper_as_op(op) {
                continue;
            }
            for result in used {
                self.graph.buffers[self.computed[&result]].role = Role::Result(result);
            }
            replaced.insert(op);
        }
        lifted.iter().copied().filter(|op| replaced.contains(op)).collect()
    }

    fn is_cheaper_as_op(&self, op: Op) -> bool {
        let ir = self.ir;
        let is_fill = linalg::Fill::cast(ir, op).is_some_and(|fill| !self.computed.contains_key(&fill.outputs(ir)[0]));
        is_fill || views::is_view(ir, op)
    }

    fn shape(&mut self, shaped: Value) -> Vec<Size> {
        self.sizes.shape(self.ir, &mut self.graph, shaped)
    }

    /// A new buffer for `result`. A static size in its type takes the place of that in `shape`.
    fn temporary_for(&mut self, result: Value, mut shape: Vec<Size>) -> BufferId {
        let ty = result.ty(self.ir);
        for (size, extent) in shape.iter_mut().zip(ty.shape(self.ir).unwrap_or_default()) {
            if let Some(fixed) = extent.fixed() {
                *size = fixed.into();
            }
        }
        self.graph.buffers.alloc(Buffer::new(shape, ty.element_or_self(self.ir), Role::Temporary))
    }

    /// The element of `tensor` at `indices`.
    fn element(&mut self, tensor: Value, indices: Vec<Index>) -> Result<Node, Refusal> {
        let ir = self.ir;
        let ty = tensor.ty(ir);
        if !is_plain_tensor(ir, ty) {
            return Err(Refusal::IrregularOperand);
        }
        if let Some(&buffer) = self.computed.get(&tensor) {
            return Ok(Node::Load(Access { buffer, indices }));
        }
        if let Some(uniform) = tensor.constant(ir).and_then(|constant| constant.as_uniform(ir)) {
            return Ok(Node::Constant(ir.scalar_attr(uniform, ty.element_or_self(ir))));
        }
        Ok(Node::Load(Access { buffer: self.external_buffer(tensor), indices }))
    }

    fn external_buffer(&mut self, shaped: Value) -> BufferId {
        if let Some(&buffer) = self.external.get(&shaped) {
            return buffer;
        }
        let constant = shaped.constant(self.ir).filter(|constant| constant.as_elements(self.ir).is_some());
        let role = constant.map_or(Role::External(shaped), Role::Constant);
        let buffer = Buffer::new(self.shape(shaped), shaped.ty(self.ir).element_or_self(self.ir), role);
        let buffer = self.graph.buffers.alloc(buffer);
        self.external.insert(shaped, buffer);
        buffer
    }

    /// A number that the surrounding code gives.
    fn scalar(&self, value: Value) -> Result<Node, Refusal> {
        if !is_number(self.ir, value.ty(self.ir)) {
            return Err(Refusal::IrregularBody);
        }
        let constant = value.constant(self.ir).filter(|constant| constant.as_scalar(self.ir).is_some());
        Ok(constant.map_or(Node::Scalar(value), Node::Constant))
    }
}

fn is_plain_tensor(ir: &Ir, ty: Type) -> bool {
    matches!(ty.kind(ir), TypeKind::Tensor { encoding: None, .. }) && has_plain_shape(ir, ty)
}

/// Whether `ty` holds numbers, and its static sizes are neither 0 nor huge.
fn has_plain_shape(ir: &Ir, ty: Type) -> bool {
    let Some(shape) = ty.shape(ir) else { return false };
    let count = shape.iter().filter_map(|size| size.fixed()).fold(1, i64::saturating_mul);
    shape.len() <= MAX_DIMS && (1..=MAX_ELEMENTS).contains(&count) && is_number(ir, ty.element_or_self(ir))
}

/// Whether `size` is dynamic, or positive and not huge. A dynamic dimension can turn out to be any constant.
fn is_plain_size(size: &Size) -> bool {
    size.fixed().is_none_or(|size| (1..=MAX_ELEMENTS).contains(&size))
}
