//! Reduces the vector dialect to the few ops that machines have.

mod accumulate;
mod indexed;
mod lanes;
mod multi_reduction;
mod print;
mod to_scf;
mod transfer;
mod type_cast;

pub use multi_reduction::{LowerVectorMultiReduction, ReductionStrategy};
use tessir_dialects::arith;
use tessir_dialects::vector::{self, *};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, OpDef, Result, Value, pass};
pub use to_scf::ConvertVectorToScf;

pass! {
    /// Leaves only the vector ops that load, store, index or reshape, and those that machines have for rank 1.
    pub struct LowerVectorOps("lower-vector-ops", Function);
}

pass! {
    /// Removes each `vector.mask`: an access takes the mask as an operand, and any other op is spelled out.
    pub struct LowerVectorMask("lower-vector-mask", Function);
}

impl Pass for LowerVectorOps {
    fn run(&self, ir: &mut Ir, root: Op, _: &mut Log) -> Result {
        lower_vector_ops(ir, root)
    }
}

impl Pass for LowerVectorMask {
    fn run(&self, ir: &mut Ir, root: Op, _: &mut Log) -> Result {
        lower_masks(ir, root)
    }
}

/// The most lanes of a vector, or iterations of a contraction, that are spelled out.
const MAX_LANES: i64 = 1 << 20;

/// What [`LowerVectorOps`] does. Accesses to tensors are left as they are.
fn lower_vector_ops(ir: &mut Ir, root: Op) -> Result {
    lower_masks(ir, root)?;
    let ops: Vec<_> = root.walk(ir).filter_map(|op| Some((op, lowering_of(ir, op)?))).collect();
    for (op, lower) in ops {
        require_fixed_size(ir, op)?;
        let results = lower(&mut Builder::before(ir, op), op)?;
        ir.replace(op, &results);
    }
    type_cast::lower_all(ir, root)
}

fn lower_masks(ir: &mut Ir, root: Op) -> Result {
    let masks: Vec<_> = root.walk(ir).filter_map(|op| Mask::cast(ir, op)).collect();
    for mask in masks {
        if let Some(op) = mask.masked_op(ir).filter(|&op| Accumulation::of(ir, op).is_some()) {
            require_fixed_size(ir, op)?;
            let results = accumulate::accumulation(&mut Builder::before(ir, mask), op)?;
            ir.replace(op, &results);
        }
        mask.inline(ir);
    }
    Ok(())
}

/// The ops that only move lanes, and that machines lack at any rank.
const REARRANGEMENTS: &[&OpDef] = &[
    Interleave::DEF,
    Deinterleave::DEF,
    Transpose::DEF,
    ExtractStridedSlice::DEF,
    InsertStridedSlice::DEF,
    ScalableExtract::DEF,
    ScalableInsert::DEF,
];

/// Makes the ops that give the results of an op. They need no lowering themselves.
type Lowering = fn(&mut Builder, Op) -> Result<Vec<Value>>;

fn lowering_of(ir: &Ir, op: Op) -> Option<Lowering> {
    let is = |defs: &[_]| defs.contains(&op.def(ir));
    let is_flat = || vectors_of(ir, op).all(|vector| vector.ty(ir).rank(ir) == Some(1));
    let has_dense_base = || vector::has_dense_rows(ir, op.operands(ir)[0].ty(ir));
    let lowering: Lowering = if is(&[TransferRead::DEF, TransferWrite::DEF])
        || (is(&[MaskedLoad::DEF, MaskedStore::DEF]) && !(is_flat() && has_dense_base()))
    {
        transfer::to_rows
    } else if is(&[ExpandLoad::DEF, CompressStore::DEF]) || (is(&[Gather::DEF, Scatter::DEF]) && !is_flat()) {
        indexed::flatten
    } else if is(&[Contract::DEF, OuterProduct::DEF, MultiReduction::DEF]) {
        accumulate::accumulation
    } else if is(&[Scan::DEF]) {
        accumulate::scan
    } else if is(REARRANGEMENTS) || (is(&[Shuffle::DEF]) && !is_flat()) {
        lanes::rearrangement
    } else if is(&[BitCast::DEF]) && !is_flat() {
        lanes::bitcast
    } else if is(&[CreateMask::DEF]) && !is_flat() {
        lanes::create_mask
    } else if Extract::cast(ir, op).is_some_and(|extract| extract.exact_type(ir).is_some()) {
        lanes::exact_extract
    } else if is(&[VScale::DEF]) {
        |b, _| Ok(vec![arith::index_constant(b, 1)])
    } else {
        return None;
    };
    let is_on_tensors = op.operands(ir).iter().any(|operand| operand.ty(ir).is_tensor(ir));
    (!is_on_tensors).then_some(lowering)
}

/// The operands and results that are vectors.
fn vectors_of(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    op.operands(ir).iter().chain(op.results(ir)).copied().filter(|value| value.ty(ir).is_vector(ir))
}

fn require_fixed_size(ir: &Ir, op: Op) -> Result {
    for ty in vectors_of(ir, op).map(|vector| vector.ty(ir)) {
        op.require(ir, !vector::is_scalable(ir, ty), "cannot be lowered for scalable vectors")?;
        require_few_lanes(ir, op, &vector::sizes(ir, ty))?;
    }
    Ok(())
}

fn require_few_lanes(ir: &Ir, op: Op, sizes: &[i64]) -> Result {
    let lanes = sizes.iter().fold(1, |lanes: i64, &size| lanes.saturating_mul(size));
    op.require(ir, lanes <= MAX_LANES, format_args!("cannot be lowered for more than {MAX_LANES} lanes"))
}
