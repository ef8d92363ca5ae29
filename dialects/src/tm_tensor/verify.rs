//! The verifiers.

use std::ops::RangeInclusive;

use tessir_ir_core::{Block, Extent, Ir, Op, Result, Type, Value};

use super::{Attention, Scan, Scatter, Sort, TopK, Yield};
use crate::typing::require_types;

fn shape(ir: &Ir, operand: Value) -> &[Extent] {
    operand.ty(ir).shape(ir).unwrap_or_default()
}

fn element(ir: &Ir, operand: Value) -> Type {
    operand.ty(ir).element_or_self(ir)
}

fn fits(shape: &[Extent], other: &[Extent]) -> bool {
    shape.len() == other.len() && shape.iter().zip(other).all(|(ours, &theirs)| ours.is_compatible_with(theirs))
}

fn without(shape: &[Extent], dim: usize) -> Vec<Extent> {
    [&shape[..dim], &shape[dim + 1..]].concat()
}

/// What holds for every op: how many inputs and outputs it has, of what kind, and its results.
fn operands(ir: &Ir, op: Op, inputs: RangeInclusive<usize>, outputs: RangeInclusive<usize>) -> Result {
    for (group, (noun, counts)) in [("inputs", inputs), ("outputs", outputs)].into_iter().enumerate() {
        let count = op.operand_group(ir, group).len();
        op.require(ir, counts.contains(&count), format_args!("cannot have {count} {noun}"))?;
    }
    let is_tensor = |operand: &Value| operand.ty(ir).is_tensor(ir);
    let are_tensors = op.operands(ir).iter().all(is_tensor);
    let is_pure = are_tensors || !op.operands(ir).iter().any(is_tensor);
    op.require(ir, is_pure, "expected to have pure tensor or buffer semantics")?;
    let results = if are_tensors { ir.types_of(op.operand_group(ir, 1)) } else { Vec::new() };
    require_types(ir, op, ("result", op.results(ir)), ("the list of tensor outputs", &results))
}

fn body(ir: &Ir, op: Op, body: Block, arguments: &[Type], yielded: Type) -> Result {
    require_types(ir, op, ("block argument", body.arguments(ir)), ("its kind of body", arguments))?;
    let terminator = body.last_op(ir).and_then(|last| Yield::cast(ir, last));
    let terminator = terminator.ok_or_else(|| op.error(ir, "expects its body to end with 'tm_tensor.yield'"))?;
    require_types(ir, *terminator, ("operand", terminator.values(ir)), ("its kind of body", &[yielded]))
}

fn dimension(ir: &Ir, op: Op, dim: i64, operand: Value) -> Result<usize> {
    let rank = shape(ir, operand).len();
    op.require(
        ir,
        (0..rank as i64).contains(&dim),
        format_args!("has no dimension {dim} in an operand of rank {rank}"),
    )?;
    Ok(dim as usize)
}

pub(super) fn attention(ir: &Ir, op: Attention) -> Result {
    operands(ir, *op, 3..=4, 1..=1)?;
    let inputs = op.inputs(ir);
    let output = op.outputs(ir)[0];
    let ty = element(ir, output);
    let has_floats = [Type::F16, Type::BF16, Type::F32, Type::F64].contains(&ty)
        && inputs[..3].iter().all(|&input| element(ir, input) == ty);
    op.require(ir, has_floats, "expects queries, keys, values and an output of one type: f16, bf16, f32 or f64")?;
    let (&[ref batch @ .., queries, depth], &[.., keys, width]) = (shape(ir, inputs[0]), shape(ir, inputs[2])) else {
        return Err(op.error(ir, "expects operands of rank 2 or more"));
    };
    let require = |what: &str, operand: Value, rows: Extent, columns: Extent| {
        let holds = fits(shape(ir, operand), &[batch, &[rows, columns]].concat());
        op.require(ir, holds, format_args!("has {what} whose shape does not fit the queries' and the values'"))
    };
    require("keys", inputs[1], keys, depth)?;
    require("values", inputs[2], keys, width)?;
    require("an output", output, queries, width)?;
    let Some(&mask) = inputs.get(3) else { return Ok(()) };
    require("a mask", mask, queries, keys)?;
    op.require(ir, [ty, Type::I1].contains(&element(ir, mask)), "expects a mask of i1, or of the queries' type")
}

