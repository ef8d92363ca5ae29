//! Computes a value only on the path that needs it.
//!
//! ```text
//! %x = math.exp %a                     scf.if %c {
//! scf.if %c { use(%x) }        =>        %x = math.exp %a
//!                                        use(%x) }
//! ```

use hashbrown::HashSet;
use tessir_dialects::interfaces::{Recurrence, recurrence_of};
use tessir_dialects::vector;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Block, InsertPoint, Ir, Op, Result, Trait, Type, pass};

pass! {
    /// Moves each op without effects into the branch of a conditional that has all its uses.
    pub struct ControlFlowSink("control-flow-sink", Function);
}

impl Pass for ControlFlowSink {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let ops: Vec<Op> = root.walk(ir).skip(1).collect();
        // The affine ops, and all ops around them.
        let mut affine_holders = HashSet::new();
        for &op in ops.iter().filter(|op| op.has(ir, Trait::AffineOperands)) {
            for holder in op.ancestors(ir) {
                if !affine_holders.insert(holder) {
                    break;
                }
            }
        }
        // Backwards, so that an op's users have moved before it does.
        for op in ops.into_iter().rev() {
            while let Some((host, entry)) = only_branch(ir, op) {
                // An index or a size may be a valid affine symbol only because it stands outside all regions.
                let may_be_symbol = |ty: Type| ty == Type::INDEX || ty.is_memref(ir) || ty.is_tensor(ir);
                let is_pinned =
                    affine_holders.contains(&host) && op.results(ir).iter().any(|result| may_be_symbol(result.ty(ir)));
                if is_pinned || !can_move(ir, op) {
                    break;
                }
                ir.move_op(op, InsertPoint::start_of(ir, entry));
                if affine_holders.contains(&op) {
                    affine_holders.insert(host);
                }
                log.count("sunk-ops", 1);
            }
        }
        Ok(())
    }
}

fn can_move(ir: &Ir, op: Op) -> bool {
    !op.has(ir, Trait::Terminator) && !op.depends_on_parent(ir) && op.is_effect_free(ir)
}

/// The conditional in the block of `op` of which one branch holds all its users, and the entry of that branch.
fn only_branch(ir: &Ir, op: Op) -> Option<(Op, Block)> {
    let mut users = op.results(ir).iter().flat_map(|result| result.users(ir));
    let first = users.next()?;
    let host = first.ancestor_in(ir, op.block(ir)?)?;
    let runs_once = recurrence_of(ir, host) == Some(Recurrence::AtMostOne);
    if !runs_once || host == op || vector::Mask::cast(ir, host).is_some() {
        return None;
    }
    let branch_of = |user: Op| user.ancestors(ir).find(|inner| inner.parent(ir) == Some(host))?.parent_region(ir);
    let branch = branch_of(first)?;
    users.all(|user| branch_of(user) == Some(branch)).then_some((host, branch.entry(ir)?))
}
