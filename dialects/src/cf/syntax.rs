//! The custom form of a switch.

use tessir_ir_core::{ApInt, Ir, OpState, Parser, Printer, Result, Type};

use super::Switch;

pub(super) fn parse_switch(p: &mut Parser, state: &mut OpState) -> Result {
    let flag = p.operand()?;
    let ty = p.colon_type()?;
    let width = match ty.bit_width(p.context()) {
        Some(width) if ty != Type::INDEX && ty.is_int_or_index(p.context()) => width,
        _ => return Err(p.op_error("expects an integer type")),
    };
    let flag = p.resolve(flag, ty)?;
    [",", "[", "default", ":"].into_iter().try_for_each(|token| p.expect(token))?;
    let default = p.successor_with_operands()?;
    let mut cases = Vec::new();
    while p.eat(",") {
        let value = parse_case_value(p, ty, width)?;
        p.expect(":")?;
        cases.push((value, p.successor_with_operands()?));
    }
    p.expect("]")?;
    p.attr_dict(state)?;
    Switch::fill(p.ir(), state, flag, default, cases);
    Ok(())
}

/// Up to 64 bits, a value is cut to the flag's width, as MLIR does. A wider flag may have values that no `i64` holds.
fn parse_case_value(p: &mut Parser, ty: Type, width: u32) -> Result<ApInt> {
    if width <= 64 {
        return Ok(ApInt::from_i64(width, p.integer()?));
    }
    let start = p.mark();
    let value = p.attr_of_type(ty)?;
    value.as_ap_int(p.context()).cloned().ok_or_else(|| p.error_at(start, "expected integer value"))
}

pub(super) fn print_switch(p: &mut Printer, ir: &Ir, switch: Switch) {
    p.text(" ").typed_values(&[switch.flag(ir)]).text(", [").newline();
    p.text("  default: ").successor_with_operands(switch.default(ir), switch.default_arguments(ir));
    for (value, block, arguments) in switch.cases(ir) {
        // MLIR prints the unsigned value, but reads only what fits a signed 64-bit integer.
        let text = if value.width() < 64 { value.to_unsigned_string() } else { value.to_signed_string() };
        p.text(",").newline().text("  ").text(&text).text(": ").successor_with_operands(block, arguments);
    }
    if !switch.case_destinations(ir).is_empty() {
        p.newline();
    }
    p.text("]").attr_dict(switch, &["case_values", "case_operand_segments"]);
}
