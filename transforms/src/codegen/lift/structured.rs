//! A structured op as a nest.
//!
//! The op's iterator types are not trusted: a loop is parallel exactly if it indexes the outputs.

use hashbrown::HashMap;
use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::linalg::{self, Structured};
use tessir_dialects::{math, tensor};
use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Ir, Op, Trait, Value};

use super::{Lifter, MAX_DIMS, MAX_ELEMENTS, MAX_VIEW_DEPTH, Refusal, is_plain_tensor};
use crate::codegen::graph::{
    Access, Accumulator, Body, BufferId, Index, Loop, LoopKind, Nest, Node, NodeId, Size, Store,
};
use crate::codegen::widen::Operation;

const MAX_OPERANDS: usize = 16;
const LARGEST_BODY: usize = 96;
/// An integer power up to this becomes multiplications, which can be vectorised.
const LARGEST_EXPONENT: i64 = 16;

/// A nest that has its loops, and whose body is being translated.
pub(super) struct Draft {
    op: Structured,
    nest: Nest,
    /// The subscripts of each operand.
    pub(super) subscripts: Vec<Vec<Index>>,
    /// The node of each value of the op's body.
    nodes: HashMap<Value, NodeId>,
}

impl Lifter<'_> {
    /// The buffer of each result of `op`, and the nest that computes them.
    pub(super) fn lift_on_tensors(&mut self, op: Structured) -> Result<(Vec<BufferId>, Vec<Nest>), Refusal> {
        let ir = self.ir;
        if !op.inits(ir).iter().all(|&init| self.is_fresh(init)) {
            return Err(Refusal::InPlace);
        }
        if op.inputs(ir).iter().any(|input| input.ty(ir).is_tensor(ir) && !is_plain_tensor(ir, input.ty(ir))) {
            return Err(Refusal::IrregularOperand);
        }
        let draft = self.start_draft(op)?;
        let mut targets = Vec::new();
        for (&result, indices) in op.results(ir).iter().zip(&draft.subscripts[op.inputs(ir).len()..]) {
            let size_of = |index: &Index| index.as_loop().map_or(1.into(), |own| draft.nest.loops[own].size.clone());
            let buffer = self.temporary_for(result, indices.iter().map(size_of).collect());
            targets.push(Access { buffer, indices: indices.clone() });
        }
        let buffers = targets.iter().map(|target| target.buffer).collect();
        let nest = self.finish_draft(draft, targets, Self::element)?;
        Ok((buffers, vec![nest]))
    }

    /// Whether `init` is empty, constant or made by the graph, so that its update could not be in place anyway.
    fn is_fresh(&self, init: Value) -> bool {
        let ir = self.ir;
        let mut tensor = init;
        for _ in 0..MAX_VIEW_DEPTH {
            match tensor.defining_op(ir) {
                Some(view) if super::views::is_view(ir, view) => tensor = view.operands(ir)[0],
                Some(op) => {
                    let is_new = tensor::Empty::cast(ir, op).is_some() || op.has(ir, Trait::ConstantLike);
                    return is_new || self.computed.contains_key(&tensor);
                }
                None => break,
            }
        }
        false
    }

    /// Finds the loops and the subscripts of `op`.
    pub(super) fn start_draft(&mut self, op: Structured) -> Result<Draft, Refusal> {
        let ir = self.ir;
        let maps = op.indexing_maps(ir);
        let loop_count = maps.first().map_or(0, |map| map.dim_count(ir));
        if maps.len() > MAX_OPERANDS || loop_count > MAX_DIMS || op.body(ir).walk(ir).nth(LARGEST_BODY).is_some() {
            return Err(Refusal::TooLarge);
        }
        let subscripts = maps.iter().map(|&map| subscripts(ir, map)).collect::<Option<Vec<_>>>();
        let subscripts = subscripts.ok_or(Refusal::IrregularSubscript)?;
        let parallel = output_loops(ir, op, &subscripts[op.inputs(ir).len()..]).ok_or(Refusal::IrregularOutputs)?;
        let mut loops = Vec::new();
        for (position, (operand, dim)) in op.loop_size_sources(ir).into_iter().enumerate() {
            let size = self.shape(operand.value(ir)).swap_remove(dim);
            let kind =
                if parallel.contains(&position) || size.is(1) { LoopKind::Parallel } else { LoopKind::Reduction };
            loops.push(Loop { size, kind });
        }
        Ok(Draft { op, nest: Nest { loops, ..Nest::default() }, subscripts, nodes: HashMap::new() })
    }

    /// Translates the body. `read` gives an element of an operand, and `targets` say where the results go.
    pub(super) fn finish_draft(
        &mut self,
        mut draft: Draft,
        targets: Vec<Access>,
        read: fn(&mut Self, Value, Vec<Index>) -> Result<Node, Refusal>,
    ) -> Result<Nest, Refusal> {
        let ir = self.ir;
        let op = draft.op;
        let reduces = draft.nest.loops.iter().any(|each| each.kind == LoopKind::Reduction);
        let mut starts = Vec::new();
        for (position, (&operand, &argument)) in op.operands(ir).iter().zip(op.body(ir).arguments(ir)).enumerate() {
            let accumulates = reduces && position >= op.inputs(ir).len();
            if !accumulates && !argument.is_used(ir) {
                continue;
            }
            let is_scalar = operand.ty(ir) == argument.ty(ir);
            let mut node = if is_scalar {
                self.scalar(operand)?
            } else {
                read(self, operand, draft.subscripts[position].clone())?
            };
            if accumulates {
                starts.push((argument.ty(ir), draft.nest.body.add(node)));
                node = Node::Accumulator(starts.len() - 1);
            }
            draft.nodes.insert(argument, draft.nest.body.add(node));
        }
        for inner in op.body(ir).ops_before_terminator(ir) {
            let node = self.translate(&mut draft, inner)?;
            draft.nodes.insert(inner.results(ir)[0], draft.nest.body.add(node));
        }
        for (number, (&yielded, access)) in op.yielded(ir).iter().zip(targets).enumerate() {
            let mut value = self.node_of(&mut draft, yielded)?;
            if let Some(&(ty, start)) = starts.get(number) {
                draft.nest.accumulators.push(Accumulator { ty, start, next: value });
                value = draft.nest.body.add(Node::Accumulator(number));
            }
            draft.nest.stores.push(Store { access, value });
        }
        Ok(draft.nest)
    }

    fn node_of(&self, draft: &mut Draft, value: Value) -> Result<NodeId, Refusal> {
        match draft.nodes.get(&value) {
            Some(&node) => Ok(node),
            None => Ok(draft.nest.body.add(self.scalar(value)?)),
        }
    }

    fn translate(&mut self, draft: &mut Draft, op: Op) -> Result<Node, Refusal> {
        let ir = self.ir;
        if let Some(index) = linalg::Index::cast(ir, op) {
            return Ok(Node::Index(Index::of_loop(index.dim(ir) as usize)));
        }
        if let Some(extract) = tensor::Extract::cast(ir, op)
            && !draft.op.is_on_buffers(ir)
        {
            let indices = extract.indices(ir).iter().map(|&index| self.subscript(draft, index)).collect::<Option<_>>();
            return self.element(extract.tensor(ir), indices.ok_or(Refusal::IrregularSubscript)?);
        }
        if let &[result] = op.results(ir)
            && let Ok(constant @ Node::Constant(_)) = self.scalar(result)
        {
            return Ok(constant);
        }
        if let Some(power) = math::FPowI::cast(ir, op)
            && let Some(exponent @ 2..=LARGEST_EXPONENT) = power.operands(ir)[1].constant_int(ir)
        {
            let base = self.node_of(draft, power.operands(ir)[0])?;
            let multiply = Operation::new(arith::MulF::DEF, power.results(ir)[0].ty(ir));
            let power = raise(&mut draft.nest.body, &multiply, base, exponent);
            return Ok(draft.nest.body[power].clone());
        }
        let operation = Operation::of(ir, op).ok_or(Refusal::IrregularBody)?;
        let operands = op.operands(ir).iter().map(|&operand| self.node_of(draft, operand));
        Ok(Node::Apply(operation, operands.collect::<Result<_, _>>()?))
    }

    /// A subscript of a `tensor.extract` in the body.
    ///
    /// Front ends broadcast a dynamic size with `size == 1 ? 0 : i`. That is `i` if the loop has that size.
    fn subscript(&mut self, draft: &Draft, value: Value) -> Option<Index> {
        let ir = self.ir;
        let loop_of = |value| Some(linalg::Index::defining(ir, value)?.dim(ir) as usize);
        if let Some(constant) = value.constant_int(ir) {
            return (0..MAX_ELEMENTS).contains(&constant).then(|| Size::from(constant).into());
        }
        if !draft.nodes.contains_key(&value) {
            return None;
        }
        let Some(select) = arith::Select::defining(ir, value) else { return loop_of(value).map(Index::of_loop) };
        let position = loop_of(select.false_value(ir))?;
        let (predicate, size, one) = self.sizes.comparison(ir, &mut self.graph, select.condition(ir))?;
        let tests_loop = predicate == IntPredicate::Eq && size == draft.nest.loops[position].size && one.is(1);
        (tests_loop && select.true_value(ir).constant_int(ir) == Some(0)).then(|| Index::of_loop(position))
    }
}

