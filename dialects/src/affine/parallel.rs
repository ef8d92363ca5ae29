//! The loop whose iterations are independent.

use tessir_ir_core::define::*;
use tessir_ir_core::{
    Attr, Brackets, Builder, Changed, Context, EntryArguments, Extent, Ir, OpState, Parser, Printer, Result,
    Terminator, Type, Value,
};

use super::for_loop::{parse_induction_variable, parse_step};
use super::role::verify_operands;
use super::scalar::Extremum;
use super::syntax::print_loop_results;
use super::{AppliedMap, Composer, LoopRange, Yield};
use crate::arith::AtomicRmwKind;
use crate::arrays::{I64ArrayAttr, array_property};

op! {
    list OPS;

    /// Runs its body for each point of a box, in any order, and reduces the yielded values.
    Parallel = "affine.parallel" {
        operands { bound_operands: Variadic<Index> }
        results { reduced: Variadic<Any> }
        attributes {
            reductions: ReductionsAttr,
            lower_map as "lowerBoundsMap": AffineMapAttr,
            lower_groups as "lowerBoundsGroups": GroupSizesAttr,
            upper_map as "upperBoundsMap": AffineMapAttr,
            upper_groups as "upperBoundsGroups": GroupSizesAttr,
            steps: I64ArrayAttr,
        }
        regions { body: SingleBlock }
        traits [RecursiveEffects, AllocationScope, AffineOperands]
        parse parse;
        print print;
        verify verify;
        canonicalize canonicalize;
        speculatable |ir: &Ir, parallel: Parallel| parallel.ranges(ir).iter().all(|range| range.is_total(ir));
        terminator Yield::DEF;
    }
}

array_property! {
    /// How each result is reduced.
    ReductionsAttr: [AtomicRmwKind => AtomicRmwKind], "array of reduction kinds"
}

/// How many results of a bounds map belong to each induction variable.
pub struct GroupSizesAttr;

/// A splat can claim any length, and decoding it must not take that long.
const MAX_INDUCTION_VARS: usize = 1 << 20;

impl Property for GroupSizesAttr {
    type Value<'a> = Vec<usize>;
    const SUMMARY: &'static str = "32-bit signless integer elements attribute";

    fn decode(cx: &Context, attr: Attr) -> Option<Vec<usize>> {
        let sizes = attr.as_elements(cx).filter(|sizes| sizes.len() <= MAX_INDUCTION_VARS)?;
        (0..sizes.len()).map(|index| I32Attr::decode(cx, sizes.attr_at(index)?)?.try_into().ok()).collect()
    }

    fn encode(cx: &Context, sizes: Vec<usize>) -> Attr {
        let ty = cx.tensor_type(&[Extent::new(sizes.len() as i64)], Type::I32);
        let bytes = sizes.iter().flat_map(|&size| (size as u32).to_le_bytes()).collect();
        cx.dense_attr_from_bytes(ty, bytes).expect("there are four bytes for each element")
    }
}

impl Parallel {
    /// The induction variables.
    pub fn induction_variables(self, ir: &Ir) -> &[Value] {
        self.body(ir).arguments(ir)
    }

    /// The range of each induction variable.
    pub fn ranges(self, ir: &Ir) -> Vec<LoopRange> {
        let (lower, upper) = self.bound_operands(ir).split_at(self.lower_map(ir).input_count(ir));
        let lower = split_groups(ir, &AppliedMap::new(self.lower_map(ir), lower), &self.lower_groups(ir));
        let upper = split_groups(ir, &AppliedMap::new(self.upper_map(ir), upper), &self.upper_groups(ir));
        let ranges = lower.into_iter().zip(upper).zip(self.steps(ir));
        ranges.map(|((lower, upper), step)| LoopRange::new(lower, upper, step)).collect()
    }

