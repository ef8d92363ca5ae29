//! Keeps each tensor that a loop carries in one buffer.
//!
//! ```text
//! for t, u = start:                for t, u = start:
//!   new = step(u)           =>       new = step(u)
//!   yield new                        yield (insert new into u)
//! ```
//!
//! Each next tensor is then an update of the current one. So bufferization needs no carried memref, and gives a plain
//! copy at the end of the body.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::bufferization::AllocTensor;
use tessir_dialects::interfaces::tied_init;
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::tensor;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Block, Builder, Ir, Op, Result, Value, pass};

use super::carried::{Carried, carried_tensors};
use super::sizes::Sizes;

/// How many updates of a tensor are looked through for the buffer that it lies in.
const MAX_UPDATES: usize = 256;

pass! {
    /// Ends the body of a loop with a copy of each next tensor over the current one, where its sizes never change.
    ///
    /// After bufferization the loop carries no memrefs, which might overlap. `rotate-loop-buffers` removes the copies.
    pub struct PinCarriedTensors("pin-carried-tensors", Function);
}

impl Pass for PinCarriedTensors {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mut loops: Vec<Vec<Moved>> = root.walk(ir).filter_map(|op| moved_tensors(ir, op)).collect();
        if loops.is_empty() {
            return Ok(());
        }
        let sizes = Sizes::of(ir, root);
        loops.retain(|moved| moved.iter().all(|it| sizes.are_alike(ir, it.carried.current, it.carried.next.value(ir))));
        for moved in loops {
            log.count("pinned-tensors", moved.len());
            pin(ir, &moved);
        }
        Ok(())
    }
}

/// A carried tensor whose next value is not an update of its current one.
struct Moved {
    carried: Carried,
    /// The tensor of which its next value is an update: a new one, or another that is carried.
    base: Value,
}

/// The moved tensors of `op`, if there are some and each has a base of its own. The copies can then become swaps.
fn moved_tensors(ir: &Ir, op: Op) -> Option<Vec<Moved>> {
    let all = carried_tensors(ir, op);
    let body = all.first()?.current.block(ir)?;
    let currents: HashSet<Value> = all.iter().map(|carried| carried.current).collect();
    let mut bases = HashSet::new();
    let mut moved = Vec::new();
    for carried in all {
        let base = base_of(ir, carried.next.value(ir));
        if !bases.insert(base) || !(currents.contains(&base) || is_allocated_in(ir, base, body)) {
            return None;
        }
        if base != carried.current {
            moved.push(Moved { carried, base });
        }
    }
    (!moved.is_empty()).then_some(moved)
}

fn base_of(ir: &Ir, tensor: Value) -> Value {
    let versions = std::iter::successors(Some(tensor), |&version| Some(tied_init(ir, version)?.value(ir)));
    versions.take(MAX_UPDATES).last().unwrap_or(tensor)
}

fn is_allocated_in(ir: &Ir, tensor: Value, block: Block) -> bool {
    let makers = [tensor::Empty::DEF, tensor::Splat::DEF, tensor::Pad::DEF, tensor::Concat::DEF, AllocTensor::DEF];
    tensor.defining_op(ir).is_some_and(|op| op.block(ir) == Some(block) && makers.contains(&op.def(ir)))
}

fn pin(ir: &mut Ir, moved: &[Moved]) {
    moved.iter().for_each(|it| start_in_own_buffer(ir, it.carried));
    let last_versions: HashMap<Value, Value> = moved.iter().map(|it| (it.base, it.carried.next.value(ir))).collect();
    let builder = &mut Builder::before(ir, moved[0].carried.next.user());

    // What lies in a carried buffer is saved before any of them is overwritten.
    let saved = |it: &Moved| {
        let next = it.carried.next.value(builder);
        if it.base.defining_op(builder).is_some() {
            next
        } else {
            AllocTensor::create_copy(builder, next).result(builder)
        }
    };
    let sources: Vec<Value> = moved.iter().map(saved).collect();
    for (&Moved { carried, .. }, source) in moved.iter().zip(sources) {
        let destination = last_versions.get(&carried.current).copied().unwrap_or(carried.current);
        let sizes = tensor::sizes(builder, carried.current);
        let whole = Slice::contiguous(vec![Mixed::Static(0); sizes.len()], sizes);
        let copy = tensor::InsertSlice::create(builder, source, destination, &whole).result(builder);
        builder.set_operand(carried.next, copy);
    }
}

/// Only an allocation beside the loop can change places with another.
fn start_in_own_buffer(ir: &mut Ir, Carried { initial, .. }: Carried) {
    let time_loop = initial.user();
    let first = initial.value(ir);
    if !time_loop.block(ir).is_some_and(|block| is_allocated_in(ir, base_of(ir, first), block)) {
        let copy = AllocTensor::create_copy(&mut Builder::before(ir, time_loop), first).result(ir);
        ir.set_operand(initial, copy);
    }
}
