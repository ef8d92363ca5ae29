//! Products of narrow integers, two steps at a time.
//!
//! Processors multiply the 16-bit halves of two words and add both products in one instruction, which does twice the
//! work of one on `f32`. So both operands are first written as such words, each with two successive steps. Integer sums
//! are exact in any order.

use tessir_dialects::arith::{self, AtomicRmwKind};
use tessir_ir_core::{Ir, OpDef, Type};

use super::graph::{
    Access, Body, Buffer, BufferId, Graph, Index, Loop, LoopKind, Nest, Node, NodeId, Role, Size, Stage, Store,
};
use super::plan::{flat_constant, is_static_constant, regrouping};

use super::widen::Operation;

/// An operand that is not constant must be read so often for its words to pay.
const FEWEST_READS: f64 = 8.0;

pub(super) fn multiply_in_pairs(ir: &Ir, graph: &mut Graph) {
    for Stage { nest, site } in std::mem::take(&mut graph.stages) {
        let product = NarrowProduct::of(ir, graph, &nest);
        let nests = product.map_or_else(|| vec![nest.clone()], |product| product.in_pairs(ir, graph));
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
            let zero_point =
                i16::try_from(zero_point.as_int(ir)?).ok().filter(|number| (-256..=256).contains(number))?;
            let widened = Self::of(ir, graph, body, operands[0])?;
            let is_byte = graph.buffers[widened.element.buffer].element == Type::I8 && widened.zero_point == 0;
            return is_byte.then_some(Self { node, zero_point, ..widened });
        }
        let element = body[operands[0]].as_load()?;
        let ty = graph.buffers[element.buffer].element;
        let is_signed = operation.def() == arith::ExtSI::DEF;
        let fits =
            (is_signed && ty == Type::I16) || ((is_signed || operation.def() == arith::ExtUI::DEF) && ty == Type::I8);
        fits.then_some(Self { node, element, is_signed, zero_point: 0 })
    }

    fn loops(&self, nest: &Nest) -> Vec<usize> {
        (0..nest.loops.len()).filter(|&position| self.element.uses(position)).collect()
    }
}

impl<'a> NarrowProduct<'a> {
    fn of(ir: &Ir, graph: &Graph, nest: &'a Nest) -> Option<Self> {
        let [(AtomicRmwKind::AddI, term)] = regrouping(nest, false)?[..] else { return None };
        let Node::Apply(operation, operands) = &nest.body[term] else { return None };
        if operation.def() != arith::MulI::DEF || operation.result() != Type::I32 {
            return None;
        }
        let factors =
            [Factor::of(ir, graph, &nest.body, operands[0])?, Factor::of(ir, graph, &nest.body, operands[1])?];
        let can_pair = |&position: &usize| {
            let size = &nest.loops[position].size;
            let is_shared = factors.iter().all(|factor| factor.element.uses(position));
            is_shared && size.divided_by(&2.into()).is_some() && !size.is(2)
        };
        let paired = nest.loops_of(LoopKind::Reduction).into_iter().rfind(can_pair)?;
        let all_points = graph.points(nest, &(0..nest.loops.len()).collect::<Vec<_>>());
        let pays = |factor: &Factor| {
            let reads = all_points / graph.points(nest, &factor.loops(nest));
            // Words are larger than bytes, which counts where weights are read once.
            reads >= if is_static_constant(graph, nest, factor.element) { 2.0 } else { FEWEST_READS }
        };
        factors.iter().all(pays).then_some(Self { nest, factors, paired })
    }

    /// The nests that write the words of the operands, and the product of those.
    fn in_pairs(&self, ir: &Ir, graph: &mut Graph) -> Vec<Nest> {
        let mut product = self.nest.clone();
        let size = &mut product.loops[self.paired].size;
        *size = size.divided_by(&2.into()).expect("the loop has an even size");
        let mut nests = Vec::new();
        let words = self.factors.each_ref().map(|factor| {
            let loops = factor.loops(self.nest);
            let sizes: Vec<_> = loops.iter().map(|&position| product.loops[position].size.clone()).collect();
            let halves = [0, 1].map(|half| self.variables_of_half(&loops, half));
            let buffer = if is_static_constant(graph, self.nest, factor.element) {
                constant_words(ir, graph, factor, sizes, &halves)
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

    /// The loops of the product at one half of a word, whose subscripts are `loops`.
    fn variables_of_half(&self, loops: &[usize], half: i64) -> Vec<Index> {
        let mut variables = vec![Index::default(); self.nest.loops.len()];
        loops.iter().enumerate().for_each(|(dim, &position)| variables[position] = Index::of_loop(dim));
        variables[self.paired] = Index::from(Size::from(half)).plus(&2.into(), &variables[self.paired]);
        variables
    }

    fn write_words(
        &self,
        ir: &Ir,
        factor: &Factor,
        sizes: Vec<Size>,
        halves: &[Vec<Index>; 2],
        buffer: BufferId,
    ) -> Nest {
        let mut body = Body::default();
        let [low, high] = halves.each_ref().map(|variables| {
            body.import(&self.nest.body, &[factor.node], |body, node| body.add(node.substitute(variables)))[0]
        });
        let [mask, shift] = [0xFFFF, 16].map(|number| body.add(Node::Constant(ir.int_attr(number, Type::I32))));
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

fn constant_words(ir: &Ir, graph: &mut Graph, factor: &Factor, sizes: Vec<Size>, halves: &[Vec<Index>; 2]) -> BufferId {
    let source = &graph.buffers[factor.element.buffer];
    let elements = source.elements(ir);
    let bytes = elements.bytes();
    let number_at = |place: usize| match source.element {
        Type::I16 => i16::from_le_bytes([bytes[2 * place], bytes[2 * place + 1]]),
        _ if factor.is_signed => i16::from(bytes[place].cast_signed()) - factor.zero_point,
        _ => i16::from(bytes[place]) - factor.zero_point,
    };
    let [low, high] = halves.each_ref().map(|variables| graph.offset(&factor.element.substitute(variables)));
    let distance = high.offset.known() - low.offset.known();
    let mut places = vec![low.offset.known()];
    for (dim, size) in sizes.iter().map(Size::known).enumerate() {
        let stride = low.step(dim).map_or(0, Size::known);
        places = places.into_iter().flat_map(|start| (0..size).map(move |index| start + index * stride)).collect();
    }
    let numbers = places.into_iter().flat_map(|place| [number_at(place), number_at(place + distance)]);
    let words = flat_constant(ir, Type::I32, numbers.flat_map(i16::to_le_bytes).collect());
    graph.buffers.alloc(Buffer::new(sizes, Type::I32, Role::Constant(words)))
}
