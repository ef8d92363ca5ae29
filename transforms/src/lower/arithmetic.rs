//! Short ways to build arithmetic on numbers and on vectors of them.

use std::cmp::Ordering;

use tessir_dialects::arith::{self, FloatPredicate, IntPredicate};
use tessir_dialects::vector;
use tessir_ir_core::{ApFloat, ApInt, Builder, Context, FloatFormat, OpDef, OpState, Scalar, Type, Value};

/// How an integer is widened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extension {
    Sign,
    Zero,
}

/// An operand: a value, or a number that becomes a constant of the type that its place asks for.
pub(crate) trait Term {
    fn of_type(self, b: &mut Builder, ty: Type) -> Value;
}

impl Term for Value {
    fn of_type(self, _: &mut Builder, _: Type) -> Value {
        self
    }
}

impl Term for Scalar {
    fn of_type(self, b: &mut Builder, ty: Type) -> Value {
        let attr = b.uniform_attr(self, ty).expect("a constant has the type of a number or of a vector of them");
        arith::constant(b, attr)
    }
}

impl Term for i64 {
    fn of_type(self, b: &mut Builder, ty: Type) -> Value {
        Scalar::from(ApInt::from_i64(lane_bits(b, ty), self)).of_type(b, ty)
    }
}

impl Term for f64 {
    fn of_type(self, b: &mut Builder, ty: Type) -> Value {
        Scalar::from(ApFloat::from_f64(lane_format(b, ty), self)).of_type(b, ty)
    }
}

/// The width of a number, or of each lane of a vector.
pub(crate) fn lane_bits(cx: &Context, ty: Type) -> u32 {
    ty.element_or_self(cx).bit_width(cx).expect("the type is that of a number or of a vector of them")
}

/// The format of a float, or of each lane of a vector.
pub(crate) fn lane_format(cx: &Context, ty: Type) -> FloatFormat {
    ty.element_or_self(cx).float_format(cx).expect("the type is that of a float or of a vector of them")
}

