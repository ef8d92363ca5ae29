//! Buffers that each iteration computes from a state, and then copies over that state or a fixed part of it.
//!
//! ```mlir
//! scf.for %t = %c0 to %n step %c1 {
//!   %next = memref.alloc() : memref<8xf32>
//!   // Compute %next from %state.
//!   memref.copy %next, %state : memref<8xf32> to memref<8xf32>
//! }
//! ```
//!
//! The state gets a second buffer, its *twin*. An iteration reads one of the two and computes straight into the other,
//! so the copy goes. What lies outside the part is never written, and so stays the same in both.

use hashbrown::HashSet;
use tessir_analysis::escape::{Escapes, Event, Mention, Role};
use tessir_dialects::interfaces::{Loop, view_source};
use tessir_dialects::memref;
use tessir_dialects::shaped::Slice;
use tessir_ir_core::{Builder, InsertPoint, Ir, Mapping, Op, Trait, Use, Value};

use super::{Swap, TimeLoop};
use crate::buffers::computation::computation_within;
use crate::buffers::hoist::resolve_dims;
use crate::buffers::layout::takes_layout;
use crate::buffers::{Flag, Spelling};

/// The longest chain of views of the state that is made again.
const MAX_VIEWS: usize = 8;

/// A loop of at most this many trips does not repay the copies before and after it.
const FEW_TRIPS: u64 = 2;

pub(super) struct CopyBack {
    copy: memref::Copy,
    temporary: memref::Alloc,
    state: memref::Alloc,
    /// The operands through which the loop reads the state, before the copy and after it.
    reads: [Vec<Use>; 2],
}

impl CopyBack {
    pub(super) fn find(ir: &Ir, time_loop: TimeLoop, escapes: &Escapes, taken: &mut HashSet<Value>) -> Vec<Self> {
        let trip_count = time_loop.op.interface::<dyn Loop>(ir).and_then(|model| model.trip_count(ir, time_loop.op));
        if trip_count.is_some_and(|count| count <= FEW_TRIPS) {
            return Vec::new();
        }
        let copies = time_loop.body.ops(ir).filter_map(|op| memref::Copy::cast(ir, op));
        copies.filter_map(|copy| Self::new(ir, time_loop, copy, escapes, taken)).collect()
    }

    fn new(
        ir: &Ir,
        time_loop: TimeLoop,
        copy: memref::Copy,
        escapes: &Escapes,
        taken: &mut HashSet<Value>,
    ) -> Option<Self> {
        let temporary =
            memref::Alloc::defining(ir, copy.source(ir)).filter(|it| it.block(ir) == Some(time_loop.body))?;
        let state = state_of(ir, copy.target(ir), time_loop)?;
        let is_first = taken.insert(state.result(ir)) && taken.insert(temporary.result(ir));
        if !is_first || !can_be_target(ir, temporary, copy, escapes) {
            return None;
        }
        let mut reads = [Vec::new(), Vec::new()];
        for mention in escapes.mentions(state.result(ir)).iter().filter(|mention| mention.op != *copy) {
            let outer = mention.op.ancestor_in(ir, time_loop.op.block(ir)?);
            match outer {
                Some(outer) if outer == time_loop.op => {
                    let is_after = !mention.op.ancestor_in(ir, time_loop.body)?.is_before(ir, *copy);
                    match use_of_state(ir, mention, state) {
                        StateUse::Describes => {}
                        StateUse::Reads => reads[usize::from(is_after)].push(mention.operand),
                        StateUse::Other => return None,
                    }
                }
                Some(outer) if outer.is_before(ir, time_loop.op) && !mention.events.is_contained() => return None,
                _ => {}
            }
        }
        Some(Self { copy, temporary, state, reads })
    }

    pub(super) fn rewrite(&self, ir: &mut Ir, time_loop: TimeLoop) -> Swap {
        let state = self.state.result(ir);
        let target = self.copy.target(ir);
        let builder = &mut Builder::before(ir, time_loop.op);
        let twin = builder.insert_clone(self.state, &mut Mapping::default()).results(builder)[0];
        if let Some(part) = memref::SubView::defining(builder, target) {
            memref::Copy::build(builder, state, twin);
            let bounds = computation_within(ir, part.operands(ir), time_loop.op).expect("the part is fixed");
            bounds.into_iter().for_each(|op| ir.move_op(op, InsertPoint::Before(time_loop.op)));
        }
        let swap = time_loop.add_swap(ir, [state, twin]);
        for (reads, buffer) in self.reads.iter().zip(swap.current) {
            for &read in reads {
                let view = read.value(ir);
                let view = rebased(&mut Builder::before(ir, read.user()), view, state, buffer);
                ir.set_operand(read, view);
            }
        }
        let target = rebased(&mut Builder::before(ir, self.temporary), target, state, swap.current[1]);
        resolve_dims(ir, self.temporary.result(ir));
        ir.erase(self.copy);
        ir.replace(self.temporary, &[target]);
        swap
    }

