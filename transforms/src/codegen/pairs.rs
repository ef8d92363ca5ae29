//! Products of narrow integers, two steps at a time.
//!
//! Processors multiply the 16-bit halves of two words and add both products in one instruction, which does twice the
//! work of one on `f32`. So both operands are first written as such words, each with two successive steps:
//!
//! ```text
//! c[i, j] = sum over k < 2n of a[i, k] * b[k, j]
//!     =>  wa[i, k] = (a[i, 2k], a[i, 2k + 1])
//!         wb[j, k] = (b[2k, j], b[2k + 1, j])
//!         c[i, j] = sum over k < n of pair_product(wa[i, k], wb[j, k])
//! ```
//!
//! Integer sums are exact in any order, so every bit stays.

use hashbrown::HashMap;
use tessir_dialects::arith::{self, AtomicRmwKind};
use tessir_ir_core::{Ir, OpDef, Type};

use super::graph::{
    Access, Body, Buffer, BufferId, Graph, Index, Loop, LoopKind, Nest, Node, NodeId, Role, Size, Stage, Store,
    reorderable_reductions,
};
use super::plan::is_static_constant;
use super::widen::Operation;

/// Each element of an operand must be read so often to make up for writing its words at run time.
const FEWEST_READS: f64 = 8.0;
/// The words of a constant cost nothing to write. But they are larger than bytes, which counts if they are read once.
const FEWEST_READS_OF_CONSTANT: f64 = 2.0;
/// A byte less a zero point of at most this magnitude fits 16 bits.
const MAX_ZERO_POINT: i64 = 256;

/// Rewrites each product of narrow integers that gains by it.
pub(super) fn multiply_in_pairs(ir: &Ir, graph: &mut Graph) {
    let mut constants = HashMap::new();
    for Stage { nest, site } in std::mem::take(&mut graph.stages) {
        let nests = match NarrowProduct::of(ir, graph, &nest) {
            Some(product) => product.in_pairs(ir, graph, &mut constants),
            None => vec![nest],
        };
        graph.stages.extend(nests.into_iter().map(|nest| Stage { nest, site }));
    }
}

/// A nest that adds up, in `i32`, products of numbers that fit 16 bits.
struct NarrowProduct<'a> {
    nest: &'a Nest,
    factors: [Factor<'a>; 2],
    /// A reduction loop of an even size.
    paired: usize,
}

/// A widened element, less a zero point.
struct Factor<'a> {
    node: NodeId,
    element: &'a Access,
    is_signed: bool,
    zero_point: i16,
}

impl<'a> Factor<'a> {
    fn of(ir: &Ir, graph: &Graph, body: &'a Body, node: NodeId) -> Option<Self> {
        let Node::Apply(operation, operands) = &body[node] else { return None };
        if operation.def() == arith::SubI::DEF {
            let Node::Constant(zero_point) = body[operands[1]] else { return None };
            let zero_point = zero_point.as_int(ir)?;
            let widened = Self::of(ir, graph, body, operands[0])?;
            let is_byte = graph.buffers[widened.element.buffer].element == Type::I8 && widened.zero_point == 0;
            let fits = is_byte && (-MAX_ZERO_POINT..=MAX_ZERO_POINT).contains(&zero_point);
            return fits.then_some(Self { node, zero_point: zero_point as i16, ..widened });
        }
        let element = body[*operands.first()?].as_load()?;
        let is_signed = operation.def() == arith::ExtSI::DEF;
        let fits = match graph.buffers[element.buffer].element {
            Type::I8 => is_signed || operation.def() == arith::ExtUI::DEF,
            Type::I16 => is_signed,
            _ => false,
        };
        fits.then_some(Self { node, element, is_signed, zero_point: 0 })
    }
}

impl<'a> NarrowProduct<'a> {
    fn of(ir: &Ir, graph: &Graph, nest: &'a Nest) -> Option<Self> {
        let [(AtomicRmwKind::AddI, term)] = reorderable_reductions(nest, false)?[..] else { return None };
        let Node::Apply(operation, operands) = &nest.body[term] else { return None };
        if operation.def() != arith::MulI::DEF || operation.result() != Type::I32 {
            return None;
        }
        let left = Factor::of(ir, graph, &nest.body, operands[0])?;
        let right = Factor::of(ir, graph, &nest.body, operands[1])?;
        let can_pair = |&position: &usize| {
            let size = &nest.loops[position].size;
            let is_shared = left.element.uses(position) && right.element.uses(position);
            is_shared && size.divided_by(&2.into()).is_some() && !size.is(2)
        };
        let paired = nest.loops_of(LoopKind::Reduction).into_iter().rfind(can_pair)?;
        let is_read_enough = |factor: &Factor| {
            let reads = graph.points(nest, &nest.all_loops()) / graph.points(nest, &nest.loops_used_by(factor.element));
            let is_constant = is_static_constant(graph, nest, factor.element);
            reads >= if is_constant { FEWEST_READS_OF_CONSTANT } else { FEWEST_READS }
        };
        (is_read_enough(&left) && is_read_enough(&right)).then_some(Self { nest, factors: [left, right], paired })
    }

