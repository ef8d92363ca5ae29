//! Loop distribution: one nest becomes two that run one after the other.
//!
//! `for i { A(i); B(i) }` becomes `for i { A(i) }; for i { B(i) }`. That is legal unless some `A` depends on the `B` of
//! an earlier iteration.

use tessir_analysis::schedule::{LoopNest, Refusal};
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::For;
use tessir_ir_core::{Builder, InsertPoint, Ir, Op};

use super::edit::parent_loop;

/// The outermost loops of a distributed nest. A half that would be empty has none.
#[derive(Clone, Copy, Debug)]
pub struct Halves {
    /// The nest of what stood before the cut.
    pub first: Option<For>,
    /// The nest of the cut and of what stood after it.
    pub second: Option<For>,
}

/// Moves `cut` and all that follows it within `root` to a nest of their own. Only `affine.for` may lie between the two.
pub fn distribute(ir: &mut Ir, storage: &StorageMap, root: For, cut: Op) -> Result<Halves, Refusal> {
    if cut == *root || !root.contains(ir, cut) {
        return Err(Refusal::Imperfect);
    }
    LoopNest::of(ir, storage, root).can_distribute(ir, cut)?;
    Ok(cut_before(ir, root, cut))
}

/// As [`distribute`], for a caller that has asked the query.
pub(super) fn cut_before(ir: &mut Ir, root: For, cut: Op) -> Halves {
    let holder = parent_loop(ir, cut).expect("only loops lie between the root and the cut");
    let terminator = *holder.terminator(ir);
    let moved: Vec<Op> =
        std::iter::successors(Some(cut), |op| op.next(ir)).take_while(|&op| op != terminator).collect();
    let halves = if moved.is_empty() {
        Halves { first: Some(holder), second: None }
    } else if cut.previous(ir).is_none() {
        Halves { first: None, second: Some(holder) }
    } else {
        Halves { first: Some(holder), second: Some(move_to_twin(ir, holder, &moved)) }
    };
    if holder == root {
        return halves;
    }
    let next = halves.second.map(Op::from).or(holder.next(ir));
    cut_before(ir, root, next.expect("a terminator follows a loop"))
}

/// Moves `ops` from `old` to a new loop of the same range after it.
fn move_to_twin(ir: &mut Ir, old: For, ops: &[Op]) -> For {
    let range = old.range(ir);
    let twin = For::create(&mut Builder::after(ir, old), &range, &[]);
    ir.copy_discardable_attrs(old, twin);
    let point = InsertPoint::before_terminator(ir, twin.body(ir));
    ops.iter().for_each(|&op| ir.move_op(op, point));
    let variable = twin.induction_variable(ir);
    ir.replace_uses_where(old.induction_variable(ir), variable, |ir, operand| twin.contains(ir, operand.user()));
    twin
}

/// Whether [`isolate`] may give `inner` a nest of its own.
pub(crate) fn can_isolate(ir: &Ir, nest: &LoopNest, inner: For) -> Result<(), Refusal> {
    nest.can_distribute(ir, *inner)?;
    nest.can_distribute(ir, inner.next(ir).expect("a terminator follows a loop"))
}

/// Distributes the nest of `root` so that `inner` gets one of its own, and gives the outermost loop of that.
pub(crate) fn isolate(ir: &mut Ir, root: For, inner: For) -> For {
    let next = inner.next(ir).expect("a terminator follows a loop");
    let root = cut_before(ir, root, next).first.expect("the first half holds the inner loop");
    cut_before(ir, root, *inner).second.expect("the second half holds the inner loop")
}
