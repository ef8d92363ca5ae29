//! The custom forms of the structured ops.

use tessir_ir_core::define::Property;
use tessir_ir_core::{
    Attr, Block, Brackets, EntryArguments, Ir, Location, Op, OpState, Parser, Printer, Region, Result, Terminator,
    Type, Value,
};

use super::row::Row;
use super::structured::{element_type, result_types};
use super::{Elementwise, ElementwiseKind, Generic, IndexingMaps, IteratorType, Map, Reduce, Structured, Yield, body};

/// MLIR caches a named op's maps under this name, which shows in its generic form.
const MEMOIZED_MAPS: &str = "linalg.memoized_indexing_maps";

/// The operands of a structured op.
struct Operands {
    all: Vec<Value>,
    input_count: usize,
}

/// Reads `<{properties}> {attributes} ins(%a : type) outs(%b : type)`, of which each part may be left out.
fn parse_operands(p: &mut Parser, state: &mut OpState) -> Result<Operands> {
    if p.eat("<") {
        let mut properties = Vec::new();
        p.dictionary_entries(&mut properties)?;
        p.expect(">")?;
        let cx = p.context();
        // `ins` and `outs` give the sizes of the groups.
        for (name, attr) in properties.into_iter().filter(|(name, _)| name.as_str(cx) != "operandSegmentSizes") {
            state.set_attr(cx, name.as_str(cx), attr);
        }
    }
    p.attr_dict(state)?;
    let mut group = |keyword| -> Result<Vec<Value>> {
        if !p.eat(keyword) {
            return Ok(Vec::new());
        }
        p.expect("(")?;
        let values = p.typed_operands()?;
        p.expect(")").map(|()| values)
    };
    let inputs = group("ins")?;
    let inits = group("outs")?;
    state.add_operands(&inputs).add_operands(&inits);
    Ok(Operands { input_count: inputs.len(), all: [inputs, inits].concat() })
}

/// As [`parse_operands`], for an op that does not store how many inits it has and does not spell its results.
fn parse_operands_and_infer(p: &mut Parser, state: &mut OpState, inits: fn(usize) -> usize) -> Result<Vec<Value>> {
    let Operands { all, input_count } = parse_operands(p, state)?;
    if all.is_empty() || all.len() - input_count != inits(input_count) {
        return Err(p.op_error(format_args!("expects {} operands in 'outs'", inits(input_count).max(1))));
    }
    state.add_results(&result_types(p.ir(), &all[input_count..]));
    Ok(all)
}

fn print_operands(p: &mut Printer, ir: &Ir, op: Op) {
    for (opening, group) in [(" ins(", op.operand_group(ir, 0)), (" outs(", op.operand_group(ir, 1))] {
        if !group.is_empty() {
            p.text(opening).typed_values(group).text(")");
        }
    }
}

/// Reads `name = attribute` into `state`, if it comes next.
fn parse_assignment(p: &mut Parser, state: &mut OpState, name: &str) -> Result {
    if p.eat(name) {
        p.expect("=")?;
        state.set_attr(p.context(), name, p.attr()?);
    }
    Ok(())
}

pub(super) fn parse_generic(p: &mut Parser, state: &mut OpState) -> Result {
    let cx = p.context();
    let mark = p.mark();
    let traits = p.attr()?;
    let entries = traits.as_dictionary(cx).ok_or_else(|| p.error_at(mark, "expected a dictionary of attributes"))?;
    for &(name, attr) in entries {
        state.set_attr(cx, name.as_str(cx), attr);
    }
    let iterators = traits.get(cx, "iterator_types").and_then(|iterators| iterators.as_array(cx));
    let iterators = iterators.ok_or_else(|| p.error_at(mark, "expected \"iterator_types\" array attribute"))?;
    let iterators = iterators.iter().map(|&name| match name.as_str(cx).and_then(IteratorType::from_keyword) {
        Some(iterator) => Ok(IteratorType::encode(cx, iterator)),
        None => Err(p.error_here(format!("unexpected iterator_type ({})", name.to_text(cx)))),
    });
    state.set_attr(cx, "iterator_types", cx.array_attr(iterators.collect::<Result<Vec<_>>>()?));
    parse_operands(p, state)?;
    if p.eat("attrs") {
        p.expect("=")?;
        p.attr_dict(state)?;
    }
    state.add_region(p.region(&[])?).add_results(&p.optional_arrow_types()?);
    Ok(())
}

