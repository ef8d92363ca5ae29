//! `--eliminate-empty-tensors` and `--empty-tensor-to-alloc-tensor`.

use hashbrown::HashSet;
use tessir_dialects::bufferization::{AllocTensor, MaterializeInDestination, ToTensor};
use tessir_dialects::interfaces::{Bufferizable, Recurrence, RegionFlow, flow_sources, tied_init};
use tessir_dialects::shaped::Slice;
use tessir_dialects::tensor;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, Builder, Diagnostic, Ir, Op, Result, Trait, Use, Value, pass};

pass! {
    /// Computes a tensor that is inserted into another in that part of it, rather than in a `tensor.empty`.
    pub struct EliminateEmptyTensors("eliminate-empty-tensors", Function);
}

pass! {
    /// Replaces each `tensor.empty` with a `bufferization.alloc_tensor`.
    pub struct EmptyTensorToAllocTensor("empty-tensor-to-alloc-tensor", Function);
}

impl Pass for EmptyTensorToAllocTensor {
    fn run(&self, ir: &mut Ir, root: Op, _: &mut Log) -> Result {
        for empty in Vec::from_iter(root.walk(ir).filter_map(|op| tensor::Empty::cast(ir, op))) {
            let (ty, sizes) = (empty.result(ir).ty(ir), empty.dynamic_sizes(ir).to_vec());
            let alloc = AllocTensor::create(&mut Builder::before(ir, empty), ty, &sizes);
            ir.replace_with_op(empty, alloc);
        }
        Ok(())
    }
}

impl Pass for EliminateEmptyTensors {
    /// Later insertions go first, so that an earlier one finds the final form of its destination.
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mut visited = HashSet::new();
        for op in Vec::from_iter(root.walk(ir)).into_iter().rev() {
            let Some(insertion) = (!op.is_erased(ir)).then(|| Insertion::of(ir, op)).flatten() else { continue };
            for start in empty_starts(ir, insertion.source, &mut visited) {
                let empty = start.value(ir);
                if insertion.take_over(ir, start).is_some() {
                    log.count("eliminated-empty-tensors", 1);
                    log.passed(|| {
                        Diagnostic::remark(start.user().location(ir), "computes its result where that is to go")
                            .with_note(op.location(ir), "this puts it there")
                    });
                    empty.defining_op(ir).filter(|_| !empty.is_used(ir)).into_iter().for_each(|it| ir.erase(it));
                }
            }
        }
        Ok(())
    }
}

/// An op that stores one operand into another, or into a part of it.
struct Insertion {
    source: Use,
    dest: Use,
    part: Option<Slice>,
}

impl Insertion {
    fn of(ir: &Ir, op: Op) -> Option<Self> {
        let model = op.interface::<dyn Bufferizable>(ir)?;
        let (source, dest) = op.operand_uses(ir).find_map(|dest| Some((model.stored_operand(ir, dest)?, dest)))?;
        Some(Self { source, dest, part: model.part(ir, dest) })
    }

    /// Makes `start` use the place to which the source goes, if that is known by then.
    fn take_over(&self, ir: &mut Ir, start: Use) -> Option<()> {
        let op = self.dest.user();
        let block = op.parent(ir).filter(|parent| parent.has(ir, Trait::Terminator)).unwrap_or(op).block(ir)?;
        // A slice that is taken in another block might be out of bounds on a path that inserts nothing.
        let anchor = start.user().ancestor_in(ir, block).filter(|&anchor| anchor != op)?;
        let is_known = |value: Value| value.defining_op(ir).is_none_or(|it| it.block(ir) != Some(block) || it.is_before(ir, anchor));
        let mut others = op.operand_uses(ir).filter(|&operand| operand != self.source);
        others.all(|operand| is_known(operand.value(ir))).then_some(())?;
        let (wanted, builder) = (start.value(ir).ty(ir), &mut Builder::before(ir, anchor));
        let place = self.place(builder)?;
        let place = tensor::cast(builder, place, wanted);
        ir.set_operand(start, place);
        Some(())
    }

    /// A tensor for the place to which the source goes.
    fn place(&self, builder: &mut Builder) -> Option<Value> {
        let (op, dest, ty) = (self.dest.user(), self.dest.value(builder), self.source.value(builder).ty(builder));
        if let Some(part) = &self.part {
            return Some(tensor::ExtractSlice::create_typed(builder, dest, part, ty).result(builder));
        } else if dest.ty(builder).is_tensor(builder) {
            return Some(dest);
        }
        // Only one tensor may have the promise that it alone reaches the buffer.
        MaterializeInDestination::cast(builder, op).filter(|op| op.is_restrict(builder))?;
        builder.set_attr(op, "restrict", None);
        let tensor = ToTensor::build(builder, dest, ty);
        ["restrict", "writable"].into_iter().for_each(|flag| builder.set_attr(tensor, flag, Attr::UNIT));
        Some(tensor.result(builder))
    }
}

/// The uses of a `tensor.empty` of which `source` is an updated version, with the same sizes.
fn empty_starts(ir: &Ir, source: Use, visited: &mut HashSet<Value>) -> Vec<Use> {
    let (mut starts, mut pending) = (Vec::new(), vec![source]);
    while let Some(operand) = pending.pop() {
        let tensor = operand.value(ir);
        let Some(op) = tensor.defining_op(ir) else { continue };
        if tensor::Empty::cast(ir, op).is_some() {
            starts.push(operand);
        } else if visited.insert(tensor) {
            pending.extend(earlier_versions(ir, op, tensor));
        }
    }
    starts
}

fn earlier_versions(ir: &Ir, op: Op, result: Value) -> Vec<Use> {
    match op.interface::<dyn RegionFlow>(ir).map(|flow| flow.recurrence(ir, op)) {
        Some(Recurrence::AtMostOne) => flow_sources(ir, result),
        // A loop may change dynamic sizes from one iteration to the next.
        Some(_) if result.ty(ir).has_static_shape(ir) => flow_sources(ir, result).into_iter().filter(|it| it.user() == op).collect(),
        _ if tensor::Cast::cast(ir, op).is_some() => vec![Use::new(op, 0)],
        _ => Vec::from_iter(tied_init(ir, result)),
    }
}
