//! Ops on single elements.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Folded, Ir, Op, OpState, Parser, Printer, Result, Use, Value};

use super::generate::{fold_dynamic_sizes, verify_dynamic_sizes};
use super::{Cast, Generate};
use crate::blocks::clone_body;
use crate::geometry::Mixed;
use crate::interfaces::SimplifiesUsers;

type_constraints! {
    StaticTensor "statically shaped tensor of any type values" where |cx, ty| ty.is_tensor(cx) && ty.has_static_shape(cx);
}

op! {
    list OPS;

    /// Reads one element.
    Extract = "tensor.extract" {
        operands { tensor: RankedTensor, indices: Variadic<Index> }
        results { result: Any = element_of(tensor) }
        traits [NoMemoryEffect]
        syntax "$tensor `[` $indices `]` attr-dict `:` type($tensor)";
        verify |ir, op: Extract| verify_indices(ir, *op, op.tensor(ir), op.indices(ir));
        speculatable |ir, op: Extract| linear_position(ir, op.tensor(ir), op.indices(ir)).is_some();
        fold fold_extract;
        canonicalize simplify_extract;
        names &["extracted"];
    }

    /// A tensor with one element replaced.
    Insert = "tensor.insert" {
        operands { scalar: Any = element_of(dest), dest: RankedTensor, indices: Variadic<Index> }
        results { result: RankedTensor = same(dest) }
        traits [NoMemoryEffect]
        syntax "$scalar `into` $dest `[` $indices `]` attr-dict `:` type($dest)";
        verify |ir, op: Insert| verify_indices(ir, *op, op.dest(ir), op.indices(ir));
        speculatable |ir, op: Insert| linear_position(ir, op.dest(ir), op.indices(ir)).is_some();
        fold fold_insert;
        names &["inserted"];
    }

    /// A tensor of the given elements, in row-major order.
    FromElements = "tensor.from_elements" {
        operands { elements: Variadic<Any> }
        results { result: StaticTensor }
        traits [Pure]
        parse parse_from_elements;
        print print_from_elements;
        verify verify_from_elements;
        fold fold_from_elements;
        names &["from_elements"];
    }

    /// A tensor whose elements are all one value.
    Splat = "tensor.splat" {
        operands { input: Any = element_of(result), dynamic_sizes: Variadic<Index> }
        results { result: RankedTensor }
        traits [Pure]
        syntax "$input (`[` $dynamic_sizes^ `]`)? attr-dict `:` type($result)";
        verify |ir, splat: Splat| verify_dynamic_sizes(ir, *splat, splat.dynamic_sizes(ir));
        speculatable |ir, splat: Splat| splat.dynamic_sizes(ir).is_empty();
fold fold_splat;
        canonicalize |builder, op| fold_dynamic_sizes(builder, op, 1);
        names &["splat"];
    }
}

fn verify_indices(ir: &Ir, op: Op, tensor: Value, indices: &[Value]) -> Result {
    op.require(ir, tensor.ty(ir).rank(ir) == Some(indices.len()), "incorrect number of indices")
}

fn parse_from_elements(p: &mut Parser, state: &mut OpState) -> Result {
    let elements = p.operands()?;
    p.attr_dict(state)?;
    let ty = p.colon_type()?;
    state.add_operands(&p.resolve_all(&elements, ty.element_or_self(p.context()))?).add_results(&[ty]);
    Ok(())
}

fn print_from_elements(p: &mut Printer, ir: &Ir, op: FromElements) {
    p.text(" ").values(op.elements(ir)).attr_dict(op, &[]).text(" : ").type_of(op.result(ir));
}

fn verify_from_elements(ir: &Ir, op: FromElements) -> Result {
    let elements = op.elements(ir);
    let ty = op.result(ir).ty(ir);
    op.require(ir, ty.element_count(ir) == Some(elements.len() as i64), "expects one operand for each element")?;
    op.require(
        ir,
        elements.iter().all(|element| Some(element.ty(ir)) == ty.element(ir)),
        "expects operands of the element type",
    )
}

/// The row-major position of an element, if the indices are constants within a static shape.
fn linear_position(ir: &Ir, tensor: Value, indices: &[Value]) -> Option<usize> {
    let position = tensor.ty(ir).shape(ir)?.iter().zip(indices).try_fold(0_i64, |position, (size, index)| {
        let size = size.fixed()?;
        position.checked_mul(size)?.checked_add(index.constant_int(ir).filter(|index| (0..size).contains(index))?)
    });
    position?.try_into().ok()
}

