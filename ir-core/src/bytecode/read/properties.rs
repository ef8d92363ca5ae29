//! Decodes an op's properties.

use smallvec::SmallVec;

use super::cursor::{Cursor, Result};
use super::entries::Entries;
use crate::bytecode::format::version;
use crate::bytecode::layout::{declared_layout, with_sizes_as_attribute};
use crate::bytecode::{Field, PropertyLayouts};
use crate::ir::SEGMENT_SIZES;
use crate::{Attr, Context, OpDef, OpState, Type};

/// The lists of properties that the ops of `def` may have in a file of this version.
pub(super) fn layouts(cx: &Context, def: &OpDef, version: u64) -> Vec<Vec<Field>> {
    let layouts = match cx.registry().interface::<PropertyLayouts>(def) {
        Some(attached) => attached.0.iter().map(|layout| layout.to_vec()).collect(),
        None => vec![declared_layout(def)],
    };
    if version >= version::PACKED_SEGMENT_SIZES {
        return layouts;
    }
    layouts.iter().map(|layout| with_sizes_as_attribute(layout)).collect()
}

/// Sets the properties in `input` on `state`, by the first of `layouts` that takes all the bytes.
pub(super) fn read(entries: &mut Entries, input: Cursor, layouts: &[Vec<Field>], state: &mut OpState) -> Result {
    let name = state.def.name();
    let layout = layouts.iter().find(|layout| fits(layout, input));
    let layout =
        layout.ok_or_else(|| input.fault(format_args!("the properties of '{name}' are not those known here")))?;
    let mut input = input;
    for &field in layout {
        let (property, value) = match field {
            Field::Required(property) => (property, Some(entries.attr(&mut input)?)),
            Field::Optional(property) => (property, entries.optional_attr(&mut input)?),
            Field::Flag(property) => (property, input.bool()?.then_some(Attr::UNIT)),
            Field::SegmentSizes => (SEGMENT_SIZES, Some(segment_sizes(entries.cx, state.def, &mut input)?)),
            Field::LaterHint => {
                input.number()?;
                continue;
            }
            Field::Unsupported(property) => {
                let (_, is_there) = input.flagged()?;
                input.require(!is_there, format_args!("'{name}' has '{property}', which it cannot have in MLIR 22"))?;
                continue;
            }
        };
        if let Some(value) = value {
            state.set_attr(entries.cx, property, value);
        }
    }
    Ok(())
}

/// Whether `input` holds just what `layout` lists, whatever the numbers in it mean.
fn fits(layout: &[Field], mut input: Cursor) -> bool {
    let has_all = layout.iter().all(|field| match field {
        Field::Flag(_) => input.bool().is_ok(),
        Field::SegmentSizes => listed_sizes(&mut input).is_ok(),
        _ => !input.is_empty() && input.number().is_ok(),
    });
    has_all && input.is_empty()
}

fn segment_sizes(cx: &Context, def: &OpDef, input: &mut Cursor) -> Result<Attr> {
    let mut sizes = SmallVec::<[i64; 8]>::from_elem(0, def.operands.len());
    for (position, size) in listed_sizes(input)? {
        let position = input.entry_of(&sizes, position, "operand group")?;
        sizes[position] = i32::try_from(size).map_err(|_| input.fault("an operand group is too large"))?.into();
    }
    Ok(cx.dense_array_attr(Type::I32, &sizes))
}

/// Reads a list of sizes, as positions with their sizes. A sparse list packs each position below its size.
fn listed_sizes(input: &mut Cursor) -> Result<SmallVec<[(u64, u64); 8]>> {
    const MAX_POSITION_BITS: u64 = 8;
    const MAX_GROUPS: u64 = 1 << MAX_POSITION_BITS;
    let (count, is_sparse) = input.flagged()?;
    input.require(count <= MAX_GROUPS, "there are too many operand groups")?;
    if !is_sparse || count == 0 {
        return (0..count).map(|position| Ok((position, input.number()?))).collect();
    }
    let bits = input.number()?;
    input.require(bits <= MAX_POSITION_BITS, "there are too many operand groups")?;
    (0..count).map(|_| input.number().map(|packed| (packed % (1 << bits), packed >> bits))).collect()
}
