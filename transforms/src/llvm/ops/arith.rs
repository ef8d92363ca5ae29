//! The `arith`, `index` and `ub` dialects.

use tessir_dialects::arith::*;
use tessir_dialects::{index, ub};
use tessir_ir_core::define::Property;
use tessir_ir_core::{Attr, Op, Result};

use super::{elementwise, models};
use crate::llvm::instructions::Extension;
use crate::llvm::{Emitter, LlvmType, Operand};

models! {
    Constant | index::Constant | index::BoolConstant => constant,
    AddI | index::Add => binary("add"),
    SubI | index::Sub => binary("sub"),
    MulI | index::Mul => binary("mul"),
    DivSI | index::DivS => binary("sdiv"),
    DivUI | index::DivU => binary("udiv"),
    RemSI | index::RemS => binary("srem"),
    RemUI | index::RemU => binary("urem"),
    ShLI | index::Shl => binary("shl"),
    ShRSI | index::ShrS => binary("ashr"),
    ShRUI | index::ShrU => binary("lshr"),
    AndI | index::And => binary("and"),
    OrI | index::Or => binary("or"),
    XOrI | index::XOr => binary("xor"),
    AddF => binary("fadd"),
    SubF => binary("fsub"),
    MulF => binary("fmul"),
    DivF => binary("fdiv"),
    RemF => binary("frem"),
    NegF => negate,
    MaxSI | index::MaxS => intrinsic("smax"),
    MaxUI | index::MaxU => intrinsic("umax"),
    MinSI | index::MinS => intrinsic("smin"),
    MinUI | index::MinU => intrinsic("umin"),
    MaximumF => intrinsic("maximum"),
    MinimumF => intrinsic("minimum"),
    MaxNumF => intrinsic("maxnum"),
    MinNumF => intrinsic("minnum"),
    CeilDivSI | index::CeilDivS => round_signed_quotient("icmp sge", "add"),
    FloorDivSI | index::FloorDivS => round_signed_quotient("icmp slt", "sub"),
    CeilDivUI | index::CeilDivU => ceil_divide_unsigned,
    AddUIExtended => add_extended,
    MulSIExtended => multiply_extended(Extension::Sign),
    MulUIExtended => multiply_extended(Extension::Zero),
    CmpI => |e: &mut Emitter, op: CmpI| compare(e, *op, "icmp", op.predicate(e.ir).keyword()),
    CmpF => |e: &mut Emitter, op: CmpF| compare(e, *op, "fcmp", op.predicate(e.ir).keyword()),
    index::Cmp => |e: &mut Emitter, op: index::Cmp| compare(e, *op, "icmp", op.predicate(e.ir).keyword()),
    Select => select,
    ExtSI | TruncI | IndexCast | index::CastS => resize(Extension::Sign),
    ExtUI | IndexCastUI | index::CastU => resize(Extension::Zero),
    SIToFP => convert("sitofp"),
    UIToFP => convert("uitofp"),
    FPToSI => convert("fptosi"),
    FPToUI => convert("fptoui"),
    Bitcast => convert("bitcast"),
    ExtF => convert("fpext"),
    TruncF => truncate_float,
    index::SizeOf => |e, op| elementwise(e, op, |_, _, _| Operand::index(64)),
    ub::Poison => poison,
    ub::Unreachable => unreachable,
}

/// The flags of LLVM for what the op itself promises, each after a space.
fn promises(e: &Emitter, op: Op) -> String {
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
    let mut flags = String::new();
    for &attr in op.properties(e.ir).iter().flatten() {
        let (fast_math, overflow) = (FastMath::decode(e.ir, attr), Overflow::decode(e.ir, attr));
        flags.extend(
            FAST_MATH.iter().filter(|(flag, _)| fast_math.is_some_and(|set| set.contains(*flag))).map(|it| it.1),
        );
        flags
            .extend(OVERFLOW.iter().filter(|(flag, _)| overflow.is_some_and(|set| set.contains(*flag))).map(|it| it.1));
        flags.extend((attr == Attr::UNIT).then_some(" exact"));
    }
    flags
}

