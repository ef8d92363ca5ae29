//! An interpreter for a nest with static sizes that reads only constants.

use hashbrown::HashMap;
use smallvec::SmallVec;
use tessir_dialects::interfaces::{Evaluate, Kernel};
use tessir_dialects::ub;
use tessir_ir_core::{ApFloat, ApInt, Builder, Elements, InsertPoint, Ir, Location, Scalar, Type, builtin};

use crate::codegen::graph::{Graph, Index, LoopKind, Nest, Node, NodeId};
use crate::codegen::widen::Operation;

/// The bytes of each buffer that `nest` stores to; none if an op fails or a result is a NaN, whose bits may vary.
pub(super) fn run(ir: &Ir, graph: &Graph, nest: &Nest) -> Option<Vec<Vec<u8>>> {
    let mut start = Program::new(ir, graph, nest, &nest.starts())?;
    let mut step = Program::new(ir, graph, nest, &nest.nexts())?;
    let mut finish = Program::new(ir, graph, nest, &nest.stored_values())?;
    let mut offsets = Vec::new();
    let mut results = Vec::new();
    for store in &nest.stores {
        offsets.push(Offset::of(&graph.offset(&store.access))?);
        results.push(vec![0; graph.bytes(ir, store.access.buffer) as usize]);
    }

    let parallel = nest.loops_of(LoopKind::Parallel);
    let reductions = nest.loops_of(LoopKind::Reduction);
    let sizes = nest.loops.iter().map(|each| each.size.fixed()).collect::<Option<Vec<_>>>()?;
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
        let values = finish.run(&point, &accumulators)?;
        for ((value, offset), result) in values.iter().zip(&offsets).zip(&mut results) {
            if value.as_float().is_some_and(ApFloat::is_nan) {
                return None;
            }
            bytes.clear();
            value.write_le_bytes(&mut bytes);
            let first_byte = offset.at(&point) as usize * bytes.len();
            result[first_byte..][..bytes.len()].copy_from_slice(&bytes);
        }
        if !advance(&mut point, &parallel, &sizes) {
            return Some(results);
        }
    }
}

/// Goes to the next point of `loops`. After the last it is at the first again, and returns false.
fn advance(point: &mut [i64], loops: &[usize], sizes: &[i64]) -> bool {
    for &position in loops.iter().rev() {
        point[position] += 1;
        if point[position] < sizes[position] {
            return true;
        }
        point[position] = 0;
    }
    false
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
        let terms = self.steps.iter().map(|&(position, step)| point[position].wrapping_mul(step));
        terms.fold(self.first, i64::wrapping_add)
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
