//! The verifiers.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::define::Property;
use tessir_ir_core::{Attr, Extent, Ir, Op, Result, Value};

use super::row::{Indexing, Row};
use super::structured::{element_type, result_types, shape_of, size_at};
use super::{
    Broadcast, Contract, Elementwise, Fill, Index, Map, Matmul, Reduce, Structured, Transpose, WindowSteps, Yield,
    body, named,
};

fn has_one_block(ir: &Ir, op: Op) -> Result {
    op.require(ir, op.regions(ir)[0].single_block(ir).is_some(), "expects to have 1 region with 1 block")
}

/// What holds for every structured op.
pub(super) fn structured(ir: &Ir, op: Op) -> Result {
    let op = Structured::of(ir, op);
    let ends_in_yield = op.body(ir).last_op(ir).is_some_and(|last| Yield::cast(ir, last).is_some());
    op.require(ir, ends_in_yield, "expects its body to end with 'linalg.yield'")?;
    operand_kinds(ir, op)?;
    let maps = op.indexing_maps(ir);
    maps_fit_operands(ir, op, &maps)?;
    indices_stay_in_bounds(ir, op, &maps)?;
    arguments_match_operands(ir, *op)
}

fn operand_kinds(ir: &Ir, op: Structured) -> Result {
    let types = || op.operands(ir).iter().map(|operand| operand.ty(ir));
    let is_mixed = types().any(|ty| ty.is_tensor(ir)) && types().any(|ty| ty.is_memref(ir));
    op.require(ir, !is_mixed, "expected to have pure tensor or buffer semantics")?;
    let are_ranked = types().all(|ty| ty.element(ir).is_none() || ty.rank(ir).is_some());
    op.require(ir, are_ranked, "expected ranked operands")?;
    let has_vector_init = op.inits(ir).iter().any(|init| init.ty(ir).is_vector(ir));
    op.require(ir, !has_vector_init, "expected each init to be a tensor or a memref")?;
    let results = op.results(ir).iter().map(|result| result.ty(ir));
    op.require(
        ir,
        results.eq(result_types(ir, op.inits(ir))),
        "expected one result of the same type for each tensor init",
    )
}

fn maps_fit_operands(ir: &Ir, op: Structured, maps: &[AffineMap]) -> Result {
    let operands = op.operands(ir);
    let loops = op.iterator_types(ir).len();
    let complaint =
        format_args!("expected {} indexing maps, one per operand, but found {}", operands.len(), maps.len());
    op.require(ir, maps.len() == operands.len(), complaint)?;
    op.require(ir, loops == 0 || !maps.is_empty(), "has loops but no operand that gives their sizes")?;
    maps.iter().zip(operands).enumerate().try_for_each(|(position, (map, &operand))| {
        op.require(ir, map.symbol_count(ir) == 0, format_args!("unexpected symbols in indexing_map #{position}"))?;
        let complaint =
            format_args!("expected indexing_map #{position} to have {loops} dim(s) to match the number of loops");
        op.require(ir, map.dim_count(ir) == loops, complaint)?;
        let rank = shape_of(ir, operand).len();
        let indices = map.results(ir).len();
        let complaint = format_args!(
            "expected operand rank ({rank}) to match the result rank of indexing_map #{position} ({indices})"
        );
        op.require(ir, rank == indices, complaint)
    })
}

fn indices_stay_in_bounds(ir: &Ir, op: Structured, maps: &[AffineMap]) -> Result {
    let loops: Option<Vec<_>> =
        op.find_loop_sizes(ir, maps).into_iter().map(|source| Some(size_at(ir, source?))).collect();
    let loops = loops.ok_or_else(|| op.error(ir, "has a loop whose size no operand's dimension gives"))?;
    let shapes = op.operands(ir).iter().map(|&operand| shape_of(ir, operand));
    overrun(ir, maps, &loops, shapes).map_or(Ok(()), |complaint| Err(op.error(ir, complaint)))
}

