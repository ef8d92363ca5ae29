//! The tensor ops that only move elements, as nests that copy.
//!
//! | op | nests |
//! | --- | --- |
//! | a slice at offset 2 with stride 3 | `b[i] = a[2 + 3 i]` |
//! | a reshape of 2 x 12 to 8 x 3 | `b[4 i + j, k] = a[i, 3 j + k]`, for `i < 2`, `j < 4`, `k < 3` |
//! | a pad of 1 before | `b[1 + i] = a[i]`, and `b[0] = value` |
//! | a concatenation | one copy for each part |

use std::ops::Range;

use tessir_dialects::shaped::Slice;
use tessir_dialects::tensor::{Cast, CollapseShape, Concat, ExpandShape, ExtractSlice, FromElements, Pad, Reshape};
use tessir_ir_core::{Ir, Op, Value};

use super::sizes::is_size_type;
use super::{Lifter, MAX_ELEMENTS, is_plain_tensor};
use crate::codegen::graph::{Access, BufferId, Index, Nest, Size};

/// Each part of a concatenation is a stage of its own.
const MAX_PARTS: usize = 64;

/// Whether the result of `op` can be a view of its first operand.
pub(super) fn is_view(ir: &Ir, op: Op) -> bool {
    [Cast::DEF, CollapseShape::DEF, ExpandShape::DEF, ExtractSlice::DEF, Reshape::DEF].contains(&op.def(ir))
}

impl Lifter<'_> {
    /// The buffer of the result of `op`, and nests that together write each of its elements once.
    pub(super) fn lift_view(&mut self, op: Op) -> Option<(BufferId, Vec<Nest>)> {
        let ir = self.ir;
        let &source = op.operands(ir).first().filter(|source| is_plain_tensor(ir, source.ty(ir)))?;
        let result = op.results(ir)[0];
        if let Some(pad) = Pad::cast(ir, op) {
            self.lift_pad(pad)
        } else if let Some(concat) = Concat::cast(ir, op) {
            self.lift_concat(concat)
        } else if let Some(slice) = ExtractSlice::cast(ir, op) {
            let dropped = slice.dropped_dims(ir);
            let sizes = self.sizes.of_all(ir, &mut self.graph, &Slice::kept(&slice.slice(ir).sizes, &dropped));
            let variables: Vec<_> = (0..sizes.len()).map(Index::of_loop).collect();
            let indices = self.through_slice(&slice.slice(ir), &dropped, variables)?;
            let element = self.element(source, indices).ok()?;
            let buffer = self.temporary_for(result, sizes.clone());
            Some((buffer, vec![Nest::copy(&sizes, element, Access::along(buffer, 0..sizes.len()))]))
        } else {
            let shape = self.reshaped_sizes(op)?;
            self.lift_reshape(source, result, shape)
        }
    }

    /// The subscripts in the whole of the element at `indices` of a slice.
    pub(super) fn through_slice(&mut self, slice: &Slice, dropped: &[bool], indices: Vec<Index>) -> Option<Vec<Index>> {
        let offsets = self.sizes.of_all(self.ir, &mut self.graph, &slice.offsets);
        let mut indices = indices.into_iter();
        let mut subscripts = Vec::new();
        for ((offset, stride), &is_dropped) in offsets.into_iter().zip(&slice.strides).zip(dropped) {
            // Within these bounds, no offset comes near to wrapping around.
            let stride = stride.as_static().filter(|stride| (1..=i64::from(u16::MAX)).contains(stride))?;
            if offset.fixed().is_some_and(|offset| !(0..MAX_ELEMENTS).contains(&offset)) {
                return None;
            }
            let index = if is_dropped { Index::default() } else { indices.next()? };
            subscripts.push(Index::from(offset).plus(&stride.into(), &index));
        }
        Some(subscripts)
    }

    /// The sizes of the result of `op`, if that keeps the row-major order of the elements.
    fn reshaped_sizes(&mut self, op: Op) -> Option<Vec<Size>> {
        let ir = self.ir;
        if let Some(cast) = Cast::cast(ir, op) {
            Some(self.shape(cast.source(ir)))
        } else if let Some(expand) = ExpandShape::cast(ir, op) {
            Some(self.sizes.of_all(ir, &mut self.graph, &expand.sizes(ir)))
        } else if let Some(collapse) = CollapseShape::cast(ir, op) {
            let source = self.shape(collapse.source(ir));
            Some(collapse.reassociation(ir).groups().map(|group| source[group].iter().cloned().product()).collect())
        } else {
            let reshape = Reshape::cast(ir, op)?;
            let sizes = FromElements::defining(ir, reshape.shape(ir))?.operands(ir);
            let size_of = |&size: &Value| is_size_type(size.ty(ir)).then(|| self.sizes.of(ir, &mut self.graph, size));
            sizes.iter().map(size_of).collect()
        }
    }

    /// A reshape has a loop for each dimension of the [`Refinement`] of its two shapes.
    fn lift_reshape(&mut self, source: Value, result: Value, shape: Vec<Size>) -> Option<(BufferId, Vec<Nest>)> {
        let buffer = self.temporary_for(result, shape);
        let from = self.shape(source);
        let Refinement { sizes, left, right } = Refinement::of(&from, &self.graph.buffers[buffer].shape)?;
        let append_loop = |outer: Index, position: usize| Index::of_loop(position).plus(&sizes[position], &outer);
        let linearize = |run: Range<usize>| run.fold(Index::default(), append_loop);
        let element = self.element(source, left.into_iter().map(linearize).collect()).ok()?;
        let target = Access { buffer, indices: right.into_iter().map(linearize).collect() };
        Some((buffer, vec![Nest::copy(&sizes, element, target)]))
    }

    /// The inside is one nest, and each side of each dimension another.
    fn lift_pad(&mut self, pad: Pad) -> Option<(BufferId, Vec<Nest>)> {
        let ir = self.ir;
        let value = self.scalar(pad.uniform_value(ir)?).ok()?;
        let low = pad.static_low(ir);
        let high = pad.static_high(ir);
        // A dynamic amount is stored as a negative number.
        if !low.iter().chain(high).all(|amount| (0..=i64::from(u32::MAX)).contains(amount)) {
            return None;
        }
        let inner = self.shape(pad.source(ir));
        let rank = inner.len();
        let whole: Vec<_> = (0..rank).map(|dim| &inner[dim] + &(low[dim] + high[dim]).into()).collect();
        let buffer = self.temporary_for(pad.result(ir), whole.clone());

        let mut starts: Vec<Size> = low.iter().map(|&start| start.into()).collect();
        let mut sizes = inner.clone();
        let mut nests = vec![self.copy_into(buffer, &starts, pad.source(ir))?];
        // The sides of a dimension span the inside of the outer dimensions, and all of the inner ones.
        for dim in (0..rank).rev() {
            for (start, length) in [(0.into(), low[dim]), (&inner[dim] + &low[dim].into(), high[dim])] {
                starts[dim] = start;
                sizes[dim] = length.into();
                if length > 0 {
                    nests.push(Nest::copy(&sizes, value.clone(), shifted(buffer, &starts)));
                }
            }
            starts[dim] = 0.into();
            sizes[dim] = whole[dim].clone();
        }
        Some((buffer, nests))
    }

    fn lift_concat(&mut self, concat: Concat) -> Option<(BufferId, Vec<Nest>)> {
        let ir = self.ir;
        let parts = concat.inputs(ir);
        if parts.len() > MAX_PARTS || !parts.iter().all(|part| is_plain_tensor(ir, part.ty(ir))) {
            return None;
        }
        let dim = concat.dimension(ir);
        let lengths: Vec<_> = parts.iter().map(|&part| self.shape(part).swap_remove(dim)).collect();
        let mut shape = self.shape(parts[0]);
        shape[dim] = lengths.iter().fold(Size::default(), |sum, length| &sum + length);
        let mut starts = vec![Size::default(); shape.len()];
        let buffer = self.temporary_for(concat.result(ir), shape);
        let mut nests = Vec::new();
        for (&part, length) in parts.iter().zip(&lengths) {
            nests.push(self.copy_into(buffer, &starts, part)?);
            starts[dim] = &starts[dim] + length;
        }
        Some((buffer, nests))
    }

    fn copy_into(&mut self, buffer: BufferId, starts: &[Size], part: Value) -> Option<Nest> {
        let element = self.element(part, (0..starts.len()).map(Index::of_loop).collect()).ok()?;
        Some(Nest::copy(&self.shape(part), element, shifted(buffer, starts)))
    }
}

