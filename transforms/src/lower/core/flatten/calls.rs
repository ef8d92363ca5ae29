//! Calls and returns.
//!
//! The descriptor of an unranked memref is in a frame, so it is returned as a copy on the heap, which the caller frees.

use tessir_dialects::shaped::Mixed;
use tessir_dialects::{core, func};
use tessir_ir_core::{Op, Result, Value};

use super::descriptor::{Unranked, descriptor_bytes, is_unranked};
use super::frame::Frames;
use super::{Converter, Outcome, rules};
use crate::lower::core::pointers::{Pointers, WORD};
use crate::lower::core::runtime;

pub(super) fn convert(c: &mut Converter, op: Op, frames: &mut Frames) -> Result<Outcome> {
    rules! {
        c, op;
        func::Call => |c, op| call(c, op, frames),
        func::CallIndirect => |c, op| call_indirectly(c, op, frames),
        func::Constant => function_address,
        func::Return => return_values,
    }
    Ok(Outcome::Unknown)
}

fn call(c: &mut Converter, op: func::Call, frames: &mut Frames) -> Result {
    let new = c.rebuild_with_parts(*op);
    let arguments = op.arguments(c).to_vec();
    finish_call(c, *op, new, &arguments, frames);
    Ok(())
}

fn call_indirectly(c: &mut Converter, op: func::CallIndirect, frames: &mut Frames) -> Result {
    let callee = c.value(op.callee(c));
    let arguments = op.arguments(c).to_vec();
    let parts = c.all_parts(&arguments);
    let results = c.types_of(op.outputs(c));
    let types = c.all_part_types(&results);
    let new = *core::CallIndirect::build(c, callee, &parts, &types);
    finish_call(c, *op, new, &arguments, frames);
    Ok(())
}

fn finish_call(c: &mut Converter, old: Op, new: Op, arguments: &[Value], frames: &mut Frames) {
    let results = old.results(c).to_vec();
    for (list, values) in [("arg_attrs", arguments), ("res_attrs", &results)] {
        let attributes = old.attr(c, list);
        let types = c.types_of(values);
        c.set_attr(new, list, attributes);
        c.spread_attributes(new, list, &types);
    }
    let parts = new.results(c).to_vec();
    c.define_all(&results, &parts);
    for result in results {
        let Some(returned) = Unranked::of(c, result) else { continue };
        let bytes = descriptor_bytes(c, Mixed::Dynamic(returned.rank));
        let own = frames.allocate(c, result, bytes, WORD);
        let bytes = bytes.to_value(c);
        c.move_bytes(own, returned.address, bytes);
        runtime::release(c, returned.address);
        c.define(result, &[returned.rank, own]);
    }
}

fn function_address(c: &mut Converter, op: func::Constant) -> Result {
    let name = op.value(c).as_str(c).to_owned();
    let address = c.address_of(&name);
    c.define_result(op, &[address]);
    Ok(())
}

fn return_values(c: &mut Converter, op: func::Return) -> Result {
    let mut returned = Vec::new();
    for value in op.values(c).to_vec() {
        let mut parts = c.parts(value);
        if is_unranked(c, value.ty(c)) {
            let bytes = descriptor_bytes(c, Mixed::Dynamic(parts[0])).to_value(c);
            let copy = runtime::allocate(c, bytes);
            c.move_bytes(copy, parts[1], bytes);
            parts[1] = copy;
        }
        returned.extend(parts);
    }
    func::Return::build(c, &returned);
    Ok(())
}