/// How loops of these sizes miss the `shapes` that `maps` index, if they do.
///
/// As MLIR does, this looks only at the first and the last iteration, and only if every loop has a static size.
pub(super) fn overrun<'a>(
    ir: &Ir,
    maps: &[AffineMap],
    loops: &[Extent],
    shapes: impl Iterator<Item = &'a [Extent]>,
) -> Option<String> {
    let last = loops.iter().map(|size| Some(size.fixed().filter(|&size| size > 0)? - 1)).collect::<Option<Vec<_>>>()?;
    let first = vec![0; last.len()];
    maps.iter().zip(shapes).enumerate().find_map(|(position, (map, shape))| {
        map.results(ir).iter().zip(shape).enumerate().find_map(|(dim, (index, size))| {
            let size = size.fixed().filter(|&size| size > 0)?;
            let start = index.evaluate(ir, &first, &[])?;
            let end = index.evaluate(ir, &last, &[])?;
            let needed = start.max(end).saturating_add(1);
            let complaint = |fault: std::fmt::Arguments| {
                Some(format!("needs dimension #{dim} of operand #{position}, of size {size}, {fault}"))
            };
            match index.as_dim(ir) {
                _ if start.min(end) < 0 => complaint(format_args!("at a negative index")),
                Some(_) if needed != size => complaint(format_args!("to have size {needed}")),
                None if needed > size => complaint(format_args!("to have a size of at least {needed}")),
                _ => None,
            }
        })
    })
}

fn arguments_match_operands(ir: &Ir, op: Op) -> Result {
    let arguments = op.regions(ir)[0].arguments(ir);
    let operands = op.operands(ir);
    op.require(ir, arguments.len() == operands.len(), "expected as many block arguments as operands")?;
    let mismatch =
        arguments.iter().zip(operands).position(|(argument, &operand)| argument.ty(ir) != element_type(ir, operand));
    mismatch.map_or(Ok(()), |position| {
        let expected = element_type(ir, operands[position]).to_text(ir);
        Err(op.error(ir, format_args!("expected block argument #{position} to have the element type '{expected}'")))
    })
}

pub(super) fn named(ir: &Ir, op: Op) -> Result {
    if op.regions(ir)[0].entry(ir).is_none() {
        // A builder leaves out the body that it cannot make.
        body::expression(ir, op.def(ir), op.operands(ir), |name| op.attr(ir, name))
            .map_err(|unfit| op.error(ir, unfit))?;
    }
    has_one_block(ir, op)?;
    let row = Row::of(ir, op);
    let op = Structured::of(ir, op);
    let stated_arity = || Elementwise::cast(ir, *op).map(|elementwise| elementwise.kind(ir).arity());
    let inputs = row.body.input_count().or_else(stated_arity).unwrap_or_default();
    let has_operands = op.inputs(ir).len() == inputs && op.inits(ir).len() == 1;
    op.require(ir, has_operands, format_args!("expects {inputs} inputs and 1 output"))?;
    let window_rank = row.indexing.window_rank();
    let fits_window = |attr: &Attr| WindowSteps::decode(ir, *attr).is_none_or(|steps| steps.len() == window_rank);
    let complaint = format_args!("expects {window_rank} strides and {window_rank} dilations");
    op.require(ir, op.properties(ir).iter().flatten().all(fits_window), complaint)?;
    if op.def(ir) == Fill::DEF {
        let fits = op.inputs(ir)[0].ty(ir) == element_type(ir, op.inits(ir)[0]);
        op.require(ir, fits, "expected a scalar of the output's element type")?;
    }
    if named::declares_maps(op.def(ir)) { stated_maps(ir, op, row.indexing) } else { Ok(()) }
}

/// Stated maps may transpose and broadcast the inputs, but leave the op what its name says.
fn stated_maps(ir: &Ir, op: Structured, indexing: Indexing) -> Result {
    let maps = op.indexing_maps(ir);
    op.require(ir, maps.len() == op.operands(ir).len(), "expects one indexing map per operand")?;
    if op.def(ir) == Elementwise::DEF {
        return Ok(());
    }
    let dims: Option<Vec<_>> = maps.iter().map(|map| map.as_projected_permutation(ir)).collect();
    let dims = dims.ok_or_else(|| op.error(ir, "expects indexing maps that are projected permutations"))?;
    if op.def(ir) == Contract::DEF {
        let lhs = &dims[0];
        let rhs = &dims[1];
        let output = &dims[2];
        let is_summed = |dim: &usize| !output.contains(dim);
        op.require(ir, lhs.iter().any(is_summed), "expects at least one contracting dimension")?;
        let is_shared = |dim: &usize| lhs.contains(dim) && rhs.contains(dim);
        let are_shared = lhs.iter().chain(rhs).filter(|dim| is_summed(dim)).all(is_shared);
        return op.require(ir, are_shared, "expects each contracting dimension in both inputs");
    }
    let defaults = indexing.maps(ir, op.operands(ir), |_| None);
    let summed = defaults[0].dim_count(ir) - 1;
    let transposed = defaults[2].with_results(ir, defaults[2].results(ir).iter().rev().copied());
    let has_output = maps[2] == defaults[2] || op.def(ir) == Matmul::DEF && maps[2] == transposed;
    op.require(ir, has_output, "expects the default indexing map for its output")?;
    let fits = |input: usize| {
        dims[input].contains(&summed) && dims[input].iter().all(|&dim| defaults[input].uses_dim(ir, dim))
    };
    op.require(ir, fits(0) && fits(1), "expects each input's map to transpose or broadcast its default dimensions")
}

