//! Removes `tensor.empty` ops, mostly by computing a tensor in the place to which it is later copied.
//!
//! ```mlir
//! %empty = tensor.empty() : tensor<4xf32>
//! %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
//! %new = tensor.insert_slice %zeros into %t[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
//! ```
//!
//! Here `%empty` becomes `tensor.extract_slice %t[0] [4] [1]`. An empty tensor has no contents, so any tensor of its
//! sizes can replace it. Bufferization can then fill the slice in place, with no allocation and no copy.

use hashbrown::HashSet;
use tessir_dialects::bufferization::{AllocTensor, MaterializeInDestination, ToTensor};
use tessir_dialects::interfaces::{Bufferizable, tied_init};
use tessir_dialects::shaped::Slice;
use tessir_dialects::tensor;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, Builder, Diagnostic, EffectKind, Ir, Op, Result, SideTable, Use, Value, pass};

use super::body::outside_terminator;
use super::concats::{split_concats, split_pads};
use super::empty_starts::{Search, empty_starts};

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
            let ty = empty.result(ir).ty(ir);
            let sizes = empty.dynamic_sizes(ir).to_vec();
            let alloc = AllocTensor::create(&mut Builder::before(ir, empty), ty, &sizes);
            ir.replace_with_op(empty, alloc);
        }
        Ok(())
    }
}

impl Pass for EliminateEmptyTensors {
    /// Later insertions go first, so that an earlier one finds the final form of its destination.
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        split_concats(ir, root);
        split_pads(ir, root);
        let accesses = MemoryAccesses::count(ir, root);
        let mut visited = HashSet::new();
        for op in Vec::from_iter(root.walk(ir)).into_iter().rev() {
            if op.is_erased(ir) {
                continue;
            }
            let Some(insertion) = Insertion::of(ir, op) else { continue };
            for start in empty_starts(ir, insertion.source, insertion.search(ir), &mut visited) {
                let user = start.operand.user();
                let Some(place) = insertion.place_before(ir, user, &accesses) else { continue };
                start.replace_with(ir, place);
                log.count("eliminated-empty-tensors", 1);
                log.passed(|| {
                    Diagnostic::remark(user.location(ir), "computes its result where that is to go")
                        .with_note(op.location(ir), "this puts it there")
                });
            }
        }
        Ok(())
    }
}

/// How many updates of a destination are looked through for a version that is defined early enough.
const MAX_UPDATES: usize = 32;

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

    fn search(&self, ir: &Ir) -> Search {
        Search {
            // No analysis guards a memref, so no version that lies in one may have a use that outlasts the insertion.
            allows_other_uses: self.dest.value(ir).ty(ir).is_tensor(ir),
            is_contiguous: self.part.is_none(),
        }
    }

    /// A tensor for the place to which the source goes, made before `user`, if that place is known by then.
    fn place_before(&self, ir: &mut Ir, user: Op, accesses: &MemoryAccesses) -> Option<Value> {
        let op = self.dest.user();
        let block = outside_terminator(ir, op).block(ir)?;
        // A slice that is taken in another block might be out of bounds on a path that inserts nothing.
        let anchor = user.ancestor_in(ir, block).filter(|&anchor| user != op && anchor != op)?;
        let is_known = |value: &Value| {
            value.defining_op(ir).is_none_or(|it| it.block(ir) != Some(block) || it.is_before(ir, anchor))
        };
        let bounds = op.operand_uses(ir).filter(|&operand| operand != self.source && operand != self.dest);
        if !bounds.map(|bound| bound.value(ir)).all(|bound| is_known(&bound)) {
            return None;
        }
        let versions = std::iter::successors(Some(self.dest.value(ir)), |&it| Some(tied_init(ir, it)?.value(ir)));
        let dest = versions.take(MAX_UPDATES).find(is_known)?;
        let ty = self.source.value(ir).ty(ir);
        let builder = &mut Builder::before(ir, anchor);
        match &self.part {
            Some(part) => Some(tensor::ExtractSlice::create_typed(builder, dest, part, ty).result(builder)),
            None if dest.ty(builder).is_tensor(builder) => Some(dest),
            None if accesses.any_between(anchor, op) => None,
            None => borrow_memref(builder, MaterializeInDestination::cast(builder, op)?),
        }
    }
}

/// The memref that `op` writes, as a tensor. That takes over the promise that it alone reaches the buffer.
fn borrow_memref(builder: &mut Builder, op: MaterializeInDestination) -> Option<Value> {
    if !op.is_restrict(builder) {
        return None;
    }
    builder.set_attr(op, "restrict", None);
    let buffer = op.dest(builder);
    let ty = op.source(builder).ty(builder);
    let ty =
        buffer.ty(builder).shape(builder).map_or(ty, |shape| builder.tensor_type(shape, ty.element_or_self(builder)));
    let tensor = ToTensor::build(builder, buffer, ty);
    builder.set_attr(tensor, "restrict", Attr::UNIT);
    builder.set_attr(tensor, "writable", Attr::UNIT);
    Some(tensor.result(builder))
}

/// For each op, how many before it in the text may see that a memref has been written early.
struct MemoryAccesses(SideTable<Op, u32>);

impl MemoryAccesses {
    fn count(ir: &Ir, root: Op) -> Self {
        let mut earlier = SideTable::default();
        let mut count = 0;
        for op in root.walk(ir) {
            earlier[op] = count;
            let has_own_buffer = ToTensor::cast(ir, op).is_some_and(|op| op.is_restrict(ir))
                || MaterializeInDestination::cast(ir, op).is_some_and(|op| op.is_restrict(ir));
            let is_access = |(kind, _)| kind != EffectKind::Allocates;
            count += u32::from(!has_own_buffer && op.effects(ir).is_none_or(|mut effects| effects.any(is_access)));
        }
        Self(earlier)
    }

    fn any_between(&self, first: Op, last: Op) -> bool {
        self.0[first] != self.0[last]
    }
}
