//! One view of all ops that are a loop nest around a scalar body.

use tessir_ir_core::affine::{AffineExpr, AffineMap, Atom};
use tessir_ir_core::{Block, Builder, Extent, Ir, Op, OpState, Type, Use, Value};

use super::row::Row;
use super::{Broadcast, Index, IteratorType, Transpose};
use crate::interfaces::DestinationStyle;

/// The loops of an op and the element that each iteration takes from each operand.
///
/// An op that has this and [`DestinationStyle`], with the inits last, is [`Structured`]. Its one block takes an
/// element of each operand and ends in a [`Yield`](super::Yield) of a new element for each init.
pub trait IterationSpace: Sync {
    /// For each operand, the map from the loop counters to the element's indices.
    fn indexing_maps(&self, ir: &Ir, op: Op) -> Vec<AffineMap>;

    /// The map of the operand at `position`. An op that may have many operands finds it without listing all.
    fn indexing_map(&self, ir: &Ir, op: Op, position: usize) -> AffineMap {
        self.indexing_maps(ir, op)[position]
    }

    /// The kind of each loop, outermost first. By default a loop is a reduction unless the last init depends on it.
    fn iterator_types(&self, ir: &Ir, op: Op) -> Vec<IteratorType> {
        let Some(&output) = self.indexing_maps(ir, op).last() else { return Vec::new() };
        let kind = |dim| if output.uses_dim(ir, dim) { IteratorType::Parallel } else { IteratorType::Reduction };
        (0..output.dim_count(ir)).map(kind).collect()
    }
}

/// Any op with an [`IterationSpace`]. Its operands are all tensors or all memrefs, apart from scalar inputs.
///
/// The iterations run in lexicographic order. Each loop's size is that of the first dimension that it indexes alone.
#[derive(Clone, Copy)]
pub struct Structured {
    op: Op,
    space: &'static dyn IterationSpace,
    input_count: usize,
}

impl Structured {
    /// `op`, if it is structured.
    pub fn cast(ir: &Ir, op: Op) -> Option<Self> {
        let space = op.interface::<dyn IterationSpace>(ir)?;
        Some(Self { op, space, input_count: op.interface::<dyn DestinationStyle>(ir)?.inits(ir, op).start })
    }

    /// The op that defines `value`, if it is structured.
    pub fn defining(ir: &Ir, value: Value) -> Option<Self> {
        Self::cast(ir, value.defining_op(ir)?)
    }

    /// `op`, which linalg has declared as structured.
    pub(super) fn of(ir: &Ir, op: impl Into<Op>) -> Self {
        Self::cast(ir, op.into()).expect("the op is registered with its interfaces")
    }

    /// The operands that are only read.
    pub fn inputs(self, ir: &Ir) -> &[Value] {
        &self.op.operands(ir)[..self.input_count]
    }

    /// The operands that are updated, which follow the inputs.
    pub fn inits(self, ir: &Ir) -> &[Value] {
        &self.op.operands(ir)[self.input_count..]
    }

    /// For each operand, the map from the loop counters to the element's indices.
    pub fn indexing_maps(self, ir: &Ir) -> Vec<AffineMap> {
        self.space.indexing_maps(ir, self.op)
    }

    /// The map of the operand at `position`.
    pub fn indexing_map(self, ir: &Ir, position: usize) -> AffineMap {
        self.space.indexing_map(ir, self.op, position)
    }

    /// The kind of each loop, outermost first.
    pub fn iterator_types(self, ir: &Ir) -> Vec<IteratorType> {
        self.space.iterator_types(ir, self.op)
    }

    /// Whether no loop is a reduction.
    pub fn is_parallel(self, ir: &Ir) -> bool {
        !self.iterator_types(ir).contains(&IteratorType::Reduction)
    }

    /// Whether the op works on memrefs, and so has no results.
    pub fn is_on_buffers(self, ir: &Ir) -> bool {
        !self.op.operands(ir).iter().any(|operand| operand.ty(ir).is_tensor(ir))
    }

    /// Whether the op's name and attributes say what its body is, so that no pass may change that.
    pub fn has_implied_body(self, ir: &Ir) -> bool {
        self.op.interface::<Row>(ir).is_some() || [Transpose::DEF, Broadcast::DEF].contains(&self.op.def(ir))
    }

    /// The block that one iteration runs. It has an argument for each operand.
    pub fn body(self, ir: &Ir) -> Block {
        self.op.regions(ir)[0].entry(ir).expect("a structured op has its body")
    }