pub(super) fn print_generic(p: &mut Printer, ir: &Ir, generic: Generic) {
    const TRAITS: [&str; 4] = ["doc", "indexing_maps", "iterator_types", "library_call"];
    let iterators = ir.array_attr(generic.iterator_types(ir).iter().map(|kind| ir.string_attr(kind.keyword())));
    let value_of = |name| if name == "iterator_types" { Some(iterators) } else { generic.attr(ir, name) };
    let traits: Vec<_> = TRAITS.into_iter().filter_map(|name| Some((name, value_of(name)?))).collect();
    p.entries(" {", traits.into_iter(), "}");
    print_operands(p, ir, *generic);
    if !generic.discardable_attrs(ir).is_empty() {
        p.text(" attrs = ").attr_dict(generic, &TRAITS);
    }
    p.text(" ").region(generic.regions(ir)[0], EntryArguments::Shown, Terminator::Shown);
    p.optional_arrow_types(generic.results(ir));
}

pub(super) fn parse_named(p: &mut Parser, state: &mut OpState) -> Result {
    let cx = p.context();
    let def = state.def();
    let location = p.location_of(p.mark());
    let row = cx.registry().interface::<Row>(def).expect("a named op is registered with its row");
    let has_maps = super::named::declares_maps(def);
    if def == Elementwise::DEF {
        parse_assignment(p, state, "kind")?;
    }
    if has_maps {
        parse_assignment(p, state, "indexing_maps")?;
    }
    let operands = parse_operands(p, state)?.all;
    p.attr_dict(state)?;
    state.add_results(&p.optional_arrow_types()?);
    if has_maps && state.attr(cx, "indexing_maps").is_none() {
        state.set_attr(cx, "indexing_maps", IndexingMaps::encode(cx, row.indexing.maps(p.ir(), &operands, |_| None)));
    }
    add_implied_body(p, state, &operands, location)
}

fn add_implied_body(p: &mut Parser, state: &mut OpState, operands: &[Value], location: Location) -> Result {
    let cx = p.context();
    let expression = body::expression(p.ir(), state.def(), operands, |name| state.attr(cx, name));
    let expression = expression.map_err(|unfit| p.op_error(unfit))?;
    state.add_region(expression.to_region(p.ir(), operands, location));
    Ok(())
}

pub(super) fn print_named(p: &mut Printer, ir: &Ir, op: Op) {
    let mut elided = [MEMOIZED_MAPS; 3];
    if let Some(elementwise) = Elementwise::cast(ir, op) {
        p.text(" kind=").attr(ElementwiseKind::encode(ir, elementwise.kind(ir)));
        elided[1] = "kind";
    }
    if super::named::declares_maps(op.def(ir)) {
        let maps = Structured::of(ir, op).indexing_maps(ir);
        if maps != Row::of(ir, op).indexing.maps(ir, op.operands(ir), |_| None) {
            p.text(" indexing_maps = ").attr(IndexingMaps::encode(ir, maps));
        }
        elided[2] = "indexing_maps";
    }
    p.attr_dict(op, &elided);
    print_operands(p, ir, op);
    p.optional_arrow_types(op.results(ir));
}

/// Reads `name = [1, 0] {attributes}`.
fn parse_dimensions(p: &mut Parser, state: &mut OpState, name: &str) -> Result {
    p.expect(name)?;
    p.expect("=")?;
    let dimensions: Vec<i64> = p.list(Brackets::Square, Parser::integer)?;
    state.set_attr(p.context(), name, p.context().dense_array_attr(Type::I64, &dimensions));
    p.attr_dict(state)
}

pub(super) fn print_with_dimensions(p: &mut Printer, ir: &Ir, op: Op, name: &str) {
    print_operands(p, ir, op);
    let dimensions = op.attr(ir, name).unwrap_or(Attr::UNIT);
    p.text(" ").text(name).text(" = ").bracketed_dense_array(dimensions).text(" ").attr_dict(op, &[name]);
}

/// Reads a transpose or a broadcast.
pub(super) fn parse_rearrangement(p: &mut Parser, state: &mut OpState, list: &str) -> Result {
    let location = p.location_of(p.mark());
    let operands = parse_operands_and_infer(p, state, |_| 1)?;
    parse_dimensions(p, state, list)?;
    add_implied_body(p, state, &operands, location)
}

/// Picks the operands of a body's only op from the body's arguments.
type PayloadOperands = fn(&[Value]) -> Vec<Value>;

fn without_init(arguments: &[Value]) -> Vec<Value> {
    arguments[..arguments.len() - 1].to_vec()
}

