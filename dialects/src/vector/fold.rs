//! Folders and canonical rewrites.

use tessir_ir_core::{Attr, Builder, Changed, Extent, Folded, Ir, Op, Type};

use super::{Broadcast, Extract, Insert, sizes};
use crate::geometry::flat_position;

/// `attr`, if it is a number or a splat, as a constant of type `ty`.
fn uniform(ir: &Ir, attr: Option<Attr>, ty: Type) -> Option<Folded> {
    ir.uniform_attr(attr?.as_uniform(ir)?, ty).map(Folded::from)
}

pub(super) fn broadcast(ir: &Ir, broadcast: Broadcast) -> Option<Folded> {
    let source = broadcast.source(ir);
    let ty = broadcast.result(ir).ty(ir);
    if source.ty(ir) == ty { Some(source.into()) } else { uniform(ir, source.constant(ir), ty) }
}

pub(super) fn merge_broadcasts(builder: &mut Builder, outer: Broadcast) -> Option<Changed> {
    let source = Broadcast::defining(builder, outer.source(builder)).filter(|&inner| inner != outer)?.source(builder);
    builder.set_operands(outer, &[source]);
    Some(Changed)
}

pub(super) fn extract(ir: &Ir, extract: Extract) -> Option<Folded> {
    let source = extract.source(ir);
    let ty = extract.result(ir).ty(ir);
    if source.ty(ir) == ty {
        return Some(source.into());
    }
    if let Some(broadcast) = Broadcast::defining(ir, source) {
        // This counts only if it has the result's type, which `Op::fold` tests.
        return Some(broadcast.source(ir).into());
    }
    if let Some(insert) = Insert::defining(ir, source) {
        let is_same_place = insert.static_position(ir) == extract.static_position(ir)
            && insert.dynamic_position(ir) == extract.dynamic_position(ir);
        return is_same_place.then(|| insert.value(ir).into());
    }
    uniform(ir, source.constant(ir), ty).or_else(|| constant_part(ir, extract).map(Folded::from))
}

/// What `extract` takes from a constant, if its position is static and not poison.
fn constant_part(ir: &Ir, extract: Extract) -> Option<Attr> {
    let source = extract.source(ir);
    let elements = source.constant(ir)?.as_elements(ir)?;
    let position = extract.static_position(ir);
    // The marker of a dynamic index is negative too.
    if position.iter().any(|&index| index < 0) {
        return None;
    }
    let part = flat_position(position, &sizes(ir, source.ty(ir))) as usize;
    let ty = extract.result(ir).ty(ir);
    match ty.element_count(ir).map(|count| count as usize) {
        Some(count) => ir.dense_attr(ty, (0..count).map_while(|index| elements.get(part * count + index))),
        None => elements.attr_at(part),
    }
}

/// Folds an insertion that replaces the whole vector.
pub(super) fn insert(ir: &Ir, insert: Insert) -> Option<Folded> {
    (insert.value(ir).ty(ir) == insert.dest(ir).ty(ir)).then(|| insert.value(ir).into())
}

/// Moves the constant operands of an extraction's or insertion's position, if they are in bounds, into its attribute.
pub(super) fn fix_position(builder: &mut Builder, op: Op) -> Option<Changed> {
    let (vector, entries, operands) = if let Some(extract) = Extract::cast(builder, op) {
        (extract.source(builder), extract.static_position(builder), extract.dynamic_position(builder))
    } else {
        let insert = Insert::cast(builder, op)?;
        (insert.dest(builder), insert.static_position(builder), insert.dynamic_position(builder))
    };
    let mut entries = entries.to_vec();
    let mut kept = Vec::new();
    let dynamic =
        entries.iter_mut().zip(vector.ty(builder).shape(builder)?).filter(|(it, _)| Extent::new(**it).is_dynamic());
    for ((entry, size), &operand) in dynamic.zip(operands) {
        match operand.constant_int(builder).filter(|index| (0..size.raw()).contains(index)) {
            Some(index) => *entry = index,
            None => kept.push(operand),
        }
    }
    if kept.len() == operands.len() {
        return None;
    }
    let position = builder.dense_array_attr(Type::I64, &entries);
    builder.set_operand_group(op, "dynamic_position", &kept);
    builder.set_attr(op, "static_position", position);
    Some(Changed)
}
