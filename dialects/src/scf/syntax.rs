//! The custom forms of the ops that hold regions.

use tessir_ir_core::{
    Argument, Attr, Brackets, EntryArguments, Ir, Op, OpState, Operand, Parser, Printer, Region, Result, Terminator,
    Type, Value,
};

use super::{ExecuteRegion, For, Forall, If, InParallel, IndexSwitch, Parallel, While};
use crate::geometry::Mixed;

/// Values that a loop carries: `(%name = %init, ...) -> (types)`.
#[derive(Default)]
struct Carried {
    names: Vec<Operand>,
    inits: Vec<Operand>,
    types: Vec<Type>,
}

impl Carried {
    /// Reads them if `keyword` comes next.
    fn parse_after(p: &mut Parser, keyword: &str) -> Result<Self> {
        if !p.eat(keyword) {
            return Ok(Self::default());
        }
        let (names, inits) = p.assignments()?;
        p.expect("->")?;
        Ok(Self { names, inits, types: p.result_types()? })
    }

    /// Adds the initial values and the results to `state`, and returns the block arguments.
    fn add_to(&self, p: &mut Parser, state: &mut OpState) -> Result<Vec<Argument>> {
        if self.inits.len() != self.types.len() {
            return Err(p.op_error("mismatch in number of loop-carried values and defined values"));
        }
        state.add_operands(&p.resolve_each(&self.inits, &self.types)?).add_results(&self.types);
        Ok(typed_arguments(&self.names, &self.types))
    }
}

fn print_carried(p: &mut Printer, keyword: &str, arguments: &[Value], inits: &[Value]) {
    if !inits.is_empty() {
        p.text(keyword).assignments(arguments, inits).text(" -> (").types_of(inits).text(")");
    }
}

fn typed_arguments(names: &[Operand], types: &[Type]) -> Vec<Argument> {
    names.iter().zip(types).map(|(&name, &ty)| Argument::new(name, ty)).collect()
}

/// Reads `(%i, %j)`.
fn parse_induction_variables(p: &mut Parser) -> Result<Vec<Argument>> {
    p.list(Brackets::Round, |p| p.value_name().and_then(|name| p.with_location(Argument::new(name, Type::INDEX))))
}

/// Reads the op's last region and the attributes after it.
fn parse_tail(p: &mut Parser, state: &mut OpState, arguments: &[Argument]) -> Result {
    state.add_region(p.region(arguments)?);
    p.attr_dict(state)
}

fn print_region<'p, 'a>(p: &'p mut Printer<'a>, region: Region, terminator: Terminator) -> &'p mut Printer<'a> {
    p.text(" ").region(region, EntryArguments::Hidden, terminator)
}

fn print_tail(p: &mut Printer, ir: &Ir, op: Op, terminator: Terminator, elided: &[&str]) {
    print_region(p, op.regions(ir)[0], terminator).attr_dict(op, elided);
}

pub(super) fn parse_for(p: &mut Parser, state: &mut OpState) -> Result {
    if p.eat("unsigned") {
        state.set_attr(p.context(), "unsignedCmp", Attr::UNIT);
    }
    let counter = p.value_name()?;
    let mut operand_after = |token| p.expect(token).and_then(|()| p.operand());
    let bounds = [operand_after("=")?, operand_after("to")?, operand_after("step")?];
    let carried = Carried::parse_after(p, "iter_args")?;
    let ty = if p.eat(":") { p.ty()? } else { Type::INDEX };
    for bound in bounds {
        state.add_operands(&[p.resolve(bound, ty)?]);
    }
    let arguments = [vec![Argument::new(counter, ty)], carried.add_to(p, state)?].concat();
    parse_tail(p, state, &arguments)
}

pub(super) fn print_for(p: &mut Printer, ir: &Ir, op: For) {
    let counter = op.induction_variable(ir);
    p.text(if op.is_unsigned(ir) { " unsigned " } else { " " }).value(counter);
    p.text(" = ").value(op.lower(ir)).text(" to ").value(op.upper(ir)).text(" step ").value(op.step(ir));
    print_carried(p, " iter_args", op.iter_args(ir), op.inits(ir));
    if counter.ty(ir) != Type::INDEX {
        p.text("  : ").type_of(counter);
    }
    print_tail(p, ir, *op, Terminator::Implicit, &["unsignedCmp"]);
}

