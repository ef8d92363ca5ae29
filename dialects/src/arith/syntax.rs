//! The custom form of `arith.select`, which spells its condition's type only if that is not `i1`.

use tessir_ir_core::{Ir, OpState, Parser, Printer, Result, Type};

use super::Select;

pub(super) fn parse_select(p: &mut Parser, state: &mut OpState) -> Result {
    let operands = p.operands()?;
    if operands.len() != 3 {
        return Err(p.op_error("expected 3 operands"));
    }
    p.attr_dict(state)?;
    let first = p.colon_type()?;
    let (condition, ty) = if p.eat(",") { (first, p.ty()?) } else { (Type::I1, first) };
    for value in p.resolve_each(&operands, &[condition, ty, ty])? {
        state.add_operands(&[value]);
    }
    state.add_results(&[ty]);
    Ok(())
}

pub(super) fn print_select(p: &mut Printer, ir: &Ir, select: Select) {
    p.text(" ").values(select.operands(ir)).attr_dict(select, &[]).text(" : ");
    if !select.picks_whole(ir) {
        p.type_of(select.condition(ir)).text(", ");
    }
    p.type_of(select.result(ir));
}