fn constant(e: &mut Emitter, op: Op) -> Result {
    let result = op.results(e.ir)[0];
    let attr = result.constant(e.ir).ok_or_else(|| e.refuse("it has no value"))?;
    let constant = e.constant(attr, result.ty(e.ir))?;
    e.define(result, constant);
    Ok(())
}

fn binary(opcode: &str) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| elementwise(e, op, |e, pair, _| e.binary(&(opcode.to_owned() + &promises(e, op)), &pair[0], &pair[1]))
}

pub(super) fn intrinsic(name: &str) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| elementwise(e, op, |e, operands, _| e.intrinsic(name, operands))
}

fn convert(opcode: &str) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| elementwise(e, op, |e, operands, lane| e.convert(opcode, &operands[0], lane))
}

fn resize(extension: Extension) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| elementwise(e, op, |e, operands, lane| e.resize_int(&operands[0], lane.lane_bits(), extension))
}

fn negate(e: &mut Emitter, op: Op) -> Result {
    elementwise(e, op, |e, operands, _| {
        e.instruction(operands[0].ty.clone(), format!("fneg{} {}", promises(e, op), operands[0]))
    })
}

fn compare(e: &mut Emitter, op: Op, opcode: &str, predicate: &str) -> Result {
    elementwise(e, op, |e, pair, _| e.compare(&format!("{opcode}{} {predicate}", promises(e, op)), &pair[0], &pair[1]))
}

/// Whether `lhs` is no multiple of `rhs`, by the given remainder instruction.
fn is_inexact(e: &mut Emitter, remainder: &str, pair: &[Operand]) -> Operand {
    let remainder = e.binary(remainder, &pair[0], &pair[1]);
    e.compare("icmp ne", &remainder, &Operand::uniform(&remainder.ty, 0))
}

/// Applies `opcode` to the quotient and one if it is inexact and `sign_test` holds between its true sign and zero.
fn round_signed_quotient(sign_test: &str, opcode: &str) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| {
        elementwise(e, op, |e, pair, lane| {
            let (quotient, inexact) = (e.binary("sdiv", &pair[0], &pair[1]), is_inexact(e, "srem", pair));
            let sign = e.binary("xor", &pair[0], &pair[1]);
            let has_sign = e.compare(sign_test, &sign, &Operand::uniform(&sign.ty, 0));
            let moves = e.binary("and", &inexact, &has_sign);
            let distance = e.convert("zext", &moves, lane);
            e.binary(opcode, &quotient, &distance)
        })
    }
}

fn ceil_divide_unsigned(e: &mut Emitter, op: Op) -> Result {
    elementwise(e, op, |e, pair, lane| {
        let (quotient, inexact) = (e.binary("udiv", &pair[0], &pair[1]), is_inexact(e, "urem", pair));
        let distance = e.convert("zext", &inexact, lane);
        e.binary("add", &quotient, &distance)
    })
}

fn add_extended(e: &mut Emitter, op: AddUIExtended) -> Result {
    let pair = e.values(op.operands(e.ir))?;
    let sum = e.binary("add", &pair[0], &pair[1]);
    let has_wrapped = e.compare("icmp ult", &sum, &pair[0]);
    e.define(op.sum(e.ir), sum);
    e.define(op.overflow(e.ir), has_wrapped);
    Ok(())
}

fn multiply_extended(extension: Extension) -> impl Fn(&mut Emitter, Op) -> Result {
    move |e, op| {
        let pair = e.values(op.operands(e.ir))?;
        let width = pair[0].ty.lane_bits();
        let [lhs, rhs] = [0, 1].map(|side| e.resize_int(&pair[side], 2 * width, extension));
        let product = e.binary("mul", &lhs, &rhs);
        let shifted = e.binary("lshr", &product, &Operand::uniform(&product.ty, width));
        for (&result, wide) in op.results(e.ir).iter().zip([product, shifted]) {
            let half = e.resize_int(&wide, width, extension);
            e.define(result, half);
        }
        Ok(())
    }
}