/// Methods that make one op, or a few, and give the result.
pub(crate) trait Arithmetic {
    /// An op whose operands are each a group of their own.
    fn apply(&mut self, def: &'static OpDef, operands: &[Value], result: Type) -> Value;
    fn constant(&mut self, number: impl Term, ty: Type) -> Value;
    fn constant_like(&mut self, number: impl Term, value: Value) -> Value;
    fn unary(&mut self, def: &'static OpDef, operand: Value) -> Value;
    fn binary(&mut self, def: &'static OpDef, lhs: Value, rhs: impl Term) -> Value;
    fn compare(&mut self, predicate: IntPredicate, lhs: Value, rhs: impl Term) -> Value;
    fn compare_floats(&mut self, predicate: FloatPredicate, lhs: Value, rhs: impl Term) -> Value;
    fn select(&mut self, condition: Value, on_true: Value, on_false: impl Term) -> Value;
    /// Converts a number, or each lane, to the type `lane` by the cast `def`, unless it has that type.
    fn convert(&mut self, def: &'static OpDef, value: Value, lane: Type) -> Value;
    /// Converts between integer types, `index` among them.
    fn resize_int(&mut self, value: Value, lane: Type, extension: Extension) -> Value;
    /// Converts between float types, one of which holds all numbers of the other.
    fn resize_float(&mut self, value: Value, lane: Type) -> Value;
    /// A float as the integer that has its bits.
    fn bits_of(&mut self, value: Value) -> Value;
    fn extract_lane(&mut self, vector: Value, lane: i64) -> Value;
    fn insert_lane(&mut self, vector: Value, lane: i64, number: Value) -> Value;
    /// The vector of type `ty` and rank 1 whose lanes `number_at` gives.
    fn vector_of(&mut self, ty: Type, number_at: impl FnMut(&mut Self, i64) -> Value) -> Value;
    /// Applies a function of numbers to `operands`, lane by lane if they are vectors. The result is like the first.
    fn for_each_lane(&mut self, operands: &[Value], apply: impl FnMut(&mut Self, &[Value]) -> Value) -> Value;
}

impl Arithmetic for Builder<'_> {
    fn apply(&mut self, def: &'static OpDef, operands: &[Value], result: Type) -> Value {
        let mut state = OpState::new(def);
        for &operand in operands {
            state.add_operands(&[operand]);
        }
        self.create(state.add_results(&[result])).results(self)[0]
    }

    fn constant(&mut self, number: impl Term, ty: Type) -> Value {
        number.of_type(self, ty)
    }

    fn constant_like(&mut self, number: impl Term, value: Value) -> Value {
        self.constant(number, value.ty(self))
    }

    fn unary(&mut self, def: &'static OpDef, operand: Value) -> Value {
        self.apply(def, &[operand], operand.ty(self))
    }

    fn binary(&mut self, def: &'static OpDef, lhs: Value, rhs: impl Term) -> Value {
        let rhs = self.constant_like(rhs, lhs);
        self.apply(def, &[lhs, rhs], lhs.ty(self))
    }

    fn compare(&mut self, predicate: IntPredicate, lhs: Value, rhs: impl Term) -> Value {
        let rhs = self.constant_like(rhs, lhs);
        arith::CmpI::build(self, lhs, rhs, predicate).result(self)
    }

    fn compare_floats(&mut self, predicate: FloatPredicate, lhs: Value, rhs: impl Term) -> Value {
        let rhs = self.constant_like(rhs, lhs);
        arith::CmpF::build(self, lhs, rhs, predicate).result(self)
    }

    fn select(&mut self, condition: Value, on_true: Value, on_false: impl Term) -> Value {
        let on_false = self.constant_like(on_false, on_true);
        if on_true == on_false {
            return on_true;
        }
        arith::Select::build(self, condition, on_true, on_false).result(self)
    }

    fn convert(&mut self, def: &'static OpDef, value: Value, lane: Type) -> Value {
        let ty = value.ty(self).with_element(self, lane);
        if ty == value.ty(self) { value } else { self.apply(def, &[value], ty) }
    }

    fn resize_int(&mut self, value: Value, lane: Type, extension: Extension) -> Value {
        let from = value.ty(self).element_or_self(self);
        let has_index = from == Type::INDEX || lane == Type::INDEX;
        let def = match (lane_bits(self, lane).cmp(&lane_bits(self, from)), extension) {
            (_, Extension::Sign) if has_index => arith::IndexCast::DEF,
            (_, Extension::Zero) if has_index => arith::IndexCastUI::DEF,
            (Ordering::Greater, Extension::Sign) => arith::ExtSI::DEF,
            (Ordering::Greater, Extension::Zero) => arith::ExtUI::DEF,
            _ => arith::TruncI::DEF,
        };
        self.convert(def, value, lane)
    }

    fn resize_float(&mut self, value: Value, lane: Type) -> Value {
        let widens = lane_bits(self, lane) > lane_bits(self, value.ty(self));
        self.convert(if widens { arith::ExtF::DEF } else { arith::TruncF::DEF }, value, lane)
    }

    fn bits_of(&mut self, value: Value) -> Value {
        let bits = self.int_type(lane_bits(self, value.ty(self)));
        self.convert(arith::Bitcast::DEF, value, bits)
    }

    fn extract_lane(&mut self, vector: Value, lane: i64) -> Value {
        let element = vector.ty(self).element_or_self(self);
        vector::Extract::build(self, vector, &[], &[lane], element).result(self)
    }

    fn insert_lane(&mut self, vector: Value, lane: i64, number: Value) -> Value {
        vector::Insert::build(self, number, vector, &[], &[lane]).result(self)
    }

    fn vector_of(&mut self, ty: Type, mut number_at: impl FnMut(&mut Self, i64) -> Value) -> Value {
        let first = number_at(self, 0);
        let mut vector = vector::Broadcast::build(self, first, ty).result(self);
        for lane in 1..ty.element_count(self).unwrap_or(1) {
            let number = number_at(self, lane);
            vector = self.insert_lane(vector, lane, number);
        }
        vector
    }

    fn for_each_lane(&mut self, operands: &[Value], mut apply: impl FnMut(&mut Self, &[Value]) -> Value) -> Value {
        let ty = operands[0].ty(self);
        if !ty.is_vector(self) {
            return apply(self, operands);
        }
        self.vector_of(ty, |b, lane| {
            let numbers: Vec<Value> = operands.iter().map(|&operand| b.extract_lane(operand, lane)).collect();
            apply(b, &numbers)
        })
    }
}
