//! Replaces the ops of `arith` that processors lack with plainer ones.

use hashbrown::HashSet;
use tessir_dialects::arith::{FloatPredicate, IntPredicate, *};
use tessir_dialects::linalg;
use tessir_ir_core::pass::{Log, Only, Pass};
use tessir_ir_core::{Builder, Ir, Op, OpDef, Result, Trait, Type, Value, pass};

use super::arithmetic::{Arithmetic, Extension};
use super::small_floats;

pass! {
    /// Expands rounding divisions and the minima and maxima of `arith` into comparisons, selects and plain arithmetic.
    pub struct ArithExpand("arith-expand", Function) {
        /// Expands `arith.extf` and `arith.truncf` between `bf16` and `f32` into integer ops too.
        include_bf16: bool = false,
        /// Always false: conversions of `f4E2M1FN` stay.
        include_f4e2m1: Only<false> = Only,
        /// Always false: conversions of `f8E8M0FNU` stay.
        include_f8e8m0: Only<false> = Only,
    }
}

const DIVISIONS: [&OpDef; 3] = [CeilDivSI::DEF, CeilDivUI::DEF, FloorDivSI::DEF];
const FLOAT_MIN_MAX: [&OpDef; 4] = [MaximumF::DEF, MinimumF::DEF, MaxNumF::DEF, MinNumF::DEF];

impl Pass for ArithExpand {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        linalg::generalize_where(ir, root, |ir, op| self.expands(ir, op));
        let kept = inner_affine_symbols(ir, root);
        for op in root.walk(ir).filter(|&op| self.expands(ir, op) && !kept.contains(&op)).collect::<Vec<_>>() {
            let expanded = expand(&mut Builder::before(ir, op), op);
            ir.replace(op, &[expanded]);
            log.count("expanded-ops", 1);
        }
        Ok(())
    }
}

impl ArithExpand {
    fn expands(&self, ir: &Ir, op: Op) -> bool {
        let def = op.def(ir);
        let is_listed = DIVISIONS.contains(&def) || FLOAT_MIN_MAX.contains(&def) || first_wins_if(def).is_some();
        // The expansions need constants of the op's type, which a tensor of unknown size cannot have.
        let has_constants = |value: &Value| !value.ty(ir).is_tensor(ir) || value.ty(ir).has_static_shape(ir);
        (is_listed || (self.include_bf16 && converts_bf16(ir, op))) && op.results(ir).iter().all(has_constants)
    }
}

fn expand(b: &mut Builder, op: Op) -> Value {
    let def = op.def(b);
    let first = op.operands(b)[0];
    if let Some(quotient) = rounding_division(b, op) {
        quotient
    } else if let Some(predicate) = first_wins_if(def) {
        let second = op.operands(b)[1];
        let first_wins = b.compare(predicate, first, second);
        b.select(first_wins, first, second)
    } else if FLOAT_MIN_MAX.contains(&def) {
        float_min_max(b, op)
    } else if def == TruncF::DEF {
        small_floats::narrow(b, first, Type::BF16)
    } else {
        small_floats::widen(b, first)
    }
}

/// The ops below the top of a function from which the indices of affine ops are computed.
///
/// They must stay: such an index is a valid affine symbol only while all ops that lead to it work on indices, and an
/// expansion has an `i1`.
fn inner_affine_symbols(ir: &Ir, root: Op) -> HashSet<Op> {
    let mut found = HashSet::new();
    let mut pending: Vec<_> = root.walk(ir).filter(|op| op.has(ir, Trait::AffineOperands)).collect();
    while let Some(user) = pending.pop() {
        let indices = user.operands(ir).iter().filter(|operand| operand.ty(ir) == Type::INDEX);
        for op in indices.filter_map(|index| index.defining_op(ir)) {
            let is_inner = op.parent(ir).is_some_and(|parent| !parent.has(ir, Trait::AffineScope));
            if is_inner && found.insert(op) {
                pending.push(op);
            }
        }
    }
    found
}

