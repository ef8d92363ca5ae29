//! The ops of `memref` that read and write elements.

use tessir_dialects::memref::{AtomicRmw, Copy, GenericAtomicRmw, Load, Prefetch, Store};
use tessir_ir_core::{Attr, Op, Result, Value};

use super::arith::combine;
use super::models;
use crate::llvm::descriptor::Descriptor;
use crate::llvm::types::{I1, I32};
use crate::llvm::{Emitter, LlvmType, Operand};

models! {
    Load => load,
    Store => store,
    Copy => copy,
    Prefetch => prefetch,
    AtomicRmw => atomic_update,
    GenericAtomicRmw => generic_atomic_update,
}

/// What follows the address in the load or store of a `ty` that `op` stands for.
pub(super) fn access_suffix(e: &Emitter, op: Op, ty: &LlvmType) -> String {
    let promised =
        op.attr(e.ir, "alignment").and_then(|attr| attr.as_int(e.ir)).filter(|&it| it > 0 && it.count_ones() == 1);
    let hint = if op.attr(e.ir, "nontemporal") == Some(Attr::TRUE) { ", !nontemporal !{i32 1}" } else { "" };
    format!(", align {}{hint}", promised.unwrap_or(ty.alignment()))
}

fn load(e: &mut Emitter, op: Load) -> Result {
    let (address, ty) = (e.element_address(op.memref(e.ir), op.indices(e.ir))?, e.element_type(op.memref(e.ir))?);
    let loaded = e.instruction(ty.clone(), format!("load {ty}, {address}{}", access_suffix(e, *op, &ty)));
    e.define(op.result(e.ir), loaded);
    Ok(())
}

fn store(e: &mut Emitter, op: Store) -> Result {
    let (address, value) = (e.element_address(op.memref(e.ir), op.indices(e.ir))?, e.packed(op.value(e.ir))?);
    e.statement(format!("store {value}, {address}{}", access_suffix(e, *op, &value.ty)));
    Ok(())
}

fn copy(e: &mut Emitter, op: Copy) -> Result {
    let (source, target, element) = (op.source(e.ir), op.target(e.ir), e.element_type(op.source(e.ir))?);
    let Some(rank) = source.ty(e.ir).rank(e.ir).or(target.ty(e.ir).rank(e.ir)) else {
        return copy_unranked(e, source, target, &element);
    };
    let (from, to) = (e.descriptor_of_rank(source, rank)?, e.descriptor_of_rank(target, rank)?);
    // Either type may know a size that the other does not.
    let sizes =
        from.sizes.iter().zip(&to.sizes).map(|(ours, theirs)| if ours.as_int().is_some() { ours } else { theirs });
    let sizes: Vec<Operand> = sizes.cloned().collect();
    if is_contiguous(e, source, &from) && is_contiguous(e, target, &to) {
        let (_, count) = e.row_major_strides(&sizes, Operand::index(1));
        let [from, to] = [from, to].map(|side| e.offset_pointer(&element, &side.aligned, &side.offset));
        let bytes = e.byte_count(&element, &count);
        e.move_bytes(&to, &from, &bytes);
    } else {
        copy_elements(e, [&from, &to], &element, &sizes, &mut Vec::new());
    }
    Ok(())
}

fn is_contiguous(e: &Emitter, memref: Value, descriptor: &Descriptor) -> bool {
    let mut dims = descriptor.sizes.iter().zip(&descriptor.strides).rev().filter(|(size, _)| size.as_int() != Some(1));
    let follows = |span: Option<i64>, (size, stride): (&Operand, &Operand)| {
        let span = span.filter(|&span| stride.as_int() == Some(span))?;
        Some(size.as_int().and_then(|size| size.checked_mul(span)))
    };
    let ty = memref.ty(e.ir);
    (ty.rank(e.ir).is_some() && ty.layout(e.ir).is_none()) || dims.try_fold(Some(1), follows).is_some()
}

/// Writes a loop for each dimension after those that `indices` fix.
fn copy_elements(
    e: &mut Emitter,
    sides: [&Descriptor; 2],
    element: &LlvmType,
    sizes: &[Operand],
    indices: &mut Vec<Operand>,
) {
    let Some(size) = sizes.get(indices.len()) else {
        let [from, to] = sides.map(|side| e.address_in_bounds(side, element, indices));
        let value = e.load(element, &from);
        return e.store(&value, &to);
    };
    e.counted_loop(size, |e, index| {
        indices.push(index);
        copy_elements(e, sides, element, sizes, indices);
    });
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

fn prefetch(e: &mut Emitter, op: Prefetch) -> Result {
    let (memref, indices) = (e.descriptor(op.memref(e.ir))?, e.values(op.indices(e.ir))?);
    let position = e.position("", &memref, &indices);
    let address = e.offset_pointer(&e.element_type(op.memref(e.ir))?, &memref.aligned, &position);
    let hints = [op.is_write(e.ir).into(), op.locality(e.ir), op.is_data_cache(e.ir).into()];
    let arguments: Vec<_> = [address].into_iter().chain(hints.map(|hint| Operand::new(I32, hint))).collect();
    e.call_external("llvm.prefetch.p0", LlvmType::Void, &arguments);
    Ok(())
}

fn atomic_update(e: &mut Emitter, op: AtomicRmw) -> Result {
    let (kind, value) = (op.kind(e.ir), e.value(op.value(e.ir))?);
    exchange_until_stable(e, *op, op.memref(e.ir), op.indices(e.ir), |e, old| Ok(combine(e, kind, old, value)))
}

fn generic_atomic_update(e: &mut Emitter, op: GenericAtomicRmw) -> Result {
    exchange_until_stable(e, *op, op.memref(e.ir), op.indices(e.ir), |e, old| {
        e.define(op.body(e.ir).arguments(e.ir)[0], old);
        let yielded = e.write_nested(op.body(e.ir))?;
        e.value(yielded[0])
    })
}

/// Replaces an element with what `update` makes of it, until no other thread has come between. The result of `op` is
/// the element that was replaced.
fn exchange_until_stable(
    e: &mut Emitter,
    op: Op,
    memref: Value,
    indices: &[Value],
    update: impl FnOnce(&mut Emitter, Operand) -> Result<Operand>,
) -> Result {
    let (address, element) = (e.element_address(memref, indices)?, e.element_type(memref)?);
    if !matches!(element.lane_bits(), 8 | 16 | 32 | 64) {
        return Err(e.refuse("an atomic element has 8, 16, 32 or 64 bits"));
    }
    let (bits, attempt, done) = (LlvmType::Int(element.lane_bits()), e.new_label(), e.new_label());
    e.statement(format_args!("br label {attempt}"));
    e.start(attempt);
    let seen = e
        .instruction(bits.clone(), format_args!("load atomic {bits}, {address} monotonic, align {}", bits.alignment()));
    let old = e.convert("bitcast", &seen, &element);
    let new = update(e, old.clone())?;
    let wanted = e.convert("bitcast", &new, &bits);
    let exchange = format!("cmpxchg {address}, {seen}, {wanted} acq_rel monotonic, align {}", bits.alignment());
    let outcome = e.instruction(LlvmType::Struct(vec![bits, I1]), exchange);
    let has_succeeded = e.instruction(I1, format_args!("extractvalue {outcome}, 1"));
    e.statement(format_args!("br {has_succeeded}, label {done}, label {attempt}"));
    e.start(done);
    e.define(op.results(e.ir)[0], old);
    Ok(())
}