pub(super) fn scan(ir: &Ir, op: Scan) -> Result {
    operands(ir, *op, 1..=1, 2..=2)?;
    let input = op.inputs(ir)[0];
    let outputs = op.outputs(ir);
    let dim = dimension(ir, *op, op.dimension(ir), input)?;
    let ty = element(ir, input);
    op.require(ir, outputs.iter().all(|&output| element(ir, output) == ty), "expects one element type")?;
    op.require(ir, fits(shape(ir, input), shape(ir, outputs[0])), "expects totals of the input's shape")?;
    let has_last = fits(&without(shape(ir, input), dim), shape(ir, outputs[1]));
    op.require(ir, has_last, "expects an accumulator of the input's shape without the dimension")?;
    body(ir, *op, op.body(ir), &[ty, ty], ty)
}

pub(super) fn scatter(ir: &Ir, op: Scatter) -> Result {
    operands(ir, *op, 2..=2, 1..=1)?;
    let &[updates, indices, output] = op.operands(ir) else { unreachable!("they have been counted") };
    let map = op.dimension_map(ir);
    let Some((&count, slice)) = shape(ir, updates).split_first() else {
        return Err(op.error(ir, "expects updates of rank 1 or more"));
    };
    let has_indices = element(ir, indices).is_signless_int(ir) || element(ir, indices) == Type::INDEX;
    op.require(ir, has_indices, "expects indices that are integers")?;
    let has_rows = fits(shape(ir, indices), &[count, Extent::new(map.len() as i64)]);
    op.require(ir, has_rows, "expects a row of indices for each slice, with one for each entry of dimension_map")?;
    let whole = shape(ir, output);
    let mut is_indexed = vec![false; whole.len()];
    for &dim in map {
        let dim = dimension(ir, *op, dim, output)?;
        op.require(ir, !std::mem::replace(&mut is_indexed[dim], true), "names a dimension twice in dimension_map")?;
    }
    let leading = whole.len().checked_sub(slice.len());
    let leading = leading.ok_or_else(|| op.error(ir, "has slices of higher rank than its output"))?;
    op.require(ir, !is_indexed[..leading].contains(&false), "has a dimension that neither slices nor indices cover")?;
    let is_larger = |(part, whole): (&Extent, &Extent)| whole.fixed().is_some_and(|whole| part.raw() > whole);
    op.require(ir, !slice.iter().zip(&whole[leading..]).any(is_larger), "has slices that are larger than its output")?;
    let ty = element(ir, output);
    op.require(ir, element(ir, updates) == ty, "expects updates of the output's element type")?;
    body(ir, *op, op.body(ir), &[ty, ty], ty)
}

pub(super) fn sort(ir: &Ir, op: Sort) -> Result {
    operands(ir, *op, 0..=0, 1..=usize::MAX)?;
    let outputs = op.outputs(ir);
    dimension(ir, *op, op.dimension(ir), outputs[0])?;
    op.require(
        ir,
        outputs.iter().all(|&it| fits(shape(ir, it), shape(ir, outputs[0]))),
        "expects outputs of one shape",
    )?;
    let pairs: Vec<_> = outputs.iter().flat_map(|&output| [element(ir, output); 2]).collect();
    body(ir, *op, op.body(ir), &pairs, Type::I1)
}

pub(super) fn top_k(ir: &Ir, op: TopK) -> Result {
    operands(ir, *op, 1..=2, 2..=2)?;
    let inputs = op.inputs(ir);
    let outputs = op.outputs(ir);
    let dim = dimension(ir, *op, op.dimension(ir), inputs[0])?;
    let ty = element(ir, outputs[0]);
    op.require(ir, element(ir, outputs[1]).is_signless_int(ir), "expects indices that are integers")?;
    let keeps_types = inputs.iter().zip(outputs).all(|(&input, &output)| element(ir, input) == element(ir, output));
    op.require(ir, keeps_types, "expects each input to have the element type of its output")?;
    let are_paired = [inputs, outputs].iter().all(|pair| fits(shape(ir, pair[0]), shape(ir, pair[pair.len() - 1])));
    op.require(ir, are_paired, "expects one index for each value")?;
    let mut best = shape(ir, inputs[0]).to_vec();
    best[dim] = Extent::DYNAMIC;
    op.require(ir, fits(&best, shape(ir, outputs[0])), "expects outputs of the input's shape, but for the dimension")?;
    body(ir, *op, op.body(ir), &[ty, ty], Type::I1)
}
