//! Loads, stores and questions for a size whose indices are out of bounds.

use tessir_dialects::affine::{AccessOp, AppliedMap, Interval};
use tessir_dialects::arith::IntPredicate;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{memref, tensor, vector};
use tessir_ir_core::{Ir, Op, Type, Value};

use super::casts::rank_of;
use super::checker::Checker;
use crate::subsets::WholeTransfer;

/// A box of elements that an op reads or writes.
pub(super) struct Access {
    base: Value,
    start: AppliedMap,
    /// The size of the box in each dimension of the base.
    lanes: Vec<i64>,
}

impl Access {
    pub(super) fn of(ir: &Ir, op: Op) -> Option<Self> {
        if let Some(access) = AccessOp::cast(ir, op) {
            return Self::along_last(ir, access.memref(ir), access.subscripts(ir), access.value(ir).ty(ir));
        }
        if let Some(transfer) = WholeTransfer::of(ir, op) {
            let start = AppliedMap::identity(ir, &transfer.indices);
            return Some(Self { base: transfer.base, start, lanes: transfer.lanes(ir) });
        }
        let reads = [memref::Load::DEF, memref::GenericAtomicRmw::DEF, tensor::Extract::DEF, vector::Load::DEF];
        let writes = [memref::Store::DEF, memref::AtomicRmw::DEF, tensor::Insert::DEF, vector::Store::DEF];
        let (moved, rest) = match op.def(ir) {
            def if reads.contains(&def) => (op.results(ir)[0], op.operands(ir)),
            def if writes.contains(&def) => (op.operands(ir)[0], &op.operands(ir)[1..]),
            _ => return None,
        };
        Self::along_last(ir, rest[0], AppliedMap::identity(ir, &rest[1..]), moved.ty(ir))
    }

    /// An access to one element, or to a vector of them that runs along the last dimensions.
    fn along_last(ir: &Ir, base: Value, start: AppliedMap, moved: Type) -> Option<Self> {
        let is_element = base.ty(ir).element(ir) == Some(moved);
        let spanned = if is_element { Vec::new() } else { vector::sizes(ir, moved) };
        let mut lanes = vec![1; start.results(ir).len().checked_sub(spanned.len())?];
        lanes.extend(spanned);
        Some(Self { base, start, lanes })
    }
}

pub(super) fn check_access(checker: &mut Checker, Access { base, start, lanes }: &Access) {
    for (dim, (size, &lanes)) in checker.sizes(*base).into_iter().zip(lanes).enumerate() {
        let b = &mut checker.builder;
        let reached = Interval::of_expr(b, start, start.results(b)[dim]);
        if reached.is_at_least(0) && size.constant(b).is_some_and(|size| reached.is_at_most(size - lanes)) {
            continue;
        }
        let first = Mixed::Dynamic(start.build_result(b, dim));
        let last = first.add(b, Mixed::Static(lanes - 1));
        let complaint = format!("is out of bounds in dimension {dim}, with the index and the size");
        // As an unsigned number, a negative index is greater than any size.
        checker.require(first, IntPredicate::Ult, size, &complaint);
        checker.require(last, IntPredicate::Ult, size, &complaint);
    }
}

pub(super) fn check_dimension(checker: &mut Checker) {
    let b = &mut checker.builder;
    if ![memref::Dim::DEF, tensor::Dim::DEF].contains(&checker.op.def(b)) {
        return;
    }
    let &[source, dimension] = checker.op.operands(b) else { return };
    let rank = rank_of(b, source);
    checker.require(dimension.into(), IntPredicate::Ult, rank, "is out of bounds, with the dimension and the rank");
}
