//! The ops of `memref` that read and write elements.

use tessir_dialects::memref::{AtomicRmw, GenericAtomicRmw, Load, Prefetch, Store};
use tessir_ir_core::{Attr, Op, Result, Value};

use super::arith::combine;
use super::models;
use crate::llvm::instructions::Overflow;
use crate::llvm::types::{I1, I32};
use crate::llvm::{Emitter, LlvmType, Operand};

models! {
    Load => load,
    Store => store,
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

fn prefetch(e: &mut Emitter, op: Prefetch) -> Result {
    let (memref, indices) = (e.descriptor(op.memref(e.ir))?, e.values(op.indices(e.ir))?);
    let position = e.position(Overflow::Wraps, &memref, &indices);
    let address = e.offset_pointer(&e.element_type(op.memref(e.ir))?, &memref.aligned, &position);
    let hints = [op.is_write(e.ir).into(), op.locality(e.ir), op.is_data_cache(e.ir).into()];
    let arguments: Vec<_> = [address].into_iter().chain(hints.map(|hint| Operand::new(I32, hint))).collect();
    e.call_external("llvm.prefetch.p0", LlvmType::Void, &arguments);
    Ok(())
}

fn atomic_update(e: &mut Emitter, op: AtomicRmw) -> Result {
    let (kind, value) = (op.kind(e.ir), e.value(op.value(e.ir))?);
    exchange_until_stable(e, *op, op.memref(e.ir), op.indices(e.ir), |e, old| combine(e, kind, old, value))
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
