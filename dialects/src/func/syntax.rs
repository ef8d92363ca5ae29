//! The custom forms of functions and indirect calls.

use tessir_ir_core::{
    Argument, Attr, Brackets, EntryArguments, Ir, OpState, Parser, Printer, Result, Terminator, Type,
};

use super::{CallIndirect, Func};

/// The attributes that the signature stands for.
const IMPLIED: [&str; 5] = ["sym_visibility", "sym_name", "function_type", "arg_attrs", "res_attrs"];

/// An argument or a result in a signature.
struct Parameter {
    named: Option<Argument>,
    ty: Type,
    attrs: Option<Attr>,
}

pub(super) fn parse_func(p: &mut Parser, state: &mut OpState) -> Result {
    let cx = p.context();
    let visibility = ["public", "private", "nested"].into_iter().find(|keyword| p.eat(keyword));
    let name = p.symbol_name()?;
    let arguments = parse_arguments(p)?;
    let results = parse_results(p)?;
    let attributes = p.mark();
    p.attr_dict_with_keyword(state)?;
    if let Some(name) = IMPLIED[..3].iter().find(|name| state.attr(cx, name).is_some()) {
        let message = format!("'{name}' follows from the signature, and may not be among the attributes");
        return Err(p.error_at(attributes, message));
    }
    let types = |parameters: &[Parameter]| parameters.iter().map(|parameter| parameter.ty).collect::<Vec<_>>();
    state.set_attr(cx, "sym_name", cx.string_attr(name.as_str(cx)));
    state.set_attr(cx, "function_type", cx.type_attr(cx.function_type(&types(&arguments), &types(&results))));
    if let Some(visibility) = visibility {
        state.set_attr(cx, "sym_visibility", cx.string_attr(visibility));
    }
    for (name, parameters) in [("arg_attrs", &arguments), ("res_attrs", &results)] {
        if parameters.iter().any(|parameter| parameter.attrs.is_some()) {
            let dictionaries = parameters.iter().map(|it| it.attrs.unwrap_or_else(|| cx.dictionary_attr([])));
            state.set_attr(cx, name, cx.array_attr(dictionaries));
        }
    }
    if p.is_at("{") {
        let start = p.mark();
        let named = arguments.iter().filter_map(|argument| argument.named).collect::<Vec<_>>();
        let body = p.region(&named)?;
        if body.entry(p.ir()).is_none() {
            return Err(p.error_at(start, "expected non-empty function body"));
        }
        state.add_region(body);
    }
    Ok(())
}

/// Reads arguments that either all have names or all have none.
fn parse_arguments(p: &mut Parser) -> Result<Vec<Parameter>> {
    let mut are_named = None;
    p.list(Brackets::Round, |p| {
        let is_named = p.is_at_operand();
        if *are_named.get_or_insert(is_named) != is_named {
            return Err(p.error_here(if is_named {
                "expected type instead of SSA identifier"
            } else {
                "expected SSA identifier"
            }));
        }
        if !is_named {
            let parameter = parse_parameter(p)?;
            // An argument with no name has no value to keep its location.
            return if p.is_at("loc") { p.attr().map(|_| parameter) } else { Ok(parameter) };
        }
        let name = p.value_name()?;
        p.expect(":")?;
        let parameter = parse_parameter(p)?;
        Ok(Parameter { named: Some(p.with_location(Argument::new(name, parameter.ty))?), ..parameter })
    })
}

fn parse_results(p: &mut Parser) -> Result<Vec<Parameter>> {
    match p.eat("->") {
        true if p.is_at("(") => p.list(Brackets::Round, parse_parameter),
        true => Ok(vec![Parameter { named: None, ty: p.ty()?, attrs: None }]),
        false => Ok(Vec::new()),
    }
}

fn parse_parameter(p: &mut Parser) -> Result<Parameter> {
    let ty = p.ty()?;
    let mut entries = Vec::new();
    if p.is_at("{") {
        p.dictionary_entries(&mut entries)?;
    }
    Ok(Parameter { named: None, ty, attrs: (!entries.is_empty()).then(|| p.context().dictionary_attr(entries)) })
}

pub(super) fn print_func(p: &mut Printer, ir: &Ir, func: Func) {
    p.text(" ");
    if let Some(visibility) = func.attr(ir, "sym_visibility").and_then(|attr| attr.as_str(ir)) {
        p.text(visibility).text(" ");
    }
    let arguments = func.body(ir).arguments(ir);
    let dictionaries = func.arg_attrs(ir);
    p.symbol_name(func.sym_name(ir)).text("(");
    p.separated(func.argument_types(ir).iter().enumerate(), |p, (position, &ty)| {
        let attrs = dictionaries.map(|attrs| attrs[position]);
        match arguments.get(position) {
            Some(&value) => print_parameter(p.value(value).text(": "), ir, ty, attrs).location_of_argument(value),
            None => print_parameter(p, ir, ty, attrs),
        }
    });
    print_results(p.text(")"), ir, func);
    p.attr_dict_with_keyword(func, &IMPLIED);
    if func.entry(ir).is_some() {
        p.text(" ").region(func.body(ir), EntryArguments::Hidden, Terminator::Shown);
    }
}

fn print_results(p: &mut Printer, ir: &Ir, func: Func) {
    let types = func.result_types(ir);
    match func.res_attrs(ir).filter(|attrs| attrs.iter().any(|&attrs| has_entries(ir, attrs))) {
        Some(attrs) => {
            let results = types.iter().zip(attrs);
            p.text(" -> (").separated(results, |p, (&ty, &attrs)| print_parameter(p, ir, ty, Some(attrs))).text(")");
        }
        None if types.is_empty() => {}
        None => _ = p.text(" -> ").result_types(types),
    }
}

fn print_parameter<'p, 'a>(p: &'p mut Printer<'a>, ir: &Ir, ty: Type, attrs: Option<Attr>) -> &'p mut Printer<'a> {
    match attrs.filter(|&attrs| has_entries(ir, attrs)) {
        Some(attrs) => p.ty(ty).text(" ").attr(attrs),
        None => p.ty(ty),
    }
}

fn has_entries(ir: &Ir, dictionary: Attr) -> bool {
    dictionary.as_dictionary(ir).is_some_and(|entries| !entries.is_empty())
}

pub(super) fn parse_call_indirect(p: &mut Parser, state: &mut OpState) -> Result {
    let callee = p.operand()?;
    let arguments = p.operand_list(Brackets::Round)?;
    p.attr_dict(state)?;
    let ty = p.colon_type()?;
    let (inputs, results) = ty.signature(p.context()).ok_or_else(|| p.op_error("expects a function type"))?;
    state
        .add_operands(&[p.resolve(callee, ty)?])
        .add_operands(&p.resolve_each(&arguments, inputs)?)
        .add_results(results);
    Ok(())
}

pub(super) fn print_call_indirect(p: &mut Printer, ir: &Ir, call: CallIndirect) {
    p.text(" ").value(call.callee(ir)).text("(").values(call.arguments(ir)).text(")");
    p.attr_dict(call, &[]).text(" : ").type_of(call.callee(ir));
}
