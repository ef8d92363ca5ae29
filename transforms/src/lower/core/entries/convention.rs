//! The ways in which C passes a memref.

use tessir_dialects::arith::index_constant;
use tessir_dialects::core;
use tessir_ir_core::{Builder, Context, Type, Value};

use crate::lower::core::layout::{layout_of, parts_of};
use crate::lower::core::memory::{Access, load_parts, store_parts};
use crate::lower::core::pointers::{Pointers, pointer_into};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Convention {
    /// A memref is the address of its descriptor. Results that are a struct are written through a first argument.
    CInterface,
    /// A memref is the address of its elements.
    BarePointers,
}

impl Convention {
    /// The types as which a value of type `ty` is passed.
    pub(super) fn passed_types(self, cx: &Context, ty: Type) -> Vec<Type> {
        match self {
            _ if !ty.is_memref(cx) => parts_of(cx, ty),
            Self::CInterface => vec![core::pointer_type(cx)],
            Self::BarePointers => vec![pointer_into(cx, ty)],
        }
    }

    /// What is passed for values of these types, which have `parts`.
    pub(super) fn pass(self, b: &mut Builder, types: &[Type], mut parts: &[Value]) -> Vec<Value> {
        let mut passed = Vec::new();
        for &ty in types {
            let own = take(&mut parts, parts_of(b, ty).len());
            match self {
                _ if !ty.is_memref(b) => passed.extend(own),
                Self::CInterface => passed.push(spill(b, ty, own)),
                Self::BarePointers => passed.push(own[1]),
            }
        }
        passed
    }

    /// The parts of values of these types, which have been `passed`.
    pub(super) fn receive(self, b: &mut Builder, types: &[Type], mut passed: &[Value]) -> Vec<Value> {
        let mut parts = Vec::new();
        for &ty in types {
            let own = take(&mut passed, self.passed_types(b, ty).len());
            match self {
                _ if !ty.is_memref(b) => parts.extend(own),
                Self::CInterface => parts.extend(read(b, own[0], ty)),
                Self::BarePointers => {
                    parts.extend([own[0], own[0]]);
                    parts.extend(fixed_fields(b, ty).into_iter().flatten().map(|field| index_constant(b, field)));
                }
            }
        }
        parts
    }
}

pub(super) fn take<'a>(values: &mut &'a [Value], count: usize) -> &'a [Value] {
    values.split_off(..count).expect("there is a value for each part")
}

pub(super) fn read(b: &mut Builder, address: Value, ty: Type) -> Vec<Value> {
    let access = Access::plain(b, ty);
    load_parts(b, address, ty, access).into_vec()
}

/// Writes a value of type `ty`, whose parts are the next of `parts`.
pub(super) fn write(b: &mut Builder, address: Value, ty: Type, parts: &mut &[Value]) {
    let access = Access::plain(b, ty);
    store_parts(b, take(parts, parts_of(b, ty).len()), address, access);
}

/// The address of a new slot that holds a value.
pub(super) fn spill(b: &mut Builder, ty: Type, mut parts: &[Value]) -> Value {
    let slot = b.slot(layout_of(b, ty));
    write(b, slot, ty, &mut parts);
    slot
}

/// The offset, the sizes and the strides of a memref type that leaves none of them open.
pub(super) fn fixed_fields(cx: &Context, memref: Type) -> Option<Vec<i64>> {
    let (strides, offset) = memref.strides_and_offset(cx)?;
    [offset].iter().chain(memref.shape(cx)?).chain(&strides).map(|field| field.fixed()).collect()
}
