//! Lets a loop update the tensors that it carries in place.

use tessir_dialects::{affine, linalg, scf, tensor};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Op, Result, Use, Value, pass};

/// How many views deep the readers of a carried tensor are followed.
const MOST_VIEWS: usize = 4;

pass! {
    /// Makes a carried tensor the init of the elementwise op that computes its next value, if that is its last reader.
    ///
    /// Bufferization then gives it one buffer for the whole loop, in place of a new one in each iteration.
    pub struct ReuseCarriedTensors("reuse-carried-tensors", Function);
}

impl Pass for ReuseCarriedTensors {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        for (current, next) in root.walk(ir).flat_map(|op| carried(ir, op)).collect::<Vec<_>>() {
            let Some(init) = replaceable_init(ir, current, next) else { continue };
            let empty = tensor::Empty::defining(ir, init.value(ir));
            ir.set_operand(init, current);
            empty.filter(|empty| !empty.is_used(ir)).inspect(|&empty| ir.erase(empty));
            log.count("updated-in-place", 1);
        }
        Ok(())
    }
}

/// For each value that the loop `op` carries, the argument of its body and what the body yields in its place.
fn carried(ir: &Ir, op: Op) -> Vec<(Value, Value)> {
    let pairs =
        |arguments: &[Value], yielded: &[Value]| arguments.iter().copied().zip(yielded.iter().copied()).collect();
    if let Some(counted) = scf::For::cast(ir, op) {
        return pairs(counted.iter_args(ir), counted.yielded(ir));
    }
    if let Some(counted) = affine::For::cast(ir, op) {
        return pairs(counted.iter_args(ir), counted.terminator(ir).operands(ir));
    }
    let Some(conditional) = scf::While::cast(ir, op) else { return Vec::new() };
    let is_passed_on =
        |value: Value| value.defining_op(ir).is_none() && value.block(ir) == Some(conditional.before(ir));
    let forwarded = conditional.condition(ir).values(ir).iter().zip(conditional.after(ir).arguments(ir));
    let passed_on = forwarded.filter(|&(&value, _)| is_passed_on(value));
    passed_on.map(|(value, &argument)| (argument, conditional.yielded(ir)[value.position(ir)])).collect()
}

/// The unread, empty init from which `next` comes, if `current` can take its place.
fn replaceable_init(ir: &Ir, current: Value, next: Value) -> Option<Use> {
    let op = linalg::Structured::defining(ir, next)?;
    if op.block(ir) != current.block(ir) || current.ty(ir) != next.ty(ir) || !op.is_parallel(ir) {
        return None;
    }
    let init = Use::new(*op, op.inputs(ir).len() + next.position(ir));
    tensor::Empty::defining(ir, init.value(ir))?;
    let maps = op.indexing_maps(ir);
    let is_overwritten = maps[init.position()].is_permutation(ir) && !op.reads(ir, init.position());
    // Reading it at the same place also shows that it has the sizes of the init.
    let is_same_element =
        |it: &Use| it.position() < op.inputs(ir).len() && maps[it.position()] == maps[init.position()];
    let (own, others): (Vec<_>, Vec<_>) = current.uses(ir).partition(|it| it.user() == *op);
    let is_last_reader = !own.is_empty()
        && own.iter().all(is_same_element)
        && others.iter().all(|other| is_done_before(ir, other.user(), *op, MOST_VIEWS));
    (is_overwritten && is_last_reader).then_some(init)
}

/// Whether nothing reads the operands of `user` through it from `point` on.
fn is_done_before(ir: &Ir, user: Op, point: Op, depth: usize) -> bool {
    if tensor::Dim::cast(ir, user).is_some() {
        return true;
    }
    let outer = point.block(ir).and_then(|block| user.ancestor_in(ir, block));
    let views = [tensor::ExtractSlice::DEF, tensor::Cast::DEF, tensor::CollapseShape::DEF, tensor::ExpandShape::DEF];
    let are_views_done =
        || depth > 0 && user.results(ir)[0].users(ir).all(|reader| is_done_before(ir, reader, point, depth - 1));
    outer.is_some_and(|outer| outer.is_before(ir, point)) && (!views.contains(&user.def(ir)) || are_views_done())
}