    /// What an iteration writes to each init.
    pub fn yielded(self, ir: &Ir) -> &[Value] {
        self.body(ir).last_op(ir).map_or(&[], |terminator| terminator.operands(ir))
    }

    /// Whether the body uses the element of the operand at `position`.
    pub fn reads(self, ir: &Ir, position: usize) -> bool {
        self.body(ir).arguments(ir)[position].is_used(ir)
    }

    /// The `linalg.index` ops that give this op's loop counters.
    pub fn index_ops(self, ir: &Ir) -> impl Iterator<Item = Index> + use<'_> {
        self.body(ir).ops(ir).filter_map(|op| Index::cast(ir, op))
    }

    /// For each loop, an operand and the dimension of it that gives the loop's size: a static one, if there is any.
    pub fn loop_size_sources(self, ir: &Ir) -> Vec<(Use, usize)> {
        self.find_loop_sizes(ir, &self.indexing_maps(ir)).into_iter().flatten().collect()
    }

    /// The size of each loop, as far as the types tell.
    pub fn loop_sizes(self, ir: &Ir) -> Vec<Extent> {
        self.loop_size_sources(ir).into_iter().map(|source| size_at(ir, source)).collect()
    }

    pub(super) fn find_loop_sizes(self, ir: &Ir, maps: &[AffineMap]) -> Vec<Option<(Use, usize)>> {
        let mut sources = vec![None; maps.first().map_or(0, |map| map.dim_count(ir))];
        for (operand, map) in self.op.operand_uses(ir).zip(maps) {
            for (dim, index) in map.results(ir).iter().enumerate() {
                let is_better = |known| size_at(ir, known).is_dynamic() && !size_at(ir, (operand, dim)).is_dynamic();
                if let Some(source) = index.as_dim(ir).map(|counter| &mut sources[counter])
                    && source.is_none_or(is_better)
                {
                    *source = Some((operand, dim));
                }
            }
        }
        sources
    }

    /// Makes the same op on other operands, with a result for each tensor init, and moves the body into it.
    ///
    /// This op is left without a body, to be replaced or erased.
    pub(crate) fn rebuild(self, builder: &mut Builder, operands: &[Value]) -> Self {
        let (inputs, inits) = operands.split_at(self.input_count);
        let mut state = OpState::of(builder, self.op);
        state.clear_operands().add_operands(inputs).add_operands(inits);
        state.clear_results().add_results(&result_types(builder, inits));
        let op = builder.create(&state);
        let from = self.op.regions(builder)[0];
        let to = op.regions(builder)[0];
        builder.move_blocks(from, to);
        Self { op, ..self }
    }
}

impl std::ops::Deref for Structured {
    type Target = Op;

    fn deref(&self) -> &Op {
        &self.op
    }
}

impl From<Structured> for Op {
    fn from(structured: Structured) -> Self {
        structured.op
    }
}

pub(super) fn size_at(ir: &Ir, (operand, dim): (Use, usize)) -> Extent {
    shape_of(ir, operand.value(ir))[dim]
}

/// The sizes that an indexing map indexes. To a structured op, a vector is a scalar.
pub(super) fn shape_of(ir: &Ir, operand: Value) -> &[Extent] {
    let ty = operand.ty(ir);
    if ty.is_vector(ir) { &[] } else { ty.shape(ir).unwrap_or_default() }
}

/// The type of the body's argument for `operand`.
pub(super) fn element_type(ir: &Ir, operand: Value) -> Type {
    let ty = operand.ty(ir);
    if ty.is_vector(ir) { ty } else { ty.element_or_self(ir) }
}

pub(super) fn result_types(ir: &Ir, inits: &[Value]) -> Vec<Type> {
    inits.iter().map(|init| init.ty(ir)).filter(|ty| ty.is_tensor(ir)).collect()
}

/// Whether every index is certain to be in bounds. Dynamic sizes might not agree, and the verifier looks only at the
/// first and the last iteration, which settles it only for an index that never falls as a counter grows.
pub(super) fn stays_in_bounds(ir: &Ir, op: Op) -> bool {
    let is_rising = |index: &AffineExpr| {
        let is_rising_term = |&(term, factor): &(Atom, i64)| term.as_dim().is_some() && factor > 0;
        index.linear_form(ir).is_some_and(|form| form.terms().iter().all(is_rising_term))
    };
    let is_filled = |size: &Extent| size.fixed() > Some(0);
    op.operands(ir).iter().flat_map(|&operand| shape_of(ir, operand)).all(is_filled)
        && Structured::of(ir, op).indexing_maps(ir).iter().flat_map(|map| map.results(ir)).all(is_rising)
}
