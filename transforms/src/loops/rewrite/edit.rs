//! Small edits of loops that the transformations share.

use hashbrown::HashMap;
use tessir_analysis::schedule::Refusal;
use tessir_dialects::affine::{self, AppliedMap, For, LoopRange};
use tessir_dialects::memref;
use tessir_ir_core::affine::{Constraint, IntegerSet};
use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Mapping, Op, Value};

use super::bounds;

/// How many levels a nest may have, its outermost loop included, for a pass to analyse that loop.
const MAX_HEIGHT: usize = 16;

/// The loops that stand directly in the body of `outer`.
pub(crate) fn children(ir: &Ir, outer: For) -> Vec<For> {
    outer.body(ir).ops(ir).filter_map(|op| For::cast(ir, op)).collect()
}

/// The loops within `root` that no other `affine.for` within it holds.
pub(crate) fn outermost_loops(ir: &Ir, root: Op) -> Vec<For> {
    let ops = root.walk_where(ir, |op| op == root || For::cast(ir, op).is_none());
    ops.skip(1).filter_map(|op| For::cast(ir, op)).collect()
}

/// The loops within `root`, itself included, that hold no other `affine.for`.
pub(crate) fn innermost_loops(ir: &Ir, root: Op) -> Vec<For> {
    let loops: Vec<For> = root.walk(ir).filter_map(|op| For::cast(ir, op)).collect();
    // In preorder, a loop that holds any other holds the next.
    let holds_next = |position: usize| loops.get(position + 1).is_some_and(|next| loops[position].contains(ir, **next));
    (0..loops.len()).filter(|&position| !holds_next(position)).map(|position| loops[position]).collect()
}

/// The loop that `op` stands directly in.
pub(crate) fn parent_loop(ir: &Ir, op: Op) -> Option<For> {
    For::cast(ir, op.parent(ir)?)
}

/// Puts a copy of `original` at `point`.
fn copy_to(ir: &mut Ir, original: For, point: InsertPoint) -> For {
    let copy = ir.clone_op(original, &mut Mapping::default());
    ir.move_op(copy, point);
    For::cast(ir, copy).expect("a copy is of the same kind")
}

/// Puts a copy of `original` after it, which goes on with its carried values and gives the results in its place.
pub(crate) fn continue_in_copy(ir: &mut Ir, original: For) -> For {
    let copy = copy_to(ir, original, InsertPoint::after(ir, original));
    let results = original.results(ir).to_vec();
    take_over_results(ir, *original, *copy);
    ir.set_operand_group(copy, "inits", &results);
    copy
}

/// Makes a copy of `original` all that a `branch` of an `affine.if` does.
pub(crate) fn copy_into_branch(ir: &mut Ir, original: For, branch: Block) -> For {
    let copy = copy_to(ir, original, InsertPoint::start_of(ir, branch));
    let results = copy.results(ir).to_vec();
    ir.set_operands(affine::Yield::ending(ir, branch), &results);
    copy
}

fn take_over_results(ir: &mut Ir, old: Op, new: Op) {
    for position in 0..old.results(ir).len() {
        ir.replace_uses(old.results(ir)[position], new.results(ir)[position]);
    }
}

/// Puts a new loop over `range` around `inner`, which hands its carried values on through it.
pub(crate) fn wrap(ir: &mut Ir, inner: For, range: &LoopRange) -> For {
    let inits = inner.inits(ir).to_vec();
    let outer = For::create(&mut Builder::before(ir, inner), range, &inits);
    take_over_results(ir, *inner, *outer);
    ir.move_op(inner, InsertPoint::before_terminator(ir, outer.body(ir)));
    let carried = outer.iter_args(ir).to_vec();
    ir.set_operand_group(inner, "inits", &carried);
    let results = inner.results(ir).to_vec();
    ir.set_operands(outer.terminator(ir), &results);
    outer
}

