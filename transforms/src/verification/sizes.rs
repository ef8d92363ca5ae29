//! Sizes that are negative or do not fit each other, and slices and windows that leave their operands.

use tessir_dialects::arith::IntPredicate;
use tessir_dialects::interfaces::{SizeRelation, SizeRequirement, stated_size};
use tessir_dialects::linalg::Structured;
use tessir_dialects::requirements::size_requirements;
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::{memref, tensor};
use tessir_ir_core::Ir;
use tessir_ir_core::affine::AffineExpr;

use super::checker::{Checker, bounds};

const ZERO: Mixed = Mixed::Static(0);

pub(super) fn check(checker: &mut Checker) {
    check_stated_sizes(checker);
    for SizeRequirement { lhs, relation, rhs } in size_requirements(&mut checker.builder, checker.op, checker.resolver)
    {
        match relation {
            SizeRelation::Equal => checker.require(lhs, IntPredicate::Eq, rhs, "has sizes that differ"),
            SizeRelation::AtMost => checker.require(lhs, IntPredicate::Sle, rhs, "has sizes that do not fit"),
            SizeRelation::Indexes => {
                checker.require(lhs, IntPredicate::Ult, rhs, "is out of bounds, with the index and the size");
            }
        }
    }
    // The requirements bound indices from above only.
    let slicing =
        [tensor::ExtractSlice::DEF, tensor::InsertSlice::DEF, tensor::ParallelInsertSlice::DEF, memref::SubView::DEF];
    if slicing.contains(&checker.op.def(&checker.builder)) {
        check_slice(checker);
    } else if let Some(structured) = Structured::cast(&checker.builder, checker.op) {
        check_falling_subscripts(checker, structured);
    }
}

/// The sizes of a result that are operands of the op, as those of an allocation are.
fn check_stated_sizes(checker: &mut Checker) {
    let ir = &*checker.builder;
    let &[result] = checker.op.results(ir) else { return };
    if !result.ty(ir).is_tensor(ir) && !result.ty(ir).is_memref(ir) {
        return;
    }
    let rank = result.ty(ir).rank(ir).unwrap_or(0);
    let mut sizes: Vec<_> = (0..rank).filter_map(|dim| stated_size(ir, result, dim)?.as_dynamic()).collect();
    sizes.retain(|size| checker.op.operands(ir).contains(size));
    for size in sizes {
        checker.require(ZERO, IntPredicate::Sle, size.into(), "has a negative size");
    }
}

fn check_slice(checker: &mut Checker) {
    let Slice { offsets, sizes, strides } = Slice::of(&checker.builder, checker.op);
    for ((&first, &size), &stride) in offsets.iter().zip(&sizes).zip(&strides) {
        require_natural(checker, first, &sizes);
        let b = &mut checker.builder;
        if !bounds(b, stride).is_at_least(0) {
            let last = size.add(b, Mixed::Static(-1)).mul(b, stride).add(b, first);
            require_natural(checker, last, &sizes);
        }
    }
}

fn check_falling_subscripts(checker: &mut Checker, op: Structured) {
    let ir = &*checker.builder;
    let subscripts = op.indexing_maps(ir).into_iter().flat_map(|map| map.results(ir));
    let falling: Vec<_> = subscripts.filter_map(|&subscript| Fall::of(ir, subscript)).collect();
    if falling.is_empty() {
        return;
    }
    let mut loop_sizes = Vec::new();
    for (operand, dim) in op.loop_size_sources(ir) {
        loop_sizes.push(checker.sizes(operand.value(&checker.builder))[dim]);
    }
    for Fall { start, slopes } in falling {
        let b = &mut checker.builder;
        let least = slopes.into_iter().fold(Mixed::Static(start), |least, (counter, slope)| {
            loop_sizes[counter].add(b, Mixed::Static(-1)).mul(b, slope.into()).add(b, least)
        });
        require_natural(checker, least, &loop_sizes);
    }
}

/// How a sum of multiples of loop counters may get below zero.
struct Fall {
    /// Its value in the first iteration.
    start: i64,
    /// Each counter whose factor is negative, with that factor.
    slopes: Vec<(usize, i64)>,
}

impl Fall {
    fn of(ir: &Ir, subscript: AffineExpr) -> Option<Self> {
        let sum = subscript.linear_form(ir)?;
        let terms = sum.terms().iter().map(|&(atom, factor)| Some((atom.as_dim()?, factor)));
        let mut slopes: Vec<_> = terms.collect::<Option<_>>()?;
        slopes.retain(|&(_, factor)| factor < 0);
        (sum.constant() < 0 || !slopes.is_empty()).then_some(Self { start: sum.constant(), slopes })
    }
}

/// Requires `index` not to be negative, unless one of `sizes` is 0: what has no elements reaches no index.
fn require_natural(checker: &mut Checker, index: Mixed, sizes: &[Mixed]) {
    if !bounds(&checker.builder, index).is_at_least(0) {
        let reached = checker.if_all_reach(sizes, 1, index, ZERO);
        checker.require(ZERO, IntPredicate::Sle, reached, "reaches a negative index");
    }
}
