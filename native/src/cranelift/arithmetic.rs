//! Translates constants and elementwise ops.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use tessir_dialects::arith::{self, FloatPredicate, IntPredicate};
use tessir_ir_core::{Attr, Op, Scalar, Type};

use super::function::Translator;

/// The bits of a number of at most 128.
pub(super) fn bits_of(number: &Scalar) -> u128 {
    let mut bytes = Vec::with_capacity(16);
    number.write_le_bytes(&mut bytes);
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

impl Translator<'_> {
    /// Translates an op of `arith`, `math` or `ub` whose result has the type `ty`, if it is known.
    pub(super) fn arithmetic_op(&mut self, op: Op, operands: &[clif::Value], ty: clif::Type) -> Option<clif::Value> {
        let ir = self.ir;
        match *operands {
            [] if op.name(ir) == "ub.poison" => Some(self.number(0, ty)),
            [] => self.constant(arith::Constant::cast(ir, op)?.value(ir), ty),
            [x] => self.unary(op, x, ty),
            [x, y] => self.binary(op, x, y, ty),
            [x, y, z] if op.name(ir) == "math.fma" => Some(self.builder.ins().fma(x, y, z)),
            [condition, x, y] if op.name(ir) == "arith.select" => Some(self.select(condition, x, y, ty)),
            _ => None,
        }
    }

    pub(super) fn type_of(&self, value: clif::Value) -> clif::Type {
        self.builder.func.dfg.value_type(value)
    }

    fn constant(&mut self, attr: Attr, ty: clif::Type) -> Option<clif::Value> {
        let ir = self.ir;
        if let Some(number) = attr.as_scalar(ir) {
            return Some(self.number(bits_of(&number), ty));
        }
        let is_mask = attr.ty(ir)?.element(ir) == Some(Type::I1);
        let true_bits = if is_mask { u32::MAX.into() } else { 1 };
        let lanes = attr.as_elements(ir)?.iter().zip(0..);
        let bits = lanes.map(|(number, lane)| (bits_of(&number) * true_bits) << (lane * ty.lane_bits())).sum();
        Some(self.number(bits, ty))
    }

    /// The register of type `ty` with these bits.
    fn number(&mut self, bits: u128, ty: clif::Type) -> clif::Value {
        match ty {
            types::F32 => self.builder.ins().f32const(Ieee32::with_bits(bits as u32)),
            types::F64 => self.builder.ins().f64const(Ieee64::with_bits(bits as u64)),
            types::I128 => {
                let [low, high] = [bits, bits >> 64].map(|half| self.builder.ins().iconst(types::I64, half as i64));
                self.builder.ins().iconcat(low, high)
            }
            _ if ty.is_vector() => {
                let constant = self.builder.func.dfg.constants.insert(bits.to_le_bytes().as_slice().into());
                self.builder.ins().vconst(ty, constant)
            }
            _ => self.builder.ins().iconst(ty, bits as i64),
        }
    }

    fn unary(&mut self, op: Op, x: clif::Value, ty: clif::Type) -> Option<clif::Value> {
        let ir = self.ir;
        let from = self.type_of(x);
        let is_from_truth = op.operands(ir)[0].ty(ir) == Type::I1;
        let is_to_truth = op.results(ir)[0].ty(ir) == Type::I1;
        let ins = self.builder.ins();
        Some(match op.name(ir) {
            "arith.extsi" if is_from_truth => ins.bmask(ty, x),
            "arith.trunci" if is_to_truth => {
                let byte = if from == ty { x } else { ins.ireduce(ty, x) };
                self.builder.ins().band_imm_u(byte, 1)
            }
            "arith.extui" | "arith.index_cast" | "arith.index_castui" | "arith.bitcast" if from == ty => x,
            "arith.trunci" | "arith.index_cast" | "arith.index_castui" if ty.bits() < from.bits() => ins.ireduce(ty, x),
            "arith.extsi" | "arith.index_cast" => ins.sextend(ty, x),
            "arith.extui" | "arith.index_castui" => ins.uextend(ty, x),
            "arith.bitcast" => ins.bitcast(ty, MemFlagsData::new(), x),
            "arith.extf" => ins.fpromote(ty, x),
            "arith.truncf" => ins.fdemote(ty, x),
            "arith.sitofp" => ins.fcvt_from_sint(ty, x),
            "arith.uitofp" => ins.fcvt_from_uint(ty, x),
            // Out of range the result is poison, which must not trap.
            "arith.fptosi" => ins.fcvt_to_sint_sat(ty, x),
            "arith.fptoui" => ins.fcvt_to_uint_sat(ty, x),
            "arith.negf" => ins.fneg(x),
            "math.absf" => ins.fabs(x),
            "math.sqrt" => ins.sqrt(x),
            "math.ceil" => ins.ceil(x),
            "math.floor" => ins.floor(x),
            "math.trunc" => ins.trunc(x),
            "math.roundeven" => ins.nearest(x),
            "math.absi" => ins.iabs(x),
            "math.ctlz" => ins.clz(x),
            "math.cttz" => ins.ctz(x),
            "math.ctpop" => ins.popcnt(x),
            _ => return None,
        })
    }

    fn binary(&mut self, op: Op, x: clif::Value, y: clif::Value, ty: clif::Type) -> Option<clif::Value> {
        let ir = self.ir;
        let name = op.name(ir);
        let rhs = op.operands(ir)[1];
        // The lanes of a vector all shift by one constant, which Cranelift wants as a scalar.
        let y = match name {
            "arith.shli" | "arith.shrsi" | "arith.shrui" if ty.is_vector() => {
                self.number(bits_of(&rhs.constant(ir)?.as_uniform(ir)?), types::I32)
            }
            _ => y,
        };
        let ins = self.builder.ins();
        Some(match name {
            "arith.addi" => ins.iadd(x, y),
            "arith.subi" => ins.isub(x, y),
            "arith.muli" => match rhs.constant_int(ir) {
                Some(factor) if ty == types::I64 => self.multiply_by(x, factor),
                _ => ins.imul(x, y),
            },
            "arith.divsi" => ins.sdiv(x, y),
            "arith.divui" => ins.udiv(x, y),
            "arith.remsi" => ins.srem(x, y),
            "arith.remui" => ins.urem(x, y),
            "arith.andi" => ins.band(x, y),
            "arith.ori" => ins.bor(x, y),
            "arith.xori" => ins.bxor(x, y),
            "arith.shli" => ins.ishl(x, y),
            "arith.shrsi" => ins.sshr(x, y),
            "arith.shrui" => ins.ushr(x, y),
            "arith.minsi" => ins.smin(x, y),
            "arith.maxsi" => ins.smax(x, y),
            "arith.minui" => ins.umin(x, y),
            "arith.maxui" => ins.umax(x, y),
            "arith.addf" => ins.fadd(x, y),
            "arith.subf" => ins.fsub(x, y),
            "arith.mulf" => ins.fmul(x, y),
            "arith.divf" => ins.fdiv(x, y),
            "arith.maximumf" => ins.fmax(x, y),
            "arith.minimumf" => ins.fmin(x, y),
            "arith.cmpi" => ins.icmp(condition_code(arith::CmpI::cast(ir, op)?.predicate(ir)), x, y),
            "arith.cmpf" => self.compare_floats(arith::CmpF::cast(ir, op)?.predicate(ir), x, y, ty),
            "math.copysign" if ty.is_vector() => {
                let signs = (1..=ty.lane_count()).map(|lane| 1 << (lane * ty.lane_bits() - 1)).sum();
                let signs = self.number(signs, ty);
                self.builder.ins().bitselect(signs, y, x)
            }
            "math.copysign" => ins.fcopysign(x, y),
            _ => return None,
        })
    }

    /// The product of a 64-bit integer and a constant.
    pub(super) fn multiply_by(&mut self, x: clif::Value, factor: i64) -> clif::Value {
        match factor {
            1 => x,
            _ if factor.count_ones() == 1 => self.builder.ins().ishl_imm_u(x, i64::from(factor.trailing_zeros())),
            _ => self.builder.ins().imul_imm_s(x, factor),
        }
    }

    fn select(&mut self, condition: clif::Value, x: clif::Value, y: clif::Value, ty: clif::Type) -> clif::Value {
        if !self.type_of(condition).is_vector() {
            return self.builder.ins().select(condition, x, y);
        }
        let mask = self.reinterpret(condition, ty);
        self.builder.ins().bitselect(mask, x, y)
    }

    /// Uses only the ordered comparisons, which Cranelift has on every processor.
    fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        x: clif::Value,
        y: clif::Value,
        ty: clif::Type,
    ) -> clif::Value {
        use FloatPredicate::*;
        let opposite = match predicate {
            False => return self.number(0, ty),
            Oeq => return self.builder.ins().fcmp(FloatCC::Equal, x, y),
            Ogt => return self.builder.ins().fcmp(FloatCC::GreaterThan, x, y),
            Oge => return self.builder.ins().fcmp(FloatCC::GreaterThanOrEqual, x, y),
            Olt => return self.builder.ins().fcmp(FloatCC::LessThan, x, y),
            Ole => return self.builder.ins().fcmp(FloatCC::LessThanOrEqual, x, y),
            Ord => return self.builder.ins().fcmp(FloatCC::Ordered, x, y),
            Uno => return self.builder.ins().fcmp(FloatCC::Unordered, x, y),
            Une => return self.builder.ins().fcmp(FloatCC::NotEqual, x, y),
            One => {
                let [below, above] = [Olt, Ogt].map(|side| self.compare_floats(side, x, y, ty));
                return self.builder.ins().bor(below, above);
            }
            Ueq => One,
            Ugt => Ole,
            Uge => Olt,
            Ult => Oge,
            Ule => Ogt,
            True => False,
        };
        let holds = self.compare_floats(opposite, x, y, ty);
        if ty.is_vector() { self.builder.ins().bnot(holds) } else { self.builder.ins().bxor_imm_u(holds, 1) }
    }
}

fn condition_code(predicate: IntPredicate) -> IntCC {
    match predicate {
        IntPredicate::Eq => IntCC::Equal,
        IntPredicate::Ne => IntCC::NotEqual,
        IntPredicate::Slt => IntCC::SignedLessThan,
        IntPredicate::Sle => IntCC::SignedLessThanOrEqual,
        IntPredicate::Sgt => IntCC::SignedGreaterThan,
        IntPredicate::Sge => IntCC::SignedGreaterThanOrEqual,
        IntPredicate::Ult => IntCC::UnsignedLessThan,
        IntPredicate::Ule => IntCC::UnsignedLessThanOrEqual,
        IntPredicate::Ugt => IntCC::UnsignedGreaterThan,
        IntPredicate::Uge => IntCC::UnsignedGreaterThanOrEqual,
    }
}