    /// Sets the range of each induction variable.
    pub fn set_ranges(self, ir: &mut Ir, ranges: &[LoopRange]) {
        let (operands, attributes) = encode_ranges(ir, ranges);
        ir.set_operands(self, &operands);
        for (name, attr) in attributes {
            ir.set_attr(self, name, attr);
        }
    }
}

fn split_groups(cx: &Context, bounds: &AppliedMap, sizes: &[usize]) -> Vec<AppliedMap> {
    let mut results = bounds.results(cx).iter().copied();
    sizes.iter().map(|&size| bounds.with_results(cx, results.by_ref().take(size))).collect()
}

fn join_groups<'a>(cx: &Context, groups: impl Iterator<Item = &'a AppliedMap>) -> (AppliedMap, Attr) {
    let mut composer = Composer::new();
    let groups: Vec<_> = groups.map(|group| composer.import_verbatim(cx, group)).collect();
    let sizes = GroupSizesAttr::encode(cx, groups.iter().map(Vec::len).collect());
    (composer.finish_verbatim(cx, groups.concat()), sizes)
}

fn encode_ranges(cx: &Context, ranges: &[LoopRange]) -> (Vec<Value>, [(&'static str, Attr); 5]) {
    let (lower, lower_sizes) = join_groups(cx, ranges.iter().map(|range| &range.lower));
    let (upper, upper_sizes) = join_groups(cx, ranges.iter().map(|range| &range.upper));
    let attributes = [
        ("lowerBoundsMap", lower.map().into()),
        ("lowerBoundsGroups", lower_sizes),
        ("upperBoundsMap", upper.map().into()),
        ("upperBoundsGroups", upper_sizes),
        ("steps", I64ArrayAttr::encode(cx, ranges.iter().map(|range| range.step).collect())),
    ];
    ([lower.operands(), upper.operands()].concat(), attributes)
}

fn parse(p: &mut Parser<'_>, state: &mut OpState) -> Result {
    let cx = p.context();
    let arguments: Vec<_> = p.list(Brackets::Round, parse_induction_variable)?;
    p.expect("=")?;
    let lower: Vec<_> = p.list(Brackets::Round, |p| parse_bound(p, Extremum::Greatest))?;
    p.expect("to")?;
    let upper: Vec<_> = p.list(Brackets::Round, |p| parse_bound(p, Extremum::Least))?;
    let steps = if p.eat("step") { p.list(Brackets::Round, parse_step)? } else { vec![1; arguments.len()] };
    if [lower.len(), upper.len(), steps.len()] != [arguments.len(); 3] {
        return Err(p.op_error(COUNT_MISMATCH));
    }
    let ranges =
        lower.into_iter().zip(upper).zip(steps).map(|((lower, upper), step)| LoopRange::new(lower, upper, step));
    let (operands, attributes) = encode_ranges(cx, &ranges.collect::<Vec<_>>());
    for (name, attr) in attributes {
        state.set_attr(cx, name, attr);
    }
    let reductions = if p.eat("reduce") { p.list(Brackets::Round, parse_reduction)? } else { Vec::new() };
    state.set_attr(cx, "reductions", ReductionsAttr::encode(cx, reductions)).add_operands(&operands);
    state.add_results(&p.optional_arrow_types()?).add_region(p.region(&arguments)?);
    p.attr_dict(state)
}

const COUNT_MISMATCH: &str = "the numbers of induction variables, lower bounds, upper bounds and steps must match";

fn parse_bound(p: &mut Parser<'_>, extremum: Extremum) -> Result<AppliedMap> {
    let (map, operands) =
        if p.eat(extremum.keyword()) { p.affine_exprs_of_values(Brackets::Round)? } else { p.affine_expr_of_values()? };
    Ok(AppliedMap::new(map, &operands))
}

fn parse_reduction(p: &mut Parser<'_>) -> Result<AtomicRmwKind> {
    let start = p.mark();
    let keyword = String::from_utf8_lossy(&p.string()?).into_owned();
    AtomicRmwKind::from_keyword(&keyword)
        .ok_or_else(|| p.error_at(start, format!("invalid reduction value: {keyword:?}")))
}

fn print(p: &mut Printer<'_>, ir: &Ir, parallel: Parallel) {
    let ranges = parallel.ranges(ir);
    p.text(" (").values(parallel.induction_variables(ir)).text(") = (");
    p.separated(&ranges, |p, range| print_bound(p, ir, &range.lower, Extremum::Greatest)).text(") to (");
    p.separated(&ranges, |p, range| print_bound(p, ir, &range.upper, Extremum::Least)).text(")");
    if ranges.iter().any(|range| range.step != 1) {
        p.text(" step (").separated(&ranges, |p, range| p.integer(range.step)).text(")");
    }
    if !parallel.reduced(ir).is_empty() {
        p.text(" reduce (").separated(parallel.reductions(ir), |p, kind| p.string(kind.keyword().as_bytes())).text(")");
        print_loop_results(p, parallel.reduced(ir));
    }
    p.text(" ").region(parallel.regions(ir)[0], EntryArguments::Hidden, Terminator::Implicit);
    let elided = ["reductions", "lowerBoundsMap", "lowerBoundsGroups", "upperBoundsMap", "upperBoundsGroups", "steps"];
    p.attr_dict(parallel, &elided);
}

fn print_bound<'p, 'a>(p: &'p mut Printer<'a>, ir: &Ir, bound: &AppliedMap, extremum: Extremum) -> &'p mut Printer<'a> {
    if bound.results(ir).len() == 1 {
        return p.affine_exprs_of_values(bound.map(), bound.operands());
    }
    p.text(extremum.keyword()).text("(").affine_exprs_of_values(bound.map(), bound.operands()).text(")")
}

fn verify(ir: &Ir, parallel: Parallel) -> Result {
    let variables = parallel.induction_variables(ir);
    let steps = parallel.steps(ir);
    parallel.require(ir, steps.len() == variables.len(), COUNT_MISMATCH)?;
    parallel.require(ir, steps.iter().all(|&step| step > 0), "expected steps to be positive integers")?;
    let are_indices = variables.iter().all(|variable| variable.ty(ir) == Type::INDEX);
    parallel.require(ir, are_indices, "expected induction variables of index type")?;
    let lower_map = parallel.lower_map(ir);
    let operands = parallel.bound_operands(ir);
    let (lower, upper) = operands.split_at(lower_map.input_count(ir).min(operands.len()));
    for (map, sizes, operands) in
        [(lower_map, parallel.lower_groups(ir), lower), (parallel.upper_map(ir), parallel.upper_groups(ir), upper)]
    {
        parallel.require(ir, sizes.len() == variables.len(), COUNT_MISMATCH)?;
        parallel.require(ir, !sizes.contains(&0), "expected each bound to have at least one result")?;
        let covers = sizes.iter().sum::<usize>() == map.results(ir).len();
        parallel.require(ir, covers, "expected the groups of a bounds map to cover its results")?;
        verify_operands(ir, *parallel, map, operands)?;
    }
    let reductions = parallel.reductions(ir);
    let results = parallel.reduced(ir);
    parallel.require(ir, reductions.len() == results.len(), "a reduction must be specified for each output")?;
    let fit = reductions.iter().zip(results).all(|(kind, result)| kind.accepts(ir, result.ty(ir)));
    parallel.require(ir, fit, "result type cannot match reduction attribute")
}

fn canonicalize(builder: &mut Builder<'_>, parallel: Parallel) -> Option<Changed> {
    let simpler: Vec<_> = parallel.ranges(builder).iter().map(|range| range.simplified(builder)).collect();
    let (operands, attributes) = encode_ranges(builder, &simpler);
    let is_same = attributes.iter().all(|&(name, attr)| parallel.attr(builder, name) == Some(attr));
    if is_same && operands == parallel.bound_operands(builder) {
        return None;
    }
    parallel.set_ranges(builder, &simpler);
    Some(Changed)
}
