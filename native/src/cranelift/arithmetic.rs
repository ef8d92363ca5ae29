//! Translates constants and elementwise ops.

use std::cmp::Ordering;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, Opcode, types};
use tessir_dialects::arith::{self, FloatPredicate, IntPredicate};
use tessir_dialects::{math, ub};
use tessir_ir_core::{Attr, Op, OpDef, Scalar, Type};

use super::function::Translator;

/// The ops of one operand that are one instruction.
const UNARY: &[(&OpDef, Opcode)] = &[
    (arith::ExtF::DEF, Opcode::Fpromote),
    (arith::TruncF::DEF, Opcode::Fdemote),
    (arith::SIToFP::DEF, Opcode::FcvtFromSint),
    (arith::UIToFP::DEF, Opcode::FcvtFromUint),
    // Out of range the result is poison, which must not trap.
    (arith::FPToSI::DEF, Opcode::FcvtToSintSat),
    (arith::FPToUI::DEF, Opcode::FcvtToUintSat),
    (arith::NegF::DEF, Opcode::Fneg),
    (math::AbsF::DEF, Opcode::Fabs),
    (math::Sqrt::DEF, Opcode::Sqrt),
    (math::Ceil::DEF, Opcode::Ceil),
    (math::Floor::DEF, Opcode::Floor),
    (math::Trunc::DEF, Opcode::Trunc),
    (math::RoundEven::DEF, Opcode::Nearest),
    (math::AbsI::DEF, Opcode::Iabs),
    (math::CountLeadingZeros::DEF, Opcode::Clz),
    (math::CountTrailingZeros::DEF, Opcode::Ctz),
    (math::CtPop::DEF, Opcode::Popcnt),
];

/// The ops of two operands that are one instruction.
const BINARY: &[(&OpDef, Opcode)] = &[
    (arith::AddI::DEF, Opcode::Iadd),
    (arith::SubI::DEF, Opcode::Isub),
    (arith::MulI::DEF, Opcode::Imul),
    (arith::DivSI::DEF, Opcode::Sdiv),
    (arith::DivUI::DEF, Opcode::Udiv),
    (arith::RemSI::DEF, Opcode::Srem),
    (arith::RemUI::DEF, Opcode::Urem),
    (arith::AndI::DEF, Opcode::Band),
    (arith::OrI::DEF, Opcode::Bor),
    (arith::XOrI::DEF, Opcode::Bxor),
    (arith::ShLI::DEF, Opcode::Ishl),
    (arith::ShRSI::DEF, Opcode::Sshr),
    (arith::ShRUI::DEF, Opcode::Ushr),
    (arith::MinSI::DEF, Opcode::Smin),
    (arith::MaxSI::DEF, Opcode::Smax),
    (arith::MinUI::DEF, Opcode::Umin),
    (arith::MaxUI::DEF, Opcode::Umax),
    (arith::AddF::DEF, Opcode::Fadd),
    (arith::SubF::DEF, Opcode::Fsub),
    (arith::MulF::DEF, Opcode::Fmul),
    (arith::DivF::DEF, Opcode::Fdiv),
    (arith::MaximumF::DEF, Opcode::Fmax),
    (arith::MinimumF::DEF, Opcode::Fmin),
    (math::CopySign::DEF, Opcode::Fcopysign),
];

/// The casts between integers. Each has the instruction by which it widens.
const RESIZES: &[(&OpDef, Opcode)] = &[
    (arith::ExtSI::DEF, Opcode::Sextend),
    (arith::ExtUI::DEF, Opcode::Uextend),
    (arith::IndexCast::DEF, Opcode::Sextend),
    (arith::IndexCastUI::DEF, Opcode::Uextend),
    (arith::TruncI::DEF, Opcode::Uextend),
];

fn opcode_in(table: &[(&OpDef, Opcode)], def: &OpDef) -> Option<Opcode> {
    table.iter().find(|(known, _)| *known == def).map(|&(_, opcode)| opcode)
}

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
        let def = op.def(ir);
        match *operands {
            [] if def == ub::Poison::DEF => Some(self.number(0, ty)),
            [] => self.constant(arith::Constant::cast(ir, op)?.value(ir), ty),
            [x] => self.unary(op, x, ty),
            [x, y] => self.binary(op, x, y, ty),
            [x, y, z] if def == math::Fma::DEF => Some(self.builder.ins().fma(x, y, z)),
            [condition, x, y] if def == arith::Select::DEF => Some(self.select(condition, x, y, ty)),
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
        let def = op.def(self.ir);
        if let Some(extension) = opcode_in(RESIZES, def) {
            return Some(self.resize(op, x, ty, extension));
        }
        if def == arith::Bitcast::DEF {
            return Some(if self.type_of(x) == ty {
                x
            } else {
                self.builder.ins().bitcast(ty, MemFlagsData::new(), x)
            });
        }
        Some(self.unary_instruction(opcode_in(UNARY, def)?, x, ty))
    }

    fn unary_instruction(&mut self, opcode: Opcode, x: clif::Value, ty: clif::Type) -> clif::Value {
        let (instruction, graph) = self.builder.ins().Unary(opcode, ty, x);
        graph.first_result(instruction)
    }

    /// An `i1` is a byte that holds 0 or 1, so a cast from or to one takes more than a change of size.
    fn resize(&mut self, op: Op, x: clif::Value, ty: clif::Type, extension: Opcode) -> clif::Value {
        let ir = self.ir;
        if op.operands(ir)[0].ty(ir) == Type::I1 && extension == Opcode::Sextend {
            return self.builder.ins().bmask(ty, x);
        }
        let resized = match ty.bits().cmp(&self.type_of(x).bits()) {
            Ordering::Less => self.builder.ins().ireduce(ty, x),
            Ordering::Equal => x,
            Ordering::Greater => self.unary_instruction(extension, x, ty),
        };
        if op.results(ir)[0].ty(ir) == Type::I1 { self.builder.ins().band_imm_u(resized, 1) } else { resized }
    }

    fn binary(&mut self, op: Op, x: clif::Value, mut y: clif::Value, ty: clif::Type) -> Option<clif::Value> {
        let ir = self.ir;
        if let Some(comparison) = arith::CmpI::cast(ir, op) {
            return Some(self.builder.ins().icmp(condition_code(comparison.predicate(ir)), x, y));
        }
        if let Some(comparison) = arith::CmpF::cast(ir, op) {
            return Some(self.compare_floats(comparison.predicate(ir), x, y, ty));
        }
        let opcode = opcode_in(BINARY, op.def(ir))?;
        let rhs = op.operands(ir)[1];
        match opcode {
            Opcode::Imul if ty == types::I64 => {
                if let Some(factor) = rhs.constant_int(ir) {
                    return Some(self.multiply_by(x, factor));
                }
            }
            Opcode::Fcopysign if ty.is_vector() => {
                let signs = (1..=ty.lane_count()).map(|lane| 1 << (lane * ty.lane_bits() - 1)).sum();
                let signs = self.number(signs, ty);
                return Some(self.builder.ins().bitselect(signs, y, x));
            }
            // The lanes of a vector all shift by one constant, which Cranelift wants as a scalar.
            Opcode::Ishl | Opcode::Sshr | Opcode::Ushr if ty.is_vector() => {
                y = self.number(bits_of(&rhs.constant(ir)?.as_uniform(ir)?), types::I32);
            }
            _ => {}
        }
        let (instruction, graph) = self.builder.ins().Binary(opcode, ty, x, y);
        Some(graph.first_result(instruction))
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
