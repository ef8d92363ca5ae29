//! Memrefs as MLIR's descriptors: where a buffer is, and how indices lead to its elements.

use tessir_dialects::arith::{AddI, MulI, Overflow};
use tessir_dialects::core;
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::define::Property;
use tessir_ir_core::{Attr, Builder, OpDef, Type, Value};

use super::Converter;
use crate::lower::arithmetic::Arithmetic;
use crate::lower::core::layout::layout_of;
use crate::lower::core::pointers::{Pointers, WORD, pointer_into};
use crate::lower::strided::Strided;

/// The words of a descriptor that come before its sizes.
pub(super) const HEADER_WORDS: i64 = 3;

/// The fields of a ranked memref.
#[derive(Clone)]
pub(super) struct Descriptor {
    /// What is freed.
    pub(super) allocated: Value,
    pub(super) aligned: Value,
    pub(super) layout: Strided,
    /// The bytes of an element.
    pub(super) element_size: i64,
}

/// An unranked memref.
#[derive(Clone, Copy)]
pub(super) struct Unranked {
    pub(super) rank: Value,
    /// Where its ranked descriptor is.
    pub(super) address: Value,
}

impl Descriptor {
    /// The fields of a ranked memref, with numbers for all that are constant.
    pub(super) fn of(c: &Converter, memref: Value) -> Self {
        Self::from_parts(c, &c.parts(memref), memref.ty(c))
    }

    /// The fields of a memref that has this rank, if its type does not say so then at run time.
    pub(super) fn of_rank(c: &mut Converter, memref: Value, rank: usize) -> Self {
        let Some(unranked) = Unranked::of(c, memref) else { return Self::of(c, memref) };
        let ty = memref.ty(c);
        let pointer = pointer_into(c, ty);
        let load = |word: i64| {
            let place = c.offset_by(unranked.address, word * WORD);
            c.load_word(place, if word < 2 { pointer } else { Type::INDEX })
        };
        let parts: Vec<Value> = (0..HEADER_WORDS + 2 * rank as i64).map(load).collect();
        Self::from_parts(c, &parts, ty)
    }

    fn from_parts(b: &Builder, parts: &[Value], ty: Type) -> Self {
        let fields: Vec<Mixed> = parts[2..].iter().map(|&field| Mixed::Dynamic(field).folded(b)).collect();
        let layout = Strided::from_fields(&fields).refined_by(b, ty);
        Self { allocated: parts[0], aligned: parts[1], layout, element_size: element_size(b, ty) }
    }

    pub(super) fn to_parts(&self, b: &mut Builder) -> Vec<Value> {
        let fields = self.layout.fields().into_iter().map(|field| field.to_value(b));
        [self.allocated, self.aligned].into_iter().chain(fields).collect()
    }

    /// Says that the ranked `memref` has these fields.
    pub(super) fn define(&self, c: &mut Converter, memref: Value) {
        let refined = Self { layout: self.layout.refined_by(c, memref.ty(c)), ..*self };
        let parts = refined.to_parts(c);
        c.define(memref, &parts);
    }

    /// The address of the element at `indices`, which may be out of bounds.
    pub(super) fn address(&self, b: &mut Builder, indices: &[Mixed]) -> Value {
        let position = self.layout.position(b, indices);
        b.offset(self.aligned, position, self.element_size)
    }

    /// The address of an element that is accessed. It lies within the buffer, so nothing on the way overflows.
    pub(super) fn address_in_bounds(&self, b: &mut Builder, indices: &[Mixed]) -> Value {
        let mut position = self.layout.offset;
        for (&index, &stride) in indices.iter().zip(&self.layout.strides) {
            let distance = without_overflow(b, MulI::DEF, index, stride, Mixed::mul);
            position = without_overflow(b, AddI::DEF, position, distance, Mixed::add);
        }
        let address = b.offset(self.aligned, position, self.element_size);
        if let Some(offset) = core::Offset::defining(b, address)
            && address != self.aligned
        {
            b.set_attr(offset, "inbounds", Attr::UNIT);
        }
        address
    }
}

/// Applies `def` with the promise that it does not overflow, unless `fold` needs no op.
fn without_overflow<'a>(
    b: &mut Builder<'a>,
    def: &'static OpDef,
    lhs: Mixed,
    rhs: Mixed,
    fold: fn(Mixed, &mut Builder<'a>, Mixed) -> Mixed,
) -> Mixed {
    let is_trivial = |operand: Mixed| operand == Mixed::Static(0) || (def == MulI::DEF && operand == Mixed::Static(1));
    if is_trivial(lhs) || is_trivial(rhs) || lhs.as_static().and(rhs.as_static()).is_some() {
        return fold(lhs, b, rhs);
    }
    let operands = [lhs, rhs].map(|operand| operand.to_value(b));
    let result = b.apply(def, &operands, Type::INDEX);
    let flags = Overflow::encode(b, Overflow::NO_SIGNED_WRAP);
    let op = result.defining_op(b).expect("an op has just made the value");
    b.set_attr(op, "overflowFlags", flags);
    Mixed::Dynamic(result)
}

impl Unranked {
    /// `None` if the type of `memref` has a rank.
    pub(super) fn of(c: &Converter, memref: Value) -> Option<Self> {
        let parts = c.parts(memref);
        is_unranked(c, memref.ty(c)).then(|| Self { rank: parts[0], address: parts[1] })
    }

    /// The address of the sizes, which the strides follow.
    pub(super) fn sizes(self, b: &mut Builder) -> Value {
        b.offset_by(self.address, HEADER_WORDS * WORD)
    }

    pub(super) fn strides(self, b: &mut Builder) -> Value {
        let sizes = self.sizes(b);
        b.offset(sizes, Mixed::Dynamic(self.rank), WORD)
    }
}

pub(super) fn is_unranked(cx: &tessir_ir_core::Context, ty: Type) -> bool {
    ty.is_memref(cx) && ty.rank(cx).is_none()
}

/// The bytes that a descriptor of this rank takes.
pub(super) fn descriptor_bytes(b: &mut Builder, rank: Mixed) -> Mixed {
    let arrays = rank.mul(b, Mixed::Static(2 * WORD));
    arrays.add(b, Mixed::Static(HEADER_WORDS * WORD))
}

pub(super) fn element_size(b: &Builder, memref: Type) -> i64 {
    layout_of(b, memref.element_or_self(b)).size
}

/// `indices`, with numbers for those that are constant.
pub(super) fn folded(b: &Builder, indices: &[Value]) -> Vec<Mixed> {
    indices.iter().map(|&index| Mixed::Dynamic(index).folded(b)).collect()
}
