//! Lets a loop carry a part of a tensor, where each iteration would take it out and put it back.
//!
//! ```text
//! for iter_args(%t) {                      %p0 = extract_slice %t0
//!   %p = extract_slice %t            =>    %p1 = for iter_args(%p = %p0) { yield f(%p) }
//!   yield insert_slice f(%p) into %t       insert_slice %p1 into %t0
//! }
//! ```
//!
//! That is right only if the part is the same in all iterations, and no other access in the loop overlaps it.

use tessir_dialects::interfaces::{append_results, retain_results};
use tessir_dialects::scf::{For, Yield};
use tessir_dialects::shaped::Slice;
use tessir_dialects::tensor::{ExtractSlice, InsertSlice};
use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{InsertPoint, Ir, Op, Result, Type, Use, pass};

use super::WholeTransfer;

pass! {
    /// Moves the extraction of an invariant part of a carried tensor before its `scf.for`, and its insertion after it.
    pub struct LoopInvariantSubsetHoisting("loop-invariant-subset-hoisting", Function);
}

/// The parts of a tensor are compared in pairs, so one with more accesses than this is left.
const MAX_ACCESSES: usize = 64;
/// Each hoisted part makes the loop anew, so one that carries more values than this is left.
const MAX_CARRIED: usize = 256;

/// The positions of the tensor and the part among the operands of an insertion.
const DEST: usize = 1;
const PART: usize = 0;

impl Pass for LoopInvariantSubsetHoisting {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        for mut counted in root.walk_post_order(ir).filter_map(|op| For::cast(ir, op)).collect::<Vec<_>>() {
            // Backwards, so that a tensor that is no longer carried shifts none that is still to come.
            for position in (0..counted.inits(ir).len()).rev() {
                let mut has_hoisted = false;
                while let Some((extraction, insertion)) = find_pair(ir, counted, position) {
                    counted = hoist(ir, counted, position, extraction, insertion);
                    has_hoisted = true;
                    log.count("hoisted-subsets", 1);
                }
                if has_hoisted {
                    counted = drop_if_untouched(ir, counted, position);
                }
            }
        }
        Ok(())
    }
}

/// An op that takes a part out of a tensor, or puts one in.
struct Access {
    op: Op,
    slice: Slice,
    /// How the part is held: its type, and the permutation of a vector.
    form: (Type, Option<AffineMap>),
    is_insertion: bool,
}

impl Access {
    /// The access, if `operand` is its whole tensor.
    fn through(ir: &Ir, operand: Use) -> Option<Self> {
        let op = operand.user();
        let is_insertion = operand.position() == DEST;
        if let Some(transfer) = WholeTransfer::of(ir, op) {
            return Some(Self {
                op,
                slice: transfer.slice(ir),
                form: (transfer.vector, Some(transfer.map)),
                is_insertion,
            });
        }
        let part =
            if is_insertion { InsertSlice::cast(ir, op)?.source(ir) } else { ExtractSlice::cast(ir, op)?.result(ir) };
        let slice = Slice::of(ir, op);
        // Under a stride of 0, what is put in is not what comes out.
        let is_injective = slice.strides.iter().all(|stride| stride.constant(ir).is_some_and(|stride| stride != 0));
        is_injective.then(|| Self { op, slice, form: (part.ty(ir), None), is_insertion })
    }

    fn is_invariant(&self, ir: &Ir, counted: For) -> bool {
        let mut places = self.op.operands(ir).iter().skip(1 + usize::from(self.is_insertion));
        !places.any(|place| place.is_defined_within(ir, *counted))
    }
}

