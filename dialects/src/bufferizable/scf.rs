//! Structured control flow on buffers.
//!
//! A loop writes nothing itself. Its init and its yield both go to the region argument and the result, and either is
//! copied only if sharing its buffer would make a conflict.

use tessir_ir_core::{Builder, Diagnostic, Ir, Op, OpState, Registry, Result, Use, Value};

use crate::interfaces::{
    Access, BufferFacts, BufferRewriter, Bufferizable, Execution, Forwarding, ParallelLoop, Reading, Storage,
};
use crate::scf::{Condition, ExecuteRegion, For, Forall, If, InParallel, IndexSwitch, Parallel, While, Yield};

pub(super) fn attach(registry: &mut Registry) {
    for def in [If::DEF, IndexSwitch::DEF, ExecuteRegion::DEF, While::DEF, InParallel::DEF] {
        registry.attach::<dyn Bufferizable>(def, &Forwarding);
    }
    registry.attach::<dyn Bufferizable>(For::DEF, &ForModel);
    registry.attach::<dyn Bufferizable>(Yield::DEF, &TerminatorModel);
    registry.attach::<dyn Bufferizable>(Condition::DEF, &TerminatorModel);
    registry.attach::<dyn Bufferizable>(Forall::DEF, &ForallModel);
    registry.attach::<dyn Bufferizable>(Parallel::DEF, &ParallelLoop);
}

struct ForModel;

impl Bufferizable for ForModel {
    fn access(&self, ir: &Ir, init: Use, facts: &dyn BufferFacts) -> Access {
        let access = Forwarding.access(ir, init, facts);
        let runs = For::cast(ir, init.user()).and_then(|op| op.trip_count(ir)).is_some_and(|trips| trips > 0);
        // Only a loop that makes no trip gives the init's contents to its result.
        match access.aliases().iter().find(|alias| alias.defining_op(ir).is_none()) {
            Some(&argument) if runs => access.with_reading(Reading::Through(argument)),
            _ => access,
        }
    }

    fn execution(&self, ir: &Ir, op: Op) -> Execution {
        let counted = For::cast(ir, op).and_then(|op| {
            Some(Execution::Counted { counter: op.induction_variable(ir), step: op.step(ir).constant_int(ir)? })
        });
        counted.unwrap_or(Execution::Repeated)
    }
}

struct TerminatorModel;

impl Bufferizable for TerminatorModel {
    fn access(&self, ir: &Ir, operand: Use, facts: &dyn BufferFacts) -> Access {
        Forwarding.access(ir, operand, facts)
    }

    fn require_fixed_carries(&self, ir: &Ir, op: Op, are_equivalent: &dyn Fn(Value, Value) -> bool) -> Result {
        let Some((block, parent)) = op.block(ir).zip(op.parent(ir)) else { return Ok(()) };
        let arguments = match For::cast(ir, parent) {
            Some(parent) => parent.iter_args(ir),
            None if While::cast(ir, parent).is_some() => block.arguments(ir),
            None => return Ok(()),
        };
        let (what, values) =
            Condition::cast(ir, op).map_or(("Yield operand", op.operands(ir)), |it| ("Condition arg", it.values(ir)));
        let stays = |position: usize| arguments.get(position).is_some_and(|&it| are_equivalent(values[position], it));
        match (0..values.len()).find(|&position| values[position].ty(ir).is_tensor(ir) && !stays(position)) {
            Some(position) => {
                let message = format!("{what} #{position} is not equivalent to the corresponding iter bbArg");
                let error = Diagnostic::error(op.location(ir), message);
                Err(error
                    .with_note(parent.location(ir), "'allow-return-allocs-from-loops' would let this loop through"))
            }
            None => Ok(()),
        }
    }
}

/// The iterations update the buffers of the inits, which stand for the shared outputs and the results.
struct ForallModel;

/// Whether the terminator of its loop inserts anything into a shared output.
fn is_inserted_into(ir: &Ir, shared: Value) -> bool {
    let end = shared.block(ir).and_then(|body| body.last_op(ir));
    shared.uses(ir).any(|it| it.position() == 1 && it.user().parent(ir) == end)
}

/// A shared output that the terminator inserts into is protected from other writes by those insertions. Any other is
/// read until the loop ends, and is read-only, as no part of it belongs to one iteration.
impl Bufferizable for ForallModel {
    fn access(&self, ir: &Ir, init: Use, _: &dyn BufferFacts) -> Access {
        let op = init.user();
        let from_end = init.user().operands(ir).len() - init.position();
        let [shared, result] =
            [op.regions(ir)[0].arguments(ir), op.results(ir)].map(|values| values[values.len() - from_end]);
        let access = Access::forward([shared, result]);
        if is_inserted_into(ir, shared) { access } else { access.with_reading(Reading::Always) }
    }

    fn storage(&self, ir: &Ir, value: Value, _: &dyn BufferFacts) -> Storage {
        if value.defining_op(ir).is_some() || is_inserted_into(ir, value) { Storage::Owned } else { Storage::ReadOnly }
    }

    fn execution(&self, _: &Ir, _: Op) -> Execution {
        Execution::Parallel
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let Some(forall) = Forall::cast(ir, op) else { return Ok(()) };
        rewriter.retype(ir, op)?;
        let buffers = forall.inits(ir).to_vec();
        let rank = forall.rank(ir);
        let body = forall.body(ir);
        for (shared, &buffer) in forall.shared_outputs(ir).to_vec().into_iter().zip(&buffers) {
            ir.replace_uses(shared, buffer);
        }
        ir.retain_arguments(body, |position| position < rank);
        ir.set_operand_group(op, "inits", &[]);
        let mut state = OpState::of(ir, op);
        let new = Builder::before(ir, op).create(state.clear_results());
        ir.move_blocks(op.regions(ir)[0], new.regions(ir)[0]);
        ir.replace(op, &buffers);
        Ok(())
    }
}
