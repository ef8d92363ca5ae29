//! The sizes of tensors.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Folded, Ir, Op, Registry, Use, Value};

use super::*;
use crate::arith;
use crate::geometry::{Mixed, Slice};
use crate::interfaces::{DynamicSizes, LikeOperand, ReifyShape, Size, SizeRule, stated_size};

type_constraints! {
    WithDimensions "non-0-ranked or unranked tensor" where |cx, ty| ty.is_tensor(cx) && ty.rank(cx) != Some(0);
}

op! {
    list OPS;

    /// The size of one dimension.
    Dim = "tensor.dim" {
        operands { source: WithDimensions, index: Index }
        results { result: Index = _ }
        traits [NoMemoryEffect, NonNegative]
        syntax "attr-dict $source `,` $index `:` type($source)";
        speculatable |ir, dim: Dim| dim.dimension(ir).is_some();
        fold fold_dim;
        canonicalize ask_before_cast;
        names &["dim"];
    }

    /// The number of dimensions.
    Rank = "tensor.rank" {
        operands { tensor: AnyTensor }
        results { result: Index = _ }
        traits [Pure, NonNegative]
        syntax "$tensor attr-dict `:` type($tensor)";
        fold |ir: &Ir, rank: Rank| Some(ir.index_attr(rank.tensor(ir).ty(ir).rank(ir)? as i64).into());
        names &["rank"];
    }
}

impl Dim {
    /// The dimension, if it is a constant that the source is known to have.
    pub fn dimension(self, ir: &Ir) -> Option<usize> {
        let rank = self.source(ir).ty(ir).rank(ir)?;
        usize::try_from(self.index(ir).constant_int(ir)?).ok().filter(|&dimension| dimension < rank)
    }
}

/// The size of a dimension of the ranked `tensor`. An op is made only if no type or operand states the size.
pub fn dim(builder: &mut Builder<'_>, tensor: Value, dimension: usize) -> Mixed {
    stated_size(builder, tensor, dimension).unwrap_or_else(|| {
        let index = arith::index_constant(builder, dimension as i64);
        Dim::build(builder, tensor, index).result(builder).into()
    })
}

/// All sizes of the ranked `tensor`, as [`dim`] gives them.
pub fn sizes(builder: &mut Builder<'_>, tensor: Value) -> Vec<Mixed> {
    (0..tensor.ty(builder).rank(builder).unwrap_or_default()).map(|dimension| dim(builder, tensor, dimension)).collect()
}

/// Whether `size` is known to be that of the dimension of `tensor`.
pub(super) fn is_size_of(ir: &Ir, size: Mixed, tensor: Value, dimension: usize) -> bool {
    let asks_for_it = |dim: Dim| dim.source(ir) == tensor && dim.dimension(ir) == Some(dimension);
    size.as_dynamic().and_then(|size| Dim::defining(ir, size)).is_some_and(asks_for_it)
        || stated_size(ir, tensor, dimension).map(|stated| stated.folded(ir)) == Some(size.folded(ir))
}

fn fold_dim(ir: &Ir, dim: Dim) -> Option<Folded> {
    Some(stated_size(ir, dim.source(ir), dim.dimension(ir)?)?.to_folded(ir))
}

/// Handles an unknown rank or dimension. [`resolve_sizes`](crate::shaped::resolve_sizes) answers all other questions.
fn ask_before_cast(builder: &mut Builder, dim: Dim) -> Option<Changed> {
    let source = Cast::defining(builder, dim.source(builder))?.source(builder);
    if dim.dimension(builder).is_some() || !WithDimensions::accepts(builder, source.ty(builder)) {
        return None;
    }
    builder.set_operand(Use::new(*dim, 0), source);
    Some(Changed)
}

pub(super) fn attach(registry: &mut Registry) {
    let models: [(_, &'static dyn ReifyShape); _] = [
        (Empty::DEF, &DynamicSizes(0)),
        (Generate::DEF, &DynamicSizes(0)),
        (Splat::DEF, &DynamicSizes(1)),
        (Cast::DEF, &LikeOperand(0)),
        (Bitcast::DEF, &LikeOperand(0)),
        (Scatter::DEF, &LikeOperand(1)),
        (ExtractSlice::DEF, &SizeRule(sliced)),
        (ExpandShape::DEF, &SizeRule(|ir, op, dimension| Some(ExpandShape::cast(ir, op)?.sizes(ir)[dimension].into()))),
        (CollapseShape::DEF, &SizeRule(collapsed)),
        (Reshape::DEF, &SizeRule(|ir, op, dimension| Some(Size::Listed(Reshape::cast(ir, op)?.shape(ir), dimension)))),
        (Pad::DEF, &SizeRule(padded)),
        (Concat::DEF, &SizeRule(joined)),
        (Gather::DEF, &SizeRule(gathered)),
    ];
    for (def, model) in models {
        registry.attach::<dyn ReifyShape>(def, model);
    }
}

fn sliced(ir: &Ir, op: Op, dimension: usize) -> Option<Size> {
    let extract = ExtractSlice::cast(ir, op)?;
    Some(Slice::kept(&extract.slice(ir).sizes, &extract.dropped_dims(ir))[dimension].into())
}

fn collapsed(ir: &Ir, op: Op, dimension: usize) -> Option<Size> {
    let collapse = CollapseShape::cast(ir, op)?;
    Some(collapse.reassociation(ir).collapsed_size(collapse.source(ir), dimension))
}

fn padded(ir: &Ir, op: Op, dimension: usize) -> Option<Size> {
    let pad = Pad::cast(ir, op)?;
    let padding = Size::Sum(vec![pad.low_sizes(ir)[dimension].into(), pad.high_sizes(ir)[dimension].into()]);
    Some(Size::Sum(vec![Size::Of(pad.source(ir), dimension), padding]))
}

fn joined(ir: &Ir, op: Op, dimension: usize) -> Option<Size> {
    let concat = Concat::cast(ir, op)?;
    let mut sizes = concat.inputs(ir).iter().map(|&input| Size::Of(input, dimension));
    if concat.dimension(ir) == dimension { Some(Size::Sum(sizes.collect())) } else { sizes.next() }
}

/// The leading sizes of the indices come first, and then those of a slice, which may lack the gathered dimensions.
fn gathered(ir: &Ir, op: Op, dimension: usize) -> Option<Size> {
    let gather = Gather::cast(ir, op)?;
    let batch_rank = gather.indices(ir).ty(ir).rank(ir)? - 1;
    let Some(in_slice) = dimension.checked_sub(batch_rank) else {
        return Some(Size::Of(gather.indices(ir), dimension));
    };
    let source_rank = gather.source(ir).ty(ir).rank(ir)?;
    let keeps_all = gather.result(ir).ty(ir).rank(ir)? == batch_rank + source_rank;
    let mut kept = (0..source_rank).filter(|&dim| keeps_all || !gather.gather_dims(ir).contains(&(dim as i64)));
    Some(Size::Of(gather.source(ir), kept.nth(in_slice)?))
}
