//! Promotes integers of odd widths to the next that a register has, and expands what has no instruction on 128 bits.
//!
//! The invariant is that the bits of a register above its number's width are zero. So `arith.addi` on `i24` becomes
//!
//! ```mlir
//! %wide = arith.addi %x, %y : i32
//! %sum = arith.andi %wide, %low_24_bits : i32
//! ```
//!
//! and an op that reads a sign first copies it into those bits.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::{cf, core, math};
use tessir_ir_core::{ApInt, Context, Ir, Op, OpDef, Result, Scalar, Trait, Type, Value};

use crate::lower::arith_expand::first_wins_if;
use crate::lower::arithmetic::{Arithmetic, Extension, lane_bits};
use crate::lower::core::convert::{Conversion, Converter, Outcome};

const WIDEST: u32 = 128;

/// The ops that take `i1` as it is.
const ON_TRUTH_VALUES: &[&OpDef] =
    &[arith::AndI::DEF, arith::OrI::DEF, arith::XOrI::DEF, arith::Select::DEF, arith::ExtSI::DEF, arith::ExtUI::DEF];
/// The ops that read the top bit of their operands as a sign.
const SIGNED: &[&OpDef] = &[
    arith::DivSI::DEF,
    arith::RemSI::DEF,
    arith::ShRSI::DEF,
    arith::MinSI::DEF,
    arith::MaxSI::DEF,
    arith::ExtSI::DEF,
    arith::IndexCast::DEF,
    arith::SIToFP::DEF,
    math::AbsI::DEF,
];
const RESIZES: &[&OpDef] =
    &[arith::ExtSI::DEF, arith::ExtUI::DEF, arith::TruncI::DEF, arith::IndexCast::DEF, arith::IndexCastUI::DEF];
const TO_INTEGER: &[&OpDef] = &[arith::FPToSI::DEF, arith::FPToUI::DEF];
/// What compilers' runtime libraries call the ops on 128 bits. A conversion has a name for `f32` and one for `f64`.
const ROUTINES: &[(&OpDef, [&str; 2])] = &[
    (arith::DivSI::DEF, ["__divti3"; 2]),
    (arith::DivUI::DEF, ["__udivti3"; 2]),
    (arith::RemSI::DEF, ["__modti3"; 2]),
    (arith::RemUI::DEF, ["__umodti3"; 2]),
    (arith::SIToFP::DEF, ["__floattisf", "__floattidf"]),
    (arith::UIToFP::DEF, ["__floatuntisf", "__floatuntidf"]),
    (arith::FPToSI::DEF, ["__fixsfti", "__fixdfti"]),
    (arith::FPToUI::DEF, ["__fixunssfti", "__fixunsdfti"]),
];

fn width_of(cx: &Context, ty: Type) -> Option<u32> {
    if ty.is_int_or_index(cx) { ty.bit_width(cx) } else { None }
}

/// The type in which arithmetic on `ty` is done.
fn register_type(cx: &Context, ty: Type) -> Type {
    match width_of(cx, ty) {
        Some(width) if width < 8 || !width.is_power_of_two() => cx.int_type(width.next_power_of_two().max(8)),
        _ => ty,
    }
}

pub(super) fn promoted_type(cx: &Context, ty: Type) -> Option<Vec<Type>> {
    let register = register_type(cx, ty);
    (register != ty && ty != Type::I1).then(|| vec![register])
}

pub(super) fn refuse_wide(ir: &Ir, module: Op) -> Result {
    for op in module.walk(ir) {
        let blocks = op.regions(ir).iter().flat_map(|region| region.blocks(ir));
        let mut values = blocks.flat_map(|block| block.arguments(ir)).chain(op.results(ir));
        let has_wide = values.any(|value| width_of(ir, value.ty(ir)) > Some(WIDEST));
        op.require(
            ir,
            !has_wide,
            format_args!("needs integers of more than {WIDEST} bits, which only clang compiles"),
        )?;
    }
    Ok(())
}

pub(super) struct Promotion;

impl Conversion for Promotion {
    fn claims(&self, ir: &Ir, op: Op) -> bool {
        let ([first, ..], [result]) = (op.operands(ir), op.results(ir)) else { return false };
        let def = op.def(ir);
        let widths = [first, result].map(|value| width_of(ir, value.ty(ir)));
        let is_narrow_conversion = TO_INTEGER.contains(&def) && widths[1].is_some_and(|width| width < 32);
        let computes_on_truth = first.ty(ir) == Type::I1 && !ON_TRUTH_VALUES.contains(&def);
        let casts_to_truth = result.ty(ir) == Type::I1 && first.ty(ir) == Type::INDEX && RESIZES.contains(&def);
        op.has(ir, Trait::Elementwise)
            && (is_narrow_conversion || computes_on_truth || casts_to_truth || widths.contains(&Some(WIDEST)))
    }