/// Puts `op` under an `affine.if`. Where that fails, `otherwise` stands for the results.
pub(crate) fn guard(ir: &mut Ir, op: Op, set: IntegerSet, inputs: &[Value], otherwise: &[Value]) -> affine::If {
    let results = op.results(ir).to_vec();
    let types = ir.types_of(&results);
    let guard = affine::If::create(&mut Builder::before(ir, op), set, inputs, &types);
    take_over_results(ir, op, *guard);
    ir.move_op(op, InsertPoint::start_of(ir, guard.then_block(ir)));
    ir.set_operands(affine::Yield::ending(ir, guard.then_block(ir)), &results);
    if let Some(block) = guard.else_block(ir) {
        ir.set_operands(affine::Yield::ending(ir, block), otherwise);
    }
    guard
}

/// Runs `op` only where no result of `margins` is negative.
pub(crate) fn guard_by(ir: &mut Ir, op: Op, margins: &AppliedMap, otherwise: &[Value]) -> affine::If {
    let constraints = margins.results(ir).iter().map(|&margin| Constraint::NonNegative(margin));
    let set = ir.integer_set(margins.map().dim_count(ir), margins.map().symbol_count(ir), constraints);
    guard(ir, op, set, margins.operands(), otherwise)
}

/// The margins of `range`: it has an iteration exactly if none of these expressions is negative.
pub(crate) fn margins_of(ir: &Ir, range: &LoopRange) -> AppliedMap {
    bounds::plus(ir, &bounds::differences(ir, &range.upper, &range.lower), -1)
}

/// Runs a `rewrite` of several steps on a copy of `original`, which it replaces only if all steps succeed.
pub(crate) fn attempt<T>(
    ir: &mut Ir,
    original: For,
    rewrite: impl FnOnce(&mut Ir, For) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    if !original.results(ir).is_empty() {
        return Err(Refusal::CarriedValue);
    }
    if let Some(op) = definer_of_memref(ir, original) {
        return Err(Refusal::Memref(op));
    }
    let previous = original.previous(ir);
    let copy = copy_to(ir, original, InsertPoint::Before(*original));
    let outcome = rewrite(ir, copy);
    if outcome.is_ok() {
        ir.erase(original);
    } else {
        while let Some(made) = original.previous(ir).filter(|&op| Some(op) != previous) {
            discard(ir, made);
        }
    }
    outcome
}

/// Erases `op`, and the scratch buffers that only it used.
fn discard(ir: &mut Ir, op: Op) {
    let operands = op.walk(ir).flat_map(|inner| inner.operands(ir));
    let buffers: Vec<_> = operands.filter_map(|&operand| memref::Alloca::defining(ir, operand)).collect();
    ir.erase(op);
    for buffer in buffers {
        if !buffer.is_used(ir) {
            ir.erase(buffer);
        }
    }
}

/// An op within `root` that gives a memref.
pub(crate) fn definer_of_memref(ir: &Ir, root: For) -> Option<Op> {
    root.walk(ir).find(|op| op.results(ir).iter().any(|result| result.ty(ir).is_memref(ir)))
}

/// The loops within a root, in preorder, by whether their nests have more than [`MAX_HEIGHT`] levels.
pub(crate) struct LoopsByHeight {
    /// A pass can analyse all of these in time linear in the size of the root.
    pub shallow: Vec<For>,
    pub deep: Vec<For>,
}

pub(crate) fn loops_by_height(ir: &Ir, root: Op) -> LoopsByHeight {
    let mut heights = HashMap::<Op, usize>::new();
    for op in root.walk_post_order(ir).filter(|op| !op.regions(ir).is_empty()) {
        let own = heights.entry(op).or_default();
        *own += usize::from(For::cast(ir, op).is_some());
        let height = *own;
        if let Some(parent) = op.parent(ir) {
            heights.entry(parent).and_modify(|known| *known = height.max(*known)).or_insert(height);
        }
    }
    let loops = root.walk(ir).filter_map(|op| For::cast(ir, op));
    let (shallow, deep) = loops.partition(|for_loop| heights[&**for_loop] <= MAX_HEIGHT);
    LoopsByHeight { shallow, deep }
}
