//! Ops that only move lanes. [`flat_shuffle`](super::flat_shuffle) says where each lane comes from.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Context, Extent, Ir, Op, OpState, Parser, Printer, Result, Type, Value};

use super::lanes::fold_rearrangement;
use super::types::{Dimension, FixedVector, RankedVector, dimensions, vector_of};
use crate::arrays::I64ArrayAttr;
use crate::typing::is_scalable;

type_constraints! {
    Row "vector of rank 1" where |cx, ty| ty.is_vector(cx) && ty.rank(cx) == Some(1);
    ScalableRow "scalable vector of rank 1" where |cx, ty| Row::accepts(cx, ty) && is_scalable(cx, ty);
}

op! {
    list OPS;

    /// Picks rows or lanes from two vectors, which the mask numbers in one run. An entry of -1 gives poison.
    Shuffle = "vector.shuffle" {
        operands { lhs: FixedVector, rhs: FixedVector }
        results { result: RankedVector }
        attributes { mask: DenseI64ArrayAttr }
        traits [Pure]
        parse parse_shuffle;
        print print_shuffle;
        verify verify_shuffle;
        fold fold_rearrangement;
    }

    /// Takes the lanes of each row from two vectors in turn.
    Interleave = "vector.interleave" {
        operands { lhs: AnyVector, rhs: AnyVector = same(lhs) }
        results { result: RankedVector = doubled(lhs) }
        traits [Pure]
        syntax "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)";
        fold fold_rearrangement;
    }

    /// The lanes at the even and at the odd positions of each row.
    Deinterleave = "vector.deinterleave" {
        operands { source: RankedVector }
        results { even: RankedVector = halved(source), odd: RankedVector = halved(source) }
        traits [Pure]
        syntax "$source attr-dict `:` type($source) `->` type($even)";
        names &["res1", "res2"];
    }

    /// The same lanes in the same order, under another shape.
    ShapeCast = "vector.shape_cast" {
        operands { source: AnyVector }
        results { result: AnyVector }
        traits [Pure]
        syntax "$source attr-dict `:` type($source) `to` type($result)";
        verify verify_shape_cast;
        fold fold_rearrangement;
        canonicalize merge_shape_casts;
    }

    /// Permutes the dimensions: the result's dimension `i` is the source's `permutation[i]`.
    Transpose = "vector.transpose" {
        operands { source: AnyVector }
        results { result: AnyVector }
        attributes { permutation: DenseI64ArrayAttr }
        traits [Pure]
        syntax "$source `,` $permutation attr-dict `:` type($source) `to` type($result)";
        verify verify_transpose;
        fold fold_rearrangement;
    }

    /// The box that has these offsets and sizes in the leading dimensions. All strides are 1.
    ExtractStridedSlice = "vector.extract_strided_slice" {
        operands { source: RankedVector }
        results { result: RankedVector }
        attributes { offsets: I64ArrayAttr, sizes: I64ArrayAttr, strides: I64ArrayAttr }
        traits [Pure]
        syntax "$source attr-dict `:` type($source) `to` type($result)";
        verify verify_extract_slice;
        fold fold_rearrangement;
    }

    /// A vector with `value` laid over its last dimensions at the offsets. All strides are 1.
    InsertStridedSlice = "vector.insert_strided_slice" {
        operands { value: RankedVector, dest: RankedVector }
        results { result: RankedVector = same(dest) }
        attributes { offsets: I64ArrayAttr, strides: I64ArrayAttr }
        traits [Pure]
        syntax "$value `,` $dest attr-dict `:` type($value) `into` type($dest)";
        verify verify_insert_slice;
        fold fold_rearrangement;
    }

    /// The lanes of a scalable vector from a position on.
    ScalableExtract = "vector.scalable.extract" {
        operands { source: ScalableRow }
        results { result: Row }
        attributes { position as "pos": I64Attr }
        traits [Pure]
        syntax "$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)";
        verify verify_scalable_extract;
    }

    /// A scalable vector with the lanes from a position on replaced.
    ScalableInsert = "vector.scalable.insert" {
        operands { value: Row, dest: ScalableRow }
        results { result: ScalableRow = same(dest) }
        attributes { position as "pos": I64Attr }
        traits [Pure]
        syntax "$value `,` $dest `[` $pos `]` attr-dict `:` type($value) `into` type($dest)";
        verify verify_scalable_insert;
    }
}

