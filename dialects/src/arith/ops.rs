//! Arithmetic, comparisons and selection.

use tessir_ir_core::define::*;
use tessir_ir_core::{Ir, Op, Result, Type};

use super::types::{BoolLike, FloatLike, IntegerLike, booleans_like};
use super::{FastMath, FloatPredicate, IntPredicate, Overflow, canonicalize, fold, syntax};
use crate::interfaces::fold_constants;

/// Declares ops that take two operands and give a result of their type. `$extras` is what the family adds to that.
macro_rules! binary_ops {
    (
        list $list:ident: $kind:ident, $section:ident $extras:tt, $syntax:literal;
        $($(#[doc = $doc:expr])* $handle:ident = $name:literal [$($trait:ident),*] { $($hooks:tt)* })*
    ) => {
        op! {
            list $list;
            $($(#[doc = $doc])* $handle = $name {
                operands { lhs: $kind, rhs: $kind = same(lhs) }
                results { result: $kind = same(lhs) }
                $section $extras
                traits [Elementwise $(, $trait)*]
                syntax $syntax;
                $($hooks)*
            })*
        }
    };
}

binary_ops! {
    list WRAPPING_OPS: IntegerLike, defaults { overflow as "overflowFlags": Overflow = Overflow::NONE },
        "$lhs `,` $rhs (`overflow` `` $overflowFlags^)? attr-dict `:` type($result)";

    /// Adds integers.
    AddI = "arith.addi" [Pure, Commutative] { fold fold::add; canonicalize canonicalize::sum; }
    /// Subtracts integers.
    SubI = "arith.subi" [Pure] { fold fold::subtract; canonicalize canonicalize::sum; }
    /// Multiplies integers.
    MulI = "arith.muli" [Pure, Commutative] { fold fold::multiply; canonicalize canonicalize::merge_constants; }
    /// Shifts left. An amount that is not below the width gives poison.
    ShLI = "arith.shli" [Pure] { fold fold::shift; }
}

binary_ops! {
    list EXACT_OPS: IntegerLike, flags { is_exact as "isExact" },
        "$lhs `,` $rhs (`exact` $isExact^)? attr-dict `:` type($result)";

    /// Divides signed integers, rounding toward zero.
    DivSI = "arith.divsi" [NoMemoryEffect] { fold fold::divide; speculatable has_safe_signed_divisor; }
    /// Divides unsigned integers, rounding down.
    DivUI = "arith.divui" [NoMemoryEffect] { fold fold::divide; speculatable has_nonzero_divisor; }
    /// Shifts right, with copies of the sign bit.
    ShRSI = "arith.shrsi" [Pure] { fold fold::shift; }
    /// Shifts right, with zeros.
    ShRUI = "arith.shrui" [Pure] { fold fold::shift; }
}

binary_ops! {
    list INTEGER_OPS: IntegerLike, flags {}, "$lhs `,` $rhs attr-dict `:` type($result)";

    /// Divides signed integers, rounding up.
    CeilDivSI = "arith.ceildivsi" [NoMemoryEffect] { fold fold::divide; speculatable has_safe_signed_divisor; }
    /// Divides unsigned integers, rounding up.
    CeilDivUI = "arith.ceildivui" [NoMemoryEffect] { fold fold::divide; speculatable has_nonzero_divisor; }
    /// Divides signed integers, rounding down.
    FloorDivSI = "arith.floordivsi" [NoMemoryEffect] { fold fold::divide; speculatable has_safe_signed_divisor; }
    /// The remainder of signed division, which has the sign of the dividend.
    RemSI = "arith.remsi" [Pure] { fold fold::remainder; speculatable has_safe_signed_divisor; }
    /// The remainder of unsigned division.
    RemUI = "arith.remui" [Pure] { fold fold::remainder; speculatable has_nonzero_divisor; }
    /// Bitwise and.
    AndI = "arith.andi" [Pure, Commutative] { fold fold::and; canonicalize canonicalize::bitwise; }
    /// Bitwise or.
    OrI = "arith.ori" [Pure, Commutative] { fold fold::or; canonicalize canonicalize::bitwise; }
    /// Bitwise exclusive or.
    XOrI = "arith.xori" [Pure, Commutative] { fold fold::xor; canonicalize canonicalize::xor; }
    /// The greater of two signed integers.
    MaxSI = "arith.maxsi" [Pure, Commutative] { fold fold::signed_max; }
    /// The greater of two unsigned integers.
    MaxUI = "arith.maxui" [Pure, Commutative] { fold fold::or; }
    /// The lesser of two signed integers.
    MinSI = "arith.minsi" [Pure, Commutative] { fold fold::signed_min; }
    /// The lesser of two unsigned integers.
    MinUI = "arith.minui" [Pure, Commutative] { fold fold::and; }
}

binary_ops! {
    list FLOAT_OPS: FloatLike, defaults { fastmath: FastMath = FastMath::NONE },
        "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";

    /// Adds floats.
    AddF = "arith.addf" [Pure, Commutative] { fold fold::add_floats; }
    /// Subtracts floats.
    SubF = "arith.subf" [Pure] { fold fold::subtract_floats; }
    /// Multiplies floats.
    MulF = "arith.mulf" [Pure, Commutative] { fold fold::scale_floats; canonicalize canonicalize::cancel_negations; }
    /// Divides floats.
    DivF = "arith.divf" [Pure] { fold fold::scale_floats; canonicalize canonicalize::cancel_negations; }
    /// The remainder of a division of floats, which has the sign of the dividend.
    RemF = "arith.remf" [Pure] { fold fold_constants; }
    /// The greater float, or NaN if either is NaN.
    MaximumF = "arith.maximumf" [Pure, Commutative] { fold fold::maximum; }
    /// The lesser float, or NaN if either is NaN.
    MinimumF = "arith.minimumf" [Pure, Commutative] { fold fold::minimum; }
    /// The greater float, or the other if one is NaN.
    MaxNumF = "arith.maxnumf" [Pure, Commutative] { fold fold::extreme_number; }
    /// The lesser float, or the other if one is NaN.
    MinNumF = "arith.minnumf" [Pure, Commutative] { fold fold::extreme_number; }
}

op! {
    list WIDENING_OPS;

    /// Adds unsigned integers, and tells whether the sum wrapped.
    AddUIExtended = "arith.addui_extended" {
        operands { lhs: IntegerLike, rhs: IntegerLike = same(lhs) }
        results { sum: IntegerLike = same(lhs), overflow: BoolLike = booleans_like(lhs) }
        traits [Pure, Elementwise, Commutative]
        syntax "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)";
        canonicalize canonicalize::extended;
        names &["sum", "overflow"];
    }

    /// Both halves of the product of signed integers.
    MulSIExtended = "arith.mulsi_extended" {
        operands { lhs: IntegerLike, rhs: IntegerLike = same(lhs) }
        results { low: IntegerLike = same(lhs), high: IntegerLike = same(lhs) }
        traits [Pure, Elementwise, Commutative]
        syntax "$lhs `,` $rhs attr-dict `:` type($lhs)";
        canonicalize canonicalize::extended;
        names &["low", "high"];
    }

    /// Both halves of the product of unsigned integers.
    MulUIExtended = "arith.mului_extended" {
        operands { lhs: IntegerLike, rhs: IntegerLike = same(lhs) }
        results { low: IntegerLike = same(lhs), high: IntegerLike = same(lhs) }
        traits [Pure, Elementwise, Commutative]
        syntax "$lhs `,` $rhs attr-dict `:` type($lhs)";
        canonicalize canonicalize::extended;
        names &["low", "high"];
    }
}

op! {
    list OTHER_OPS;

    /// Flips the sign of a float.
    NegF = "arith.negf" {
        operands { operand: FloatLike }
        results { result: FloatLike = same(operand) }
        defaults { fastmath: FastMath = FastMath::NONE }
        traits [Pure, Elementwise]
        syntax "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";
        fold fold::negate;
    }

    /// Compares integers.
    CmpI = "arith.cmpi" {
        operands { lhs: IntegerLike, rhs: IntegerLike = same(lhs) }
        results { result: BoolLike = booleans_like(lhs) }
        attributes { predicate: IntPredicate }
        traits [Pure, Elementwise]
        syntax "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)";
        fold fold::compare_ints;
        canonicalize canonicalize::comparison;
    }

    /// Compares floats.
    CmpF = "arith.cmpf" {
        operands { lhs: FloatLike, rhs: FloatLike = same(lhs) }
        results { result: BoolLike = booleans_like(lhs) }
        attributes { predicate: FloatPredicate }
        defaults { fastmath: FastMath = FastMath::NONE }
        traits [Pure, Elementwise]
        syntax "$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)";
        fold fold::compare_floats;
    }

    /// One of two values of any type, or elementwise if the condition is a vector or tensor.
    Select = "arith.select" {
        operands { condition: BoolLike, true_value: Any, false_value: Any = same(true_value) }
        results { result: Any = same(true_value) }
        traits [Pure, Elementwise]
        parse syntax::parse_select;
        print syntax::print_select;
        verify verify_select;
        fold fold::select;
        canonicalize canonicalize::select;
    }
}

impl Select {
    /// Whether one `i1` picks a whole operand, rather than a vector or tensor of conditions each element.
    pub(crate) fn picks_whole(self, ir: &Ir) -> bool {
        self.condition(ir).ty(ir) == Type::I1
    }
}

pub(crate) fn has_nonzero_divisor(ir: &Ir, division: Op) -> bool {
    fold::uniform_int(ir, division.operands(ir)[1]).is_some_and(|divisor| !divisor.is_zero())
}

/// Dividing the smallest integer by -1 overflows.
pub(crate) fn has_safe_signed_divisor(ir: &Ir, division: Op) -> bool {
    has_nonzero_divisor(ir, division) && !fold::is_int(ir, division.operands(ir)[1], -1)
}

fn verify_select(ir: &Ir, select: Select) -> Result {
    let condition = select.condition(ir).ty(ir);
    let result = select.result(ir).ty(ir);
    if condition == Type::I1 || Some(condition) == booleans_like(ir, result) {
        return Ok(());
    }
    let condition = condition.to_text(ir);
    let result = result.to_text(ir);
    Err(select.error(
        ir,
        format_args!("expected the condition to be i1 or have the shape of '{result}', but got '{condition}'"),
    ))
}
