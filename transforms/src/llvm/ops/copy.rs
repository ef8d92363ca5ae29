//! `memref.copy`, as loops around a move of as many bytes as lie together on both sides.

use tessir_dialects::memref::Copy;
use tessir_ir_core::{Ir, Result, Value};

use super::models;
use crate::llvm::descriptor::Descriptor;
use crate::llvm::instructions::Overflow;
use crate::llvm::{Emitter, LlvmType, Operand};

models! {
    Copy => copy,
}

fn copy(e: &mut Emitter, op: Copy) -> Result {
    let (source, target, element) = (op.source(e.ir), op.target(e.ir), e.element_type(op.source(e.ir))?);
    let Some(rank) = source.ty(e.ir).rank(e.ir).or(target.ty(e.ir).rank(e.ir)) else {
        return copy_unranked(e, source, target, &element);
    };
    let (from, to) = (e.descriptor_of_rank(source, rank)?, e.descriptor_of_rank(target, rank)?);
    // Either type may know a size that the other does not.
    let pairs = from.sizes.iter().zip(&to.sizes);
    let sizes: Vec<_> =
        pairs.map(|(ours, theirs)| if ours.as_int().is_some() { ours } else { theirs }.clone()).collect();
    let together = contiguous_dims(e.ir, source, &from).min(contiguous_dims(e.ir, target, &to));
    let (outer, row) = sizes.split_at(rank - together);
    let (_, row_length) = e.row_major_strides(row, Operand::index(1));
    for_each_index(e, outer, &[], &|e, indices| {
        // An empty row may start out of bounds.
        let [from, to] = [&from, &to].map(|side| {
            let position = e.position(Overflow::Wraps, side, indices);
            e.offset_pointer(&element, &side.aligned, &position)
        });
        if row_length.as_int() == Some(1) {
            let value = e.load(&element, &from);
            e.store(&value, &to);
        } else {
            let bytes = e.byte_count(&element, &row_length);
            e.move_bytes(&to, &from, &bytes);
        }
    });
    Ok(())
}

/// How many of the last dimensions of `memref` are known to lie together without gaps.
fn contiguous_dims(ir: &Ir, memref: Value, descriptor: &Descriptor) -> usize {
    if let Some(rank) = memref.ty(ir).rank(ir).filter(|_| memref.ty(ir).layout(ir).is_none()) {
        return rank;
    }
    let mut span = Some(1i64);
    let follows = |(size, stride): &(&Operand, &Operand)| {
        let follows = size.as_int() == Some(1) || (span.is_some() && stride.as_int() == span);
        span = span.zip(size.as_int()).and_then(|(span, size)| span.checked_mul(size));
        follows
    };
    descriptor.sizes.iter().zip(&descriptor.strides).rev().take_while(follows).count()
}

/// Writes a loop for each of `sizes` around `body`, which gets the `outer` indices and those of the loops.
fn for_each_index(e: &mut Emitter, sizes: &[Operand], outer: &[Operand], body: &dyn Fn(&mut Emitter, &[Operand])) {
    match sizes.split_first() {
        Some((size, inner)) => {
            e.counted_loop(size, |e, index| for_each_index(e, inner, &[outer, &[index]].concat(), body))
        }
        None => body(e, outer),
    }
}

fn copy_unranked(e: &mut Emitter, source: Value, target: Value, element: &LlvmType) -> Result {
    let name = e.module.unused_name("tessir.copy_unranked");
    let routine = e.module.require(&name, |name| include_str!("copy_unranked.ll").replace("@NAME", name));
    let rank = e.parts(source)?[0].clone();
    let mut arguments = vec![e.byte_count(element, &Operand::index(1)), rank.clone()];
    arguments.push(e.extent_address(&e.parts(source)?[1].clone(), &Operand::index(0)));
    for memref in [source, target] {
        let start = e.descriptor_of_rank(memref, 0)?;
        arguments.push(e.offset_pointer(element, &start.aligned, &start.offset));
        arguments.push(e.extent_address(&e.parts(memref)?[1].clone(), &rank));
    }
    e.call(&routine, LlvmType::Void, &arguments);
    Ok(())
}