/// The dimensions of a vector, where one of rank 0 counts as a single lane.
fn lane_dimensions(cx: &Context, ty: Type) -> Vec<Dimension> {
    let dimensions = dimensions(cx, ty);
    if dimensions.is_empty() { vec![(Extent::new(1), false)] } else { dimensions }
}

fn with_row_length(cx: &Context, ty: Type, length: impl Fn(i64) -> Option<i64>) -> Option<Type> {
    let mut dimensions = lane_dimensions(cx, ty);
    let (last, _) = dimensions.last_mut()?;
    *last = Extent::new(length(last.raw())?);
    Some(vector_of(cx, &dimensions, ty.element(cx)?))
}

fn doubled(cx: &Context, ty: Type) -> Option<Type> {
    with_row_length(cx, ty, |length| length.checked_mul(2))
}

fn halved(cx: &Context, ty: Type) -> Option<Type> {
    with_row_length(cx, ty, |length| (length % 2 == 0).then_some(length / 2))
}

fn shuffled_type(cx: &Context, source: Type, mask: &[i64]) -> Option<Type> {
    if mask.is_empty() || !source.is_vector(cx) {
        return None;
    }
    let mut dimensions = lane_dimensions(cx, source);
    dimensions[0].0 = Extent::new(mask.len() as i64);
    Some(vector_of(cx, &dimensions, source.element(cx)?))
}

impl Shuffle {
    /// Shuffles two vectors by a mask that is not empty.
    pub fn of(b: &mut Builder, lhs: Value, rhs: Value, mask: &[i64]) -> Self {
        let ty = shuffled_type(b, lhs.ty(b), mask).expect("a shuffle takes vectors and gives a lane");
        Self::build(b, lhs, rhs, mask, ty)
    }
}

fn parse_shuffle(p: &mut Parser, state: &mut OpState) -> Result {
    let cx = p.context();
    let operands = p.operands()?;
    let mask = p.bracketed_dense_array(Type::I64)?;
    state.set_attr(cx, "mask", mask);
    p.attr_dict(state)?;
    p.expect(":")?;
    let types = p.types()?;
    let &[lhs, rhs] = &*p.resolve_each(&operands, &types)? else { return Err(p.op_error("requires two operands")) };
    let result = shuffled_type(cx, types[0], mask.as_dense_array(cx, Type::I64).unwrap_or_default());
    let result = result.ok_or_else(|| p.op_error("requires vectors and a mask that is not empty"))?;
    state.add_operands(&[lhs]).add_operands(&[rhs]).add_results(&[result]);
    Ok(())
}

fn print_shuffle(p: &mut Printer, ir: &Ir, op: Shuffle) {
    p.text(" ").values(op.operands(ir)).text(" [");
    p.separated(op.mask(ir), |p, &entry| p.integer(entry));
    p.text("]").attr_dict(op, &["mask"]).text(" : ").types_of(op.operands(ir));
}

fn require_one_element_type(ir: &Ir, op: Op) -> Result {
    let element = op.results(ir)[0].ty(ir).element(ir);
    op.require(ir, op.operands(ir).iter().all(|it| it.ty(ir).element(ir) == element), "requires one element type")
}

fn verify_shuffle(ir: &Ir, op: Shuffle) -> Result {
    require_one_element_type(ir, *op)?;
    let lhs = op.lhs(ir).ty(ir);
    let rhs = op.rhs(ir).ty(ir);
    let left = lane_dimensions(ir, lhs);
    let right = lane_dimensions(ir, rhs);
    op.require(ir, lhs.rank(ir) == rhs.rank(ir) && left[1..] == right[1..], "requires operands with equal rows")?;
    let has_result = shuffled_type(ir, lhs, op.mask(ir)) == Some(op.result(ir).ty(ir));
    op.require(ir, has_result, "requires a result with one row per entry of the mask")?;
    let choices = left[0].0.raw().saturating_add(right[0].0.raw());
    op.require(ir, op.mask(ir).iter().all(|entry| (-1..choices).contains(entry)), "has a mask entry out of range")
}

