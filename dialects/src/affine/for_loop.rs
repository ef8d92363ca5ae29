//! The sequential loop, and the terminator of all affine regions.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::define::*;
use tessir_ir_core::{
    Argument, Block, Builder, Changed, Context, EntryArguments, InsertPoint, Ir, OpState, Parser, Printer, Result,
    Terminator, Type, Value,
};

use super::role::verify_operands;
use super::scalar::Extremum;
use super::syntax::{parse_applied, print_applied, print_loop_results};
use super::{AppliedMap, LoopRange};
use crate::interfaces::retain_results;
use crate::typing::have_same_types;

op! {
    list OPS;

    /// Runs its body for each index of a range, and carries values from one iteration to the next.
    For = "affine.for" {
        operands { lower_operands: Variadic<Index>, upper_operands: Variadic<Index>, inits: Variadic<Any> }
        results { finals: Variadic<Any> }
        attributes {
            lower_map as "lowerBoundMap": AffineMapAttr,
            upper_map as "upperBoundMap": AffineMapAttr,
            step: IndexAttr,
        }
        regions { body: SingleBlock }
        traits [RecursiveEffects, AllocationScope, AffineOperands]
        parse parse;
        print print;
        verify verify;
        canonicalize canonicalize;
        speculatable |ir: &Ir, for_op: For| for_op.range(ir).is_total(ir);
        terminator Yield::DEF;
    }

    /// Ends an affine region, and hands values to the op around it.
    Yield = "affine.yield" {
        operands { values: Variadic<Any> }
        traits [Pure, Terminator, ReturnLike]
        syntax "attr-dict ($values^ `:` type($values))?";
        verify verify_yield;
        parent &["affine.for", "affine.if", "affine.parallel"];
    }
}

impl For {
    /// Makes a loop whose body yields the carried values unchanged. Fill it through [`Builder::inside`].
    pub fn create(builder: &mut Builder<'_>, range: &LoopRange, inits: &[Value]) -> Self {
        let LoopRange { lower, upper, step } = range;
        let types = builder.types_of(inits);
        let for_op =
            Self::build(builder, lower.operands(), upper.operands(), inits, lower.map(), upper.map(), *step, &types);
        let region = for_op.regions(builder)[0];
        let location = builder.location();
        let body = builder.append_block(region, &[&[Type::INDEX], &*types].concat(), location);
        let carried = for_op.iter_args(builder).to_vec();
        Yield::build(&mut builder.inside(body), &carried);
        for_op
    }

    /// The induction variable.
    pub fn induction_variable(self, ir: &Ir) -> Value {
        self.body(ir).arguments(ir)[0]
    }

    /// The carried values as an iteration sees them.
    pub fn iter_args(self, ir: &Ir) -> &[Value] {
        &self.body(ir).arguments(ir)[1..]
    }

    /// The body's terminator, whose operands the next iteration gets.
    pub fn terminator(self, ir: &Ir) -> Yield {
        Yield::ending(ir, self.body(ir))
    }

    /// The lower bounds, of which the greatest counts.
    pub fn lower(self, ir: &Ir) -> AppliedMap {
        AppliedMap::new(self.lower_map(ir), self.lower_operands(ir))
    }

    /// The upper bounds, of which the least counts.
    pub fn upper(self, ir: &Ir) -> AppliedMap {
        AppliedMap::new(self.upper_map(ir), self.upper_operands(ir))
    }

    /// The bounds and the step.
    pub fn range(self, ir: &Ir) -> LoopRange {
        LoopRange::new(self.lower(ir), self.upper(ir), self.step(ir))
    }

    /// Sets the bounds and the step.
    pub fn set_range(self, ir: &mut Ir, range: &LoopRange) {
        ir.set_operand_group(self, "lower_operands", range.lower.operands());
        ir.set_operand_group(self, "upper_operands", range.upper.operands());
        ir.set_attr(self, "lowerBoundMap", Some(range.lower.map().into()));
        ir.set_attr(self, "upperBoundMap", Some(range.upper.map().into()));
        ir.set_attr(self, "step", ir.index_attr(range.step));
    }

    /// Replaces a loop that runs exactly once with its body.
    pub fn promote_single_iteration(self, ir: &mut Ir) -> Option<Changed> {
        if self.range(ir).trip_count(ir) != Some(1) {
            return None;
        }
        let lower = self.lower(ir);
        let induction_variable = self.induction_variable(ir);
        if induction_variable.is_used(ir) {
            // An `affine.max` of dimensions is no valid dimension, so the subscripts in the body could not use it.
            let lower = Extremum::Greatest.simplify(ir, &lower);
            if lower.results(ir).len() != 1 {
                return None;
            }
            let first = lower.build_result(&mut Builder::before(ir, self), 0);
            ir.replace_uses(induction_variable, first);
        }
        self.replace_with_iteration(ir, induction_variable);
        Some(Changed)
    }