    fn convert(&mut self, c: &mut Converter, op: Op) -> Result<Outcome> {
        if let Some(switch) = cf::Switch::cast(c, op) {
            promote_switch(c, switch);
            return Ok(Outcome::Replaced);
        }
        let result = if let Some(constant) = arith::Constant::cast(c, op) {
            let ty = register_type(c, constant.result(c).ty(c));
            let number = constant.value(c).as_ap_int(c).map(|number| number.resize_unsigned(lane_bits(c, ty)));
            c.constant(Scalar::from(number.expect("a constant of an integer type is an integer")), ty)
        } else if let Some(comparison) = arith::CmpI::cast(c, op) {
            promote_comparison(c, comparison)
        } else if op.has(c, Trait::Elementwise) && op.def(c) != arith::Select::DEF {
            promote_arithmetic(c, op)
        } else {
            return Ok(Outcome::Unknown);
        };
        c.define_result(op, &[result]);
        Ok(Outcome::Replaced)
    }
}

/// The register of `value`, with the bits above its width filled by `extension`.
fn widened(c: &mut Converter, value: Value, extension: Extension) -> Value {
    let ty = value.ty(c);
    if ty == Type::I1 {
        return c.resize_int(value, Type::I8, extension);
    }
    let register = c.value(value);
    let spare_bits = i64::from(lane_bits(c, register.ty(c)) - lane_bits(c, ty));
    if spare_bits == 0 || extension == Extension::Zero {
        return register;
    }
    let raised = c.binary(arith::ShLI::DEF, register, spare_bits);
    c.binary(arith::ShRSI::DEF, raised, spare_bits)
}

/// The low bits of `register`, as a number of type `ty` is held.
fn narrowed(c: &mut Converter, register: Value, ty: Type) -> Value {
    if register.ty(c) == ty {
        return register;
    }
    if ty == Type::I1 {
        return c.convert(arith::TruncI::DEF, register, ty);
    }
    let low_bits = ApInt::from_i64(lane_bits(c, ty), -1).resize_unsigned(lane_bits(c, register.ty(c)));
    c.binary(arith::AndI::DEF, register, Scalar::from(low_bits))
}

fn promote_comparison(c: &mut Converter, comparison: arith::CmpI) -> Value {
    use IntPredicate::{Sge, Sgt, Sle, Slt};
    let predicate = comparison.predicate(c);
    let extension = if matches!(predicate, Slt | Sle | Sgt | Sge) { Extension::Sign } else { Extension::Zero };
    let [lhs, rhs] = [comparison.lhs(c), comparison.rhs(c)].map(|operand| widened(c, operand, extension));
    c.compare(predicate, lhs, rhs)
}

fn promote_arithmetic(c: &mut Converter, op: Op) -> Value {
    let def = op.def(c);
    let ty = op.results(c)[0].ty(c);
    let register = register_type(c, ty);
    let extension = if SIGNED.contains(&def) { Extension::Sign } else { Extension::Zero };
    let operands: Vec<Value> = op.operands(c).to_vec().into_iter().map(|it| widened(c, it, extension)).collect();
    let width = lane_bits(c, ty);
    let register_width = lane_bits(c, register);
    let result = if RESIZES.contains(&def) {
        c.resize_int(operands[0], register, extension)
    } else if TO_INTEGER.contains(&def) && register_width < 32 {
        let word = c.apply(arith::FPToSI::DEF, &operands, Type::I32);
        c.resize_int(word, register, extension)
    } else if def == math::CountLeadingZeros::DEF {
        let count = c.unary(def, operands[0]);
        c.binary(arith::SubI::DEF, count, i64::from(register_width - width))
    } else if def == math::CountTrailingZeros::DEF {
        let count = c.unary(def, operands[0]);
        let most = c.constant(i64::from(width), register);
        compute(c, arith::MinUI::DEF, &[count, most], register)
    } else {
        compute(c, def, &operands, register)
    };
    narrowed(c, result, ty)
}

/// Applies `def` to registers. If it has no instruction for 128 bits, it becomes a call or other ops.
fn compute(c: &mut Converter, def: &'static OpDef, operands: &[Value], result: Type) -> Value {
    let types = [operands[0].ty(c), result];
    if types.iter().all(|&ty| width_of(c, ty) != Some(WIDEST)) {
        return c.apply(def, operands, result);
    }
    if let Some((_, names)) = ROUTINES.iter().find(|(known, _)| *known == def) {
        let name = names[usize::from(types.contains(&Type::F64))];
        return core::CallC::build(c, operands, name.as_bytes(), &[result]).outputs(c)[0];
    }
    if let Some(predicate) = first_wins_if(def) {
        let picks_first = c.compare(predicate, operands[0], operands[1]);
        return c.select(picks_first, operands[0], operands[1]);
    }
    if def == math::AbsI::DEF {
        let zero = c.constant(0, result);
        let negated = c.binary(arith::SubI::DEF, zero, operands[0]);
        return compute(c, arith::MaxSI::DEF, &[operands[0], negated], result);
    }
    c.apply(def, operands, result)
}

fn promote_switch(c: &mut Converter, switch: cf::Switch) {
    let flag = c.value(switch.flag(c));
    let width = lane_bits(c, flag.ty(c));
    let default = (switch.default(c), c.all_parts(switch.default_arguments(c)));
    let cases = switch.cases(c).map(|(key, block, values)| (key.resize_unsigned(width), (block, c.all_parts(values))));
    let cases = cases.collect();
    cf::Switch::with_cases(c, flag, default, cases);
}