/// A positive power by repeated squaring, from the lowest bit of the exponent up, as `math.fpowi` computes it.
fn raise(body: &mut Body, multiply: &Operation, mut square: NodeId, exponent: i64) -> NodeId {
    let mut product = None;
    for bit in 0..exponent.ilog2() {
        if exponent >> bit & 1 == 1 {
            product = Some(product.map_or(square, |product| body.apply(multiply.clone(), &[product, square])));
        }
        square = body.apply(multiply.clone(), &[square, square]);
    }
    product.map_or(square, |product| body.apply(multiply.clone(), &[product, square]))
}

/// The results of `map`, if they are linear.
fn subscripts(ir: &Ir, map: AffineMap) -> Option<Vec<Index>> {
    let is_modest = |number: i64| number.unsigned_abs() <= u64::from(u32::MAX);
    let subscript = |&result: &tessir_ir_core::affine::AffineExpr| {
        let form = result.linear_form(ir).filter(|form| is_modest(form.constant()))?;
        form.terms().iter().try_fold(Index::from(Size::from(form.constant())), |sum, &(atom, step)| {
            let variable = Index::of_loop(atom.as_dim()?);
            is_modest(step).then(|| sum.plus(&step.into(), &variable))
        })
    };
    map.results(ir).iter().map(subscript).collect()
}

/// The loops that index the outputs, if each output has the same ones, each once, and all its elements are written.
fn output_loops(ir: &Ir, op: Structured, subscripts: &[Vec<Index>]) -> Option<Vec<usize>> {
    let mut all = op.inits(ir).iter().zip(subscripts).map(|(&init, indices)| loops_covering(ir, init, indices));
    let first = all.next()??;
    all.all(|loops| loops.as_ref() == Some(&first)).then_some(first)
}

/// The sorted loops of `indices`, if each dimension of `output` has a loop of its own or is of size 1.
fn loops_covering(ir: &Ir, output: Value, indices: &[Index]) -> Option<Vec<usize>> {
    let mut loops = Vec::new();
    for (index, size) in indices.iter().zip(output.ty(ir).shape(ir)?) {
        let is_unit = *index == Index::default() && size.fixed() == Some(1);
        if !is_unit {
            loops.push(index.as_loop()?);
        }
    }
    loops.sort_unstable();
    let are_distinct = loops.is_sorted_by(|earlier, later| earlier < later);
    are_distinct.then_some(loops)
}