pub(super) fn parse_if(p: &mut Parser, state: &mut OpState) -> Result {
    let condition = p.operand()?;
    state.add_operands(&[p.resolve(condition, Type::I1)?]).add_results(&p.optional_arrow_types()?);
    state.add_region(p.region(&[])?);
    if p.eat("else") {
        state.add_region(p.region(&[])?);
    }
    p.attr_dict(state)
}

pub(super) fn print_if(p: &mut Printer, ir: &Ir, op: If) {
    p.text(" ").value(op.condition(ir));
    if !op.outputs(ir).is_empty() {
        p.text(" -> (").types_of(op.outputs(ir)).text(")");
    }
    print_region(p, op.regions(ir)[0], Terminator::Implicit);
    if op.else_block(ir).is_some() {
        print_region(p.text(" else"), op.regions(ir)[1], Terminator::Implicit);
    }
    p.attr_dict(op, &[]);
}

pub(super) fn parse_while(p: &mut Parser, state: &mut OpState) -> Result {
    let (names, inits) = if p.is_at("(") { p.assignments()? } else { Default::default() };
    let signature = p.colon_type()?.signature(p.context());
    let (inputs, results) = signature.ok_or_else(|| p.op_error("expects a function type"))?;
    state.add_operands(&p.resolve_each(&inits, inputs)?).add_results(results);
    state.add_region(p.region(&typed_arguments(&names, inputs))?);
    p.expect("do")?;
    state.add_region(p.region(&[])?);
    p.attr_dict_with_keyword(state)
}

pub(super) fn print_while(p: &mut Printer, ir: &Ir, op: While) {
    if !op.inits(ir).is_empty() {
        p.text(" ").assignments(op.before(ir).arguments(ir), op.inits(ir));
    }
    print_region(p.text(" : ").op_signature(op), op.regions(ir)[0], Terminator::Shown);
    p.text(" do ").region(op.regions(ir)[1], EntryArguments::Shown, Terminator::Shown).attr_dict_with_keyword(op, &[]);
}

pub(super) fn parse_execute_region(p: &mut Parser, state: &mut OpState) -> Result {
    state.add_results(&p.optional_arrow_types()?);
    if p.eat("no_inline") {
        state.set_attr(p.context(), "no_inline", Attr::UNIT);
    }
    parse_tail(p, state, &[])
}

pub(super) fn print_execute_region(p: &mut Printer, ir: &Ir, op: ExecuteRegion) {
    p.optional_arrow_types(op.outputs(ir)).text(if op.no_inline(ir) { " no_inline" } else { "" });
    print_tail(p, ir, *op, Terminator::Shown, &["no_inline"]);
}

pub(super) fn parse_index_switch(p: &mut Parser, state: &mut OpState) -> Result {
    let selector = p.operand()?;
    state.add_operands(&[p.resolve(selector, Type::INDEX)?]);
    p.attr_dict(state)?;
    if p.eat("->") {
        state.add_results(&p.types()?);
    }
    let mut cases = Vec::new();
    let mut regions = Vec::new();
    while p.eat("case") {
        cases.push(p.integer()?);
        regions.push(p.region(&[])?);
    }
    p.expect("default")?;
    for region in [p.region(&[])?].into_iter().chain(regions) {
        state.add_region(region);
    }
    state.set_attr(p.context(), "cases", p.context().dense_array_attr(Type::I64, &cases));
    Ok(())
}

pub(super) fn print_index_switch(p: &mut Printer, ir: &Ir, op: IndexSwitch) {
    p.text(" ").value(op.selector(ir)).attr_dict(op, &["cases"]);
    if !op.outputs(ir).is_empty() {
        p.text(" -> ").types_of(op.outputs(ir));
    }
    p.text(" ");
    for (&value, &region) in op.cases(ir).iter().zip(op.case_regions(ir)) {
        print_region(p.newline().text("case ").integer(value), region, Terminator::Shown);
    }
    print_region(p.newline().text("default"), op.regions(ir)[0], Terminator::Implicit);
}

