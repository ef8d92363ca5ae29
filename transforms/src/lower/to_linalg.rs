//! Passes that rewrite other ops on tensors as `linalg.generic` and `linalg.fill`.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::linalg::{self, Generic, IteratorType, Structured};
use tessir_dialects::scf;
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::tensor::{self, Pad};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, OpState, Result, Trait, Type, Value, pass};

pass! {
    /// Replaces each structured op with the `linalg.generic` that does the same.
    pub struct LinalgGeneralizeNamedOps("linalg-generalize-named-ops", Function);
}

pass! {
    /// Replaces each elementwise op on ranked tensors with a `linalg.generic`.
    pub struct ConvertElementwiseToLinalg("convert-elementwise-to-linalg", Function);
}

pass! {
    /// Replaces each `tensor.pad` with a filled tensor into which its source is inserted.
    pub struct ConvertTensorToLinalg("convert-tensor-to-linalg", Function);
}

impl Pass for LinalgGeneralizeNamedOps {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let structured = root.walk(ir).filter_map(|op| Structured::cast(ir, op));
        let named: Vec<_> = structured.filter(|op| op.def(ir) != Generic::DEF).collect();
        log.count("generalized-ops", named.len());
        named.into_iter().for_each(|op| _ = linalg::generalize(ir, op));
        Ok(())
    }
}

impl Pass for ConvertElementwiseToLinalg {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let ops: Vec<_> = root.walk(ir).filter(|&op| maps_ranked_tensors(ir, op)).collect();
        log.count("converted-ops", ops.len());
        ops.into_iter().for_each(|op| convert_elementwise(&mut Builder::before(ir, op), op));
        Ok(())
    }
}

fn is_ranked_tensor(ir: &Ir, value: Value) -> bool {
    value.ty(ir).is_tensor(ir) && value.ty(ir).rank(ir).is_some()
}

/// An operand may be a scalar, as the condition of an `arith.select` is. The shapes must then be static, because the
/// two tensors of such a select may differ in their dynamic sizes.
fn maps_ranked_tensors(ir: &Ir, op: Op) -> bool {
    let is_ranked = |&value: &Value| is_ranked_tensor(ir, value);
    let is_static = op.results(ir).iter().all(|result| result.ty(ir).has_static_shape(ir));
    op.has(ir, Trait::Elementwise)
        && op.regions(ir).is_empty()
        && op.results(ir).iter().all(is_ranked)
        && op.operands(ir).iter().any(is_ranked)
        && op.operands(ir).iter().all(|operand| is_ranked(operand) || (is_static && !operand.ty(ir).is_tensor(ir)))
}

fn convert_elementwise(b: &mut Builder, op: Op) {
    let inputs = op.operands(b).to_vec();
    let like = *inputs.iter().find(|&&input| is_ranked_tensor(b, input)).expect("the op takes a tensor");
    let sizes = tensor::sizes(b, like);
    let inits: Vec<_> = b.types_of(op.results(b)).into_iter().map(|ty| empty(b, ty, &sizes)).collect();
    let map = |&operand: &Value| {
        b.minor_identity_map(sizes.len(), if is_ranked_tensor(b, operand) { sizes.len() } else { 0 })
    };
    let maps = inputs.iter().chain(&inits).map(map).collect();
    let iterators = vec![IteratorType::Parallel; sizes.len()];
    let generic = linalg::generic_with_body(b, &inputs, &inits, maps, iterators, |b, elements| {
        let mut state = OpState::of(b, op);
        state.operands_mut().copy_from_slice(&elements[..inputs.len()]);
        state.clear_results().add_results(&b.types_of(&elements[inputs.len()..]));
        b.create(&state).results(b).to_vec()
    });
    b.replace_with_op(op, generic);
}

/// An uninitialized tensor of type `ty`, whose dynamic sizes are taken from `sizes`.
fn empty(b: &mut Builder, ty: Type, sizes: &[Mixed]) -> Value {
    let shape = ty.shape(b).unwrap_or_default().to_vec();
    let dynamic = sizes.iter().zip(shape).filter(|(_, extent)| extent.is_dynamic());
    let dynamic: Vec<_> = dynamic.map(|(size, _)| size.to_value(b)).collect();
    tensor::Empty::build(b, &dynamic, ty).result(b)
}

impl Pass for ConvertTensorToLinalg {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let pads: Vec<_> = root.walk(ir).filter_map(|op| Pad::cast(ir, op)).collect();
        log.count("converted-ops", pads.len());
        pads.into_iter().for_each(|pad| convert_pad(&mut Builder::before(ir, pad), pad, InsertPoint::Before(*pad)));
        Ok(())
    }
}

/// Replaces `pad` with an insertion into its border, which is made at `early`.
pub(crate) fn convert_pad(builder: &mut Builder, pad: Pad, early: InsertPoint) {
    let b = &mut builder.at(early);
    let source = pad.source(b);
    let interior = Slice::contiguous(pad.low_sizes(b), tensor::sizes(b, source));
    let parts = interior.offsets.iter().zip(&interior.sizes).zip(pad.high_sizes(b));
    let sizes: Vec<_> = parts.map(|((low, &size), high)| low.add(b, size).add(b, high)).collect();
    let ty = pad.results(b)[0].ty(b);
    let room = empty(b, ty, &sizes);
    let border = match pad.uniform_value(b) {
        Some(value) => linalg::fill(b, value, room),
        None => compute_border(b, pad, &interior, room),
    };
    let border = border.results(b)[0];

    let b = builder;
    let [taken, placed] = pad.kept_part(b, &interior.sizes);
    let fits = |b: &Builder, slice: &Slice, whole: Value| slice.is_in_bounds(whole.ty(b).shape(b).unwrap_or_default());
    let may_cut = pad.may_cut(b);
    // No slice may start at the end of a dimension, but one that does has no elements.
    if !fits(b, &placed, border) || (may_cut && !fits(b, &taken, source)) {
        return b.replace(pad, &[border]);
    }
    let kept = if may_cut { tensor::ExtractSlice::create(b, source, &taken).result(b) } else { source };
    let padded = tensor::InsertSlice::create(b, kept, border, &placed);
    b.replace_with_op(pad, padded);
}

/// Runs the body of `pad` outside `interior` only, as it may fail within.
fn compute_border(b: &mut Builder, pad: Pad, interior: &Slice, room: Value) -> Structured {
    let rank = interior.sizes.len();
    let body = pad.regions(b)[0].entry(b).expect("a pad has its body");
    let maps = vec![b.identity_map(rank)];
    linalg::generic_with_body(b, &[], &[room], maps, vec![IteratorType::Parallel; rank], |b, old| {
        let indices: Vec<_> = (0..rank as i64).map(|dim| linalg::Index::build(b, dim).result(b)).collect();
        let mut is_inside = arith::bool_constant(b, true);
        for ((&index, offset), size) in indices.iter().zip(&interior.offsets).zip(&interior.sizes) {
            let [offset, size] = [offset, size].map(|bound| bound.to_value(b));
            let distance = arith::SubI::build(b, index, offset).result(b);
            let is_within = arith::CmpI::build(b, distance, size, IntPredicate::Ult).result(b);
            is_inside = arith::AndI::build(b, is_inside, is_within).result(b);
        }
        let types = b.types_of(old);
        let outside = |b: &mut Builder| {
            let point = b.point();
            b.inline_body(body, point, &indices)
        };
        scf::If::with_branches(b, is_inside, &types, |_| old.to_vec(), outside).results(b).to_vec()
    })
}
