//! Transfers that run beside the program.
//!
//! As in MLIR, the operands are one flat list that the maps divide, and the maps are discardable attributes.

use tessir_ir_core::define::*;
use tessir_ir_core::{Brackets, Changed, Ir, Op, OpState, Operand, Parser, Printer, Result, Type, Value};

use super::AppliedMap;
use super::access::{print_element, verify_element};
use super::syntax::parse_memref_type;

op! {
    list OPS;

    /// Starts to copy elements from one memref to another; an element of a third, the tag, stands for the transfer.
    DmaStart = "affine.dma_start" {
        operands { parts: Variadic<Any> }
        traits [Observable, AffineOperands]
        effects [Reads(parts), Writes(parts)]
        parse |p, state| parse(p, state, START_MAPS);
        print |p, ir, op| print(p, ir, op, START_MAPS);
        verify |ir, op| verify(ir, op, START_MAPS, &[1, 3]);
        canonicalize |builder, op| canonicalize(builder, op, START_MAPS);
    }

    /// Waits for the transfer that a tag stands for.
    DmaWait = "affine.dma_wait" {
        operands { parts: Variadic<Any> }
        traits [Observable, AffineOperands]
        effects [Reads(parts), Writes(parts)]
        parse |p, state| parse(p, state, WAIT_MAPS);
        print |p, ir, op| print(p, ir, op, WAIT_MAPS);
        verify |ir, op| verify(ir, op, WAIT_MAPS, &[1]);
        canonicalize |builder, op| canonicalize(builder, op, WAIT_MAPS);
    }
}

const START_MAPS: &[&str] = &["src_map", "dst_map", "tag_map"];
const WAIT_MAPS: &[&str] = &["tag_map"];

/// A memref with subscripts.
type Element = (Value, AppliedMap);

impl DmaStart {
    /// The source, the destination and the tag, each with its subscripts; then the number of elements, and the stride
    /// and the number of elements per stride if the transfer is strided.
    pub fn elements_and_counts(self, ir: &Ir) -> (Vec<Element>, &[Value]) {
        split(ir, *self, START_MAPS).unwrap_or_default()
    }
}

impl DmaWait {
    /// The tag with its subscripts; then the number of elements.
    pub fn elements_and_counts(self, ir: &Ir) -> (Vec<Element>, &[Value]) {
        split(ir, *self, WAIT_MAPS).unwrap_or_default()
    }
}

/// An element for each of `maps`, and the operands after them.
fn split<'a>(ir: &'a Ir, op: Op, maps: &[&str]) -> Option<(Vec<Element>, &'a [Value])> {
    let mut rest = op.operands(ir);
    let take_element = |name: &&str| {
        let map = op.attr(ir, name)?.as_affine_map(ir)?;
        let (&memref, indices) = rest.split_off(..=map.input_count(ir))?.split_first()?;
        Some((memref, AppliedMap::new(map, indices)))
    };
    let elements = maps.iter().map(take_element).collect::<Option<_>>()?;
    Some((elements, rest))
}

fn parse(p: &mut Parser<'_>, state: &mut OpState, maps: &[&str]) -> Result {
    let mut elements: Vec<(Operand, Vec<Value>)> = Vec::new();
    for name in maps {
        let memref = p.operand()?;
        let (map, indices) = p.affine_exprs_of_values(Brackets::Square)?;
        state.set_attr(p.context(), name, map.into());
        elements.push((memref, indices));
        p.expect(",")?;
    }
    let counts = p.operands()?;
    p.expect(":")?;
    let types: Vec<_> = p.separated(parse_memref_type)?;
    if types.len() != maps.len() {
        return Err(p.op_error(format_args!("expected {} types", maps.len())));
    }
    let mut operands = Vec::new();
    for ((memref, indices), ty) in elements.into_iter().zip(types) {
        operands.push(p.resolve(memref, ty)?);
        operands.extend(indices);
    }
    operands.extend(p.resolve_all(&counts, Type::INDEX)?);
    state.add_operands(&operands);
    Ok(())
}

fn print(p: &mut Printer<'_>, ir: &Ir, op: Op, maps: &[&str]) {
    let (elements, counts) = split(ir, op, maps).unwrap_or_default();
    for (memref, subscripts) in &elements {
        print_element(p.text(" "), *memref, subscripts.map(), subscripts.operands());
        p.text(",");
    }
    p.text(" ").values(counts).text(" : ").separated(&elements, |p, &(memref, _)| p.type_of(memref));
}

fn verify(ir: &Ir, op: Op, maps: &[&str], allowed_counts: &[usize]) -> Result {
    let parts = split(ir, op, maps).filter(|(_, counts)| allowed_counts.contains(&counts.len()));
    let (elements, counts) = parts.ok_or_else(|| op.error(ir, "incorrect number of operands for its affine maps"))?;
    op.require(ir, counts.iter().all(|count| count.ty(ir) == Type::INDEX), "expected counts of index type")?;
    elements.iter().try_for_each(|(memref, subscripts)| {
        op.require(ir, memref.ty(ir).is_memref(ir), "expected each subscripted operand to be of memref type")?;
        verify_element(ir, op, *memref, subscripts.map(), subscripts.operands())
    })
}

fn canonicalize(ir: &mut Ir, op: Op, maps: &[&str]) -> Option<Changed> {
    let (elements, counts) = split(ir, op, maps)?;
    let simpler: Vec<_> = elements.iter().map(|(memref, subscripts)| (*memref, subscripts.composed(ir))).collect();
    if simpler == elements {
        return None;
    }
    let subscripted = simpler.iter().flat_map(|(memref, subscripts)| [memref].into_iter().chain(subscripts.operands()));
    let operands: Vec<_> = subscripted.chain(counts).copied().collect();
    ir.set_operands(op, &operands);
    for (name, (_, subscripts)) in maps.iter().zip(&simpler) {
        ir.set_attr(op, name, Some(subscripts.map().into()));
    }
    Some(Changed)
}
