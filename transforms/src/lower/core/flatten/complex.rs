//! The ops that make a complex number or take one apart. Its arithmetic has been lowered before.

use tessir_dialects::complex::{Constant, Create, Im, Re};
use tessir_ir_core::{Op, Result};

use super::{Converter, Outcome, Parts, rules};
use crate::lower::arithmetic::Arithmetic;

pub(super) fn convert(c: &mut Converter, op: Op) -> Result<Outcome> {
    rules! {
        c, op;
        Constant => constant,
        Create => create,
        Re => |c, op| part(c, op, 0),
        Im => |c, op| part(c, op, 1),
    }
    Ok(Outcome::Unknown)
}

fn constant(c: &mut Converter, op: Constant) -> Result {
    let ty = op.result(c).ty(c);
    let part_type = c.part_types(ty)[0];
    let numbers: Vec<_> = op.value(c).iter().filter_map(|part| part.as_scalar(c)).collect();
    let parts: Parts = numbers.into_iter().map(|number| c.constant(number, part_type)).collect();
    c.define_result(op, &parts);
    Ok(())
}

fn create(c: &mut Converter, op: Create) -> Result {
    let parts = [op.real(c), op.imaginary(c)];
    c.define_result(op, &parts);
    Ok(())
}

fn part(c: &mut Converter, op: Op, position: usize) -> Result {
    let parts = c.parts(op.operands(c)[0]);
    c.define_result(op, &[parts[position]]);
    Ok(())
}