pub(super) fn parse_parallel(p: &mut Parser, state: &mut OpState) -> Result {
    let counters = parse_induction_variables(p)?;
    for token in ["=", "to", "step"] {
        p.expect(token)?;
        let bounds = p.operand_list(Brackets::Round)?;
        require_rank(p, counters.len(), bounds.len())?;
        state.add_operands(&p.resolve_all(&bounds, Type::INDEX)?);
    }
    let inits = if p.eat("init") { p.operand_list(Brackets::Round)? } else { Vec::new() };
    let types = p.optional_arrow_types()?;
    state.add_operands(&p.resolve_each(&inits, &types)?).add_results(&types);
    parse_tail(p, state, &counters)
}

fn require_rank(p: &Parser, rank: usize, found: usize) -> Result {
    if rank == found {
        Ok(())
    } else {
        Err(p.op_error(format_args!("has {rank} induction variables but {found} bounds")))
    }
}

pub(super) fn print_parallel(p: &mut Printer, ir: &Ir, op: Parallel) {
    p.text(" (").values(op.induction_variables(ir)).text(") = (").values(op.lower(ir));
    p.text(") to (").values(op.upper(ir)).text(") step (").values(op.steps(ir)).text(")");
    if !op.inits(ir).is_empty() {
        p.text(" init (").values(op.inits(ir)).text(")");
    }
    print_tail(p.optional_arrow_types(op.outputs(ir)), ir, *op, Terminator::Shown, &[]);
}

pub(super) const STATIC_BOUNDS: [&str; 3] = ["staticLowerBound", "staticUpperBound", "staticStep"];

pub(super) fn parse_forall(p: &mut Parser, state: &mut OpState) -> Result {
    let cx = p.context();
    let counters = parse_induction_variables(p)?;
    let is_normalized = p.is_at("in");
    let all = |entry| (Vec::new(), vec![entry; counters.len()]);
    let mut list_after = |token| p.expect(token).and_then(|()| p.mixed_list(Brackets::Round));
    let bounds = if is_normalized {
        [all(0), list_after("in")?, all(1)]
    } else {
        [list_after("=")?, list_after("to")?, list_after("step")?]
    };
    for (name, (operands, entries)) in STATIC_BOUNDS.into_iter().zip(bounds) {
        require_rank(p, counters.len(), entries.len())?;
        state.add_operands(&p.resolve_all(&operands, Type::INDEX)?);
        state.set_attr(cx, name, cx.dense_array_attr(Type::I64, &entries));
    }
    let shared = Carried::parse_after(p, "shared_outs")?.add_to(p, state)?;
    parse_tail(p, state, &[counters, shared].concat())
}

pub(super) fn print_forall(p: &mut Printer, ir: &Ir, op: Forall) {
    let [lower, _, steps] = op.bounds(ir);
    let are_all = |list: &[Mixed], value| list.iter().all(|entry| entry.constant(ir) == Some(value));
    p.text(" (").values(op.induction_variables(ir)).text(")");
    if are_all(&lower, 0) && are_all(&steps, 1) {
        p.text(" in ").mixed_list(Brackets::Round, op.dynamic_upper(ir), op.static_upper(ir));
    } else {
        p.text(" = ").mixed_list(Brackets::Round, op.dynamic_lower(ir), op.static_lower(ir));
        p.text(" to ").mixed_list(Brackets::Round, op.dynamic_upper(ir), op.static_upper(ir));
        p.text(" step ").mixed_list(Brackets::Round, op.dynamic_steps(ir), op.static_steps(ir));
    }
    print_carried(p, " shared_outs", op.shared_outputs(ir), op.inits(ir));
    let terminator = if op.outputs(ir).is_empty() { Terminator::Implicit } else { Terminator::Shown };
    print_tail(p, ir, *op, terminator, &STATIC_BOUNDS);
}

pub(super) fn parse_in_parallel(p: &mut Parser, state: &mut OpState) -> Result {
    let location = p.location_of(p.mark());
    let region = p.region(&[])?;
    if region.entry(p.ir()).is_none() {
        p.ir().append_block(region, &[], location);
    }
    p.attr_dict(state.add_region(region))
}

pub(super) fn print_in_parallel(p: &mut Printer, ir: &Ir, op: InParallel) {
    print_tail(p, ir, *op, Terminator::Shown, &[]);
}
