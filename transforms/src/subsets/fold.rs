//! Lets transfers and insertions bypass the slices between them and a whole tensor.

use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::tensor::{ExtractSlice, InsertSlice, ParallelInsertSlice};
use tessir_dialects::vector::{TransferRead, TransferWrite};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Changed, Ir, Mapping, Op, Result, Use, Value, pass};

use super::WholeTransfer;

pass! {
    /// Folds a `tensor.extract_slice` into the transfers that read it, and an insertion into the one that fills it.
    pub struct FoldTensorSubsetOps("fold-tensor-subset-ops", Function);
}

impl Pass for FoldTensorSubsetOps {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let changes = ir.rewrite_greedily(root, |b, op| {
            read_from_whole(b, op).or_else(|| write_into_whole(b, op)).or_else(|| insert_directly(b, op))
        });
        log.count("rewrites", changes);
        Ok(())
    }
}

fn read_from_whole(b: &mut Builder, op: Op) -> Option<Changed> {
    TransferRead::cast(b, op)?;
    let read = WholeTransfer::of(b, op)?;
    let extract = ExtractSlice::defining(b, read.base).filter(|extract| has_unit_strides(b, &extract.slice(b)))?;
    let whole = extract.source(b);
    b.set_operand(Use::new(op, 0), whole);
    let slice = extract.slice(b);
    let dropped = extract.dropped_dims(b);
    redirect(b, op, &read, &slice, &dropped);
    Some(Changed)
}

fn write_into_whole(b: &mut Builder, op: Op) -> Option<Changed> {
    let insert = InsertSlice::cast(b, op).filter(|insert| has_unit_strides(b, &insert.slice(b)))?;
    let original = TransferWrite::defining(b, insert.source(b))?;
    let write = WholeTransfer::of(b, *original)?;
    if !write.slice(b).is_whole(b, write.base.ty(b).shape(b)?) {
        return None;
    }
    let whole = insert.dest(b);
    let ty = whole.ty(b);
    let direct = b.insert_clone(original, &mut Mapping::default());
    let result = direct.results(b)[0];
    b.set_operand(Use::new(direct, 1), whole);
    b.set_type(result, ty);
    let slice = insert.slice(b);
    let dropped = insert.dropped_dims(b);
    redirect(b, direct, &write, &slice, &dropped);
    b.replace(op, &[result]);
    Some(Changed)
}

/// Bypasses an insertion that only changes the rank of what `op` inserts.
fn insert_directly(ir: &mut Ir, op: Op) -> Option<Changed> {
    if ![InsertSlice::DEF, ParallelInsertSlice::DEF].contains(&op.def(ir)) {
        return None;
    }
    let part = op.operands(ir)[0];
    let inner = InsertSlice::defining(ir, part)?;
    let outer = Slice::of(ir, op);
    let sizes = Slice::kept(&outer.sizes, &outer.dropped_dims(part.ty(ir).shape(ir)?)?);
    let all_of_part = Slice::contiguous(vec![Mixed::Static(0); sizes.len()], sizes);
    let source = inner.source(ir);
    if !inner.slice(ir).equals(ir, &all_of_part) || outer.dropped_dims(source.ty(ir).shape(ir)?).is_none() {
        return None;
    }
    ir.set_operand(Use::new(op, 0), source);
    Some(Changed)
}

fn has_unit_strides(ir: &Ir, slice: &Slice) -> bool {
    slice.strides.iter().all(|stride| stride.constant(ir) == Some(1))
}

/// Gives `op` the indices and the map in a whole tensor that `transfer` has in its `slice`.
fn redirect(ir: &mut Ir, op: Op, transfer: &WholeTransfer, slice: &Slice, dropped: &[bool]) {
    let b = &mut Builder::before(ir, op);
    let kept: Vec<usize> = (0..dropped.len()).filter(|&dim| !dropped[dim]).collect();
    let mut indices = slice.offsets.clone();
    for (&dim, &index) in kept.iter().zip(&transfer.indices) {
        indices[dim] = indices[dim].add(b, index.into());
    }
    let indices: Vec<Value> = indices.into_iter().map(|index| index.to_value(b)).collect();
    let map = transfer.map.compose(b, b.projection_map(dropped.len(), kept));
    b.set_operand_group(op, "indices", &indices);
    b.set_attr(op, "permutation_map", Some(map.into()));
}
