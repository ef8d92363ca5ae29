//! Folders and canonical rewrites.

use tessir_ir_core::{Attr, Builder, Changed, Extent, Folded, Ir, Op, Type};

use super::{Broadcast, Extract, Insert};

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
    let position = extract.static_position(ir);
    let repeated = Broadcast::defining(ir, source).map(|broadcast| broadcast.source(ir));
    let is_same_place =
        |it: &Insert| it.static_position(ir) == position && it.dynamic_position(ir) == extract.dynamic_position(ir);
    let inserted = Insert::defining(ir, source).filter(is_same_place).map(|insert| insert.value(ir));
    let value = [Some(source), repeated, inserted].into_iter().flatten().find(|value| value.ty(ir) == ty);
    value.map(Folded::from).or_else(|| uniform(ir, source.constant(ir), ty)).or_else(|| constant_part(ir, extract))
}

fn constant_part(ir: &Ir, extract: Extract) -> Option<Folded> {
    let source = extract.source(ir);
    let ty = extract.result(ir).ty(ir);
    let elements = source.constant(ir)?.as_elements(ir)?;
    let mut position = extract.static_position(ir).iter().zip(source.ty(ir).shape(ir)?);
    let row = position.try_fold(0, |row, (&index, size)| (index >= 0).then(|| row * size.raw() + index))? as usize;
    match ty.element_count(ir).map(|count| count as usize) {
        Some(count) => ir.dense_attr(ty, (0..count).map_while(|index| elements.get(row * count + index))),
        None => elements.attr_at(row),
    }
    .map(Folded::from)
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
