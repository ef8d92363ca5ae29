//! The `arith` and `ub` dialects.

use tessir_dialects::arith::*;
use tessir_dialects::ub;
use tessir_ir_core::builtin::UnrealizedConversionCast;
use tessir_ir_core::define::Property;
use tessir_ir_core::{Attr, Op, Result};

use super::models;
use crate::llvm::types::{I1, commas};
use crate::llvm::{Emitter, Operand, outside};

models! {
    Constant => constant,
    AddI => binary("add"),
    SubI => binary("sub"),
    MulI => binary("mul"),
    DivSI => binary("sdiv"),
    DivUI => binary("udiv"),
    RemSI => binary("srem"),
    RemUI => binary("urem"),
    ShLI => binary("shl"),
    ShRSI => binary("ashr"),
    ShRUI => binary("lshr"),
    AndI => binary("and"),
    OrI => binary("or"),
    XOrI => binary("xor"),
    AddF => binary("fadd"),
    SubF => binary("fsub"),
    MulF => binary("fmul"),
    DivF => binary("fdiv"),
    NegF => negate,
    MaxSI => intrinsic("smax", &[]),
    MaxUI => intrinsic("umax", &[]),
    MinSI => intrinsic("smin", &[]),
    MinUI => intrinsic("umin", &[]),
    MaximumF => intrinsic("maximum", &[]),
    MinimumF => intrinsic("minimum", &[]),
    CmpI => |e: &mut Emitter, op: CmpI| compare(e, *op, "icmp", op.predicate(e.ir).keyword()),
    CmpF => |e: &mut Emitter, op: CmpF| compare(e, *op, "fcmp", op.predicate(e.ir).keyword()),
    Select => select,
    ExtSI | TruncI | IndexCast => resize("sext"),
    ExtUI | IndexCastUI => resize("zext"),
    SIToFP => convert("sitofp"),
    UIToFP => convert("uitofp"),
    FPToSI => convert("fptosi"),
    FPToUI => convert("fptoui"),
    Bitcast => convert("bitcast"),
    ExtF => convert("fpext"),
    TruncF => convert("fptrunc"),
    ub::Poison => poison,
    ub::Unreachable => unreachable,
    UnrealizedConversionCast => outside::cast,
}

/// LLVM's spelling of the fast-math, overflow and exactness flags of `op`, each after a space.
fn flags(e: &Emitter, op: Op) -> String {
    const FAST_MATH: [(FastMath, &str); 7] = [
        (FastMath::REASSOCIATE, " reassoc"),
        (FastMath::NO_NANS, " nnan"),
        (FastMath::NO_INFINITIES, " ninf"),
        (FastMath::NO_SIGNED_ZEROS, " nsz"),
        (FastMath::RECIPROCAL, " arcp"),
        (FastMath::CONTRACT, " contract"),
        (FastMath::APPROXIMATE, " afn"),
    ];
    const OVERFLOW: [(Overflow, &str); 2] = [(Overflow::NO_UNSIGNED_WRAP, " nuw"), (Overflow::NO_SIGNED_WRAP, " nsw")];
    let mut text = String::new();
    for &attr in op.properties(e.ir).iter().flatten() {
        if let Some(set) = FastMath::decode(e.ir, attr) {
            text.extend(FAST_MATH.iter().filter(|(flag, _)| set.contains(*flag)).map(|&(_, keyword)| keyword));
        }
        if let Some(set) = Overflow::decode(e.ir, attr) {
            text.extend(OVERFLOW.iter().filter(|(flag, _)| set.contains(*flag)).map(|&(_, keyword)| keyword));
        }
        // The only unit attribute of these ops is `isExact`.
        if attr == Attr::UNIT {
            text.push_str(" exact");
        }
    }
    text
}

fn constant(e: &mut Emitter, op: Constant) -> Result {
    let constant = e.constant(op.value(e.ir), op.result(e.ir).ty(e.ir))?;
    e.define(op.result(e.ir), constant);
    Ok(())
}

fn binary(opcode: &str) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| {
        let pair = e.values(op.operands(e.ir))?;
        e.compute(format_args!("{opcode}{} {}, {}", flags(e, op), pair[0], pair[1].text))
    }
}

fn negate(e: &mut Emitter, op: NegF) -> Result {
    e.compute(format_args!("fneg{} {}", flags(e, *op), e.value(op.operand(e.ir))?))
}

fn compare(e: &mut Emitter, op: Op, opcode: &str, predicate: &str) -> Result {
    let pair = e.values(op.operands(e.ir))?;
    e.compute(format_args!("{opcode}{} {predicate} {}, {}", flags(e, op), pair[0], pair[1].text))
}

fn select(e: &mut Emitter, op: Op) -> Result {
    e.compute(format_args!("select {}", commas(e.values(op.operands(e.ir))?)))
}

/// Calls `llvm.NAME` for the type of the first operand, which is also that of the result, with `options` as
/// further arguments.
pub(super) fn intrinsic(name: &str, options: &[bool]) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| {
        let mut arguments = e.values(op.operands(e.ir))?;
        arguments.extend(options.iter().map(|option| Operand::new(I1, option)));
        let ty = arguments[0].ty.clone();
        let callee = e.declare(&format!("llvm.{name}.{}", ty.mangled()), "", &ty, &arguments);
        e.compute(format_args!("call{} {ty} {}({})", flags(e, op), callee.text, commas(arguments)))
    }
}

pub(super) fn convert(opcode: &str) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| {
        let result = op.results(e.ir)[0];
        let converted = e.convert(opcode, &e.value(op.operands(e.ir)[0])?, e.lower_type(result.ty(e.ir))?);
        e.define(result, converted);
        Ok(())
    }
}

/// A cast between integers, which uses `extension` if it widens.
fn resize(extension: &str) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| {
        let from = e.lower_type(op.operands(e.ir)[0].ty(e.ir))?;
        let to = e.lower_type(op.results(e.ir)[0].ty(e.ir))?;
        let opcode = if to.lane_bits() > from.lane_bits() { extension } else { "trunc" };
        convert(opcode)(e, op)
    }
}

fn poison(e: &mut Emitter, op: ub::Poison) -> Result {
    let ty = e.lower_type(op.result(e.ir).ty(e.ir))?;
    e.define(op.result(e.ir), Operand::poison(ty));
    Ok(())
}

fn unreachable(e: &mut Emitter, _: Op) -> Result {
    e.statement("unreachable");
    Ok(())
}
