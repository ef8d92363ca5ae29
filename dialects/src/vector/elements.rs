//! Ops between vectors and the numbers or bits that they are made of.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Folded, Ir, OpState, Parser, Printer, Result, Type};

use super::Broadcast;
use super::types::{FixedVector, dimensions, row_bits};

type_constraints! {
    IndexRow "vector of index values of rank 1"
        where |cx, ty| ty.is_vector(cx) && ty.rank(cx) == Some(1) && ty.element(cx) == Some(Type::INDEX);
}

op! {
    list OPS;

    /// The vector of these numbers, in row-major order.
    FromElements = "vector.from_elements" {
        operands { elements: Variadic<Any> = element_of(result) }
        results { result: FixedVector }
        traits [Pure]
        syntax "$elements attr-dict `:` type($result)";
        verify verify_from_elements;
        fold fold_from_elements;
        canonicalize broadcast_equal_elements;
    }

    /// The numbers of a vector, in row-major order.
    ToElements = "vector.to_elements" {
        operands { source: AnyVector }
        results { elements: Variadic<Any> }
        traits [Pure]
        parse parse_to_elements;
        print print_to_elements;
        verify verify_to_elements;
        canonicalize forward_elements;
    }

    /// The indices 0, 1, 2 and so on.
    Step = "vector.step" {
        results { result: IndexRow }
        traits [Pure]
        syntax "attr-dict `:` type($result)";
    }

    /// The factor in the sizes of scalable dimensions. It is 1 on every target.
    VScale = "vector.vscale" {
        results { result: Index = _ }
        traits [Pure]
        syntax "attr-dict";
        names &["vscale"];
    }

    /// Reads the bits of each row as elements of another type. The first element has the lowest bits.
    BitCast = "vector.bitcast" {
        operands { source: AnyVector }
        results { result: AnyVector }
        traits [Pure]
        syntax "$source attr-dict `:` type($source) `to` type($result)";
        verify verify_bitcast;
        fold fold_bitcast;
    }
}

/// The most results that `vector.to_elements` is read with. Its text does not grow with them.
const MAX_ELEMENTS: i64 = 1 << 20;

fn parse_to_elements(p: &mut Parser, state: &mut OpState) -> Result {
    let source = p.operand()?;
    p.attr_dict(state)?;
    let ty = p.colon_type()?;
    let cx = p.context();
    let Some(count @ ..=MAX_ELEMENTS) = ty.element_count(cx) else {
        return Err(p.op_error(format_args!("requires a vector of at most {MAX_ELEMENTS} elements")));
    };
    state.add_operands(&[p.resolve(source, ty)?]).add_results(&vec![ty.element_or_self(cx); count as usize]);
    Ok(())
}

fn print_to_elements(p: &mut Printer, ir: &Ir, op: ToElements) {
    p.text(" ").value(op.source(ir)).attr_dict(op, &[]).text(" : ").type_of(op.source(ir));
}

fn verify_from_elements(ir: &Ir, op: FromElements) -> Result {
    let is_complete = op.result(ir).ty(ir).element_count(ir) == Some(op.elements(ir).len() as i64);
    op.require(ir, is_complete, "requires one operand per element")
}

fn verify_to_elements(ir: &Ir, op: ToElements) -> Result {
    let ty = op.source(ir).ty(ir);
    let elements = op.elements(ir);
    op.require(ir, ty.element_count(ir) == Some(elements.len() as i64), "requires one result per element")?;
    op.require(ir, elements.iter().all(|element| Some(element.ty(ir)) == ty.element(ir)), "requires one element type")
}

fn verify_bitcast(ir: &Ir, op: BitCast) -> Result {
    let source = op.source(ir).ty(ir);
    let result = op.result(ir).ty(ir);
    let from = dimensions(ir, source);
    let to = dimensions(ir, result);
    op.require(ir, from.len() == to.len(), "requires one rank")?;
    op.require(ir, from.iter().rev().skip(1).eq(to.iter().rev().skip(1)), "may only change the last dimension")?;
    op.require(ir, row_bits(ir, source) == row_bits(ir, result), "requires rows of equal bit width")
}

fn fold_from_elements(ir: &Ir, op: FromElements) -> Option<Folded> {
    let ty = op.result(ir).ty(ir);
    let elements = op.elements(ir);
    if let Some(split) = ToElements::defining(ir, elements[0]) {
        let is_inverse = split.elements(ir) == elements && split.source(ir).ty(ir) == ty;
        return is_inverse.then(|| split.source(ir).into());
    }
    let numbers: Option<Vec<_>> = elements.iter().map(|element| element.constant(ir)?.as_scalar(ir)).collect();
    ir.dense_attr(ty, numbers?).map(Folded::from)
}

fn broadcast_equal_elements(b: &mut Builder, op: FromElements) -> Option<Changed> {
    let (&first, others) = op.elements(b).split_first()?;
    if others.iter().any(|&other| other != first) {
        return None;
    }
    let ty = op.result(b).ty(b);
    let broadcast = Broadcast::build(b, first, ty);
    b.replace_with_op(op, broadcast);
    Some(Changed)
}

fn forward_elements(b: &mut Builder, op: ToElements) -> Option<Changed> {
    let elements = FromElements::defining(b, op.source(b))?.elements(b).to_vec();
    b.replace(op, &elements);
    Some(Changed)
}

fn fold_bitcast(ir: &Ir, op: BitCast) -> Option<Folded> {
    let source = op.source(ir);
    let earlier = BitCast::defining(ir, source).map(|cast| cast.source(ir));
    [Some(source), earlier].into_iter().flatten().find(|value| value.ty(ir) == op.result(ir).ty(ir)).map(Folded::from)
}
