//! Which parts of its operands an op needs for one part of its result.

use std::fmt;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};
use tessir_dialects::linalg::Structured;
use tessir_dialects::tensor::{CollapseShape, Concat, ExpandShape, Pad};
use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Extent, Ir, Op, Type, TypeKind, Value};

use super::timeline::ASSUMED_SIZE;

/// How a dimension is divided.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parts {
    /// A static one, into so many of one size.
    Equal(i64),
    /// A dynamic one, into single indices.
    EachIndex,
}

impl Parts {
    pub(super) fn expected_count(self) -> i64 {
        match self {
            Self::Equal(count) => count,
            Self::EachIndex => ASSUMED_SIZE,
        }
    }

    /// The size along `dim` of one part of a tensor, if it can be divided so and the parts have a static shape.
    pub(super) fn length(self, shape: &[Extent], dim: usize) -> Option<i64> {
        let others_are_static = shape.iter().enumerate().all(|(other, size)| other == dim || !size.is_dynamic());
        match (self, shape[dim].fixed()) {
            (Self::Equal(count), Some(size)) if others_are_static && size % count == 0 => Some(size / count),
            (Self::EachIndex, None) if others_are_static => Some(1),
            _ => None,
        }
    }
}

impl fmt::Display for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Equal(count) => write!(f, "in {count} parts"),
            Self::EachIndex => write!(f, "one index at a time"),
        }
    }
}

/// For each of an op's first operands, the dimension along which it is cut; `None` if every part needs all of it.
pub(super) type Cuts = SmallVec<[Option<usize>; 6]>;

pub(super) fn shape_of(ir: &Ir, tensor: Value) -> &[Extent] {
    tensor.ty(ir).shape(ir).unwrap_or_default()
}

/// For each dimension of the only result of `op`, the cuts of the operands that go with a cut along it, if any do.
///
/// The last dimension is left out, as vectors lie along it.
pub(super) fn operand_cuts(ir: &Ir, op: Op) -> Vec<Option<Cuts>> {
    let &[result] = op.results(ir) else { return Vec::new() };
    if !op.operands(ir).iter().chain([&result]).all(|value| is_plain(ir, value.ty(ir))) {
        return Vec::new();
    }
    let dims = 0..shape_of(ir, result).len().saturating_sub(1);
    if let Some(op) = Structured::cast(ir, op).filter(|op| op.is_effect_free(ir)) {
        let maps = op.indexing_maps(ir);
        dims.map(|dim| cut_structured(ir, op, &maps, dim)).collect()
    } else if let Some(pad) =
        Pad::cast(ir, op).filter(|it| it.uniform_value(ir).is_some() && it.operands(ir).len() == 1)
    {
        let is_unpadded = |dim: usize| pad.static_low(ir)[dim] == 0 && pad.static_high(ir)[dim] == 0;
        dims.map(|dim| is_unpadded(dim).then(|| smallvec![Some(dim)])).collect()
    } else if let Some(concat) = Concat::cast(ir, op) {
        dims.map(|dim| (dim != concat.dimension(ir)).then(|| smallvec![Some(dim); op.operands(ir).len()])).collect()
    } else if let Some(collapse) = CollapseShape::cast(ir, op) {
        let (source, groups) = (shape_of(ir, collapse.source(ir)), collapse.reassociation(ir));
        dims.map(|dim| Some(smallvec![Some(leading_dim(source, groups.group(dim))?)])).collect()
    } else if let Some(expand) = ExpandShape::cast(ir, op) {
        let groups = expand.reassociation(ir);
        let source_dim = |dim| groups.groups().position(|group| leading_dim(shape_of(ir, result), group) == Some(dim));
        dims.map(|dim| Some(smallvec![Some(source_dim(dim)?)])).collect()
    } else {
        Vec::new()
    }
}

/// Whether `ty` is no memref, and no tensor that lacks a rank or has an encoding.
fn is_plain(ir: &Ir, ty: Type) -> bool {
    match ty.kind(ir) {
        TypeKind::Tensor { encoding, .. } => encoding.is_none(),
        _ => !ty.is_tensor(ir) && !ty.is_memref(ir),
    }
}

/// The loop that runs along `dim` must index at most one dimension of each operand, and that alone.
fn cut_structured(ir: &Ir, op: Structured, maps: &[AffineMap], dim: usize) -> Option<Cuts> {
    let counter = maps.last()?.results(ir)[dim].as_dim(ir)?;
    if op.index_ops(ir).any(|index| index.dim(ir) as usize == counter) {
        return None;
    }
    let cut = |map: &AffineMap| {
        let mut varying = map.results(ir).iter().enumerate().filter(|(_, index)| index.uses_dim(ir, counter));
        match (varying.next(), varying.next()) {
            (None, _) => Some(None),
            (Some((dim, index)), None) => index.as_dim(ir).map(|_| Some(dim)),
            _ => None,
        }
    };
    maps.iter().map(cut).collect()
}

/// The dimension in `group` whose parts are also the parts of the group as one dimension.
fn leading_dim(shape: &[Extent], group: Range<usize>) -> Option<usize> {
    let mut longer = group.filter(|&dim| shape[dim] != Extent::new(1));
    longer.next().filter(|&first| !shape[first].is_dynamic() || longer.next().is_none())
}