fn verify_shape_cast(ir: &Ir, op: ShapeCast) -> Result {
    require_one_element_type(ir, *op)?;
    let source = op.source(ir).ty(ir);
    let result = op.result(ir).ty(ir);
    op.require(ir, source.element_count(ir) == result.element_count(ir), "must keep the number of elements")?;
    let scalable_count = |ty| dimensions(ir, ty).iter().filter(|&&(_, is_scalable)| is_scalable).count();
    op.require(ir, scalable_count(source) == scalable_count(result), "must keep the number of scalable dimensions")
}

fn merge_shape_casts(b: &mut Builder, outer: ShapeCast) -> Option<Changed> {
    let source = ShapeCast::defining(b, outer.source(b)).filter(|&inner| inner != outer)?.source(b);
    b.set_operands(outer, &[source]);
    Some(Changed)
}

fn verify_transpose(ir: &Ir, op: Transpose) -> Result {
    require_one_element_type(ir, *op)?;
    let source = dimensions(ir, op.source(ir).ty(ir));
    let mut sorted = op.permutation(ir).to_vec();
    sorted.sort_unstable();
    op.require(ir, sorted.into_iter().eq(0..source.len() as i64), "requires a permutation of the dimensions")?;
    let permuted = op.permutation(ir).iter().map(|&dim| source[dim as usize]);
    op.require(ir, permuted.eq(dimensions(ir, op.result(ir).ty(ir))), "requires a result of the permuted shape")
}

/// Requires that the box `part` lies within `whole` at `offsets`, which may leave out trailing zeros.
fn require_box(ir: &Ir, op: Op, part: &[Dimension], whole: &[Dimension], offsets: &[i64]) -> Result {
    for ((&part, &whole), &offset) in part.iter().zip(whole).zip(offsets) {
        let is_inside = offset >= 0 && offset <= whole.0.raw() - part.0.raw();
        op.require(ir, is_inside, "has a slice that is out of bounds")?;
        op.require(ir, part == whole || !(part.1 || whole.1), "cannot cut a scalable dimension")?;
    }
    Ok(())
}

fn verify_extract_slice(ir: &Ir, op: ExtractStridedSlice) -> Result {
    require_one_element_type(ir, *op)?;
    let offsets = op.offsets(ir);
    let sizes = op.sizes(ir);
    let whole = dimensions(ir, op.source(ir).ty(ir));
    let has_lists = sizes.len() == offsets.len() && offsets.len() <= whole.len();
    op.require(ir, has_lists, "requires as many offsets as sizes, and no more than dimensions")?;
    op.require(ir, op.strides(ir) == vec![1; sizes.len()], "requires a stride of 1 for each size")?;
    let mut part = whole.clone();
    for (dimension, size) in part.iter_mut().zip(sizes) {
        dimension.0 = Extent::new(size);
    }
    op.require(ir, part == dimensions(ir, op.result(ir).ty(ir)), "requires a result of the slice's shape")?;
    require_box(ir, *op, &part, &whole, &offsets)
}

fn verify_insert_slice(ir: &Ir, op: InsertStridedSlice) -> Result {
    require_one_element_type(ir, *op)?;
    let value = dimensions(ir, op.value(ir).ty(ir));
    let whole = dimensions(ir, op.dest(ir).ty(ir));
    op.require(ir, value.len() <= whole.len(), "requires a value of no higher rank than the destination")?;
    op.require(ir, op.offsets(ir).len() == whole.len(), "requires one offset per dimension of the destination")?;
    op.require(ir, op.strides(ir) == vec![1; value.len()], "requires a stride of 1 per dimension of the value")?;
    let mut part = vec![(Extent::new(1), false); whole.len() - value.len()];
    part.extend(value);
    require_box(ir, *op, &part, &whole, &op.offsets(ir))
}

fn verify_scalable_part(ir: &Ir, op: Op, part: Value, position: i64) -> Result {
    require_one_element_type(ir, op)?;
    let length = part.ty(ir).element_count(ir).unwrap_or(1);
    op.require(
        ir,
        position >= 0 && position % length == 0,
        "requires a position that is a multiple of the part's length",
    )
}

fn verify_scalable_extract(ir: &Ir, op: ScalableExtract) -> Result {
    verify_scalable_part(ir, *op, op.result(ir), op.position(ir))
}

fn verify_scalable_insert(ir: &Ir, op: ScalableInsert) -> Result {
    verify_scalable_part(ir, *op, op.value(ir), op.position(ir))
}
