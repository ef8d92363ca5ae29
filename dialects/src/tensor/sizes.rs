//! The sizes of tensors. A size is traced to where it was given, so that equal sizes become one value.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Folded, Ir, Op, Type, Value};

use super::{Cast, CollapseShape, Concat, Empty, ExpandShape, Extract, ExtractSlice, Generate, Pad, Reshape, Splat};
use crate::bufferization::{AllocTensor, ToTensor};
use crate::interfaces::tied_init;
use crate::shaped::{Mixed, Slice};
use crate::{arith, memref};

type_constraints! {
    WithDimensions "non-0-ranked or unranked tensor" where |cx, ty| ty.is_tensor(cx) && ty.rank(cx) != Some(0);
}

op! {
    list OPS;

    /// The size of one dimension.
    Dim = "tensor.dim" {
        operands { source: WithDimensions, index: Index }
        results { result: Index = _ }
        traits [NoMemoryEffect]
        syntax "attr-dict $source `,` $index `:` type($source)";
        speculatable |ir, dim: Dim| dim.dimension(ir).is_some();
        fold fold_dim;
        canonicalize ask_origin;
        names &["dim"];
    }

    /// The number of dimensions.
    Rank = "tensor.rank" {
        operands { tensor: AnyTensor }
        results { result: Index = _ }
        traits [Pure]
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

/// The size, if the type or an operand of the defining op is that size.
fn stated_size(ir: &Ir, tensor: Value, dimension: usize) -> Option<Mixed> {
    let ty = tensor.ty(ir);
    if let Some(size) = ty.shape(ir)?[dimension].fixed() {
        return Some(size.into());
    }
    let op = tensor.defining_op(ir)?;
    let sizes = if let Some(expand) = ExpandShape::cast(ir, op) {
        expand.sizes(ir)
    } else if let Some(extract) = ExtractSlice::cast(ir, op) {
        Slice::kept(&extract.slice(ir).sizes, &extract.dropped_dims(ir))
    } else {
        Mixed::sizes(ir, ty, dynamic_size_operands(ir, op)?)
    };
    Some(sizes[dimension])
}

/// The operands that give the dynamic sizes of the tensor which `op` makes, if it has such.
fn dynamic_size_operands(ir: &Ir, op: Op) -> Option<&[Value]> {
    (Empty::cast(ir, op).map(|empty| empty.dynamic_sizes(ir)))
        .or_else(|| Generate::cast(ir, op).map(|generate| generate.dynamic_sizes(ir)))
        .or_else(|| Splat::cast(ir, op).map(|splat| splat.dynamic_sizes(ir)))
        .or_else(|| AllocTensor::cast(ir, op).map(|alloc| alloc.dynamic_sizes(ir)).filter(|sizes| !sizes.is_empty()))
}

/// Whether `size` is known to be that of the dimension of `tensor`.
pub(super) fn is_size_of(ir: &Ir, size: Mixed, tensor: Value, dimension: usize) -> bool {
    let asks_for_it = |dim: Dim| dim.source(ir) == tensor && dim.dimension(ir) == Some(dimension);
    size.as_dynamic().and_then(|size| Dim::defining(ir, size)).is_some_and(asks_for_it)
        || stated_size(ir, tensor, dimension).map(|stated| stated.folded(ir)) == Some(size.folded(ir))
}

fn fold_dim(ir: &Ir, dim: Dim) -> Option<Folded> {
    Some(match stated_size(ir, dim.source(ir), dim.dimension(ir)?)? {
        Mixed::Static(size) => ir.index_attr(size).into(),
        Mixed::Dynamic(size) => size.into(),
    })
}

/// An earlier tensor that has the sizes of `tensor`.
fn same_sized(ir: &Ir, tensor: Value) -> Option<Value> {
    let op = tensor.defining_op(ir)?;
    let operand = (tied_init(ir, tensor).map(|init| init.value(ir)))
        .or_else(|| Cast::cast(ir, op).map(|cast| cast.source(ir)))
        .or_else(|| AllocTensor::cast(ir, op)?.copy(ir))
        .or_else(|| op.has(ir, Trait::Elementwise).then(|| op.operands(ir).last().copied())?)?;
    // In a graph region or in unreachable code, an op may use its own result.
    let is_earlier = |earlier: Op| earlier.block(ir) != op.block(ir) || earlier.is_before(ir, op);
    (WithDimensions::accepts(ir, operand.ty(ir)) && operand.defining_op(ir).is_none_or(is_earlier)).then_some(operand)
}

fn ask_origin(builder: &mut Builder, dim: Dim) -> Option<Changed> {
    /// Bounds the work of one step, also on a cycle through unreachable blocks.
    const LONGEST_SKIP: usize = 1024;
    let (source, index) = (dim.source(builder), dim.index(builder));
    // A type that differs may state the size.
    let is_no_sharper = |tensor: Value| tensor.ty(builder).shape(builder) == source.ty(builder).shape(builder);
    let next = |&tensor: &Value| same_sized(builder, tensor).filter(|_| is_no_sharper(tensor));
    let size = if let Some(origin) = std::iter::successors(same_sized(builder, source), next).take(LONGEST_SKIP).last()
    {
        Dim::build(builder, origin, index).result(builder)
    } else if let Some(to_tensor) = ToTensor::defining(builder, source) {
        let buffer = to_tensor.operands(builder)[0];
        memref::Dim::build(builder, buffer, index).result(builder)
    } else {
        computed_size(builder, source, dim.dimension(builder)?)?.to_value(builder)
    };
    builder.replace(dim, &[size]);
    Some(Changed)
}

/// The size in terms of the operands of the op that makes `tensor`.
fn computed_size(b: &mut Builder, tensor: Value, dimension: usize) -> Option<Mixed> {
    let op = tensor.defining_op(b)?;
    if let Some(collapse) = CollapseShape::cast(b, op) {
        let (source, group) = (collapse.source(b), collapse.reassociation(b).group(dimension));
        let factors: Vec<_> = group.map(|expanded| dim(b, source, expanded)).collect();
        factors.into_iter().reduce(|product, factor| product.mul(b, factor))
    } else if let Some(pad) = Pad::cast(b, op) {
        let (source, low, high) = (pad.source(b), pad.low_sizes(b)[dimension], pad.high_sizes(b)[dimension]);
        let padding = low.add(b, high);
        Some(dim(b, source, dimension).add(b, padding))
    } else if let Some(concat) = Concat::cast(b, op) {
        let count = if concat.dimension(b) == dimension { concat.inputs(b).len() } else { 1 };
        let inputs = concat.inputs(b)[..count].to_vec();
        let terms: Vec<_> = inputs.into_iter().map(|input| dim(b, input, dimension)).collect();
        terms.into_iter().reduce(|sum, term| sum.add(b, term))
    } else {
        let shape = Reshape::cast(b, op)?.shape(b);
        let index = arith::index_constant(b, dimension as i64);
        let size = Extract::build(b, shape, &[index]).result(b);
        let is_index = size.ty(b) == Type::INDEX;
        Some(if is_index { size } else { arith::IndexCast::build(b, size, Type::INDEX).result(b) }.into())
    }
}
