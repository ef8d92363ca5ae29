//! Atomic updates, as loops around a compare-and-exchange of the element's bits.
//!
//! ```mlir
//! %first = core.load atomic %address : !core.ptr, i32
//! %old = scf.while (%expected = %first) : (i32) -> i32 {
//!   %desired = arith.muli %expected, %x : i32
//!   %found = core.compare_exchange %address, %expected, %desired : !core.ptr, i32
//!   %was_changed = arith.cmpi ne, %found, %expected : i32
//!   scf.condition(%was_changed) %found : i32
//! } do { ... }
//! ```

use tessir_dialects::arith::{Bitcast, IntPredicate};
use tessir_dialects::memref::{AtomicRmw, GenericAtomicRmw};
use tessir_dialects::{core, scf};
use tessir_ir_core::define::*;
use tessir_ir_core::{Attr, Builder, Ir, Op, Result, Value};

use super::pointers::pointer_into;
use super::refusal;
use crate::lower::arithmetic::{Arithmetic, lane_bits};
use crate::lower::loops::while_loop;

op! {
    /// The address of an element. It lasts only until memrefs are lowered.
    ElementAddress = "core.element_address" {
        operands { memref: RankedMemRef, indices: Variadic<Index> }
        results { result: Any }
    }
}

pub(super) fn lower_atomics(ir: &mut Ir, module: Op) -> Result {
    let is_atomic = |op: &Op| [AtomicRmw::DEF, GenericAtomicRmw::DEF].contains(&op.def(ir));
    for op in module.walk(ir).filter(is_atomic).collect::<Vec<_>>() {
        let b = &mut Builder::before(ir, op);
        if let Some(update) = AtomicRmw::cast(b, op) {
            let indices = update.indices(b).to_vec();
            let combine = |b: &mut Builder, old| update.kind(b).build(b, old, update.value(b));
            exchange_until_stable(b, op, update.memref(b), &indices, combine)?;
        } else if let Some(update) = GenericAtomicRmw::cast(b, op) {
            let indices = update.indices(b).to_vec();
            let body = update.body(b);
            let run_body = |b: &mut Builder, old| {
                let point = b.point();
                b.inline_body(body, point, &[old])[0]
            };
            exchange_until_stable(b, op, update.memref(b), &indices, run_body)?;
        }
    }
    Ok(())
}

/// Replaces an element with what `update` makes of it, until no other thread has come between. The result of `op` is
/// the element that was replaced.
fn exchange_until_stable(
    b: &mut Builder,
    op: Op,
    memref: Value,
    indices: &[Value],
    update: impl FnOnce(&mut Builder, Value) -> Value,
) -> Result {
    let element = memref.ty(b).element_or_self(b);
    let width = lane_bits(b, element);
    if !matches!(width, 8 | 16 | 32 | 64) {
        return Err(refusal(b, op, "an atomic element has 8, 16, 32 or 64 bits"));
    }
    let pointer = pointer_into(b, memref.ty(b));
    let address = ElementAddress::build(b, memref, indices, pointer).result(b);
    let bits = b.int_type(width);
    let first = core::Load::build(b, address, bits);
    b.set_attr(first, "atomic", Attr::UNIT);
    let attempt = |b: &mut Builder, carried: &[Value]| {
        let old = b.convert(Bitcast::DEF, carried[0], element);
        let new = update(b, old);
        let desired = b.bits_of(new);
        let found = core::CompareExchange::build(b, address, carried[0], desired).result(b);
        (b.compare(IntPredicate::Ne, found, carried[0]), vec![found])
    };
    let replaced: scf::While = while_loop(b, &[first.result(b)], attempt);
    let old = b.convert(Bitcast::DEF, replaced.results(b)[0], element);
    b.replace(op, &[old]);
    Ok(())
}