fn init_first(arguments: &[Value]) -> Vec<Value> {
    [&arguments[arguments.len() - 1..], &arguments[..arguments.len() - 1]].concat()
}

/// Reads `{ arith.addf {attributes} }`, which stands for a body of that one op, if it comes next.
fn parse_payload(p: &mut Parser) -> Result<Option<OpState>> {
    if !p.eat("{") {
        return Ok(None);
    }
    let mark = p.mark();
    let name = p.keyword()?;
    let def = p.context().registry().op(name).ok_or_else(|| p.error_at(mark, format!("op '{name}' is unknown")))?;
    let mut payload = OpState::new(def);
    p.attr_dict(&mut payload)?;
    p.expect("}").map(|()| Some(payload))
}

fn parse_body(p: &mut Parser, payload: Option<OpState>, operands: &[Value], pick: PayloadOperands) -> Result<Region> {
    let Some(mut payload) = payload else {
        let arguments: Vec<_> = if p.is_at("(") { p.list(Brackets::Round, Parser::argument)? } else { Vec::new() };
        return p.region(&arguments);
    };
    let location = p.location_of(p.mark());
    Ok(body::region_with(p.ir(), operands, location, |b, arguments| {
        payload.add_operands(&pick(arguments)).add_results(&[element_type(b, operands[operands.len() - 1])]);
        b.create(&payload).results(b).to_vec()
    }))
}

/// The op that `body` consists of, if the short form can stand for it.
fn payload_of(ir: &Ir, body: Block, pick: PayloadOperands) -> Option<Op> {
    let payload = body.first_op(ir)?;
    let terminator = body.last_op(ir)?;
    let is_alone = payload.next(ir) == Some(terminator) && payload.is_registered(ir) && payload.regions(ir).is_empty();
    let is_wired = !payload.operands(ir).is_empty() && payload.operands(ir) == pick(body.arguments(ir));
    let is_yielded = payload.results(ir).len() == 1 && payload.results(ir) == terminator.operands(ir);
    (is_alone && is_wired && is_yielded).then_some(payload)
}

/// Writes the body in its short form before what `middle` writes, or else in full after that.
fn print_around_body(p: &mut Printer, ir: &Ir, op: Op, pick: PayloadOperands, middle: impl FnOnce(&mut Printer)) {
    let body = Structured::of(ir, op).body(ir);
    if let Some(payload) = payload_of(ir, body, pick) {
        return middle(p.text(" { ").text(payload.name(ir)).attr_dict(payload, &[]).text(" }"));
    }
    middle(p);
    p.indented(|p| {
        p.newline().text("(").separated(body.arguments(ir), |p, &argument| p.argument(argument)).text(") ");
        p.region(op.regions(ir)[0], EntryArguments::Hidden, Terminator::Shown)
    });
}

pub(super) fn parse_map(p: &mut Parser, state: &mut OpState) -> Result {
    let payload = parse_payload(p)?;
    let operands = parse_operands_and_infer(p, state, |_| 1)?;
    p.attr_dict(state)?;
    state.add_region(parse_body(p, payload, &operands, without_init)?);
    Ok(())
}

pub(super) fn print_map(p: &mut Printer, ir: &Ir, map: Map) {
    print_around_body(p, ir, *map, without_init, |p| {
        print_operands(p, ir, *map);
        p.attr_dict(map, &[]);
    });
}

pub(super) fn parse_reduce(p: &mut Parser, state: &mut OpState) -> Result {
    let payload = parse_payload(p)?;
    let operands = parse_operands_and_infer(p, state, |inputs| inputs)?;
    parse_dimensions(p, state, "dimensions")?;
    state.add_region(parse_body(p, payload, &operands, init_first)?);
    Ok(())
}

pub(super) fn print_reduce(p: &mut Printer, ir: &Ir, reduce: Reduce) {
    print_around_body(p, ir, *reduce, init_first, |p| print_with_dimensions(p, ir, *reduce, "dimensions"));
}

pub(super) fn parse_yield(p: &mut Parser, state: &mut OpState) -> Result {
    let operands = p.operands()?;
    p.attr_dict(state)?;
    let types = if operands.is_empty() { Vec::new() } else { p.expect(":").and_then(|()| p.types())? };
    state.add_operands(&p.resolve_each(&operands, &types)?);
    Ok(())
}

pub(super) fn print_yield(p: &mut Printer, ir: &Ir, terminator: Yield) {
    match terminator.values(ir) {
        [] => p.attr_dict(terminator, &[]),
        values => p.text(" ").values(values).attr_dict(terminator, &[]).text(" : ").types_of(values),
    };
}
