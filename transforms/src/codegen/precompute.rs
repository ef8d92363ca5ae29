//! Runs the stages that read only constants now, such as the scales of a batch norm or a normalisation of weights.
//!
//! Their results become constants, which can be packed and folded like any weights. A constant pays once for a few
//! steps and for about its own size in results, so neither the compile time nor the program grows out of proportion.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use tessir_dialects::interfaces::{Evaluate, Kernel};
use tessir_dialects::{math, ub};
use tessir_ir_core::{ApFloat, ApInt, Builder, Elements, InsertPoint, Ir, Location, Scalar, Type, builtin};

use super::fuse::buffers_read;
use super::graph::{BufferId, Graph, Index, LoopKind, Nest, Node, NodeId, Role};
use super::plan::flat_constant;
use super::tuning::Tuning;
use super::widen::Operation;

const STEPS_PER_ELEMENT: f64 = 32.0;
const BYTES_PER_BYTE: f64 = 1.125;

/// Replaces each such stage, where it pays, with its results.
pub(super) fn precompute(ir: &Ir, graph: &mut Graph, tuning: &Tuning) {
    let mut budget = Budget::default();
    for stage in std::mem::take(&mut graph.stages) {
        let is_wanted = is_constant(ir, graph, &stage.nest, tuning) && budget.spend(ir, graph, &stage.nest);
        let Some(results) = is_wanted.then(|| run(ir, graph, &stage.nest)).flatten() else {
            graph.stages.push(stage);
            continue;
        };
        for (store, bytes) in stage.nest.stores.iter().zip(results) {
            let buffer = &mut graph.buffers[store.access.buffer];
            buffer.role = Role::Constant(flat_constant(ir, buffer.element, bytes));
        }
    }
}

/// Whether `nest` fills temporaries whole, from constants, with ops that give the same bits here as in machine code.
fn is_constant(ir: &Ir, graph: &Graph, nest: &Nest, tuning: &Tuning) -> bool {
    let outputs = nest.volume(&nest.loops_of(LoopKind::Parallel));
    let fills = nest.stores.iter().map(|store| &graph.buffers[store.access.buffer]).all(|buffer| {
        let has_whole_bytes = matches!(buffer.element.bit_width(ir), Some(8 | 16 | 32 | 64));
        buffer.role == Role::Temporary && buffer.length() == outputs && has_whole_bytes
    });
    let is_exact = |operation: &Operation| {
        let def = operation.def();
        def.dialect() == "arith" || [math::Sqrt::DEF, math::Rsqrt::DEF, math::AbsF::DEF].contains(&def)
    };
    let is_known = |node: &Node| match node {
        Node::Load(access) => graph.buffers[access.buffer].is_constant(),
        Node::Apply(operation, _) => tuning.fast_math || is_exact(operation),
        Node::Constant(_) | Node::Index(_) | Node::Accumulator(_) => true,
        Node::Scalar(_) | Node::PairProduct(_) => false,
    };
    let is_static = nest.loops.iter().all(|known| known.size.fixed().is_some_and(|size| size > 0));
    fills && is_static && nest.loads().next().is_some() && nest.body.nodes().iter().all(is_known)
}

/// What the constants that have been read have paid for.
#[derive(Default)]
struct Budget {
    paid: HashSet<BufferId>,
    steps: f64,
    bytes: f64,
}

impl Budget {
    /// Takes the cost of `nest`, if there is enough.
    fn spend(&mut self, ir: &Ir, graph: &Graph, nest: &Nest) -> bool {
        let elements = |buffer: BufferId| graph.estimate(&graph.buffers[buffer].length());
        let bytes = |buffer: BufferId| elements(buffer) * graph.buffers[buffer].element_bytes(ir);
        for buffer in buffers_read(nest).filter(|&buffer| self.paid.insert(buffer)) {
            self.steps += elements(buffer) * STEPS_PER_ELEMENT;
            self.bytes += bytes(buffer) * BYTES_PER_BYTE;
        }
        let points = graph.points(nest, &(0..nest.loops.len()).collect::<Vec<_>>());
        let steps = points * nest.body.nodes().len() as f64;
        let written: f64 = nest.stores.iter().map(|store| bytes(store.access.buffer)).sum();
        let is_enough = steps <= self.steps && written <= self.bytes;
        if is_enough {
            self.steps -= steps;
            self.bytes -= written;
            self.paid.extend(nest.stores.iter().map(|store| store.access.buffer));
        }
        is_enough
    }
}

/// The bytes of each buffer that `nest` stores to; none if an op fails or a result is a NaN, whose bits may vary.
fn run(ir: &Ir, graph: &Graph, nest: &Nest) -> Option<Vec<Vec<u8>>> {
    let mut start = Program::new(ir, graph, nest, &nest.starts())?;
    let mut step = Program::new(ir, graph, nest, &nest.nexts())?;
    let mut finish = Program::new(ir, graph, nest, &nest.stored_values())?;
    let offsets =
        nest.stores.iter().map(|store| Offset::of(&graph.offset(&store.access))).collect::<Option<Vec<_>>>()?;
    let buffers = nest.stores.iter().map(|store| &graph.buffers[store.access.buffer]);
    let mut results: Vec<_> = buffers.map(|it| vec![0; it.length().known() * it.element_bytes(ir) as usize]).collect();

    let [parallel, reductions] = [LoopKind::Parallel, LoopKind::Reduction].map(|kind| nest.loops_of(kind));
    let sizes: Vec<_> = nest.loops.iter().map(|known| known.size.known() as i64).collect();
    let mut point = vec![0; sizes.len()];
    let mut bytes = Vec::new();
    loop {
        let mut accumulators = start.run(&point, &[])?;
        loop {
            accumulators = step.run(&point, &accumulators)?;
            if !advance(&mut point, &reductions, &sizes) {
                break;
            }
        }
        for ((value, offset), result) in finish.run(&point, &accumulators)?.iter().zip(&offsets).zip(&mut results) {
            if value.as_float().is_some_and(ApFloat::is_nan) {
                return None;
            }
            bytes.clear();
            value.write_le_bytes(&mut bytes);
            result[offset.at(&point) as usize * bytes.len()..][..bytes.len()].copy_from_slice(&bytes);
        }
        if !advance(&mut point, &parallel, &sizes) {
            return Some(results);
        }
    }
}

