//! The tensors that a loop carries, and the ops that read and overwrite them.

use tessir_dialects::linalg::Structured;
use tessir_dialects::{affine, scf, tensor};
use tessir_ir_core::{Ir, Op, Use, Value};

/// The most uses of one tensor that are looked at, with those of its views.
pub(super) const MAX_USES: usize = 256;

/// A tensor that a loop hands from one iteration to the next.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    /// The loop's operand for the first iteration.
    pub initial: Use,
    /// The argument of the body.
    pub current: Value,
    /// The operand of the body's terminator.
    pub next: Use,
}

/// The tensors that `op` carries, if it is a loop. All belong to one block, which is the loop's body.
pub(super) fn carried_tensors(ir: &Ir, op: Op) -> Vec<Carried> {
    let counted =
        scf::For::cast(ir, op).map(|it| it.iter_args(ir)).or_else(|| Some(affine::For::cast(ir, op)?.iter_args(ir)));
    let mut carried = match (counted, scf::While::cast(ir, op)) {
        (Some(arguments), _) => in_order(ir, op, arguments),
        (_, Some(conditional)) => through_condition(ir, conditional),
        _ => Vec::new(),
    };
    carried.retain(|carried| carried.current.ty(ir).is_tensor(ir) && carried.current.ty(ir).rank(ir).is_some());
    carried
}

/// `arguments` stand for the last operands of `op`, and of their block's terminator.
fn in_order(ir: &Ir, op: Op, arguments: &[Value]) -> Vec<Carried> {
    let carry = |(position, &current): (usize, &Value)| {
        let operand_of = |user: Op| Use::new(user, user.operands(ir).len() - arguments.len() + position);
        Some(Carried { initial: operand_of(op), current, next: operand_of(current.block(ir)?.last_op(ir)?) })
    };
    arguments.iter().enumerate().filter_map(carry).collect()
}

/// One block of an `scf.while` is its body, and the other hands the tensors on as they are.
fn through_condition(ir: &Ir, op: scf::While) -> Vec<Carried> {
    let before = op.before(ir);
    let after = op.after(ir);
    if op.yielded(ir) == after.arguments(ir) {
        return in_order(ir, *op, before.arguments(ir));
    }
    let carry = |(&tested, &current): (&Value, &Value)| {
        let is_passed_on = tested.defining_op(ir).is_none() && tested.block(ir) == Some(before);
        let position = is_passed_on.then(|| tested.position(ir))?;
        Some(Carried { initial: Use::new(*op, position), current, next: Use::new(after.last_op(ir)?, position) })
    };
    op.condition(ir).values(ir).iter().zip(after.arguments(ir)).filter_map(carry).collect()
}

/// The uses that read the elements of `tensor`, directly or through views, unless there are too many.
pub(super) fn readers(ir: &Ir, tensor: Value) -> Option<Vec<Use>> {
    // A pad counts, as its readers will read its source once it is folded.
    let views = [
        tensor::ExtractSlice::DEF,
        tensor::Cast::DEF,
        tensor::CollapseShape::DEF,
        tensor::ExpandShape::DEF,
        tensor::Pad::DEF,
    ];
    let mut readers = Vec::new();
    let mut pending: Vec<Use> = tensor.uses(ir).take(MAX_USES).collect();
    for _ in 0..MAX_USES {
        let Some(operand) = pending.pop() else { return Some(readers) };
        if views.contains(&operand.user().def(ir)) {
            pending.extend(operand.user().results(ir)[0].uses(ir).take(MAX_USES));
        } else if tensor::Dim::cast(ir, operand.user()).is_none() {
            readers.push(operand);
        }
    }
    None
}

/// A result of an elementwise op that goes to a `tensor.empty`, and could as well go to any tensor of its sizes.
#[derive(Clone, Copy)]
pub(super) struct FreshResult {
    pub op: Structured,
    init: Use,
}

impl FreshResult {
    pub fn of(ir: &Ir, result: Value) -> Option<Self> {
        let op = Structured::defining(ir, result).filter(|op| op.is_parallel(ir))?;
        let init = Use::new(*op, op.inputs(ir).len() + result.position(ir));
        tensor::Empty::defining(ir, init.value(ir))?;
        let is_overwritten = op.indexing_maps(ir)[init.position()].is_permutation(ir) && !op.reads(ir, init.position());
        is_overwritten.then_some(Self { op, init })
    }

    /// Whether `operand` is an input of which each element is read just where the same one of the result is written.
    /// It then has the sizes of the result.
    pub fn reads_in_step(self, ir: &Ir, operand: Use) -> bool {
        if operand.user() != *self.op || operand.position() >= self.op.inputs(ir).len() {
            return false;
        }
        let maps = self.op.indexing_maps(ir);
        maps[operand.position()] == maps[self.init.position()]
    }

    /// Whether `reader` has ended when the op starts.
    pub fn follows(self, ir: &Ir, reader: Use) -> bool {
        let holder = self.op.block(ir).and_then(|block| reader.user().ancestor_in(ir, block));
        holder.is_some_and(|holder| holder.is_before(ir, *self.op))
    }

    pub fn empty(self, ir: &Ir) -> Value {
        self.init.value(ir)
    }

    pub fn redirect(self, ir: &mut Ir, destination: Value) {
        let empty = self.empty(ir).defining_op(ir);
        ir.set_operand(self.init, destination);
        if let Some(empty) = empty
            && !empty.is_used(ir)
        {
            ir.erase(empty);
        }
    }
}
