//! Ops that read and write through pointers. They declare no effects, so each may have any.

use tessir_ir_core::define::*;
use tessir_ir_core::{Context, Ir, Type};

use super::Pointer;
use crate::memref::AlignmentAttr;

type_constraints! {
    Lanes "vector of rank 1" where |cx, ty| ty.is_vector(cx) && ty.rank(cx) == Some(1);
}

fn mask_of(cx: &Context, vector: Type) -> Option<Type> {
    Some(vector.with_element(cx, Type::I1))
}

fn indices_of(cx: &Context, vector: Type) -> Option<Type> {
    Some(vector.with_element(cx, Type::INDEX))
}

op! {
    list OPS;

    /// Bytes in the frame of the function. They are the same however often the op runs in one call.
    Slot = "core.slot" {
        results { result: Pointer }
        attributes { size: I64Attr, alignment: AlignmentAttr }
        syntax "$size attr-dict `:` type($result)";
        verify |ir: &Ir, slot: Slot| slot.require(ir, slot.size(ir) >= 0, "has a negative size");
    }

    /// Reads a value. An atomic access is sequentially consistent, and aligned to its size.
    Load = "core.load" {
        operands { address: Pointer }
        results { result: Any }
        defaults { alignment: AlignmentAttr = 1 }
        flags { is_atomic as "atomic", is_nontemporal as "nontemporal" }
        syntax "(`atomic` $atomic^)? $address attr-dict `:` type($address) `,` type($result)";
    }

    /// Writes a value. An atomic access is sequentially consistent, and aligned to its size.
    Store = "core.store" {
        operands { value: Any, address: Pointer }
        defaults { alignment: AlignmentAttr = 1 }
        flags { is_atomic as "atomic", is_nontemporal as "nontemporal" }
        syntax "(`atomic` $atomic^)? $value `,` $address attr-dict `:` type($address) `,` type($value)";
    }

    /// Atomically writes `desired` if memory holds `expected`, and gives what it held.
    CompareExchange = "core.compare_exchange" {
        operands { address: Pointer, expected: SignlessIntegerOrIndex, desired: SignlessIntegerOrIndex = same(expected) }
        results { result: SignlessIntegerOrIndex = same(expected) }
        syntax "$address `,` $expected `,` $desired attr-dict `:` type($address) `,` type($expected)";
    }

    /// Reads the lanes of a vector whose mask is set, and takes the others from `passthrough`.
    MaskedLoad = "core.masked_load" {
        operands { address: Pointer, mask: Lanes = mask_of(passthrough), passthrough: Lanes }
        results { result: Lanes = same(passthrough) }
        attributes { alignment: AlignmentAttr }
        syntax "$address `,` $mask `,` $passthrough attr-dict `:` type($address) `,` type($passthrough)";
    }

    /// Writes the lanes of a vector whose mask is set.
    MaskedStore = "core.masked_store" {
        operands { value: Lanes, address: Pointer, mask: Lanes = mask_of(value) }
        attributes { alignment: AlignmentAttr }
        syntax "$value `,` $address `,` $mask attr-dict `:` type($address) `,` type($value)";
    }

    /// Like `core.masked_load`, with each lane at an index of its own. The indices count elements.
    Gather = "core.gather" {
        operands {
            base: Pointer,
            indices: Lanes = indices_of(passthrough),
            mask: Lanes = mask_of(passthrough),
            passthrough: Lanes,
        }
        results { result: Lanes = same(passthrough) }
        attributes { alignment: AlignmentAttr }
        syntax "$base `[` $indices `]` `,` $mask `,` $passthrough attr-dict `:` type($base) `,` type($passthrough)";
    }

    /// Like `core.masked_store`, with each lane at an index of its own. Of two lanes at one index, the later wins.
    Scatter = "core.scatter" {
        operands { value: Lanes, base: Pointer, indices: Lanes = indices_of(value), mask: Lanes = mask_of(value) }
        attributes { alignment: AlignmentAttr }
        syntax "$value `,` $base `[` $indices `]` `,` $mask attr-dict `:` type($base) `,` type($value)";
    }

    /// Hints that an address, which need not be valid, will soon be used.
    Prefetch = "core.prefetch" {
        operands { address: Pointer }
        attributes { is_write: BoolAttr, locality: I32Attr, is_data_cache: BoolAttr }
        syntax "$address attr-dict `:` type($address)";
    }
}
