//! How an op's properties lie in bytecode.
//!
//! MLIR writes them one after another, without their names, so a reader must know each op's list.

use crate::OpDef;
use crate::define::Presence;
use crate::ir::SEGMENT_SIZES;

/// One property in bytecode, by the name of its attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// An attribute that is always there.
    Required(&'static str),
    /// An attribute that may be absent.
    Optional(&'static str),
    /// A byte that says whether a unit attribute is there. MLIR does not hold it as an attribute.
    Flag(&'static str),
    /// The sizes of the operand groups.
    SegmentSizes,
    /// An optional attribute of a later MLIR that only permits optimisations. It is dropped.
    LaterHint,
    /// An optional attribute of a later MLIR that changes what the op computes. An op that has it is refused.
    Unsupported(&'static str),
}

/// The lists of properties that an op has in bytecode: MLIR 22's first, then those of later versions.
///
/// An op has its declared attributes sorted by name, and then the sizes of its operand groups. For one that differs,
/// give this to [`Registry::attach`](crate::Registry::attach). A reader takes the first list that fits the bytes, so
/// the lists must differ in length.
#[derive(Debug)]
pub struct PropertyLayouts(pub &'static [&'static [Field]]);

/// The list that an op's declaration implies.
pub(super) fn declared_layout(def: &OpDef) -> Vec<Field> {
    let mut attributes = def.attributes.to_vec();
    attributes.sort_unstable_by_key(|attribute| attribute.name);
    let fields = attributes.iter().map(|attribute| match attribute.presence {
        Presence::Required => Field::Required(attribute.name),
        _ => Field::Optional(attribute.name),
    });
    fields.chain((def.stored_group_count() > 0).then_some(Field::SegmentSizes)).collect()
}

/// `layout` as it is in version 5, where the sizes of the operand groups are an attribute like any other.
pub(super) fn with_sizes_as_attribute(layout: &[Field]) -> Vec<Field> {
    let mut fields = layout.to_vec();
    if fields.pop_if(|last| *last == Field::SegmentSizes).is_some() {
        let is_later = |field: &Field| match *field {
            Field::Required(name) | Field::Optional(name) => name > SEGMENT_SIZES,
            _ => false,
        };
        let position = fields.iter().position(is_later).unwrap_or(fields.len());
        fields.insert(position, Field::Required(SEGMENT_SIZES));
    }
    fields
}