    /// Replaces the loop with one run of its body, in which the induction variable is `value`.
    pub fn replace_with_iteration(self, ir: &mut Ir, value: Value) {
        let arguments = [&[value], self.inits(ir)].concat();
        self.terminator(ir).replace_parent_with_block(ir, &arguments);
    }
}

impl Yield {
    /// The terminator of a block of an affine op.
    pub fn ending(ir: &Ir, block: Block) -> Self {
        block.last_op(ir).and_then(|last| Self::cast(ir, last)).expect("an affine region ends in `affine.yield`")
    }

    /// Puts the ops before this one in place of its parent, whose results become the yielded values.
    pub(super) fn replace_parent_with_block(self, ir: &mut Ir, arguments: &[Value]) {
        let (block, parent) = self.block(ir).zip(self.parent(ir)).expect("a terminator has a parent");
        ir.inline_block(block, InsertPoint::Before(parent), arguments);
        let yielded = self.values(ir).to_vec();
        ir.replace(parent, &yielded);
        ir.erase(self);
    }
}

fn parse(p: &mut Parser<'_>, state: &mut OpState) -> Result {
    let cx = p.context();
    let mut arguments = vec![parse_induction_variable(p)?];
    p.expect("=")?;
    let (lower_map, lower_operands) = parse_bound(p, Extremum::Greatest)?;
    p.expect("to")?;
    let (upper_map, upper_operands) = parse_bound(p, Extremum::Least)?;
    let step = if p.eat("step") { parse_step(p)? } else { 1 };
    let mut inits = Vec::new();
    if p.eat("iter_args") {
        let (names, operands) = p.assignments()?;
        p.expect("->")?;
        let types = p.result_types()?;
        if types.len() != names.len() {
            return Err(p.op_error("mismatch between the number of loop-carried values and results"));
        }
        inits = p.resolve_each(&operands, &types)?;
        arguments.extend(names.iter().zip(&types).map(|(&name, &ty)| Argument::new(name, ty)));
        state.add_results(&types);
    }
    state.add_operands(&lower_operands).add_operands(&upper_operands).add_operands(&inits);
    state.set_attr(cx, "lowerBoundMap", lower_map.into()).set_attr(cx, "upperBoundMap", upper_map.into());
    state.set_attr(cx, "step", cx.index_attr(step)).add_region(p.region(&arguments)?);
    p.attr_dict(state)
}

pub(super) fn parse_induction_variable(p: &mut Parser<'_>) -> Result<Argument> {
    let name = p.value_name()?;
    p.with_location(Argument::new(name, Type::INDEX))
}

pub(super) fn parse_step(p: &mut Parser<'_>) -> Result<i64> {
    let start = p.mark();
    let step = p.integer()?;
    if step > 0 { Ok(step) } else { Err(p.error_at(start, "expected step to be a positive integer")) }
}

fn parse_bound(p: &mut Parser<'_>, extremum: Extremum) -> Result<(AffineMap, Vec<Value>)> {
    let cx = p.context();
    let keyword = extremum.keyword();
    let has_keyword = p.eat(keyword);
    let start = p.mark();
    if p.is_at_operand() {
        let operand = p.operand()?;
        return Ok((cx.affine_map(0, 1, [cx.symbol_expr(0)]), vec![p.resolve(operand, Type::INDEX)?]));
    }
    if let Some(constant) = p.optional_integer()? {
        return Ok((cx.constant_map(constant), Vec::new()));
    }
    let (map, operands) = parse_applied(p)?;
    if map.results(cx).len() > 1 && !has_keyword {
        return Err(
            p.error_at(start, format!("loop bound affine map with multiple results requires '{keyword}' prefix"))
        );
    }
    Ok((map, operands))
}

fn print(p: &mut Printer<'_>, ir: &Ir, for_op: For) {
    p.text(" ").value(for_op.induction_variable(ir)).location_of_argument(for_op.induction_variable(ir)).text(" = ");
    print_bound(p, ir, for_op.lower_map(ir), for_op.lower_operands(ir), Extremum::Greatest);
    print_bound(p.text(" to "), ir, for_op.upper_map(ir), for_op.upper_operands(ir), Extremum::Least);
    if for_op.step(ir) != 1 {
        p.text(" step ").integer(for_op.step(ir));
    }
    if !for_op.inits(ir).is_empty() {
        print_loop_results(p.text(" iter_args").assignments(for_op.iter_args(ir), for_op.inits(ir)), for_op.finals(ir));
    }
    p.text(" ").region(for_op.regions(ir)[0], EntryArguments::Hidden, Terminator::Implicit);
    p.attr_dict(for_op, &["lowerBoundMap", "upperBoundMap", "step", "operandSegmentSizes"]);
}

