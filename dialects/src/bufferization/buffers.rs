//! Ops that copy and free buffers on behalf of their owners.

use hashbrown::HashMap;
use tessir_ir_core::define::*;
use tessir_ir_core::{Brackets, Builder, Changed, Ir, Op, OpState, Parser, Printer, Result, Type, Value};

use crate::{arith, memref};

op! {
    list OPS;

    /// Makes a buffer on the heap with the contents of another.
    Clone = "bufferization.clone" {
        operands { input: AnyMemRef }
        results { output: AnyMemRef }
        effects [Reads(input), Allocates(output), Writes(output)]
        syntax "$input attr-dict `:` type($input) `to` type($output)";
        verify |ir, op: Op| memref::verify_cast(ir, op, |cx, from, to| from.element(cx) == to.element(cx) && from.has_compatible_shape(cx, to));
        canonicalize simplify_clone;
    }

    /// Frees, once each, the allocations of the memrefs whose conditions hold, except those of the retained memrefs.
    ///
    /// For each retained memref it tells whether its allocation would otherwise have been freed.
    Dealloc = "bufferization.dealloc" {
        operands { memrefs: Variadic<AnyMemRef>, conditions: Variadic<I1>, retained: Variadic<AnyMemRef> }
        results { updated_conditions: Variadic<I1> }
        effects [Frees(memrefs)]
        parse parse_dealloc;
        print print_dealloc;
        verify verify_dealloc;
        canonicalize simplify_dealloc;
    }
}

/// Erases a clone that is only freed, and takes over an input that is freed as soon as it is cloned.
fn simplify_clone(builder: &mut Builder, clone: Clone) -> Option<Changed> {
    let input = clone.input(builder);
    let output = clone.output(builder);
    if output.users(builder).all(|user| memref::Dealloc::cast(builder, user).is_some()) {
        let frees: Vec<_> = output.users(builder).collect();
        frees.into_iter().chain([*clone]).for_each(|op| builder.erase(op));
        return Some(Changed);
    }
    let free = memref::Dealloc::cast(builder, clone.next(builder)?).filter(|free| free.memref(builder) == input)?;
    let ty = output.ty(builder);
    if !memref::cast_always_succeeds(builder, input.ty(builder), ty) {
        return None;
    }
    let taken = memref::cast(builder, input, ty);
    builder.erase(free);
    builder.replace(clone, &[taken]);
    Some(Changed)
}

fn parse_dealloc(parser: &mut Parser, state: &mut OpState) -> Result {
    let typed_list = |parser: &mut Parser| -> Result<Vec<Value>> {
        parser.expect("(")?;
        let values = parser.typed_operands()?;
        parser.expect(")").and(Ok(values))
    };
    let mut memrefs = Vec::new();
    let mut conditions = Vec::new();
    if parser.is_at("(") {
        memrefs = typed_list(parser)?;
        parser.expect("if")?;
        conditions = parser.operand_list(Brackets::Round)?;
    }
    let retained = if parser.eat("retain") { typed_list(parser)? } else { Vec::new() };
    state.add_operands(&memrefs).add_operands(&parser.resolve_all(&conditions, Type::I1)?).add_operands(&retained);
    parser.attr_dict(state.add_results(&vec![Type::I1; retained.len()]))
}

fn print_dealloc(printer: &mut Printer, ir: &Ir, dealloc: Dealloc) {
    if !dealloc.memrefs(ir).is_empty() {
        printer.text(" (").typed_values(dealloc.memrefs(ir)).text(") if (").values(dealloc.conditions(ir)).text(")");
    }
    if !dealloc.retained(ir).is_empty() {
        printer.text(" retain (").typed_values(dealloc.retained(ir)).text(")");
    }
    printer.attr_dict(dealloc, &[]);
}

fn verify_dealloc(ir: &Ir, dealloc: Dealloc) -> Result {
    let has_conditions = dealloc.memrefs(ir).len() == dealloc.conditions(ir).len();
    dealloc.require(ir, has_conditions, "must have the same number of conditions as memrefs to deallocate")?;
    let has_results = dealloc.retained(ir).len() == dealloc.updated_conditions(ir).len();
    dealloc.require(ir, has_results, "must have the same number of updated conditions (results) as retained operands")
}

/// Drops the memrefs that are never freed, and merges those that are listed twice.
fn simplify_dealloc(builder: &mut Builder, dealloc: Dealloc) -> Option<Changed> {
    let listed: Vec<_> =
        dealloc.memrefs(builder).iter().copied().zip(dealloc.conditions(builder).iter().copied()).collect();
    let mut memrefs = Vec::new();
    let mut conditions = Vec::new();
    let mut positions = HashMap::new();
    for &(memref, condition) in &listed {
        if condition.constant_int(builder) == Some(0) {
            continue;
        }
        let position = *positions.entry(memref).or_insert(memrefs.len());
        match conditions.get(position) {
            Some(&earlier) => conditions[position] = arith::OrI::build(builder, earlier, condition).result(builder),
            None => {
                memrefs.push(memref);
                conditions.push(condition);
            }
        }
    }
    if memrefs.is_empty() {
        let never = arith::bool_constant(builder, false);
        let updated = vec![never; dealloc.retained(builder).len()];
        builder.replace(dealloc, &updated);
        return Some(Changed);
    }
    if memrefs.len() == listed.len() {
        return None;
    }
    builder.set_operand_group(dealloc, "memrefs", &memrefs);
    builder.set_operand_group(dealloc, "conditions", &conditions);
    Some(Changed)
}
