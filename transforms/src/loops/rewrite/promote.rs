//! Register promotion: keeps the elements that all iterations of a loop touch in SSA values.
//!
//! ```mlir
//! %first = affine.load %sums[%i] : memref<8xf32>
//! %last = affine.for %j = 0 to 8 iter_args(%sum = %first) -> f32 {
//!   %next = arith.addf %sum, %x : f32
//!   affine.yield %next : f32
//! }
//! affine.store %last, %sums[%i] : memref<8xf32>
//! ```
//!
//! This is what becomes of a loop that loads `%sums[%i]`, adds to it and stores it in each iteration.

use tessir_analysis::schedule::{LoopNest, Register};
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::{self, AccessKind, AccessOp, For};
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Value};

use super::edit;

/// How far before a loop a store to one of its elements is looked for.
const MAX_LOOK_BACK: usize = 64;

/// Loads each element that every iteration touches before `for_loop`, carries it through the loop if that writes it,
/// and stores it after. Gives the loop, which may be a new one. If it may not run, all is put under an `affine.if`.
pub fn promote_to_registers(ir: &mut Ir, storage: &StorageMap, for_loop: For) -> For {
    let nest = LoopNest::of(ir, storage, for_loop);
    let registers = nest.promotable(ir);
    if registers.is_empty() {
        return for_loop;
    }
    // A loop that does not run may name elements that do not exist.
    if !nest.always_runs() && !registers.iter().all(|register| is_stored_before(ir, register, for_loop)) {
        let margins = edit::margins_of(ir, &for_loop.range(ir));
        let inits = for_loop.inits(ir).to_vec();
        edit::guard_by(ir, *for_loop, &margins, &inits);
    }
    promote(ir, for_loop, &registers)
}

/// Whether the element has just been written, so that it can be loaded and stored whether or not the loop runs.
pub(crate) fn is_stored_before(ir: &Ir, register: &Register, for_loop: For) -> bool {
    let earlier = std::iter::successors(for_loop.previous(ir), |op| op.previous(ir)).take(MAX_LOOK_BACK);
    let keeps_buffers =
        |op: &Op| op.regions(ir).is_empty() && (op.is_effect_free(ir) || AccessOp::cast(ir, *op).is_some());
    earlier.take_while(keeps_buffers).filter_map(|op| affine::Store::cast(ir, op)).any(|store| {
        let subscripts = AccessOp::cast(ir, *store).map(|access| access.subscripts(ir).composed(ir));
        store.memref(ir) == register.memref() && subscripts.as_ref() == Some(register.subscripts())
    })
}

/// As [`promote_to_registers`], for elements that exist whether or not the loop runs.
pub(crate) fn promote(ir: &mut Ir, old: For, registers: &[Register]) -> For {
    let mut inits = old.inits(ir).to_vec();
    let old_count = inits.len();
    let mut written = Vec::new();
    for register in registers {
        let builder = &mut Builder::before(ir, old);
        let value = affine::Load::create(builder, register.memref(), register.subscripts()).result(builder);
        if register.is_written() {
            inits.push(value);
            written.push(register);
        } else {
            forward(ir, register, value);
        }
    }
    if written.is_empty() {
        return old;
    }
    let range = old.range(ir);
    let new = For::create(&mut Builder::before(ir, old), &range, &inits);
    ir.copy_discardable_attrs(old, new);
    let arguments = new.body(ir).arguments(ir).to_vec();
    let results = new.results(ir).to_vec();
    // A value that is stored last may be a load of another register, which is forwarded later. As an operand of the
    // terminator it is kept up to date.
    for (position, register) in (old_count..).zip(written) {
        let last = forward(ir, register, arguments[1 + position]);
        ir.append_operands(old.terminator(ir), &[last]);
        let builder = &mut Builder::before(ir, old);
        affine::Store::create(builder, results[position], register.memref(), register.subscripts());
    }
    let yielded =
        ir.inline_body(old.body(ir), InsertPoint::before_terminator(ir, new.body(ir)), &arguments[..=old_count]);
    ir.set_operands(new.terminator(ir), &yielded);
    ir.replace(old, &results[..old_count]);
    new
}

/// Removes the accesses of an element that holds `current` when an iteration starts, and gives what it holds at the
/// end.
fn forward(ir: &mut Ir, register: &Register, mut current: Value) -> Value {
    for access in register.accesses() {
        if access.kind() == AccessKind::Store {
            current = access.value(ir);
            ir.erase(access.op());
        } else {
            ir.replace(access.op(), &[current]);
        }
    }
    current
}
