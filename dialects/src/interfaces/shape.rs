//! The sizes of an op's results, in terms of what is there before the op.

use tessir_ir_core::{Ir, Op, Trait, Value};

use super::{IndexMap, tied_init, view_index_map, view_source};
use crate::geometry::{Mixed, Reassociation, Slice};

/// The size of one dimension. All values in it dominate the op that tells it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Size {
    /// A number or an index.
    Given(Mixed),
    /// A dimension of a ranked tensor or memref.
    Of(Value, usize),
    /// The sum of sizes.
    Sum(Vec<Size>),
    /// The product of sizes.
    Product(Vec<Size>),
    /// The first size divided by the second, rounded up.
    CeilDiv(Box<Size>, Box<Size>),
    /// The first size if an `i1` is true, and else the second.
    Choice(Value, Box<Size>, Box<Size>),
    /// The element at a position of a tensor or memref of integers, as it is when the op runs.
    Listed(Value, usize),
}

impl From<Mixed> for Size {
    fn from(size: Mixed) -> Self {
        Self::Given(size)
    }
}

impl From<i64> for Size {
    fn from(size: i64) -> Self {
        Self::Given(size.into())
    }
}

impl Size {
    /// Calls `visit` with each dimension of another value that the size depends on.
    pub fn for_each_dimension(&self, visit: &mut impl FnMut(Value, usize)) {
        match self {
            Self::Given(_) | Self::Listed(..) => {}
            Self::Of(shaped, dimension) => visit(*shaped, *dimension),
            Self::Sum(parts) | Self::Product(parts) => parts.iter().for_each(|part| part.for_each_dimension(visit)),
            Self::CeilDiv(first, second) | Self::Choice(_, first, second) => {
                first.for_each_dimension(visit);
                second.for_each_dimension(visit);
            }
        }
    }
}

impl Reassociation {
    /// The size of dimension `dim` of what `expanded` collapses to.
    pub fn collapsed_size(&self, expanded: Value, dim: usize) -> Size {
        match self.group(dim) {
            group if group.len() == 1 => Size::Of(expanded, group.start),
            group => Size::Product(group.map(|factor| Size::Of(expanded, factor)).collect()),
        }
    }
}

/// An op that can tell the sizes of the tensors and memrefs that it defines.
///
/// An op needs no model if it is [`DestinationStyle`](super::DestinationStyle), [`ViewLike`](super::ViewLike) with an
/// index map, or [elementwise](Trait::Elementwise).
pub trait ReifyShape: Sync {
    /// The size of a dynamic dimension of `value`, which is a ranked result or region argument of `op`.
    fn size(&self, ir: &Ir, op: Op, value: Value, dimension: usize) -> Option<Size>;
}

/// What the type of `value`, or the op that defines it, says of the size of a dimension.
///
/// This is one step. [`SizeResolver`](crate::shaped::SizeResolver) follows the steps to their roots.
pub fn size_of(ir: &Ir, value: Value, dimension: usize) -> Option<Size> {
    if let Some(size) = value.ty(ir).shape(ir)?.get(dimension)?.fixed() {
        return Some(size.into());
    }
    let op = value.defining_op(ir).or_else(|| value.block(ir)?.parent(ir))?;
    let size = match op.interface::<dyn ReifyShape>(ir) {
        Some(model) => model.size(ir, op, value, dimension)?,
        None => implied_size(ir, value, dimension)?,
    };
    let mut is_usable = true;
    size.for_each_dimension(&mut |source, dimension| {
        // In a graph region or in unreachable code, an op may use its own result.
        let is_later = |other: Op| other.block(ir) == op.block(ir) && !other.is_before(ir, op);
        is_usable &= source.ty(ir).rank(ir) > Some(dimension) && !source.defining_op(ir).is_some_and(is_later);
    });
    is_usable.then_some(size)
}

/// The size, if the type of `value` or an operand of the op that defines it is that size.
pub fn stated_size(ir: &Ir, value: Value, dimension: usize) -> Option<Mixed> {
    if let Size::Given(size) = size_of(ir, value, dimension)? { Some(size) } else { None }
}

/// The size that follows from the other interfaces of the op that defines `result`.
fn implied_size(ir: &Ir, result: Value, dimension: usize) -> Option<Size> {
    let op = result.defining_op(ir)?;
    if let Some(source) = view_source(ir, result) {
        return Some(match view_index_map(ir, result)? {
            IndexMap::Identity => Size::Of(source, dimension),
            IndexMap::Slice { slice, dropped } => Slice::kept(&slice.sizes, &dropped)[dimension].into(),
            IndexMap::Expand { sizes, .. } => sizes[dimension].into(),
            IndexMap::Collapse(groups) => groups.collapsed_size(source, dimension),
            IndexMap::Permute(order) => Size::Of(source, order[dimension]),
        });
    }
    let like = if op.has(ir, Trait::Elementwise) {
        op.operands(ir).iter().copied().find(|operand| operand.ty(ir).rank(ir).is_some())
    } else {
        tied_init(ir, result).map(|init| init.value(ir))
    };
    Some(Size::Of(like?, dimension))
}

/// The model of an op whose operand group at this position has a size for each `?` of the result.
pub(crate) struct DynamicSizes(pub(crate) usize);

impl ReifyShape for DynamicSizes {
    fn size(&self, ir: &Ir, op: Op, value: Value, dimension: usize) -> Option<Size> {
        let position = value.ty(ir).shape(ir)?[..dimension].iter().filter(|size| size.is_dynamic()).count();
        Some(Size::Given((*op.operand_group(ir, self.0).get(position)?).into()))
    }
}

/// The model of an op whose result has the sizes of the operand at this position.
pub(crate) struct LikeOperand(pub(crate) usize);

impl ReifyShape for LikeOperand {
    fn size(&self, ir: &Ir, op: Op, _: Value, dimension: usize) -> Option<Size> {
        Some(Size::Of(op.operands(ir)[self.0], dimension))
    }
}

/// The model of an op with one shaped result, as a function of the op and the dimension.
pub(crate) struct SizeRule(pub(crate) fn(&Ir, Op, usize) -> Option<Size>);

impl ReifyShape for SizeRule {
    fn size(&self, ir: &Ir, op: Op, _: Value, dimension: usize) -> Option<Size> {
        self.0(ir, op, dimension)
    }
}
