//! What casts and promises claim of a rank, a layout or an address.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{memref, tensor};
use tessir_ir_core::{Builder, Extent, Ir, Type, Value};

use super::checker::Checker;
use crate::lower::arithmetic::Arithmetic;

pub(super) fn check(checker: &mut Checker) {
    let ir = &*checker.builder;
    let op = checker.op;
    if let Some(promise) = memref::AssumeAlignment::cast(ir, op) {
        return check_alignment(checker, promise);
    }
    if ![memref::Cast::DEF, tensor::Cast::DEF].contains(&op.def(ir)) {
        return;
    }
    let mut source = op.operands(ir)[0];
    let target = op.results(ir)[0].ty(ir);
    let Some(rank) = target.rank(ir) else { return };
    if source.ty(ir).rank(ir).is_none() {
        let found = rank_of(&mut checker.builder, source);
        checker.require(found, IntPredicate::Eq, Mixed::Static(rank as i64), "has ranks that differ");
        if target.is_memref(&checker.builder) {
            source = with_rank(&mut checker.builder, source, rank);
        }
    }
    check_layout(checker, source, target);
}

pub(super) fn rank_of(b: &mut Builder, shaped: Value) -> Mixed {
    match shaped.ty(b).rank(b) {
        Some(rank) => Mixed::Static(rank as i64),
        None if shaped.ty(b).is_memref(b) => memref::Rank::build(b, shaped).result(b).into(),
        None => tensor::Rank::build(b, shaped).result(b).into(),
    }
}

/// Gives the unranked `memref` a type that claims nothing but the rank.
fn with_rank(b: &mut Builder, memref: Value, rank: usize) -> Value {
    let ty = memref.ty(b);
    let unknown = vec![Extent::DYNAMIC; rank];
    let layout = b.strided_attr(&unknown, Extent::DYNAMIC);
    let ranked = b.memref_type(&unknown, ty.element_or_self(b), Some(layout), ty.memory_space(b));
    memref::cast(b, memref, ranked)
}

/// An offset or a stride matters only if some element is reached by it.
fn check_layout(checker: &mut Checker, source: Value, target: Type) {
    let ir = &*checker.builder;
    let Some((_, offset)) = source.ty(ir).strides_and_offset(ir).and(target.strides_and_offset(ir)) else { return };
    if !claims_more(ir, source.ty(ir), target) {
        return;
    }
    let sizes = checker.sizes(source);
    let b = &mut checker.builder;
    let found = memref::ExtractStridedMetadata::create(b, source);
    let strides = claimed_strides(b, target, &sizes);
    if let Some(claimed) = offset.fixed().map(Mixed::Static) {
        let actual = found.offset(b).into();
        let actual = checker.if_all_reach(&sizes, 1, actual, claimed);
        checker.require(actual, IntPredicate::Eq, claimed, "has offsets that differ");
    }
    for (dim, claimed) in strides.into_iter().enumerate() {
        let Some(claimed) = claimed else { continue };
        let actual = found.strides(&checker.builder)[dim].into();
        let actual = checker.if_all_reach(&sizes[dim..=dim], 2, actual, claimed);
        let actual = checker.if_all_reach(&sizes, 1, actual, claimed);
        checker.require(actual, IntPredicate::Eq, claimed, &format!("has strides that differ in dimension {dim}"));
    }
}

/// Whether the strided type `target` says something of the layout that `source` leaves open.
fn claims_more(ir: &Ir, source: Type, target: Type) -> bool {
    if target.layout(ir).is_none() {
        return source.layout(ir).is_some();
    }
    let fields = |ty: Type| ty.strides_and_offset(ir).into_iter().flat_map(|(strides, offset)| [strides, vec![offset]]);
    let mut pairs = fields(source).flatten().zip(fields(target).flatten());
    pairs.any(|(known, claimed)| known.is_dynamic() && !claimed.is_dynamic())
}

/// The strides that a memref of type `ty` and these sizes is sure to have.
fn claimed_strides(b: &mut Builder, ty: Type, sizes: &[Mixed]) -> Vec<Option<Mixed>> {
    if ty.layout(b).is_some() {
        let (strides, _) = ty.strides_and_offset(b).unwrap_or((Vec::new(), Extent::DYNAMIC));
        return strides.into_iter().map(|stride| stride.fixed().map(Mixed::Static)).collect();
    }
    let mut strides = vec![Mixed::Static(1); sizes.len()];
    for dim in (1..sizes.len()).rev() {
        strides[dim - 1] = strides[dim].mul(b, sizes[dim]);
    }
    strides.into_iter().map(Some).collect()
}

fn check_alignment(checker: &mut Checker, promise: memref::AssumeAlignment) {
    let b = &mut checker.builder;
    let source = promise.source(b);
    let alignment = promise.alignment(b);
    let address = memref::ExtractAlignedPointerAsIndex::build(b, source).result(b);
    let excess = b.binary(arith::RemUI::DEF, address, alignment);
    let is_aligned = b.compare(IntPredicate::Eq, excess, 0);
    checker.assert(is_aligned, &format!("has an address that is no multiple of {alignment}"));
}
