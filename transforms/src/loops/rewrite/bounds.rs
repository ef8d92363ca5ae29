//! Arithmetic on the bounds of loops.

use tessir_dialects::affine::{AppliedMap, Composer, For, LoopRange};
use tessir_ir_core::affine::AffineExpr;
use tessir_ir_core::{Ir, Mapping, Value};

/// One end of the values that something takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extreme {
    Least,
    Greatest,
}

/// `value + offset`.
pub(crate) fn at(ir: &Ir, value: Value, offset: i64) -> AppliedMap {
    plus(ir, &AppliedMap::identity(ir, &[value]), offset)
}

/// Each result of `bounds`, plus `offset`.
pub(crate) fn plus(ir: &Ir, bounds: &AppliedMap, offset: i64) -> AppliedMap {
    combined(ir, bounds, &AppliedMap::constant(ir, offset), |bound, offset| bound.add(ir, offset))
}

/// Each result of `upper` less each of `lower`.
pub(crate) fn differences(ir: &Ir, upper: &AppliedMap, lower: &AppliedMap) -> AppliedMap {
    combined(ir, upper, lower, |upper, lower| upper.sub(ir, lower))
}

/// `combine` of each result of `a` with each of `b`.
pub(crate) fn combined(
    ir: &Ir,
    a: &AppliedMap,
    b: &AppliedMap,
    combine: impl Fn(AffineExpr, AffineExpr) -> AffineExpr,
) -> AppliedMap {
    let mut composer = Composer::new();
    let own = composer.import(ir, a);
    let theirs = composer.import(ir, b);
    let pairs = own.iter().flat_map(|&own| theirs.iter().map(move |&other| (own, other)));
    composer.finish(ir, pairs.map(|(own, other)| combine(own, other)))
}

/// All results of `parts`, each once.
pub(crate) fn joined<'a>(ir: &Ir, parts: impl IntoIterator<Item = &'a AppliedMap>) -> AppliedMap {
    let mut composer = Composer::new();
    let mut results = Vec::new();
    for result in parts.into_iter().flat_map(|part| composer.import(ir, part)) {
        if !results.contains(&result) {
            results.push(result);
        }
    }
    composer.finish(ir, results)
}

/// All results of `parts`, in order.
pub(crate) fn listed(ir: &Ir, parts: &[AppliedMap]) -> AppliedMap {
    let mut composer = Composer::new();
    let results: Vec<_> = parts.iter().flat_map(|part| composer.import(ir, part)).collect();
    composer.finish(ir, results)
}

/// `applied` with other operands.
pub(crate) fn mapped(applied: &AppliedMap, mapping: &Mapping) -> AppliedMap {
    let operands: Vec<Value> = applied.operands().iter().map(|&operand| mapping.apply(operand)).collect();
    AppliedMap::new(applied.map(), &operands)
}

/// The range of `for_loop` with other operands.
pub(crate) fn mapped_range(ir: &Ir, for_loop: For, mapping: &Mapping) -> LoopRange {
    LoopRange::new(mapped(&for_loop.lower(ir), mapping), mapped(&for_loop.upper(ir), mapping), for_loop.step(ir))
}

/// By how much each result of `map` grows when `variable` grows by 1, if that is constant.
pub(crate) fn slopes(ir: &Ir, map: &AppliedMap, variable: Value) -> Option<Vec<i64>> {
    let map = map.composed(ir);
    let (dims, symbols) = map.dims_and_symbols(ir);
    let stepped = |(position, &dim): (usize, &Value)| ir.dim_expr(position).add(ir, i64::from(dim == variable));
    let dims: Vec<_> = dims.iter().enumerate().map(stepped).collect();
    let symbols: Vec<_> = (0..symbols.len()).map(|position| ir.symbol_expr(position)).collect();
    let slope =
        |&result: &AffineExpr| result.substitute(ir, &dims, &symbols).sub(ir, result).simplify(ir).as_constant(ir);
    map.results(ir).iter().map(slope).collect()
}

/// `map`, which is composed, with the only result of `value` in place of `variable`.
pub(crate) fn substituted(ir: &Ir, map: &AppliedMap, variable: Value, value: &AppliedMap) -> AppliedMap {
    let mut composer = Composer::new();
    let replacement = composer.import(ir, value)[0];
    let (dims, symbols) = map.dims_and_symbols(ir);
    let dims: Vec<_> =
        dims.iter().map(|&dim| if dim == variable { replacement } else { composer.value(ir, dim) }).collect();
    let symbols: Vec<_> = symbols.iter().map(|&symbol| composer.symbol(ir, symbol)).collect();
    composer.finish(ir, map.results(ir).iter().map(|result| result.substitute(ir, &dims, &symbols)))
}

/// Whether a result of `map` changes with `variable`.
pub(crate) fn depends_on(ir: &Ir, map: &AppliedMap, variable: Value) -> bool {
    map.composed(ir).operands().contains(&variable)
}

/// Whether a bound of `inner` changes with the variable of `outer`.
pub(crate) fn is_triangular(ir: &Ir, inner: For, outer: For) -> bool {
    [inner.lower(ir), inner.upper(ir)].iter().any(|bounds| depends_on(ir, bounds, outer.induction_variable(ir)))
}

/// The extreme of each result of `map` while `variable` runs from the only result of `first` to `reach` beyond.
pub(crate) fn extreme(
    ir: &Ir,
    map: &AppliedMap,
    wanted: Extreme,
    variable: Value,
    first: &AppliedMap,
    reach: i64,
) -> Option<AppliedMap> {
    let slopes = slopes(ir, map, variable)?;
    let mut composer = Composer::new();
    let results = composer.import(ir, map);
    let to_first = composer.import(ir, first)[0].sub(ir, composer.value(ir, variable));
    let at_extreme = |(result, slope): (AffineExpr, i64)| {
        let is_at_end = (slope > 0) == (wanted == Extreme::Greatest);
        let rise = slope.checked_mul(if is_at_end { reach } else { 0 })?;
        Some(result.add(ir, to_first.mul(ir, slope)).add(ir, rise))
    };
    let extremes: Vec<_> = results.into_iter().zip(slopes).map(at_extreme).collect::<Option<_>>()?;
    let extremes = composer.finish(ir, extremes);
    (!extremes.operands().contains(&variable)).then_some(extremes)
}