fn print_bound(p: &mut Printer<'_>, cx: &Context, map: AffineMap, operands: &[Value], extremum: Extremum) {
    match (map.results(cx), operands, map.as_constant(cx)) {
        (_, [], Some(constant)) => _ = p.integer(constant),
        ([only], &[operand], _) if only.as_symbol(cx).is_some() => _ = p.value(operand),
        ([_], ..) => print_applied(p, cx, map, operands),
        _ => print_applied(p.text(extremum.keyword()).text(" "), cx, map, operands),
    }
}

fn verify(ir: &Ir, for_op: For) -> Result {
    let has_index = for_op.body(ir).arguments(ir).first().is_some_and(|first| first.ty(ir) == Type::INDEX);
    for_op.require(ir, has_index, "expected body to have a single index argument for the induction variable")?;
    for_op.require(ir, for_op.step(ir) > 0, "expected step to be a positive integer")?;
    for (map, operands) in
        [(for_op.lower_map(ir), for_op.lower_operands(ir)), (for_op.upper_map(ir), for_op.upper_operands(ir))]
    {
        verify_operands(ir, *for_op, map, operands)?;
        for_op.require(ir, !map.results(ir).is_empty(), "expected each bound map to have at least one result")?;
    }
    let finals = for_op.finals(ir);
    let inits_fit = have_same_types(ir, for_op.inits(ir), finals);
    for_op.require(ir, inits_fit, "mismatch between the loop-carried values and the results")?;
    let arguments_fit = have_same_types(ir, for_op.iter_args(ir), finals);
    for_op.require(ir, arguments_fit, "mismatch between the basic block args and the results")
}

fn verify_yield(ir: &Ir, terminator: Yield) -> Result {
    let values = terminator.values(ir);
    let results = terminator.parent(ir).map_or(&[][..], |parent| parent.results(ir));
    let message = "parent of yield must have same number of results as the yield operands";
    terminator.require(ir, values.len() == results.len(), message)?;
    terminator.require(ir, have_same_types(ir, values, results), "types mismatch between yield op and its parent")
}

fn canonicalize(builder: &mut Builder<'_>, for_op: For) -> Option<Changed> {
    let range = for_op.range(builder);
    let simpler = range.simplified(builder);
    if simpler != range {
        for_op.set_range(builder, &simpler);
        return Some(Changed);
    }
    let (least, most) = range.trip_count_bounds(builder);
    if most == Some(0) {
        let inits = for_op.inits(builder).to_vec();
        builder.replace(for_op, &inits);
        return Some(Changed);
    }
    if for_op.body(builder).ops_before_terminator(builder).next().is_none() && most == Some(1) {
        return for_op.promote_single_iteration(builder);
    }
    forward_invariant_values(builder, for_op, least).or_else(|| drop_unused_values(builder, for_op))
}

/// Stops carrying the values that neither an iteration nor anything after the loop uses.
fn drop_unused_values(ir: &mut Ir, for_op: For) -> Option<Changed> {
    let pairs = for_op.iter_args(ir).iter().zip(for_op.finals(ir));
    let is_used: Vec<_> = pairs.map(|(argument, result)| argument.is_used(ir) || result.is_used(ir)).collect();
    if !is_used.contains(&false) {
        return None;
    }
    let used =
        |values: &[Value]| -> Vec<_> { (0..values.len()).filter(|&at| is_used[at]).map(|at| values[at]).collect() };
    let terminator = for_op.terminator(ir);
    let body = for_op.body(ir);
    ir.set_operands(terminator, &used(terminator.values(ir)));
    ir.set_operand_group(for_op, "inits", &used(for_op.inits(ir)));
    ir.retain_arguments(body, |position| position == 0 || is_used[position - 1]);
    retain_results(ir, *for_op, |position| is_used[position]);
    Some(Changed)
}

/// Replaces the carried values that never change, and the results that are yielded from outside the loop.
fn forward_invariant_values(ir: &mut Ir, for_op: For, least_trips: u64) -> Option<Changed> {
    let mut replacements = Vec::new();
    for (position, &yielded) in for_op.terminator(ir).values(ir).iter().enumerate() {
        let init = for_op.inits(ir)[position];
        let argument = for_op.iter_args(ir)[position];
        let result = for_op.finals(ir)[position];
        if yielded == init || yielded == argument {
            replacements.extend([(argument, init), (result, init)]);
        } else if least_trips > 0 && yielded.block(ir) != Some(for_op.body(ir)) {
            replacements.push((result, yielded));
        }
    }
    replacements.retain(|(old, _)| old.is_used(ir));
    replacements.iter().for_each(|&(old, new)| ir.replace_uses(old, new));
    (!replacements.is_empty()).then_some(Changed)
}
