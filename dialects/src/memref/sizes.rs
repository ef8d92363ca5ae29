//! The sizes of buffers.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Folded, Ir, Op, Registry, Use, Value};

use super::{Alloc, Alloca, Load, Realloc, ReinterpretCast, Reshape, View, fold_operand_casts};
use crate::arith;
use crate::geometry::Mixed;
use crate::interfaces::{DynamicSizes, IndexMap, ReifyShape, Size, SizeRule, stated_size, view_index_map, view_source};

type_constraints! {
    WithDimensions "unranked.memref of any type values or non-0-ranked.memref of any type values" where |cx, ty| {
        ty.is_memref(cx) && ty.rank(cx) != Some(0)
    };
}

op! {
    list OPS;

    /// The size of one dimension.
    Dim = "memref.dim" {
        operands { source: WithDimensions, index: Index }
        results { result: Index = _ }
        traits [NoMemoryEffect, NonNegative]
        syntax "attr-dict $source `,` $index `:` type($source)";
        fold fold_dim;
        canonicalize simplify_open_dim;
        speculatable |ir, dim: Dim| dim.dimension(ir).is_some();
        names &["dim"];
    }

    /// The number of dimensions.
    Rank = "memref.rank" {
        operands { memref: AnyMemRef }
        results { result: Index = _ }
        traits [Pure, NonNegative]
        syntax "$memref attr-dict `:` type($memref)";
        fold |ir: &Ir, rank: Rank| Some(ir.index_attr(rank.memref(ir).ty(ir).rank(ir)? as i64).into());
        canonicalize fold_operand_casts;
    }
}

impl Dim {
    /// The dimension, if it is a constant within the source's rank.
    pub fn dimension(self, ir: &Ir) -> Option<usize> {
        let dimension = usize::try_from(self.index(ir).constant_int(ir)?).ok()?;
        (dimension < self.source(ir).ty(ir).rank(ir)?).then_some(dimension)
    }
}

/// The size of dimension `dimension` of `memref`. An op is made only if need be.
pub fn dim(builder: &mut Builder<'_>, memref: Value, dimension: usize) -> Mixed {
    stated_size(builder, memref, dimension).unwrap_or_else(|| {
        let index = arith::index_constant(builder, dimension as i64);
        Dim::build(builder, memref, index).result(builder).into()
    })
}

/// All sizes of the ranked `memref`: static where its type has them.
pub fn sizes(builder: &mut Builder<'_>, memref: Value) -> Vec<Mixed> {
    let dynamic_sizes = dynamic_sizes(builder, memref);
    Mixed::sizes(builder, memref.ty(builder), &dynamic_sizes)
}

/// The sizes that are `?` in the type of the ranked `memref`.
pub fn dynamic_sizes(builder: &mut Builder<'_>, memref: Value) -> Vec<Value> {
    let shape = memref.ty(builder).shape(builder).unwrap_or_default().to_vec();
    let dynamic = (0..shape.len()).filter(|&dimension| shape[dimension].is_dynamic());
    dynamic.map(|dimension| dim(builder, memref, dimension).to_value(builder)).collect()
}

/// Whether `size` is known to be that of `dimension` of `memref`.
pub(super) fn is_size_of(ir: &Ir, size: Mixed, memref: Value, dimension: usize) -> bool {
    let asked = size.as_dynamic().and_then(|size| Dim::defining(ir, size));
    asked.is_some_and(|dim| dim.source(ir) == memref && dim.dimension(ir) == Some(dimension))
        || stated_size(ir, memref, dimension).map(|known| known.folded(ir)) == Some(size.folded(ir))
}

fn fold_dim(ir: &Ir, dim: Dim) -> Option<Folded> {
    Some(stated_size(ir, dim.source(ir), dim.dimension(ir)?)?.to_folded(ir))
}

pub(super) fn attach(registry: &mut Registry) {
    let reinterpreted = &SizeRule(|ir, op, dim| Some(ReinterpretCast::cast(ir, op)?.layout(ir).sizes[dim].into()));
    let models: [(_, &'static dyn ReifyShape); _] = [
        (Alloc::DEF, &DynamicSizes(0)),
        (Alloca::DEF, &DynamicSizes(0)),
        (Realloc::DEF, &DynamicSizes(1)),
        (View::DEF, &DynamicSizes(2)),
        (ReinterpretCast::DEF, reinterpreted),
        (Reshape::DEF, &SizeRule(|ir, op, dim| Some(Size::Listed(Reshape::cast(ir, op)?.shape(ir), dim)))),
    ];
    for (def, model) in models {
        registry.attach::<dyn ReifyShape>(def, model);
    }
}

/// Handles an unknown rank or dimension. [`resolve_sizes`](crate::shaped::resolve_sizes) answers all other questions.
fn simplify_open_dim(builder: &mut Builder, dim: Dim) -> Option<Changed> {
    if dim.dimension(builder).is_some() {
        return None;
    }
    ask_source(builder, dim).or_else(|| load_listed_size(builder, dim))
}

/// Asks the source of a view that has the same sizes.
fn ask_source(ir: &mut Ir, dim: Dim) -> Option<Changed> {
    let view = dim.source(ir);
    let source = view_source(ir, view)?;
    if source.ty(ir).rank(ir).is_none_or(|rank| rank == 0) || view_index_map(ir, view)? != IndexMap::Identity {
        return None;
    }
    ir.set_operand(Use::new(*dim, 0), source);
    Some(Changed)
}

/// Asks the buffer of sizes that a reshape has read. They may be overwritten later, so they are read where it is.
fn load_listed_size(ir: &mut Ir, dim: Dim) -> Option<Changed> {
    let reshape = Reshape::defining(ir, dim.source(ir))?;
    let index = dim.index(ir);
    let is_late = |op: Op| op.block(ir) == dim.block(ir) && !op.is_before(ir, *reshape);
    if reshape.block(ir) != dim.block(ir) || index.defining_op(ir).is_some_and(is_late) {
        return None;
    }
    let sizes = reshape.shape(ir);
    let builder = &mut Builder::after(ir, reshape);
    let listed = Load::build(builder, sizes, &[index]).result(builder);
    let size = arith::to_index(builder, listed);
    builder.replace(dim, &[size]);
    Some(Changed)
}
