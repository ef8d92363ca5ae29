//! Conversions between number types.

use std::cmp::Ordering;

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Ir, Op, Result, Type, Value};

use super::types::{BitCastable, FixedIntegerLike, FloatLike, IndexCastable};
use super::{FastMath, Overflow, RoundingMode, canonicalize, fold};
use crate::interfaces::fold_constants;
use crate::typing::{cast_types, encoding, require_castable};

macro_rules! plain_casts {
    ($($(#[doc = $doc:expr])* $handle:ident = $name:literal $from:ident -> $to:ident { $($hooks:tt)* })*) => {
        op! {
            list PLAIN_CASTS;
            $($(#[doc = $doc])* $handle = $name {
                operands { input: $from }
                results { result: $to }
                traits [Pure, Elementwise]
                syntax "$input attr-dict `:` type($input) `to` type($result)";
                $($hooks)*
            })*
        }
    };
}

plain_casts! {
    /// Widens an integer with copies of its sign bit.
    ExtSI = "arith.extsi" FixedIntegerLike -> FixedIntegerLike {
        verify widens; fold fold_constants; canonicalize canonicalize::integer_casts;
    }
    /// Widens an integer with zeros.
    ExtUI = "arith.extui" FixedIntegerLike -> FixedIntegerLike {
        verify widens; fold fold_constants; canonicalize canonicalize::integer_casts;
    }
    /// Converts between an index and a signed integer.
    IndexCast = "arith.index_cast" IndexCastable -> IndexCastable {
        verify has_one_index; fold fold_constants; canonicalize canonicalize::integer_casts;
    }
    /// Converts between an index and an unsigned integer.
    IndexCastUI = "arith.index_castui" IndexCastable -> IndexCastable {
        verify has_one_index; fold fold_constants; canonicalize canonicalize::integer_casts;
    }
    /// The float nearest to a signed integer.
    SIToFP = "arith.sitofp" FixedIntegerLike -> FloatLike { verify keeps_shape; fold fold_constants; }
    /// The float nearest to an unsigned integer.
    UIToFP = "arith.uitofp" FixedIntegerLike -> FloatLike { verify keeps_shape; fold fold_constants; }
    /// The whole part of a float as a signed integer, or poison if it does not fit.
    FPToSI = "arith.fptosi" FloatLike -> FixedIntegerLike { verify keeps_shape; fold fold_constants; }
    /// The whole part of a float as an unsigned integer, or poison if it does not fit.
    FPToUI = "arith.fptoui" FloatLike -> FixedIntegerLike { verify keeps_shape; fold fold_constants; }
    /// The same bits as another type.
    Bitcast = "arith.bitcast" BitCastable -> BitCastable {
        verify keeps_width; fold fold::bitcast; canonicalize canonicalize::bitcasts;
    }
}

op! {
    list OTHER_CASTS;

    /// The low bits of an integer.
    TruncI = "arith.trunci" {
        operands { input: FixedIntegerLike }
        results { result: FixedIntegerLike }
        defaults { overflow as "overflowFlags": Overflow = Overflow::NONE }
        traits [Pure, Elementwise]
        syntax "$input (`overflow` `` $overflowFlags^)? attr-dict `:` type($input) `to` type($result)";
        verify narrows;
        fold fold_constants;
        canonicalize canonicalize::integer_casts;
    }

    /// Converts a float to a wider format.
    ExtF = "arith.extf" {
        operands { input: FloatLike }
        results { result: FloatLike }
        optional { fastmath: FastMath }
        traits [Pure, Elementwise]
        syntax "$input (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `to` type($result)";
        verify widens;
        fold fold_constants;
    }

    /// Rounds a float to a narrower format.
    TruncF = "arith.truncf" {
        operands { input: FloatLike }
        results { result: FloatLike }
        optional { rounding as "roundingmode": RoundingMode, fastmath: FastMath }
        traits [Pure, Elementwise]
        syntax "$input ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `to` type($result)";
        verify narrows;
        fold fold::narrow_float;
        canonicalize canonicalize::float_casts;
    }

    /// Widens a float and multiplies it by a power of two.
    ScalingExtF = "arith.scaling_extf" {
        operands { input: FloatLike, scale: FloatLike }
        results { result: FloatLike }
        optional { fastmath: FastMath }
        traits [Pure, Elementwise]
        syntax "$input `,` $scale (`fastmath` `` $fastmath^)? attr-dict \
                `:` type($input) `,` type($scale) `to` type($result)";
        verify widens;
    }

    /// Divides a float by a power of two and narrows it.
    ScalingTruncF = "arith.scaling_truncf" {
        operands { input: FloatLike, scale: FloatLike }
        results { result: FloatLike }
        optional { rounding as "roundingmode": RoundingMode, fastmath: FastMath }
        traits [Pure, Elementwise]
        syntax "$input `,` $scale ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict \
                `:` type($input) `,` type($scale) `to` type($result)";
        verify narrows;
    }
}

fn keeps_shape(ir: &Ir, cast: Op) -> Result {
    let [from, to] = cast_types(ir, cast);
    let agrees = if from.is_memref(ir) {
        to.is_memref(ir) && from.has_compatible_shape(ir, to)
    } else {
        !to.is_memref(ir) && from.shape(ir) == to.shape(ir)
    };
    require_castable(ir, cast, agrees, Some("the shape must stay the same"))?;

    require_castable(ir, cast, encoding(ir, from) == encoding(ir, to), Some("the encoding must stay the same"))
}

fn changes_width(ir: &Ir, cast: Op, change: Ordering, rule: &str) -> Result {
    let [from, to] = cast_types(ir, cast).map(|ty| ty.element_or_self(ir).bit_width(ir));
    keeps_shape(ir, cast)?;
    require_castable(ir, cast, to.cmp(&from) == change, Some(rule))
}

fn widens(ir: &Ir, cast: Op) -> Result {
    changes_width(ir, cast, Ordering::Greater, "the result must be wider")
}

fn narrows(ir: &Ir, cast: Op) -> Result {
    changes_width(ir, cast, Ordering::Less, "the result must be narrower")
}

fn keeps_width(ir: &Ir, cast: Op) -> Result {
    changes_width(ir, cast, Ordering::Equal, "the width must stay the same")
}

pub(crate) fn has_one_index(ir: &Ir, cast: Op) -> Result {
    let [from, to] = cast_types(ir, cast).map(|ty| ty.element_or_self(ir) == Type::INDEX);
    keeps_shape(ir, cast)?;
    require_castable(ir, cast, from != to, Some("exactly one must be an index"))
}

/// The signed `integer` as an index: itself, or a new `arith.index_cast`.
pub(crate) fn to_index(builder: &mut Builder, integer: Value) -> Value {
    if integer.ty(builder) == Type::INDEX {
        return integer;
    }
    IndexCast::build(builder, integer, Type::INDEX).result(builder)
}
