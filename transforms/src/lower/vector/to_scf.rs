//! MLIR's `convert-vector-to-scf`: transfers of high rank, and prints of vectors, become loops.

use tessir_dialects::shaped::Mixed;
use tessir_dialects::vector::{self, Insert, Print, TransferRead, TransferWrite, enclosing_mask};
use tessir_dialects::{arith, memref, scf};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, Builder, Extent, InsertPoint, Ir, Op, Result, Trait, Value, pass};

use super::transfer::{self, Direction, Strategy, Transfer, row, row_type};
use super::{print, require_fixed_size, vectors_of};

pass! {
    /// Splits transfers into ones of a low rank along their base's last dimensions, and prints vectors lane by lane.
    pub struct ConvertVectorToScf("convert-vector-to-scf", Function) {
        /// Spell out the leading dimensions in place of looping over them.
        full_unroll: bool = false,
        /// The highest rank that a transfer keeps.
        target_rank: usize = 1,
        /// Split transfers on tensors too.
        lower_tensors: bool = false,
        /// Leave no scalable vector that needs splitting. No target has such vectors, so one is an error.
        lower_scalable: bool = false,
    }
}

impl Pass for ConvertVectorToScf {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let ops: Vec<_> = root.walk(ir).filter(|&op| self.applies_to(ir, op)).collect();
        log.count("lowered-ops", ops.len());
        for op in ops {
            require_fixed_size(ir, op)?;
            let b = &mut Builder::before(ir, op);
            let results = match Print::cast(b, op) {
                Some(op) => {
                    print::by_lanes(b, op);
                    Vec::new()
                }
                None => transfer::lower(b, op, self)?,
            };
            b.replace(op, &results);
        }
        Ok(())
    }
}

impl ConvertVectorToScf {
    fn applies_to(&self, ir: &Ir, op: Op) -> bool {
        let read = TransferRead::cast(ir, op).map(|read| (read.base(ir), read.permutation_map(ir)));
        let access = read.or_else(|| TransferWrite::cast(ir, op).map(|it| (it.base(ir), it.permutation_map(ir))));
        let needs_splitting = match access {
            Some((base, _)) if base.ty(ir).is_tensor(ir) && !self.lower_tensors => false,
            Some((base, map)) => {
                let is_dense = base.ty(ir).is_tensor(ir) || vector::has_dense_rows(ir, base.ty(ir));
                map.results(ir).len() > self.target_rank || !map.is_minor_identity(ir) || !is_dense
            }
            None => Print::cast(ir, op).is_some() && vectors_of(ir, op).next().is_some(),
        };
        let is_fixed = || vectors_of(ir, op).all(|vector| !vector::is_scalable(ir, vector.ty(ir)));
        needs_splitting && enclosing_mask(ir, op).is_none() && (self.lower_scalable || is_fixed())
    }

    fn run_loop(&self, b: &mut Builder, transfer: &Transfer) -> Value {
        let values = Parts::of(b, transfer.value);
        let masks = transfer.mask.map(|mask| Parts::of(b, mask));
        let bounds = [0, transfer.length(b), 1].map(|bound| arith::index_constant(b, bound));
        let carried = match (transfer.direction, values) {
            (Direction::Read, Parts::Lanes(vector)) => Some(vector),
            (Direction::Write, _) if transfer.base.ty(b).is_tensor(b) => Some(transfer.base),
            _ => None,
        };
        let each = scf::For::with_body(b, bounds, carried.as_slice(), |b, position, carried| {
            let mut rest = transfer.clone();
            if let (Direction::Write, &[tensor]) = (transfer.direction, carried) {
                rest.base = tensor;
            }
            let value = values.get(b, position);
            let mask = masks.map(|masks| masks.get(b, position));
            let result = rest.run_part(b, position.into(), value, mask, self);
            match (transfer.direction, values) {
                (Direction::Write, _) => carried.iter().map(|_| result).collect(),
                (Direction::Read, Parts::Lanes(_)) => {
                    vec![Insert::build(b, result, carried[0], &[position], &[Extent::DYNAMIC.raw()]).result(b)]
                }
                (Direction::Read, Parts::Rows(buffer)) => {
                    memref::Store::build(b, result, buffer, &[position]);
                    Vec::new()
                }
            }
        });
        match (each.results(b).first(), transfer.direction, values) {
            (Some(&result), ..) => result,
            (None, Direction::Read, Parts::Rows(buffer)) => join_rows(b, buffer, transfer),
            _ => transfer.base,
        }
    }
}

