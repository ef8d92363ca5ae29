//! Ops that give a buffer as it is, under another type or with a promise.

use tessir_ir_core::define::*;
use tessir_ir_core::{
    Builder, Changed, Context, Extent, Folded, Ir, Op, OpState, Parser, Printer, Result, Type, Use, Value,
};

use crate::typing::{cast_types, have_same_types, require_castable};

op! {
    list OPS;

    /// Adds or forgets what a type says of sizes, strides, offset and rank.
    Cast = "memref.cast" {
        operands { source: AnyMemRef }
        results { result: AnyMemRef }
        traits [Pure]
        syntax "$source attr-dict `:` type($source) `to` type($result)";
        verify |ir, op: Op| verify_cast(ir, op, can_cast);
        speculatable |ir: &Ir, cast: Cast| cast_always_succeeds(ir, cast.source(ir).ty(ir), cast.result(ir).ty(ir));
        fold |ir, cast: Cast| Some(cast.source(ir).into());
        canonicalize skip_inner_cast;
        names &["cast"];
    }

    /// Sees a buffer through another memory space.
    MemorySpaceCast = "memref.memory_space_cast" {
        operands { source: AnyMemRef }
        results { result: AnyMemRef }
        traits [Pure]
        syntax "$source attr-dict `:` type($source) `to` type($result)";
        verify |ir, op: Op| verify_cast(ir, op, differ_at_most_in_space);
        fold |ir, cast: MemorySpaceCast| Some(cast.source(ir).into());
        canonicalize skip_inner_space_cast;
        names &["memspacecast"];
    }

    /// Promises that a buffer's address is a multiple of a number of bytes.
    AssumeAlignment = "memref.assume_alignment" {
        operands { source: RankedMemRef }
        results { result: Any = same(source) }
        attributes { alignment: I32Attr }
        traits [Pure]
        syntax "$source `,` $alignment attr-dict `:` type($source)";
        verify verify_alignment;
        speculatable |_, _: AssumeAlignment| false;
        fold fold_repeated_promise;
        names &["assume_align"];
    }

    /// Promises that no two of some buffers overlap.
    DistinctObjects = "memref.distinct_objects" {
        operands { sources: Variadic<RankedMemRef> }
        results { outputs: Variadic<RankedMemRef> }
        traits [Pure]
        parse parse_distinct;
        print print_distinct;
        verify verify_distinct;
        speculatable |_, _: DistinctObjects| false;
    }
}

/// `value` as a memref of type `ty`: itself, or a new `memref.cast`.
pub fn cast(builder: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if value.ty(builder) == ty { value } else { Cast::build(builder, value, ty).result(builder) }
}

/// Whether `memref.cast` may go from one type to the other.
pub fn can_cast(cx: &Context, from: Type, to: Type) -> bool {
    let layouts_agree = match (from.rank(cx), to.rank(cx)) {
        (Some(_), Some(_)) => {
            from.layout(cx) == to.layout(cx) || compare_layouts(cx, from, to, Extent::is_compatible_with)
        }
        (None, None) => false,
        _ => true,
    };
    from.is_memref(cx)
        && to.is_memref(cx)
        && (from.element(cx), from.memory_space(cx)) == (to.element(cx), to.memory_space(cx))
        && from.has_compatible_shape(cx, to)
        && layouts_agree
}

/// Whether every memref of type `from` is also one of type `to`: a cast only forgets.
pub fn cast_always_succeeds(cx: &Context, from: Type, to: Type) -> bool {
    let implies = |known: Extent, claimed: Extent| claimed.is_dynamic() || known == claimed;
    let only_forgets = || match (from.shape(cx), to.shape(cx)) {
        (_, None) => true,
        (None, Some(_)) => false,
        (Some(known), Some(claimed)) => {
            // The identity layout promises contiguity even where its strides are dynamic.
            let keeps_contiguity = to.layout(cx).is_some()
                || to.strides_and_offset(cx).is_some_and(|(strides, _)| !strides.contains(&Extent::DYNAMIC));
            known.iter().zip(claimed).all(|(&known, &claimed)| implies(known, claimed))
                && (from.layout(cx) == to.layout(cx) || keeps_contiguity && compare_layouts(cx, from, to, implies))
        }
    };
    from == to || can_cast(cx, from, to) && only_forgets()
}

