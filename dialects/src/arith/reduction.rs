//! The ways to combine a number with an accumulated one.

use std::cmp::Ordering::{self, Greater, Less};

use tessir_ir_core::{ApFloat, ApInt, Attr, Builder, Context, EnumStorage, OpDef, Scalar, Type, Value, enum_attr};

use super::canonicalize::build_plain;
use super::semantics::extreme;
use super::*;
use crate::interfaces::{Kernel, NoNumber};

enum_attr! {
    /// How an atomic update or a parallel reduction combines two numbers.
    #[non_exhaustive]
    pub enum AtomicRmwKind: EnumStorage::Integer(Type::I64) => {
        AddF "addf" = 0, AddI "addi" = 1, AndI "andi" = 2, Assign "assign" = 3,
        MaximumF "maximumf" = 4, MaxNumF "maxnumf" = 5, MaxS "maxs" = 6, MaxU "maxu" = 7,
        MinimumF "minimumf" = 8, MinNumF "minnumf" = 9, MinS "mins" = 10, MinU "minu" = 11,
        MulF "mulf" = 12, MulI "muli" = 13, OrI "ori" = 14, XOrI "xori" = 15,
    }
}

/// The op of each kind but `assign`.
const COMBINING_OPS: &[(AtomicRmwKind, &OpDef)] = &[
    (AtomicRmwKind::AddF, AddF::DEF),
    (AtomicRmwKind::AddI, AddI::DEF),
    (AtomicRmwKind::AndI, AndI::DEF),
    (AtomicRmwKind::MaximumF, MaximumF::DEF),
    (AtomicRmwKind::MaxNumF, MaxNumF::DEF),
    (AtomicRmwKind::MaxS, MaxSI::DEF),
    (AtomicRmwKind::MaxU, MaxUI::DEF),
    (AtomicRmwKind::MinimumF, MinimumF::DEF),
    (AtomicRmwKind::MinNumF, MinNumF::DEF),
    (AtomicRmwKind::MinS, MinSI::DEF),
    (AtomicRmwKind::MinU, MinUI::DEF),
    (AtomicRmwKind::MulF, MulF::DEF),
    (AtomicRmwKind::MulI, MulI::DEF),
    (AtomicRmwKind::OrI, OrI::DEF),
    (AtomicRmwKind::XOrI, XOrI::DEF),
];

impl AtomicRmwKind {
    /// The kind that the `arith` op `def` computes, if there is one.
    pub fn of_op(def: &OpDef) -> Option<Self> {
        COMBINING_OPS.iter().find(|&&(_, op)| op == def).map(|&(kind, _)| kind)
    }

    /// Whether it combines scalars of type `ty`.
    pub fn accepts(self, cx: &Context, ty: Type) -> bool {
        match self {
            Self::Assign => true,
            Self::AddF | Self::MulF | Self::MaximumF | Self::MaxNumF | Self::MinimumF | Self::MinNumF => {
                ty.is_float(cx)
            }
            _ => ty.is_int_or_index(cx),
        }
    }

    /// What a reduction over no values of type `ty` gives, as in MLIR; zero for `assign`, which has no such value.
    pub fn identity(self, cx: &Context, ty: Type) -> Attr {
        let width = ty.bit_width(cx).unwrap_or(64);
        match self {
            Self::MulF => cx.float_attr(1.0, ty),
            Self::MaximumF => cx.float_attr(f64::NEG_INFINITY, ty),
            Self::MinimumF => cx.float_attr(f64::INFINITY, ty),
            Self::MaxNumF | Self::MinNumF => cx.float_attr(f64::NAN, ty),
            Self::MulI => cx.int_attr(1, ty),
            Self::AndI | Self::MinU => cx.int_attr(-1, ty),
            Self::MaxS => cx.scalar_attr(ApInt::signed_min(width), ty),
            Self::MinS => cx.scalar_attr(!&ApInt::signed_min(width), ty),
            _ if ty.is_float(cx) => cx.float_attr(0.0, ty),
            _ => cx.int_attr(0, ty),
        }
    }

    /// Makes the op that combines `accumulated` with `value`.
    pub fn build(self, builder: &mut Builder, accumulated: Value, value: Value) -> Value {
        let Some(&(_, def)) = COMBINING_OPS.iter().find(|&&(kind, _)| kind == self) else { return value };
        build_plain(builder, def, &[accumulated, value], value.ty(builder))
    }

    /// The function of the accumulated number and the new one.
    pub fn kernel(self) -> Kernel {
        match self {
            Self::Assign => {
                Kernel::new(|operands| operands.last().map(|&it| Scalar::clone(it)).ok_or(NoNumber::Unsupported))
            }
            Self::AddF => Kernel::of_floats(|[a, b]| Ok(a + b)),
            Self::MulF => Kernel::of_floats(|[a, b]| Ok(a * b)),
            Self::MaximumF => extreme_or_nan(Greater),
            Self::MinimumF => extreme_or_nan(Less),
            Self::MaxNumF => extreme_number(Greater),
            Self::MinNumF => extreme_number(Less),
            Self::AddI => Kernel::of_ints(|a, b| Ok(a + b)),
            Self::MulI => Kernel::of_ints(|a, b| Ok(a * b)),
            Self::AndI => Kernel::of_ints(|a, b| Ok(a & b)),
            Self::OrI => Kernel::of_ints(|a, b| Ok(a | b)),
            Self::XOrI => Kernel::of_ints(|a, b| Ok(a ^ b)),
            Self::MaxS => first_if(IntPredicate::Sgt),
            Self::MaxU => first_if(IntPredicate::Ugt),
            Self::MinS => first_if(IntPredicate::Slt),
            Self::MinU => first_if(IntPredicate::Ult),
        }
    }
}

fn first_if(predicate: IntPredicate) -> Kernel {
    Kernel::of_ints(move |a, b| Ok(if predicate.holds(a, b) { a } else { b }.clone()))
}

fn extreme_or_nan(side: Ordering) -> Kernel {
    Kernel::of_floats(move |[a, b]: [ApFloat; 2]| Ok(extreme(a, b, side).unwrap_or(if a.is_nan() { a } else { b })))
}

fn extreme_number(side: Ordering) -> Kernel {
    Kernel::of_floats(move |[a, b]: [ApFloat; 2]| Ok(extreme(a, b, side).unwrap_or(if a.is_nan() { b } else { a })))
}