impl Strategy for ConvertVectorToScf {
    fn access(&self, b: &mut Builder, transfer: &Transfer) -> Value {
        let rank = transfer.axes.len();
        let is_minor = transfer.axes[0].dim + rank == transfer.indices.len();
        if rank <= self.target_rank && is_minor && transfer.has_dense_rows(b) {
            minor_transfer(b, transfer)
        } else if self.full_unroll {
            transfer.unroll(b, self)
        } else {
            self.run_loop(b, transfer)
        }
    }
}

/// The op that does a transfer along the last dimensions of its base.
fn minor_transfer(b: &mut Builder, transfer: &Transfer) -> Value {
    let &Transfer { direction, base, ref indices, ref axes, mask, value } = transfer;
    let map = b.minor_identity_map(indices.len(), axes.len());
    let in_bounds: Vec<_> = axes.iter().map(|axis| Attr::from_bool(axis.is_in_bounds)).collect();
    if direction == Direction::Write {
        let result = base.ty(b).is_tensor(b).then(|| base.ty(b));
        return TransferWrite::build(b, value, base, indices, mask, map, &in_bounds, result).result(b).unwrap_or(base);
    }
    // All lanes of the value are the padding.
    let padding = axes.iter().fold(value, |part, _| row(b, part, 0.into()));
    let ty = value.ty(b);
    TransferRead::build(b, base, indices, padding, mask, map, &in_bounds, ty).result(b)
}

/// The parts of a vector along its first dimension, held so that a loop can index them.
#[derive(Clone, Copy)]
enum Parts {
    /// A vector of rank 1.
    Lanes(Value),
    /// A buffer on the stack, as LLVM indexes the rows of a vector only by constants.
    Rows(Value),
}

impl Parts {
    fn of(b: &mut Builder, vector: Value) -> Self {
        let &[length, _, ..] = &*vector::sizes(b, vector.ty(b)) else { return Self::Lanes(vector) };
        let ty = b.memref_type(&[Extent::new(length)], row_type(b, vector.ty(b)), None, None);
        let start = start_of_scope(b);
        let buffer = memref::Alloca::create(&mut b.at(start), ty, &[]).results(b)[0];
        for position in 0..length {
            let part = row(b, vector, position.into());
            let index = arith::index_constant(b, position);
            memref::Store::build(b, part, buffer, &[index]);
        }
        Self::Rows(buffer)
    }

    fn get(self, b: &mut Builder, position: Value) -> Value {
        match self {
            Self::Lanes(vector) => row(b, vector, Mixed::Dynamic(position)),
            Self::Rows(buffer) => memref::Load::build(b, buffer, &[position]).result(b),
        }
    }
}

/// Where a stack buffer is made once, however often the loops around the builder run.
fn start_of_scope(b: &Builder) -> InsertPoint {
    let mut block = b.point().block(b);
    while let Some(outer) = block.parent(b).filter(|op| !op.has(b, Trait::AllocationScope)).and_then(|op| op.block(b)) {
        block = outer;
    }
    InsertPoint::start_of(b, block.region(b).and_then(|region| region.entry(b)).unwrap_or(block))
}

fn join_rows(b: &mut Builder, buffer: Value, transfer: &Transfer) -> Value {
    (0..transfer.length(b)).fold(transfer.value, |vector, position| {
        let index = arith::index_constant(b, position);
        let part = Parts::Rows(buffer).get(b, index);
        Insert::build(b, part, vector, &[], &[position]).result(b)
    })
}