/// Whether both types are strided, and their offsets and each pair of strides are `related`.
fn compare_layouts(cx: &Context, from: Type, to: Type, related: impl Fn(Extent, Extent) -> bool) -> bool {
    let Some((our_strides, our_offset)) = from.strides_and_offset(cx) else { return false };
    let Some((their_strides, their_offset)) = to.strides_and_offset(cx) else { return false };
    related(our_offset, their_offset)
        && our_strides.iter().zip(&their_strides).all(|(&ours, &theirs)| related(ours, theirs))
}

/// What `value` is a cast of, if that has a ranked type that says at least as much.
pub(crate) fn sharper_source(ir: &Ir, value: Value) -> Option<Value> {
    let source = Cast::defining(ir, value)?.source(ir);
    (source.ty(ir).rank(ir).is_some() && cast_always_succeeds(ir, source.ty(ir), value.ty(ir))).then_some(source)
}

/// Makes `op` skip the casts among its operands that only forget: a `canonicalize` hook for an op that takes any
/// layout.
pub fn fold_operand_casts(builder: &mut Builder<'_>, op: Op) -> Option<Changed> {
    fold_casts_from(builder, op, 0)
}

/// As [`fold_operand_casts`], for the operands from position `first` on.
pub(crate) fn fold_casts_from(ir: &mut Builder<'_>, op: Op, first: usize) -> Option<Changed> {
    let mut changed = None;
    for operand in op.operand_uses(ir).skip(first) {
        if let Some(source) = sharper_source(ir, operand.value(ir)) {
            ir.set_operand(operand, source);
            changed = Some(Changed);
        }
    }
    changed
}

fn differ_at_most_in_space(cx: &Context, from: Type, to: Type) -> bool {
    (from.shape(cx), from.element(cx), from.layout(cx)) == (to.shape(cx), to.element(cx), to.layout(cx))
}

pub(crate) fn verify_cast(ir: &Ir, op: Op, is_allowed: fn(&Context, Type, Type) -> bool) -> Result {
    let [from, to] = cast_types(ir, op);
    require_castable(ir, op, is_allowed(ir, from, to), None)
}

fn skip_inner_cast(builder: &mut Builder, cast: Cast) -> Option<Changed> {
    let source = Cast::defining(builder, cast.source(builder))?.source(builder);
    let from = source.ty(builder);
    let to = cast.result(builder).ty(builder);
    if from != to && !can_cast(builder, from, to) {
        return None;
    }
    builder.set_operand(Use::new(*cast, 0), source);
    Some(Changed)
}

fn skip_inner_space_cast(builder: &mut Builder, cast: MemorySpaceCast) -> Option<Changed> {
    let source = MemorySpaceCast::defining(builder, cast.source(builder))?.source(builder);
    builder.set_operand(Use::new(*cast, 0), source);
    Some(Changed)
}

fn verify_alignment(ir: &Ir, assume: AssumeAlignment) -> Result {
    let bytes = assume.alignment(ir);
    assume.require(ir, bytes > 0 && bytes.count_ones() == 1, "alignment must be power of 2")
}

fn fold_repeated_promise(ir: &Ir, assume: AssumeAlignment) -> Option<Folded> {
    let earlier = AssumeAlignment::defining(ir, assume.source(ir))?;
    (earlier.alignment(ir) >= assume.alignment(ir)).then(|| assume.source(ir).into())
}

fn parse_distinct(parser: &mut Parser, state: &mut OpState) -> Result {
    let operands = parser.operands()?;
    parser.attr_dict(state)?;
    parser.expect(":")?;
    let types = parser.types()?;
    state.add_operands(&parser.resolve_each(&operands, &types)?).add_results(&types);
    Ok(())
}

fn print_distinct(printer: &mut Printer, ir: &Ir, distinct: DistinctObjects) {
    printer.text(" ").values(distinct.sources(ir)).attr_dict(distinct, &[]).text(" : ").types_of(distinct.sources(ir));
}

fn verify_distinct(ir: &Ir, distinct: DistinctObjects) -> Result {
    distinct.require(ir, !distinct.sources(ir).is_empty(), "expected at least one operand")?;
    let are_alike = have_same_types(ir, distinct.sources(ir), distinct.outputs(ir));
    distinct.require(ir, are_alike, "operand types and result types must match")
}