fn converts_bf16(ir: &Ir, op: Op) -> bool {
    let lanes = |values: &[Value]| values[0].ty(ir).element_or_self(ir);
    let goes = |from, to| lanes(op.operands(ir)) == from && lanes(op.results(ir)) == to;
    (ExtF::cast(ir, op).is_some() && goes(Type::BF16, Type::F32))
        || TruncF::cast(ir, op).is_some_and(|it| it.rounding(ir).is_none() && goes(Type::F32, Type::BF16))
}

/// A division that rounds up or down, as one that rounds toward zero and a step where that is the wrong way.
pub(super) fn rounding_division(b: &mut Builder, op: Op) -> Option<Value> {
    let (divide, sign_test, step) = match op.def(b) {
        def if def == CeilDivUI::DEF => (DivUI::DEF, None, AddI::DEF),
        def if def == CeilDivSI::DEF => (DivSI::DEF, Some(IntPredicate::Sge), AddI::DEF),
        def if def == FloorDivSI::DEF => (DivSI::DEF, Some(IntPredicate::Slt), SubI::DEF),
        _ => return None,
    };
    let &[dividend, divisor] = op.operands(b) else { return None };
    let quotient = b.binary(divide, dividend, divisor);
    let multiple = b.binary(MulI::DEF, quotient, divisor);
    let mut moves = b.compare(IntPredicate::Ne, multiple, dividend);
    if let Some(sign_test) = sign_test {
        let sign = b.binary(XOrI::DEF, dividend, divisor);
        let has_sign = b.compare(sign_test, sign, 0);
        moves = b.binary(AndI::DEF, moves, has_sign);
    }
    let lane = quotient.ty(b).element_or_self(b);
    let distance = b.resize_int(moves, lane, Extension::Zero);
    Some(b.binary(step, quotient, distance))
}

/// For a minimum or a maximum of integers, the comparison under which it gives its first operand.
pub(super) fn first_wins_if(def: &OpDef) -> Option<IntPredicate> {
    const INTEGER_MIN_MAX: [(&OpDef, IntPredicate); 4] = [
        (MinSI::DEF, IntPredicate::Slt),
        (MaxSI::DEF, IntPredicate::Sgt),
        (MinUI::DEF, IntPredicate::Ult),
        (MaxUI::DEF, IntPredicate::Ugt),
    ];
    INTEGER_MIN_MAX.iter().find(|(known, _)| *known == def).map(|&(_, predicate)| predicate)
}

/// One of [`FLOAT_MIN_MAX`], with -0.0 below 0.0.
pub(super) fn float_min_max(b: &mut Builder, op: Op) -> Value {
    let lhs = op.operands(b)[0];
    let rhs = op.operands(b)[1];
    let is_maximum = [MaximumF::DEF, MaxNumF::DEF].contains(&op.def(b));
    let wins = b.compare_floats(if is_maximum { FloatPredicate::Ogt } else { FloatPredicate::Olt }, lhs, rhs);
    let ordered = b.select(wins, lhs, rhs);

    // Equal floats differ at most in the sign of a zero.
    let are_equal = b.compare_floats(FloatPredicate::Oeq, lhs, rhs);
    let [lhs_bits, rhs_bits] = [lhs, rhs].map(|side| b.bits_of(side));
    let merged = b.binary(if is_maximum { AndI::DEF } else { OrI::DEF }, lhs_bits, rhs_bits);
    let lane = lhs.ty(b).element_or_self(b);
    let tied = b.convert(Bitcast::DEF, merged, lane);
    let of_numbers = b.select(are_equal, tied, ordered);

    // A comparison with NaN has chosen `rhs`.
    let keeps_nan = [MaximumF::DEF, MinimumF::DEF].contains(&op.def(b));
    let tested = if keeps_nan { lhs } else { rhs };
    let is_nan = b.compare_floats(FloatPredicate::Uno, tested, tested);
    b.select(is_nan, lhs, of_numbers)
}