/// The value that every element of `tensor` has, if the op that makes it says so.
fn uniform_element(ir: &Ir, tensor: Value) -> Option<Folded> {
    let op = tensor.defining_op(ir)?;
    if op.def(ir) == Splat::DEF {
        return Some(op.operands(ir)[0].into());
    }
    if let Some(model) = op.interface::<dyn SimplifiesUsers>(ir) {
        return model.uniform_element(ir, op).map(Folded::from);
    }
    Some(ir.scalar_attr(tensor.constant(ir)?.as_uniform(ir)?, tensor.ty(ir).element(ir)?).into())
}

fn are_same(ir: &Ir, ours: &[Value], theirs: &[Value]) -> bool {
    ours.iter().zip(theirs).all(|(&ours, &theirs)| Mixed::from(ours).folded(ir) == Mixed::from(theirs).folded(ir))
}

fn fold_extract(ir: &Ir, extract: Extract) -> Option<Folded> {
    let tensor = extract.tensor(ir);
    let indices = extract.indices(ir);
    if let Some(insert) = Insert::defining(ir, tensor) {
        return are_same(ir, insert.indices(ir), indices).then(|| insert.scalar(ir).into());
    }
    if let Some(element) = uniform_element(ir, tensor) {
        return Some(element);
    }
    let position = linear_position(ir, tensor, indices)?;
    if let Some(listed) = FromElements::defining(ir, tensor) {
        return Some(listed.elements(ir)[position].into());
    }
    let element = tensor.constant(ir)?.as_elements(ir)?.get(position)?;
    Some(ir.scalar_attr(element, extract.result(ir).ty(ir)).into())
}

/// Reads through a cast, or computes the one element of a generated tensor.
fn simplify_extract(builder: &mut Builder, extract: Extract) -> Option<Changed> {
    let tensor = extract.tensor(builder);
    if let Some(cast) = Cast::defining(builder, tensor) {
        let source = cast.source(builder);
        if !RankedTensor::accepts(builder, source.ty(builder)) {
            return None;
        }
        builder.set_operand(Use::new(*extract, 0), source);
        return Some(Changed);
    }

    let generate = Generate::defining(builder, tensor)?;
    let body = generate.body(builder);
    // Without a limit, the code could double at each step of a chain of generated tensors. It is tested before the
    // effects, which take a walk of the whole body.
    let is_too_large = tensor.single_use(builder).is_none() && body.walk(builder).nth(LARGEST_INLINED_BODY).is_some();
    if is_too_large || !generate.is_effect_free(builder) {
        return None;
    }
    let indices = extract.indices(builder).to_vec();
    let element = clone_body(builder, body, &indices);
    builder.replace(extract, &[element]);
    Some(Changed)
}

/// The most ops that are copied to compute one element of a generated tensor that has other uses.
const LARGEST_INLINED_BODY: usize = 32;

/// Writing the element that is there already changes nothing.
fn fold_insert(ir: &Ir, insert: Insert) -> Option<Folded> {
    let scalar = insert.scalar(ir);
    let dest = insert.dest(ir);
    let is_from_there = |read: Extract| read.tensor(ir) == dest && are_same(ir, read.indices(ir), insert.indices(ir));
    let is_everywhere =
        |uniform| uniform == Folded::Value(scalar) || Some(uniform) == scalar.constant(ir).map(Folded::from);
    let is_there = Extract::defining(ir, scalar).is_some_and(is_from_there)
        || uniform_element(ir, dest).is_some_and(is_everywhere);
    is_there.then(|| dest.into())
}

fn fold_from_elements(ir: &Ir, op: FromElements) -> Option<Folded> {
    let elements: Option<Vec<_>> = op.elements(ir).iter().map(|element| element.constant(ir)?.as_scalar(ir)).collect();
    Some(ir.dense_attr(op.result(ir).ty(ir), elements?)?.into())
}

fn fold_splat(ir: &Ir, splat: Splat) -> Option<Folded> {
    Some(ir.uniform_attr(splat.input(ir).constant(ir)?.as_scalar(ir)?, splat.result(ir).ty(ir))?.into())
}
