//! Recognises the named ops that `linalg.generic`s spell out.

use tessir_dialects::linalg::{self, Generic, IteratorType, Structured};
use tessir_dialects::{arith, math};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, OpDef, Result, Type, Value, pass};

pass! {
    /// Replaces each `linalg.generic` that is a fill, a copy, a transposition, one elementwise op or a product of
    /// matrices or vectors with the named op.
    pub struct LinalgSpecializeGenericOps("linalg-specialize-generic-ops", Function);
}

/// Each scalar op, with the named op that applies it to all elements.
const ELEMENTWISE: &[(&OpDef, &OpDef)] = &[
    (math::Exp::DEF, linalg::Exp::DEF),
    (math::Log::DEF, linalg::Log::DEF),
    (math::AbsF::DEF, linalg::Abs::DEF),
    (math::Ceil::DEF, linalg::Ceil::DEF),
    (math::Floor::DEF, linalg::Floor::DEF),
    (math::Round::DEF, linalg::Round::DEF),
    (math::Sqrt::DEF, linalg::Sqrt::DEF),
    (math::Rsqrt::DEF, linalg::Rsqrt::DEF),
    (math::Tanh::DEF, linalg::Tanh::DEF),
    (math::Erf::DEF, linalg::Erf::DEF),
    (arith::NegF::DEF, linalg::NegF::DEF),
    (arith::AddF::DEF, linalg::Add::DEF),
    (arith::AddI::DEF, linalg::Add::DEF),
    (arith::SubF::DEF, linalg::Sub::DEF),
    (arith::SubI::DEF, linalg::Sub::DEF),
    (arith::MulF::DEF, linalg::Mul::DEF),
    (arith::MulI::DEF, linalg::Mul::DEF),
    (arith::DivF::DEF, linalg::Div::DEF),
    (arith::DivSI::DEF, linalg::Div::DEF),
];

/// Each product, with the loops that index its two factors and its result. The last loop is the reduction.
const PRODUCTS: &[(&OpDef, [&[usize]; 3])] = &[
    (linalg::Dot::DEF, [&[0], &[0], &[]]),
    (linalg::Matvec::DEF, [&[0, 1], &[1], &[0]]),
    (linalg::Vecmat::DEF, [&[1], &[1, 0], &[0]]),
    (linalg::Matmul::DEF, [&[0, 2], &[2, 1], &[0, 1]]),
    (linalg::BatchMatmul::DEF, [&[0, 1, 3], &[0, 3, 2], &[0, 1, 2]]),
];

impl Pass for LinalgSpecializeGenericOps {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let generics = root.walk(ir).filter(|&op| Generic::cast(ir, op).is_some());
        for generic in generics.filter_map(|op| Structured::cast(ir, op)).collect::<Vec<_>>() {
            if let Some(named) = specialized(&mut Builder::before(ir, generic), generic) {
                ir.copy_discardable_attrs(*generic, *named);
                ir.replace_with_op(generic, *named);
                log.count("specialized-ops", 1);
            }
        }
        Ok(())
    }
}

fn specialized(b: &mut Builder, op: Structured) -> Option<Structured> {
    let &[init] = op.inits(b) else { return None };
    let inputs = op.inputs(b).to_vec();
    let element = init.ty(b).element_or_self(b);
    // Named ops convert between types, and give booleans a meaning of their own.
    let is_number = element.is_float(b) || element.is_signless_int(b) && element != Type::I1;
    if !is_number || op.body(b).arguments(b).iter().any(|argument| argument.ty(b) != element) {
        return None;
    }
    if let Some(permutation) = transposition(b, op) {
        return Some(linalg::transpose(b, inputs[0], init, &permutation));
    }
    let def = elementwise(b, op).or_else(|| product(b, op))?;
    Some(linalg::named_op(b, def, &inputs, init))
}

fn is_shaped(ir: &Ir, operand: Value) -> bool {
    operand.ty(ir).is_tensor(ir) || operand.ty(ir).is_memref(ir)
}

/// Whether the op has one input, and yields its elements as they are.
fn only_moves(ir: &Ir, op: Structured) -> bool {
    let body = op.body(ir);
    op.inputs(ir).len() == 1 && body.ops(ir).count() == 1 && op.yielded(ir) == &body.arguments(ir)[..1]
}

fn transposition(ir: &Ir, op: Structured) -> Option<Vec<i64>> {
    let [from, to] = op.indexing_maps(ir)[..] else { return None };
    if !only_moves(ir, op) || !op.is_parallel(ir) || from == to || !from.is_permutation(ir) || !to.is_permutation(ir) {
        return None;
    }
    let order = to.compose(ir, from.inverse_permutation(ir)?).as_projected_permutation(ir)?;
    Some(order.into_iter().map(|dim| dim as i64).collect())
}

fn elementwise(ir: &Ir, op: Structured) -> Option<&'static OpDef> {
    let inputs = op.inputs(ir);
    let maps = op.indexing_maps(ir);
    if !op.is_parallel(ir) || !maps.last()?.is_identity(ir) {
        return None;
    }
    if only_moves(ir, op) && !is_shaped(ir, inputs[0]) {
        return Some(linalg::Fill::DEF);
    }
    if !maps.iter().all(|map| map.is_identity(ir)) || !inputs.iter().all(|&input| is_shaped(ir, input)) {
        return None;
    }
    if only_moves(ir, op) {
        return Some(linalg::Copy::DEF);
    }
    let body = op.body(ir);
    let [scalar, _] = body.ops(ir).take(3).collect::<Vec<_>>()[..] else { return None };
    let maps_inputs_to_result =
        scalar.operands(ir) == &body.arguments(ir)[..inputs.len()] && scalar.results(ir) == op.yielded(ir);
    if !maps_inputs_to_result {
        return None;
    }
    ELEMENTWISE.iter().find(|(def, _)| *def == scalar.def(ir)).map(|&(_, named)| named)
}

fn product(ir: &Ir, op: Structured) -> Option<&'static OpDef> {
    let body = op.body(ir);
    let &[lhs, rhs, total] = body.arguments(ir) else { return None };
    let [multiply, add, _] = body.ops(ir).take(4).collect::<Vec<_>>()[..] else { return None };
    let pairs = [[arith::MulF::DEF, arith::AddF::DEF], [arith::MulI::DEF, arith::AddI::DEF]];
    let takes = |op: Op, one, other| op.operands(ir) == [one, other] || op.operands(ir) == [other, one];
    let is_multiply_add = pairs.contains(&[multiply.def(ir), add.def(ir)])
        && takes(multiply, lhs, rhs)
        && takes(add, total, multiply.results(ir)[0])
        && add.results(ir) == op.yielded(ir);
    let iterators = op.iterator_types(ir);
    let (last, outer) = iterators.split_last()?;
    if !is_multiply_add || *last != IteratorType::Reduction || outer.contains(&IteratorType::Reduction) {
        return None;
    }
    let maps = op.indexing_maps(ir);
    let has_maps = |loops: &[&[usize]; 3]| {
        maps.iter().zip(loops).all(|(map, loops)| map.as_projected_permutation(ir).as_deref() == Some(*loops))
    };
    PRODUCTS.iter().find(|(_, loops)| has_maps(loops)).map(|&(named, _)| named)
}
