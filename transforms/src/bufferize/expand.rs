//! Rewrites the ops that have no form on buffers into ops that have one, before the analysis.

use tessir_dialects::interfaces::Bufferizable;
use tessir_dialects::{arith, ml_program, scf, tensor};
use tessir_ir_core::{Builder, Extent, InsertPoint, Ir, Op, OpState, Result, Trait, Type, TypeKind, Value};

use super::OneShotBufferize;
use super::body::{has_tensor, tensors};
use super::ml_program::lower_globals;
use crate::lower::replace_parallel_loop;

pub(super) fn expand_irregular_ops(ir: &mut Ir, root: Op, options: &OneShotBufferize) -> Result {
    // Most programs have none, which one walk tells.
    let is_irregular = |op: Op| {
        ml_program::Global::cast(ir, op).is_some() || is_unranked_elementwise(ir, op) || reduces_tensors(ir, op)
    };
    if !root.walk(ir).any(is_irregular) {
        return Ok(());
    }
    if options.covers_dialect("ml_program") {
        lower_globals(ir, root)?;
    }
    // The other expansions make ops of dialects that a filter may leave out.
    if !options.dialect_filter.is_empty() {
        return Ok(());
    }
    for op in root.walk(ir).filter(|&op| is_unranked_elementwise(ir, op)).collect::<Vec<_>>() {
        flatten(&mut Builder::before(ir, op), op);
    }
    // A reduction region may return either operand's buffer or a new one, so the iterations take turns.
    for op in root.walk_post_order(ir).filter(|&op| reduces_tensors(ir, op)).collect::<Vec<_>>() {
        replace_parallel_loop(ir, op);
    }
    Ok(())
}

fn reduces_tensors(ir: &Ir, op: Op) -> bool {
    scf::Parallel::cast(ir, op).is_some() && has_tensor(ir, op.results(ir))
}

fn is_unranked_elementwise(ir: &Ir, op: Op) -> bool {
    let is_unranked = |tensor: Value| tensor.ty(ir).rank(ir).is_none();
    let picks_whole = || arith::Select::cast(ir, op).is_some_and(|op| !op.condition(ir).ty(ir).is_tensor(ir));
    (op.has(ir, Trait::Elementwise) || tensor::Bitcast::cast(ir, op).is_some())
        && tensors(ir, op.operands(ir)).chain(tensors(ir, op.results(ir))).any(is_unranked)
        && op.interface::<dyn Bufferizable>(ir).is_some()
        && !picks_whole()
}

/// Applies `op` to its operands as tensors of one dimension, and gives the results their shape back.
fn flatten(builder: &mut Builder, op: Op) {
    let Some(like) = tensors(builder, op.operands(builder)).next() else { return };
    let (shape, count) = shape_and_count(builder, like);
    let one_size = builder.tensor_type(&[Extent::new(1)], Type::INDEX);
    let flat_shape = tensor::FromElements::build(builder, &[count], one_size).result(builder);
    let flat_type = |ir: &Ir, value: Value| ir.tensor_type(&[Extent::DYNAMIC], value.ty(ir).element_or_self(ir));

    let mut state = OpState::of(builder, op);
    for operand in state.operands_mut() {
        if operand.ty(builder).is_tensor(builder) {
            let ty = flat_type(builder, *operand);
            *operand = tensor::Reshape::build(builder, *operand, flat_shape, ty).result(builder);
        }
    }
    let results = op.results(builder).to_vec();
    let types: Vec<Type> = results.iter().map(|&result| flat_type(builder, result)).collect();
    let flat_op = builder.create(state.clear_results().add_results(&types));

    for (position, result) in results.into_iter().enumerate() {
        let ty = result.ty(builder);
        let unranked = builder.intern_type(TypeKind::UnrankedTensor { element: ty.element_or_self(builder) });
        let flat = flat_op.results(builder)[position];
        let shaped = tensor::Reshape::build(builder, flat, shape, unranked).result(builder);
        let shaped = tensor::cast(builder, shaped, ty);
        builder.replace_uses(result, shaped);
    }
    builder.erase(op);
}

/// A tensor of the sizes of `like`, and their product.
fn shape_and_count(builder: &mut Builder, like: Value) -> (Value, Value) {
    let unranked = TypeKind::UnrankedTensor { element: like.ty(builder).element_or_self(builder) };
    let unranked = builder.intern_type(unranked);
    let like = tensor::cast(builder, like, unranked);
    let rank = tensor::Rank::build(builder, like).result(builder);

    let ty = builder.tensor_type(&[Extent::DYNAMIC], Type::INDEX);
    let shape = tensor::Generate::build(builder, &[rank], ty);
    let region = shape.regions(builder)[0];
    let location = builder.location();
    let body = builder.append_block(region, &[Type::INDEX], location);
    let inside = &mut builder.at(InsertPoint::End(body));
    let dimension = body.arguments(inside)[0];
    let size = tensor::Dim::build(inside, like, dimension).result(inside);
    tensor::Yield::build(inside, size);

    let zero = arith::index_constant(builder, 0);
    let one = arith::index_constant(builder, 1);
    let count = scf::For::with_body(builder, [zero, rank, one], &[one], |builder, dimension, count| {
        let size = tensor::Dim::build(builder, like, dimension).result(builder);
        vec![arith::MulI::build(builder, count[0], size).result(builder)]
    });
    (shape.result(builder), count.outputs(builder)[0])
}
