//! The `index` dialect, whose ops become those of `arith`. An index has 64 bits.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::index::*;
use tessir_ir_core::{Builder, Op, OpDef, Result};

use super::{Expansion, KEEP, replace_with, rules};
use crate::lower::arithmetic::{Arithmetic, Extension};
use crate::lower::core::Floats;

rules! {
    Add => same_as(arith::AddI::DEF),
    Sub => same_as(arith::SubI::DEF),
    Mul => same_as(arith::MulI::DEF),
    DivS => same_as(arith::DivSI::DEF),
    DivU => same_as(arith::DivUI::DEF),
    CeilDivS => same_as(arith::CeilDivSI::DEF),
    CeilDivU => same_as(arith::CeilDivUI::DEF),
    FloorDivS => same_as(arith::FloorDivSI::DEF),
    RemS => same_as(arith::RemSI::DEF),
    RemU => same_as(arith::RemUI::DEF),
    MaxS => same_as(arith::MaxSI::DEF),
    MaxU => same_as(arith::MaxUI::DEF),
    MinS => same_as(arith::MinSI::DEF),
    MinU => same_as(arith::MinUI::DEF),
    Shl => same_as(arith::ShLI::DEF),
    ShrS => same_as(arith::ShRSI::DEF),
    ShrU => same_as(arith::ShRUI::DEF),
    And => same_as(arith::AndI::DEF),
    Or => same_as(arith::OrI::DEF),
    XOr => same_as(arith::XOrI::DEF),
    Cmp => compare,
    CastS => cast(Extension::Sign),
    CastU => cast(Extension::Zero),
    SizeOf => |b, _: Op, _| replace_with(arith::index_constant(b, 64)),
    Constant | BoolConstant => constant,
}

fn same_as(def: &'static OpDef) -> impl Fn(&mut Builder, Op, Floats) -> Result<Expansion> {
    move |b, op, _| {
        let lhs = op.operands(b)[0];
        let rhs = op.operands(b)[1];
        replace_with(b.binary(def, lhs, rhs))
    }
}

fn compare(b: &mut Builder, op: Cmp, _: Floats) -> Result<Expansion> {
    let predicate = IntPredicate::from_keyword(op.predicate(b).keyword()).expect("both dialects have the predicate");
    let lhs = op.operands(b)[0];
    let rhs = op.operands(b)[1];
    replace_with(b.compare(predicate, lhs, rhs))
}

fn cast(extension: Extension) -> impl Fn(&mut Builder, Op, Floats) -> Result<Expansion> {
    move |b, op, _| {
        let input = op.operands(b)[0];
        let ty = op.results(b)[0].ty(b);
        replace_with(b.resize_int(input, ty, extension))
    }
}

fn constant(b: &mut Builder, op: Op, _: Floats) -> Result<Expansion> {
    let Some(value) = op.results(b)[0].constant(b) else { return KEEP };
    replace_with(arith::constant(b, value))
}