    /// Brings the contents back to the state if `last`, the result of the loop `op`, is its twin.
    pub(super) fn finish(&self, ir: &mut Ir, op: Op, swap: &Swap, last: Value) {
        let [state, twin] = swap.initial;
        let builder = &mut Builder::after(ir, op);
        let ends_in_twin = Flag::same_allocation(builder, last, twin);
        ends_in_twin.then(builder, |builder| _ = memref::Copy::build(builder, twin, state));
        Flag::TRUE.free(builder, twin, Spelling::Memref);
    }
}

/// The allocation beside the loop that `target` is, or of which it is the same part in each iteration.
fn state_of(ir: &Ir, target: Value, time_loop: TimeLoop) -> Option<memref::Alloc> {
    let mut whole = target;
    if let Some(part) = memref::SubView::defining(ir, target) {
        let is_injective =
            Slice::of(ir, part).strides.iter().all(|stride| stride.constant(ir).is_some_and(|it| it != 0));
        let is_fixed = || computation_within(ir, part.operands(ir), time_loop.op).is_some();
        if !is_injective || !is_fixed() {
            return None;
        }
        whole = part.source(ir);
    }
    let state = memref::Alloc::defining(ir, whole)?;
    (state.block(ir) == time_loop.op.block(ir) && whole.ty(ir).layout(ir).is_none()).then_some(state)
}

/// Whether the target of `copy` can take the place of `temporary`.
fn can_be_target(ir: &Ir, temporary: memref::Alloc, copy: memref::Copy, escapes: &Escapes) -> bool {
    let buffer = temporary.result(ir);
    let is_early =
        |op: Op| copy.block(ir).and_then(|block| op.ancestor_in(ir, block)).is_some_and(|op| op.is_before(ir, *copy));
    let mut writes = escapes.mentions(buffer).iter().filter(|mention| mention.events.has(Event::Written));
    let target = copy.target(ir);
    let is_aligned = temporary.alignment(ir) <= memref::Alloc::defining(ir, target).and_then(|it| it.alignment(ir));
    let is_same = target.ty(ir) == buffer.ty(ir) && is_aligned;
    escapes.fate(buffer).is_contained()
        && writes.all(|write| is_early(write.op))
        && (is_same || takes_layout(ir, buffer, target.ty(ir)))
}

/// What an op in the loop does with the state.
enum StateUse {
    /// It asks for something that is the same of the twin, or makes a view.
    Describes,
    /// It reads the state, through views that can be made of the twin too.
    Reads,
    Other,
}

fn use_of_state(ir: &Ir, mention: &Mention, state: memref::Alloc) -> StateUse {
    let is_harmless = mention.events.is_contained() && !mention.events.has(Event::Written);
    let value = mention.operand.value(ir);
    let sources = std::iter::successors(Some(value), |&view| plain_view(ir, view)?.operands(ir).first().copied());
    let is_plain_view = sources.take(MAX_VIEWS).any(|view| view == state.result(ir));
    match mention.role {
        Role::Describes if memref::ExtractAlignedPointerAsIndex::cast(ir, mention.op).is_none() => StateUse::Describes,
        Role::Reads | Role::Passes if is_harmless && is_plain_view => StateUse::Reads,
        _ => StateUse::Other,
    }
}

/// The op that makes `view` of its first operand, and does nothing else.
fn plain_view(ir: &Ir, view: Value) -> Option<Op> {
    let op = view.defining_op(ir).filter(|op| op.results(ir).len() == 1 && op.has(ir, Trait::Pure))?;
    (view_source(ir, view)? == op.operands(ir)[0]).then_some(op)
}

/// Repeats on `new` the chain of views that leads from `old` to `view`.
fn rebased(builder: &mut Builder, view: Value, old: Value, new: Value) -> Value {
    if view == old {
        return new;
    }
    let op = plain_view(builder, view).expect("only plain views are read");
    let source = op.operands(builder)[0];
    let mut mapping = Mapping::default();
    mapping.insert(source, rebased(builder, source, old, new));
    builder.insert_clone(op, &mut mapping).results(builder)[0]
}
