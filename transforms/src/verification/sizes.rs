//! Sizes that are negative or do not fit each other, and slices and windows that leave their operands.

use tessir_dialects::arith::IntPredicate;
use tessir_dialects::interfaces::{SizeRelation, SizeRequirement, stated_size};
use tessir_dialects::requirements::size_requirements;
use tessir_dialects::shaped::Mixed;

use super::checker::Checker;

const ZERO: Mixed = Mixed::Static(0);

pub(super) fn check(checker: &mut Checker) {
    check_stated_sizes(checker);
    for SizeRequirement { lhs, relation, rhs } in size_requirements(&mut checker.builder, checker.op, checker.resolver)
    {
        match relation {
            SizeRelation::Equal => checker.require(lhs, IntPredicate::Eq, rhs, "has sizes that differ"),
            SizeRelation::AtMost if lhs == ZERO => {
                checker.require(lhs, IntPredicate::Sle, rhs, "has a negative size or reaches a negative index");
            }
            SizeRelation::AtMost => checker.require(lhs, IntPredicate::Sle, rhs, "has sizes that do not fit"),
            SizeRelation::Indexes => {
                checker.require(lhs, IntPredicate::Ult, rhs, "is out of bounds, with the index and the size");
            }
        }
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