/// The access of a loop for each dimension to the box that begins at `starts`.
fn shifted(buffer: BufferId, starts: &[Size]) -> Access {
    let index = |(dim, start): (usize, &Size)| Index::from(start.clone()).plus(&1.into(), &Index::of_loop(dim));
    Access { buffer, indices: starts.iter().enumerate().map(index).collect() }
}

/// A shape of which two others are both collapses: 2 x 4 x 3 for 2 x 12 and 8 x 3.
struct Refinement {
    sizes: Vec<Size>,
    /// For each dimension of either shape, the run of `sizes` whose product it is.
    left: Vec<Range<usize>>,
    right: Vec<Range<usize>>,
}

impl Refinement {
    /// Takes the lesser of the two leading sizes out of both shapes, again and again. It must divide the greater.
    fn of(left: &[Size], right: &[Size]) -> Option<Self> {
        let mut sizes = Vec::new();
        let mut left = Unrefined::new(left);
        let mut right = Unrefined::new(right);
        while let Some(left_dim) = left.leading_dim()
            && let Some(right_dim) = right.leading_dim()
        {
            let left_size = &left.rests[left_dim];
            let right_size = &right.rests[right_dim];
            let size = if right_size.divided_by(left_size).is_some() { left_size } else { right_size }.clone();
            left.take(left_dim, &size, sizes.len())?;
            right.take(right_dim, &size, sizes.len())?;
            sizes.push(size);
        }
        let is_complete = left.leading_dim().is_none() && right.leading_dim().is_none();
        is_complete.then_some(Self { sizes, left: left.runs, right: right.runs })
    }
}

/// One shape on its way to a [`Refinement`].
struct Unrefined {
    /// The factor of each dimension that is still to be taken out.
    rests: Vec<Size>,
    runs: Vec<Range<usize>>,
}

impl Unrefined {
    fn new(shape: &[Size]) -> Self {
        Self { rests: shape.to_vec(), runs: vec![0..0; shape.len()] }
    }

    fn leading_dim(&self) -> Option<usize> {
        self.rests.iter().position(|rest| !rest.is(1))
    }

    /// Takes the refined `size` at `position` out of `dim`, if it divides what is left of that.
    fn take(&mut self, dim: usize, size: &Size, position: usize) -> Option<()> {
        self.rests[dim] = self.rests[dim].divided_by(size)?;
        let start = if self.runs[dim].is_empty() { position } else { self.runs[dim].start };
        self.runs[dim] = start..position + 1;
        Some(())
    }
}