fn select(e: &mut Emitter, op: Select) -> Result {
    let condition = e.value(op.condition(e.ir))?;
    let (on_true, on_false) = (e.parts(op.true_value(e.ir))?.to_vec(), e.parts(op.false_value(e.ir))?.to_vec());
    let parts =
        on_true.iter().zip(&on_false).map(|(on_true, on_false)| e.select(&condition, on_true, on_false)).collect();
    e.define_parts(op.result(e.ir), parts);
    Ok(())
}

/// `fptrunc` rounds to the nearest. A directed rounding then takes the neighbour if that is on the wrong side.
fn truncate_float(e: &mut Emitter, op: TruncF) -> Result {
    let mode = op.rounding(e.ir).unwrap_or(RoundingMode::NearestEven);
    if mode == RoundingMode::NearestAway {
        return Err(e.refuse("LLVM cannot round ties away from zero"));
    }
    elementwise(e, *op, |e, operands, lane| {
        let (exact, nearest) = (&operands[0], e.convert("fptrunc", &operands[0], lane));
        if mode == RoundingMode::NearestEven {
            return nearest;
        }
        let widened = e.convert("fpext", &nearest, exact.ty.lane());
        let [rounded_size, exact_size] =
            [&widened, exact].map(|value| e.intrinsic("fabs", std::slice::from_ref(value)));
        let is_too_large = e.compare("fcmp ogt", &rounded_size, &exact_size);
        let is_wrong = match mode {
            RoundingMode::Down => e.compare("fcmp ogt", &widened, exact),
            RoundingMode::Up => e.compare("fcmp olt", &widened, exact),
            _ => is_too_large.clone(),
        };
        let bits = e.convert("bitcast", &nearest, &LlvmType::Int(lane.lane_bits()));
        let step = e.select(&is_too_large, &Operand::uniform(&bits.ty, -1), &Operand::uniform(&bits.ty, 1));
        let neighbour = e.binary("add", &bits, &step);
        let chosen = e.select(&is_wrong, &neighbour, &bits);
        e.convert("bitcast", &chosen, lane)
    })
}

fn poison(e: &mut Emitter, op: ub::Poison) -> Result {
    let fields = e.lower_type(op.result(e.ir).ty(e.ir))?.fields();
    e.define_parts(op.result(e.ir), fields.into_iter().map(|(_, ty)| Operand::poison(ty)).collect());
    Ok(())
}

fn unreachable(e: &mut Emitter, _: Op) -> Result {
    e.statement("unreachable");
    Ok(())
}

/// Combines `value` with the `accumulated` one.
pub(super) fn combine(e: &mut Emitter, kind: AtomicRmwKind, accumulated: Operand, value: Operand) -> Result<Operand> {
    let intrinsic = match kind {
        AtomicRmwKind::Assign => return Ok(value),
        AtomicRmwKind::AddF => return Ok(e.binary("fadd", &accumulated, &value)),
        AtomicRmwKind::MulF => return Ok(e.binary("fmul", &accumulated, &value)),
        AtomicRmwKind::AddI => return Ok(e.binary("add", &accumulated, &value)),
        AtomicRmwKind::MulI => return Ok(e.binary("mul", &accumulated, &value)),
        AtomicRmwKind::AndI => return Ok(e.binary("and", &accumulated, &value)),
        AtomicRmwKind::OrI => return Ok(e.binary("or", &accumulated, &value)),
        AtomicRmwKind::XOrI => return Ok(e.binary("xor", &accumulated, &value)),
        AtomicRmwKind::MaximumF => "maximum",
        AtomicRmwKind::MinimumF => "minimum",
        AtomicRmwKind::MaxNumF => "maxnum",
        AtomicRmwKind::MinNumF => "minnum",
        AtomicRmwKind::MaxS => "smax",
        AtomicRmwKind::MinS => "smin",
        AtomicRmwKind::MaxU => "umax",
        AtomicRmwKind::MinU => "umin",
        _ => return Err(e.refuse(format_args!("no instruction combines by '{}'", kind.keyword()))),
    };
    Ok(e.intrinsic(intrinsic, &[accumulated, value]))
}
