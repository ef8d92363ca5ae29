//! Builds arithmetic on sizes, strides and addresses, and folds what is static.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{cf, memref};
use tessir_ir_core::{Attr, Builder, Extent, Op, Value};

use crate::lower::core::SHOW_OPERANDS;

/// Where the elements of a strided memref lie, counted in elements from its aligned pointer.
pub(super) struct Layout {
    pub offset: Mixed,
    pub sizes: Vec<Mixed>,
    pub strides: Vec<Mixed>,
}

impl Layout {
    /// The layout of `memref`, which must be strided. It is static wherever the type is.
    pub fn of(builder: &mut Builder, memref: Value) -> Self {
        let ty = memref.ty(builder);
        let (strides, offset) = ty.strides_and_offset(builder).expect("the memref is strided");
        let shape = ty.shape(builder).unwrap_or_default().to_vec();
        let is_static = !shape.iter().chain(&strides).chain([&offset]).any(|extent| extent.is_dynamic());
        let metadata = (!is_static).then(|| memref::ExtractStridedMetadata::create(builder, memref));
        // The results are the base buffer, the offset, the sizes and the strides.
        let item = |(position, extent): (usize, &Extent)| match metadata {
            Some(metadata) if extent.is_dynamic() => Mixed::Dynamic(metadata.results(builder)[position]),
            _ => Mixed::Static(extent.raw()),
        };
        Self {
            offset: item((1, &offset)),
            sizes: (2..).zip(&shape).map(item).collect(),
            strides: (2 + shape.len()..).zip(&strides).map(item).collect(),
        }
    }
}

pub(super) fn compare(builder: &mut Builder, lhs: Mixed, predicate: IntPredicate, rhs: Mixed) -> Value {
    let lhs = lhs.to_value(builder);
    let rhs = rhs.to_value(builder);
    arith::CmpI::build(builder, lhs, rhs, predicate).result(builder)
}

/// Stops the program unless the comparison holds, with `message` and the two numbers.
pub(super) fn require(builder: &mut Builder, lhs: Mixed, predicate: IntPredicate, rhs: Mixed, message: &str) -> Op {
    let holds = compare(builder, lhs, predicate, rhs);
    let check = cf::Assert::build(builder, holds, message.as_bytes());
    builder.set_attr(check, SHOW_OPERANDS, Attr::UNIT);
    *check
}

/// `chosen` if `condition` holds, and else `other`.
pub(super) fn select(builder: &mut Builder, condition: Value, chosen: Mixed, other: Mixed) -> Mixed {
    let chosen = chosen.to_value(builder);
    let other = other.to_value(builder);
    arith::Select::build(builder, condition, chosen, other).result(builder).into()
}

pub(super) fn either(builder: &mut Builder, lhs: Value, rhs: Value) -> Value {
    arith::OrI::build(builder, lhs, rhs).result(builder)
}

/// Whether all `conditions` hold.
pub(super) fn all(builder: &mut Builder, conditions: Vec<Value>) -> Value {
    let conjunction = conditions.into_iter().reduce(|lhs, rhs| arith::AndI::build(builder, lhs, rhs).result(builder));
    conjunction.unwrap_or_else(|| arith::bool_constant(builder, true))
}
