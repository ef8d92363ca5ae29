//! Lets a loop update the tensors that it carries in place.
//!
//! ```text
//! for t, x = start:                       for t, x = start:
//!   next = add(x, p) into empty     =>      next = add(x, p) into x
//!   yield next                              yield next
//! ```
//!
//! An op overwrites only a tensor that it reads element by element, and that nothing reads after it. On tensors any
//! destination gives the same value, so these rules decide only the speed.

use tessir_dialects::linalg::Structured;
use tessir_dialects::tensor;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Op, Result, Use, Value, pass};

use super::carried::{Carried, FreshResult, carried_tensors, readers};
use super::pads;
use super::sizes::Sizes;
use super::slices::compute_in_place;

/// How many ops before an update are searched for a stencil.
const MAX_DISTANCE: usize = 256;

pass! {
    /// Lets the elementwise ops of a loop write over the carried tensors and the slices that they are the last to read.
    ///
    /// Bufferization then needs neither a new buffer nor a copy for them.
    pub struct ReuseCarriedTensors("reuse-carried-tensors", Function);
}

impl Pass for ReuseCarriedTensors {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let loops: Vec<_> = root.walk(ir).map(|op| carried_tensors(ir, op)).filter(|it| !it.is_empty()).collect();
        if loops.is_empty() {
            return Ok(());
        }
        let sizes = Sizes::of(ir, root);
        for carried in loops {
            let body = carried[0].current.block(ir).expect("a carried tensor is an argument");
            for pad in body.ops(ir).filter_map(|op| tensor::Pad::cast(ir, op)).collect::<Vec<_>>() {
                pads::read_source_through(ir, pad);
            }
            for insert in body.ops(ir).filter_map(|op| tensor::InsertSlice::cast(ir, op)).collect::<Vec<_>>() {
                if compute_in_place(ir, insert, &carried, &sizes).is_some() {
                    log.count("slices-computed-in-place", 1);
                }
            }
            for &own in &carried {
                if let Some(pad) = tensor::Pad::defining(ir, own.next.value(ir))
                    && pads::compute_within(ir, pad).is_some()
                {
                    log.count("slices-computed-in-place", 1);
                }
                let Some((result, destination)) = destination_of(ir, own, &carried) else { continue };
                result.redirect(ir, destination);
                log.count("updated-in-place", 1);
            }
        }
        Ok(())
    }
}

/// The tensor that the next value of `own` can overwrite: its current one, or an earlier state that is dropped.
fn destination_of(ir: &Ir, own: Carried, all: &[Carried]) -> Option<(FreshResult, Value)> {
    let next = own.next.value(ir);
    let result = FreshResult::of(ir, next).filter(|result| result.op.block(ir) == own.current.block(ir))?;
    let is_dropped = |&tensor: &Value| all.iter().any(|it| it.current == tensor && is_earlier_state(ir, *it));
    let dropped = result.op.inputs(ir).iter().copied().filter(is_dropped);
    let mut candidates = [own.current].into_iter().chain(dropped);
    let destination = candidates.find(|&tensor| tensor.ty(ir) == next.ty(ir) && can_overwrite(ir, result, tensor))?;
    Some((result, destination))
}

/// Whether the next value is another carried tensor, as the state before the last is in a leapfrog scheme.
pub(super) fn is_earlier_state(ir: &Ir, carried: Carried) -> bool {
    let next = carried.next.value(ir);
    next != carried.current && next.defining_op(ir).is_none() && next.block(ir) == carried.current.block(ir)
}

fn can_overwrite(ir: &Ir, result: FreshResult, tensor: Value) -> bool {
    let Some(readers) = readers(ir, tensor) else { return false };
    let is_in_step = |reader: &Use| reader.value(ir) == tensor && result.reads_in_step(ir, *reader);
    let (own, others): (Vec<_>, Vec<_>) = readers.into_iter().partition(is_in_step);
    let is_stencil = |reader: &Use| reader.value(ir) != tensor;
    !own.is_empty()
        && others.iter().all(|&reader| result.follows(ir, reader))
        && !others.into_iter().filter(is_stencil).any(|reader| could_fuse(ir, reader.user(), result.op))
}

/// Whether `stencil` feeds `update` element by element, with no total to wait for in between. One pass into a new
/// buffer is then faster than two passes in place.
fn could_fuse(ir: &Ir, stencil: Op, update: Structured) -> bool {
    let mut needed: Vec<Value> = Vec::new();
    let mut elementwise = update.inputs(ir).to_vec();
    let earlier = std::iter::successors(Some(*update), |op| op.previous(ir)).take(MAX_DISTANCE);
    for op in earlier {
        let gives = |values: &[Value]| op.results(ir).iter().any(|result| values.contains(result));
        if op == stencil {
            return gives(&elementwise);
        }
        if op != *update && !gives(&needed) {
            continue;
        }
        match Structured::cast(ir, op) {
            Some(producer) if !producer.is_parallel(ir) => return false,
            Some(producer) if gives(&elementwise) => elementwise.extend(producer.inputs(ir)),
            _ => {}
        }
        needed.extend(op.walk(ir).flat_map(|inner| inner.operands(ir)));
    }
    false
}