    /// The nests that write the words of the operands, and the product of those.
    ///
    /// `constants` has the words that have been made, so that weights which many products share are stored once.
    fn in_pairs(&self, ir: &Ir, graph: &mut Graph, constants: &mut HashMap<ConstantWords, BufferId>) -> Vec<Nest> {
        let mut product = self.nest.clone();
        let size = &mut product.loops[self.paired].size;
        *size = size.divided_by(&2.into()).expect("the loop has an even size");
        let mut nests = Vec::new();
        let words = self.factors.each_ref().map(|factor| {
            let loops = self.nest.loops_used_by(factor.element);
            let sizes = product.sizes(&loops);
            let halves = [0, 1].map(|half| self.variables_of_half(&loops, half));
            let buffer = if is_static_constant(graph, self.nest, factor.element) {
                let halves = halves.map(|variables| factor.element.substitute(&variables));
                let words = ConstantWords { sizes, halves, is_signed: factor.is_signed, zero_point: factor.zero_point };
                *constants.entry(words).or_insert_with_key(|words| words.build(ir, graph))
            } else {
                let buffer = graph.buffers.alloc(Buffer::new(sizes.clone(), Type::I32, Role::Temporary));
                nests.push(self.write_words(ir, factor, sizes, &halves, buffer));
                buffer
            };
            product.body.add(Node::Load(Access::along(buffer, loops)))
        });
        let term = product.body.add(Node::PairProduct(words));
        let sum = product.body.add(Node::Accumulator(0));
        product.accumulators[0].next = product.body.apply(word_op(arith::AddI::DEF), &[sum, term]);
        nests.push(product.pruned());
        nests
    }

    /// The product's induction variables at one `half` of a word, in terms of the word's subscripts, which are `loops`.
    fn variables_of_half(&self, loops: &[usize], half: i64) -> Vec<Index> {
        let mut variables = self.nest.variables_keeping(loops);
        variables[self.paired] = Index::from(Size::from(half)).plus(&2.into(), &variables[self.paired]);
        variables
    }

    /// The nest that fills `buffer` with the words of `factor`.
    fn write_words(
        &self,
        ir: &Ir,
        factor: &Factor,
        sizes: Vec<Size>,
        halves: &[Vec<Index>; 2],
        buffer: BufferId,
    ) -> Nest {
        let mut body = Body::default();
        let low = body.import_at(&self.nest.body, factor.node, &halves[0]);
        let high = body.import_at(&self.nest.body, factor.node, &halves[1]);
        let mask = body.add(Node::Constant(ir.int_attr(0xFFFF, Type::I32)));
        let shift = body.add(Node::Constant(ir.int_attr(16, Type::I32)));
        let low = body.apply(word_op(arith::AndI::DEF), &[low, mask]);
        let high = body.apply(word_op(arith::ShLI::DEF), &[high, shift]);
        let value = body.apply(word_op(arith::OrI::DEF), &[low, high]);
        let stores = vec![Store { access: Access::along(buffer, 0..sizes.len()), value }];
        Nest { loops: sizes.into_iter().map(Loop::parallel).collect(), body, accumulators: Vec::new(), stores }
    }
}

fn word_op(def: &'static OpDef) -> Operation {
    Operation::new(def, Type::I32)
}

/// All that decides the words of a constant operand.
#[derive(PartialEq, Eq, Hash)]
struct ConstantWords {
    sizes: Vec<Size>,
    /// The elements of the constant that go into the lower and the upper half of a word.
    halves: [Access; 2],
    is_signed: bool,
    zero_point: i16,
}

impl ConstantWords {
    fn build(&self, ir: &Ir, graph: &mut Graph) -> BufferId {
        let source = &graph.buffers[self.halves[0].buffer];
        let elements = source.elements(ir);
        let bytes = elements.bytes();
        let number_at = |offset: usize| match source.element {
            Type::I16 => i16::from_le_bytes([bytes[2 * offset], bytes[2 * offset + 1]]),
            _ if self.is_signed => i16::from(bytes[offset].cast_signed()) - self.zero_point,
            _ => i16::from(bytes[offset]) - self.zero_point,
        };
        let low = graph.offset(&self.halves[0]);
        let high = graph.offset(&self.halves[1]);
        let distance = high.offset.expect_fixed() - low.offset.expect_fixed();

        // The offsets of the lower halves, in the row-major order of the words.
        let mut offsets = vec![low.offset.expect_fixed()];
        for (dim, size) in self.sizes.iter().map(Size::expect_fixed).enumerate() {
            let stride = low.step(dim).map_or(0, Size::expect_fixed);
            let along_dim = |start| (0..size).map(move |index| start + index * stride);
            offsets = offsets.into_iter().flat_map(along_dim).collect();
        }
        let numbers = offsets.into_iter().flat_map(|offset| [number_at(offset), number_at(offset + distance)]);
        let words = numbers.flat_map(i16::to_le_bytes).collect();
        graph.buffers.alloc(Buffer::constant(ir, self.sizes.clone(), Type::I32, words))
    }
}