/// Goes to the next point of `loops`. After the last it is at the first again, and returns false.
fn advance(point: &mut [i64], loops: &[usize], sizes: &[i64]) -> bool {
    loops.iter().rev().any(|&position| {
        point[position] = if point[position] + 1 < sizes[position] { point[position] + 1 } else { 0 };
        point[position] > 0
    })
}

/// An [`Index`] without symbols.
struct Offset {
    first: i64,
    steps: Vec<(usize, i64)>,
}

impl Offset {
    fn of(index: &Index) -> Option<Self> {
        let steps = index.steps().iter().map(|(position, step)| Some((*position, step.fixed()?)));
        Some(Self { first: index.offset.fixed()?, steps: steps.collect::<Option<_>>()? })
    }

    fn at(&self, point: &[i64]) -> i64 {
        self.steps
            .iter()
            .fold(self.first, |sum, &(position, step)| sum.wrapping_add(point[position].wrapping_mul(step)))
    }
}

/// The nodes that some roots need, ready to run. Each instruction gives the value at its own position.
struct Program<'a> {
    instructions: Vec<Instruction<'a>>,
    roots: Vec<usize>,
    values: Vec<Scalar>,
}

enum Instruction<'a> {
    Constant(Scalar),
    Index(Offset),
    Load(Elements<'a>, Offset),
    Accumulator(usize),
    Apply(Kernel, SmallVec<[usize; 3]>),
}

impl<'a> Program<'a> {
    fn new(ir: &'a Ir, graph: &Graph, nest: &Nest, roots: &[NodeId]) -> Option<Self> {
        let mut instructions = Vec::new();
        let mut known: HashMap<NodeId, (usize, Type)> = HashMap::new();
        for (id, node) in nest.body.needed_by(roots.iter().copied()) {
            let (instruction, ty) = match node {
                Node::Constant(attr) => (Instruction::Constant(attr.as_scalar(ir)?), attr.ty(ir)?),
                Node::Index(index) => (Instruction::Index(Offset::of(index)?), Type::INDEX),
                &Node::Accumulator(number) => (Instruction::Accumulator(number), nest.accumulators[number].ty),
                Node::Load(access) => {
                    let buffer = &graph.buffers[access.buffer];
                    (Instruction::Load(buffer.elements(ir), Offset::of(&graph.offset(access))?), buffer.element)
                }
                Node::Apply(operation, operands) => {
                    let (positions, types): (_, Vec<_>) = operands.iter().map(|operand| known[operand]).unzip();
                    (Instruction::Apply(kernel_of(ir, operation, &types)?, positions), operation.result())
                }
                Node::Scalar(_) | Node::PairProduct(_) => return None,
            };
            known.insert(id, (instructions.len(), ty));
            instructions.push(instruction);
        }
        Some(Self { instructions, roots: roots.iter().map(|root| known[root].0).collect(), values: Vec::new() })
    }

    fn run(&mut self, point: &[i64], accumulators: &[Scalar]) -> Option<SmallVec<[Scalar; 2]>> {
        self.values.clear();
        for instruction in &self.instructions {
            let value = match instruction {
                Instruction::Constant(value) => value.clone(),
                Instruction::Index(offset) => ApInt::from_i64(64, offset.at(point)).into(),
                Instruction::Load(elements, offset) => elements.get(offset.at(point).try_into().ok()?)?,
                Instruction::Accumulator(number) => accumulators[*number].clone(),
                Instruction::Apply(kernel, operands) => {
                    let operands: SmallVec<[_; 3]> = operands.iter().map(|&operand| &self.values[operand]).collect();
                    kernel.apply(&operands).ok()?
                }
            };
            self.values.push(value);
        }
        Some(self.roots.iter().map(|&root| self.values[root].clone()).collect())
    }
}

/// What `operation` computes from operands of these types. Only an op can tell, so one is built in an IR of its own.
fn kernel_of(ir: &Ir, operation: &Operation, types: &[Type]) -> Option<Kernel> {
    let scratch = &mut Ir::new(ir.context());

    let body = builtin::Module::new(scratch, Location::UNKNOWN).body(scratch);
    let builder = &mut Builder::new(scratch, InsertPoint::End(body), Location::UNKNOWN);
    let operands: Vec<_> = types.iter().map(|&ty| ub::Poison::build(builder, ty).result(builder)).collect();
    let result = operation.build(builder, &operands);
    Some(result.defining_op(builder)?.interface::<dyn Evaluate>(builder)?.kernel(builder, result))
}
