//! The ops, which borrow their folders from `arith`.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, EnumStorage, Folded, Ir};

use crate::arith::canonicalize::merge_constants;
use crate::arith::{IntPredicate, fold, has_nonzero_divisor, has_one_index, has_safe_signed_divisor};
use crate::interfaces::fold_constants;

macro_rules! binary_ops {
    ($($(#[doc = $doc:expr])* $handle:ident = $name:literal $traits:tt { $($hooks:tt)* })*) => {
        op! {
            list BINARY_OPS;
            $($(#[doc = $doc])* $handle = $name {
                operands { lhs: Index, rhs: Index }
                results { result: Index = _ }
                traits $traits
                syntax "$lhs `,` $rhs attr-dict";
                $($hooks)*
            })*
        }
    };
}

binary_ops! {
    /// Adds.
    Add = "index.add" [Pure, Commutative] { fold fold::add; canonicalize merge_constants; }
    /// Subtracts.
    Sub = "index.sub" [Pure] { fold fold::subtract; }
    /// Multiplies.
    Mul = "index.mul" [Pure, Commutative] { fold fold::multiply; canonicalize merge_constants; }
    /// Divides as signed, rounding toward zero.
    DivS = "index.divs" [NoMemoryEffect] { fold fold::divide; speculatable has_safe_signed_divisor; }
    /// Divides as unsigned, rounding down.
    DivU = "index.divu" [NoMemoryEffect] { fold fold::divide; speculatable has_nonzero_divisor; }
    /// Divides as signed, rounding up.
    CeilDivS = "index.ceildivs" [NoMemoryEffect] { fold fold::divide; speculatable has_safe_signed_divisor; }
    /// Divides as unsigned, rounding up.
    CeilDivU = "index.ceildivu" [NoMemoryEffect] { fold fold::divide; speculatable has_nonzero_divisor; }
    /// Divides as signed, rounding down.
    FloorDivS = "index.floordivs" [NoMemoryEffect] { fold fold::divide; speculatable has_safe_signed_divisor; }
    /// The remainder of signed division.
    RemS = "index.rems" [NoMemoryEffect] { fold fold::remainder; speculatable has_safe_signed_divisor; }
    /// The remainder of unsigned division.
    RemU = "index.remu" [NoMemoryEffect] { fold fold::remainder; speculatable has_nonzero_divisor; }
    /// The signed maximum.
    MaxS = "index.maxs" [Pure, Commutative] { fold fold::signed_max; canonicalize merge_constants; }
    /// The unsigned maximum.
    MaxU = "index.maxu" [Pure, Commutative] { fold fold::or; canonicalize merge_constants; }
    /// The signed minimum.
    MinS = "index.mins" [Pure, Commutative] { fold fold::signed_min; canonicalize merge_constants; }
    /// The unsigned minimum.
    MinU = "index.minu" [Pure, Commutative] { fold fold::and; canonicalize merge_constants; }
    /// Shifts left.
    Shl = "index.shl" [Pure] { fold fold::shift; }
    /// Shifts right, with copies of the sign bit.
    ShrS = "index.shrs" [Pure] { fold fold::shift; }
    /// Shifts right, with zeros.
    ShrU = "index.shru" [Pure] { fold fold::shift; }
    /// Bitwise and.
    And = "index.and" [Pure, Commutative] { fold fold::and; canonicalize merge_constants; }
    /// Bitwise or.
    Or = "index.or" [Pure, Commutative] { fold fold::or; canonicalize merge_constants; }
    /// Bitwise exclusive or.
    XOr = "index.xor" [Pure, Commutative] { fold fold::xor; canonicalize merge_constants; }
}

type_constraints! {
    IntegerOrIndex "integer or index" where |cx, ty| ty.is_int_or_index(cx);
}

enum_attr! {
    /// How indices are compared.
    pub enum Predicate: EnumStorage::Spaced("index", "cmp_predicate") => {
        Eq "eq" = 0, Ne "ne" = 1,
        Slt "slt" = 2, Sle "sle" = 3, Sgt "sgt" = 4, Sge "sge" = 5,
        Ult "ult" = 6, Ule "ule" = 7, Ugt "ugt" = 8, Uge "uge" = 9,
    }
}

impl Predicate {
    /// The predicate of `arith` that is spelled alike.
    pub(super) fn for_integers(self) -> Option<IntPredicate> {
        IntPredicate::from_keyword(self.keyword())
    }
}

op! {
    list OTHER_OPS;

    /// Converts between an index and a signed integer.
    CastS = "index.casts" {
        operands { input: IntegerOrIndex }
        results { output: IntegerOrIndex }
        traits [Pure]
        syntax "$input attr-dict `:` type($input) `to` type($output)";
        verify has_one_index;
        fold fold_constants;
    }

    /// Converts between an index and an unsigned integer.
    CastU = "index.castu" {
        operands { input: IntegerOrIndex }
        results { output: IntegerOrIndex }
        traits [Pure]
        syntax "$input attr-dict `:` type($input) `to` type($output)";
        verify has_one_index;
        fold fold_constants;
    }

    /// Compares.
    Cmp = "index.cmp" {
        operands { lhs: Index, rhs: Index }
        results { result: I1 = _ }
        attributes { predicate as "pred": Predicate }
        traits [Pure]
        syntax "$pred `(` $lhs `,` $rhs `)` attr-dict";
        fold fold_comparison;
        canonicalize compare_without_difference;
    }

    /// The width of an index, in bits.
    SizeOf = "index.sizeof" {
        results { result: Index = _ }
        traits [Pure]
        syntax "attr-dict";
    }

    /// A constant index.
    Constant = "index.constant" {
        results { result: Index = _ }
        attributes { value: IndexAttr }
        traits [Pure, ConstantLike]
        syntax "attr-dict $value";
        name_with name_index;
    }

    /// `true` or `false`.
    BoolConstant = "index.bool.constant" {
        results { result: I1 = _ }
        attributes { value: BoolAttr }
        traits [Pure, ConstantLike]
        syntax "attr-dict $value";
        name_with name_bool;
    }
}

fn fold_comparison(ir: &Ir, comparison: Cmp) -> Option<Folded> {
    fold::compare(ir, *comparison, comparison.predicate(ir).for_integers()?)
}

/// `x - y == 0` becomes `x == y`. For an order this would be wrong where the difference wraps.
fn compare_without_difference(builder: &mut Builder, comparison: Cmp) -> Option<Changed> {
    let lhs = comparison.lhs(builder);
    let rhs = comparison.rhs(builder);
    let is_equality = matches!(comparison.predicate(builder), Predicate::Eq | Predicate::Ne);
    if !is_equality {
        return None;
    }
    let tested = match [lhs, rhs].map(|side| fold::is_int(builder, side, 0)) {
        [_, true] => lhs,
        [true, _] => rhs,
        _ => return None,
    };
    let operands = Sub::defining(builder, tested)?.operands(builder).to_vec();
    // In a graph region, a difference may be its own operand.
    if operands == [lhs, rhs] {
        return None;
    }
    builder.set_operands(comparison, &operands);
    Some(Changed)
}

fn name_index(ir: &Ir, constant: Constant, name: &mut String) {
    name.push_str(&format!("idx{}", constant.value(ir)));
}

fn name_bool(ir: &Ir, constant: BoolConstant, name: &mut String) {
    name.push_str(if constant.value(ir) { "true" } else { "false" });
}
