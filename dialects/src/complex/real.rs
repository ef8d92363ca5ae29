//! Lets a formula be written as one: each operator and function builds the op of its name.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use tessir_ir_core::{Builder, OpDef, Value};

use crate::arith::canonicalize::build_plain;
use crate::arith::{self, FloatPredicate};
use crate::math;

/// A value, with the builder that all values of its formula share.
#[derive(Clone, Copy)]
struct Built<'a, 'b> {
    builder: &'a RefCell<Builder<'b>>,
    value: Value,
}

impl Built<'_, '_> {
    fn then(self, build: impl FnOnce(&mut Builder<'_>) -> Value) -> Self {
        Self { value: build(&mut self.builder.borrow_mut()), ..self }
    }

    /// The op `def` on `operands`, with a result of this value's type.
    fn like(self, def: &'static OpDef, operands: &[Value]) -> Self {
        self.then(|builder| build_plain(builder, def, operands, self.value.ty(builder)))
    }
}

/// A float.
#[derive(Clone, Copy)]
pub(super) struct Real<'a, 'b>(Built<'a, 'b>);

/// An `i1`.
#[derive(Clone, Copy)]
pub(super) struct Truth<'a, 'b>(Built<'a, 'b>);

macro_rules! operators {
    ($($ty:ident: $trait:ident $method:ident $op:ident,)*) => {$(
        impl $trait for $ty<'_, '_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0.like(arith::$op::DEF, &[self.0.value, other.0.value]))
            }
        }
    )*};
}

operators! {
    Real: Add add AddF,
    Real: Sub sub SubF,
    Real: Mul mul MulF,
    Real: Div div DivF,
    Truth: BitAnd bitand AndI,
    Truth: BitOr bitor OrI,
}

impl Neg for Real<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.like(arith::NegF::DEF, &[self.0.value]))
    }
}

impl Not for Truth<'_, '_> {
    type Output = Self;

    fn not(self) -> Self {
        let always = self.0.then(|builder| arith::bool_constant(builder, true));
        Self(self.0.like(arith::XOrI::DEF, &[self.0.value, always.value]))
    }
}

macro_rules! functions {
    ($($name:ident($($other:ident)?) = $op:ty,)*) => {$(
        pub(super) fn $name(self $(, $other: Self)?) -> Self {
            Self(self.0.like(<$op>::DEF, &[self.0.value $(, $other.0.value)?]))
        }
    )*};
}

impl<'a, 'b> Real<'a, 'b> {
    pub(super) fn new(builder: &'a RefCell<Builder<'b>>, value: Value) -> Self {
        Self(Built { builder, value })
    }

    pub(super) fn value(self) -> Value {
        self.0.value
    }

    /// `number` in the type of this float.
    pub(super) fn constant(self, number: f64) -> Self {
        Self(self.0.then(|builder| arith::float_constant(builder, number, self.0.value.ty(builder))))
    }

    functions! {
        abs() = math::AbsF,
        sqrt() = math::Sqrt,
        exp() = math::Exp,
        exp_m1() = math::ExpM1,
        ln() = math::Log,
        ln_1p() = math::Log1p,
        sin() = math::Sin,
        cos() = math::Cos,
        tan() = math::Tan,
        sinh() = math::Sinh,
        cosh() = math::Cosh,
        atan2(x) = math::Atan2,
        copy_sign(sign) = math::CopySign,
        maximum(other) = arith::MaximumF,
        minimum(other) = arith::MinimumF,
    }

    pub(super) fn compare(self, predicate: FloatPredicate, other: Self) -> Truth<'a, 'b> {
        Truth(
            self.0.then(|builder| arith::CmpF::build(builder, self.value(), other.value(), predicate).result(builder)),
        )
    }

    pub(super) fn equals(self, number: f64) -> Truth<'a, 'b> {
        self.compare(FloatPredicate::Oeq, self.constant(number))
    }

    pub(super) fn is_below(self, other: Self) -> Truth<'a, 'b> {
        self.compare(FloatPredicate::Olt, other)
    }

    pub(super) fn is_nan(self) -> Truth<'a, 'b> {
        self.compare(FloatPredicate::Uno, self)
    }

    pub(super) fn is_infinite(self) -> Truth<'a, 'b> {
        self.abs().equals(f64::INFINITY)
    }

    pub(super) fn is_finite(self) -> Truth<'a, 'b> {
        self.abs().is_below(self.constant(f64::INFINITY))
    }
}

impl<'a, 'b> Truth<'a, 'b> {
    pub(super) fn value(self) -> Value {
        self.0.value
    }

    pub(super) fn select(self, chosen: Real<'a, 'b>, other: Real<'a, 'b>) -> Real<'a, 'b> {
        Real(chosen.0.like(arith::Select::DEF, &[self.value(), chosen.value(), other.value()]))
    }
}
