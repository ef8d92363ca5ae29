//! `memref.copy`, as loops around a `memmove` of the dimensions that are contiguous on both sides.
//!
//! A copy of a `memref<4x8xf32, strided<[16, 1]>>` is a loop of 4 iterations that each move 32 bytes.

use tessir_dialects::arith::index_constant;
use tessir_dialects::memref::Copy;
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::{Builder, Context, Result, Type};

use super::Converter;
use super::descriptor::{Descriptor, Unranked, element_size};
use crate::lower::core::memory::Access;
use crate::lower::core::pointers::Pointers;
use crate::lower::core::runtime;
use crate::lower::loops::counted_loop;
use crate::lower::strided::Strided;

pub(super) fn copy(c: &mut Converter, op: Copy) -> Result {
    let sides = [op.source(c), op.target(c)];
    let types = sides.map(|side| side.ty(c));
    let Some(rank) = types[0].rank(c).or(types[1].rank(c)) else {
        copy_unranked(c, op);
        return Ok(());
    };
    let [from, to] = sides.map(|side| Descriptor::of_rank(c, side, rank));
    // Either type may know a size that the other does not.
    let sizes = from.layout.refined_by(c, types[1]).sizes;
    let contiguous = contiguous_dims(c, types[0], &from.layout).min(contiguous_dims(c, types[1], &to.layout));
    let (outer, row) = sizes.split_at(rank - contiguous);
    let row_bytes = Mixed::product(c, row).mul(c, Mixed::Static(from.element_size));
    // A row that fits a register is a load and a store, and needs no call.
    let number = match row_bytes {
        Mixed::Static(bytes @ (1 | 2 | 4 | 8)) => Some(number_type(c, types[0], bytes)),
        _ => None,
    };
    let access = Access::plain(c, types[0].element_or_self(c));
    for_each_index(c, outer, &[], &|b, indices| match number {
        Some(number) => {
            let [from, to] = [&from, &to].map(|side| side.address_in_bounds(b, indices));
            let value = access.load(b, from, number);
            access.store(b, value, to);
        }
        None => {
            // An empty row may start out of bounds.
            let [from, to] = [&from, &to].map(|side| side.address(b, indices));
            let bytes = row_bytes.to_value(b);
            b.move_bytes(to, from, bytes);
        }
    });
    Ok(())
}

/// A type of this many bytes. The element itself lets a back end forward what is stored to where it is loaded.
fn number_type(cx: &Context, memref: Type, bytes: i64) -> Type {
    let element = memref.element_or_self(cx);
    let is_whole = [Type::F32, Type::F64].contains(&element) && element.bit_width(cx) == Some(8 * bytes as u32);
    if is_whole { element } else { cx.int_type(8 * bytes as u32) }
}

/// How many of the last dimensions of a memref are known to be contiguous.
fn contiguous_dims(cx: &Context, ty: Type, layout: &Strided) -> usize {
    if let (Some(rank), None) = (ty.rank(cx), ty.layout(cx)) {
        return rank;
    }
    let mut count = 0;
    // The stride that the next dimension must have, if that is known.
    let mut expected = Some(1_i64);
    for (size, stride) in layout.sizes.iter().zip(&layout.strides).rev() {
        let is_adjacent = expected.is_some() && stride.as_static() == expected;
        if !is_adjacent && size.as_static() != Some(1) {
            break;
        }
        count += 1;
        expected = expected.zip(size.as_static()).and_then(|(stride, size)| stride.checked_mul(size));
    }
    count
}

/// Makes a loop for each of `sizes` around `body`, which gets the `outer` indices and those of the loops.
fn for_each_index(b: &mut Builder, sizes: &[Mixed], outer: &[Mixed], body: &dyn Fn(&mut Builder, &[Mixed])) {
    match sizes.split_first() {
        None => body(b, outer),
        Some((Mixed::Static(1), inner)) => for_each_index(b, inner, &[outer, &[Mixed::Static(0)]].concat(), body),
        Some((size, inner)) => {
            let size = size.to_value(b);
            counted_loop(b, size, |b, index| {
                for_each_index(b, inner, &[outer, &[Mixed::Dynamic(index)]].concat(), body)
            });
        }
    }
}

fn copy_unranked(c: &mut Converter, op: Copy) {
    let [from, to] = [op.source(c), op.target(c)].map(|side| {
        let start = Descriptor::of_rank(c, side, 0).address(c, &[]);
        let unranked = Unranked::of(c, side).expect("neither side has a rank");
        runtime::Elements { start: c.flat_address(start), strides: unranked.strides(c) }
    });
    let source = Unranked::of(c, op.source(c)).expect("neither side has a rank");
    let sizes = source.sizes(c);
    let bytes = element_size(c, op.source(c).ty(c));
    let bytes = index_constant(c, bytes);
    runtime::copy_unranked(c, bytes, source.rank, sizes, from, to);
}