fn all_have_shape(ir: &Ir, values: &[Value], shape: &[Extent]) -> bool {
    values.iter().all(|&value| shape_of(ir, value) == shape)
}

pub(super) fn map(ir: &Ir, map: Map) -> Result {
    arguments_match_operands(ir, *map)?;
    let fits = all_have_shape(ir, map.inputs(ir), shape_of(ir, map.init(ir)));
    map.require(ir, fits, "expected the shape of each input to match that of the output")
}

/// Checks that `small` is `large` without the dimensions `dropped`.
fn drops_dimensions(ir: &Ir, op: Op, large: &[Extent], dropped: &[i64], small: &[Extent]) -> Result {
    let in_range = dropped.iter().all(|&dim| (0..large.len() as i64).contains(&dim));
    op.require(ir, in_range, format_args!("expects dimensions from 0 to below {}", large.len()))?;
    let kept = large.iter().zip(0..).filter(|(_, dim)| !dropped.contains(dim)).map(|(size, _)| size);
    let fits = small.len() + dropped.len() == large.len() && kept.eq(small);
    op.require(ir, fits, "expects the shapes of its input and its init to differ by just the listed dimensions")
}

pub(super) fn reduce(ir: &Ir, reduce: Reduce) -> Result {
    let inputs = reduce.inputs(ir);
    let inits = reduce.inits(ir);
    let dimensions = reduce.dimensions(ir);
    reduce.require(ir, !inputs.is_empty(), "expects at least one input")?;
    reduce.require(ir, dimensions.is_sorted_by(|a, b| a < b), "expects 'dimensions' in increasing order")?;
    let input = shape_of(ir, inputs[0]);
    let init = shape_of(ir, inits[0]);
    reduce.require(ir, all_have_shape(ir, inputs, input), "expects all inputs to have the same shapes")?;
    reduce.require(ir, all_have_shape(ir, inits, init), "expects all outputs to have the same shapes")?;
    drops_dimensions(ir, *reduce, input, dimensions, init)?;
    arguments_match_operands(ir, *reduce)
}

pub(super) fn broadcast(ir: &Ir, broadcast: Broadcast) -> Result {
    let input = shape_of(ir, broadcast.input(ir));
    let init = shape_of(ir, broadcast.init(ir));
    drops_dimensions(ir, *broadcast, init, broadcast.dimensions(ir), input)
}

pub(super) fn transpose(ir: &Ir, transpose: Transpose) -> Result {
    let input = shape_of(ir, transpose.input(ir));
    let init = shape_of(ir, transpose.init(ir));
    let mut sorted = transpose.permutation(ir).to_vec();
    sorted.sort_unstable();
    let complaint = format_args!("permutation is not valid for an input of rank {}", input.len());
    transpose.require(ir, sorted.into_iter().eq(0..input.len() as i64), complaint)?;
    let permuted = transpose.permutation(ir).iter().map(|&dim| &input[dim as usize]);
    transpose.require(ir, permuted.eq(init), "expects the init to have the permuted shape of the input")
}

fn structured_parent(ir: &Ir, op: Op) -> Result<Structured> {
    let parent = op.parent(ir).and_then(|parent| Structured::cast(ir, parent));
    parent.ok_or_else(|| op.error(ir, "expected parent op with LinalgOp interface"))
}

pub(super) fn yielded(ir: &Ir, terminator: Yield) -> Result {
    let values = terminator.values(ir);
    let inits = structured_parent(ir, *terminator)?.inits(ir);
    let complaint = format_args!("expected {} values, one for each init, but found {}", inits.len(), values.len());
    terminator.require(ir, values.len() == inits.len(), complaint)?;
    let mismatch = values.iter().zip(inits).find(|&(value, &init)| value.ty(ir) != element_type(ir, init));
    mismatch.map_or(Ok(()), |(value, &init)| {
        let found = value.ty(ir).to_text(ir);
        let expected = element_type(ir, init).to_text(ir);
        Err(terminator.error(ir, format_args!("yields '{found}' for an init whose element type is '{expected}'")))
    })
}

pub(super) fn index(ir: &Ir, index: Index) -> Result {
    let dim = index.dim(ir);
    let loops = structured_parent(ir, *index)?.iterator_types(ir).len();
    index.require(
        ir,
        (0..loops as i64).contains(&dim),
        format_args!("expected dim ({dim}) to be one of the {loops} loops"),
    )
}