/// All that touches the tensor at `position` on its way through the body, each insertion after the reads before it.
fn accesses(ir: &Ir, counted: For, position: usize) -> Option<Vec<Access>> {
    let exit = Use::new(*Yield::of(ir, counted.body(ir)), position);
    let mut tensor = Some(counted.iter_args(ir)[position]).filter(|argument| argument.ty(ir).is_tensor(ir))?;
    let mut found = Vec::new();
    loop {
        let mut insertion = None;
        for operand in tensor.uses(ir).filter(|&operand| operand != exit) {
            let access = Access::through(ir, operand).filter(|access| access.op.block(ir) == Some(counted.body(ir)))?;
            if !access.is_insertion {
                found.push(access);
            } else if insertion.replace(access).is_some() {
                return None;
            }
        }
        if found.len() > MAX_ACCESSES {
            return None;
        }
        let Some(insertion) = insertion else { return (exit.value(ir) == tensor).then_some(found) };
        tensor = insertion.op.results(ir)[0];
        found.push(insertion);
    }
}

/// An extraction and a later insertion of one invariant part that nothing else touches.
fn find_pair(ir: &Ir, counted: For, position: usize) -> Option<(Op, Op)> {
    if counted.inits(ir).len() > MAX_CARRIED {
        return None;
    }
    let accesses = accesses(ir, counted, position)?;
    let always_runs = counted.trip_count(ir).is_some_and(|trips| trips > 0);
    let whole = counted.inits(ir)[position].ty(ir);
    accesses.iter().filter(|access| !access.is_insertion).find_map(|read| {
        let overlapping: Vec<_> =
            accesses.iter().filter(|other| !other.slice.is_disjoint_from(ir, &read.slice)).collect();
        let [first, write] = overlapping[..] else { return None };
        let is_pair = first.op == read.op && write.is_insertion && write.form == read.form;
        let can_move = read.is_invariant(ir, counted) && write.is_invariant(ir, counted);
        // A loop that does not run accesses nothing, so its part need not be in bounds.
        let is_safe = always_runs || read.slice.is_sure_to_fit(ir, whole);
        (is_pair && write.slice.equals(ir, &read.slice) && can_move && is_safe).then_some((read.op, write.op))
    })
}

fn hoist(ir: &mut Ir, counted: For, position: usize, extraction: Op, insertion: Op) -> For {
    let body = counted.body(ir);
    let first_part = extraction.results(ir)[0];
    let ty = first_part.ty(ir);
    let carried_part = ir.add_argument(body, ty, extraction.location(ir));
    ir.replace_uses(first_part, carried_part);
    ir.move_op(extraction, InsertPoint::Before(*counted));
    ir.set_operand(Use::new(extraction, 0), counted.inits(ir)[position]);
    ir.append_operands(counted, &[first_part]);
    ir.append_operands(Yield::of(ir, body), &[insertion.operands(ir)[PART]]);
    let wider = append_results(ir, *counted, &[ty]);

    let updated = insertion.results(ir)[0];
    let results = wider.results(ir);
    let rest = results[position];
    let last_part = results[results.len() - 1];
    ir.replace_uses(updated, insertion.operands(ir)[DEST]);
    ir.replace_uses(rest, updated);
    ir.move_op(insertion, InsertPoint::after(ir, wider));
    ir.set_operand(Use::new(insertion, PART), last_part);
    ir.set_operand(Use::new(insertion, DEST), rest);
    For::cast(ir, wider).expect("the loop keeps its kind")
}

/// Stops carrying the tensor at `position` if the body only hands it on, so that the loop around sees its parts.
fn drop_if_untouched(ir: &mut Ir, counted: For, position: usize) -> For {
    let body = counted.body(ir);
    let end = Yield::of(ir, body);
    if counted.iter_args(ir)[position].single_use(ir) != Some(Use::new(*end, position)) {
        return counted;
    }
    let mut inits = counted.inits(ir).to_vec();
    let mut yielded = counted.yielded(ir).to_vec();
    ir.replace_uses(counted.results(ir)[position], inits.remove(position));
    yielded.remove(position);
    ir.set_operand_group(counted, "inits", &inits);
    ir.set_operands(end, &yielded);
    ir.retain_arguments(body, |argument| argument != position + 1);
    let narrower = retain_results(ir, *counted, |result| result != position);
    For::cast(ir, narrower).expect("the loop keeps its kind")
}
