//! Checks sparse constants.

use crate::{Attr, Context, Type};

/// Why these indices and values make no sparse constant of type `ty`, if they do not.
pub(crate) fn sparse_fault(cx: &Context, ty: Type, indices: Attr, values: Attr) -> Option<String> {
    let shape = ty.shape(cx)?;
    let index_shape = indices.ty(cx)?.shape(cx)?;
    let value_shape = values.ty(cx)?.shape(cx)?;
    match (index_shape, value_shape) {
        ([rows, rank], [count]) if rows == count && rank.raw() == shape.len() as i64 => {}
        ([rows], [count]) if rows == count && shape.len() == 1 => {}
        (_, [_]) => {
            let [shape, indices, values] = [shape, index_shape, value_shape].map(list_text);
            return Some(format!(
                "expected shape ({shape}); inferred shape of indices literal ({indices}); \
                     inferred shape of values literal ({values})"
            ));
        }
        _ => return Some("expected 1-d tensor for sparse element values".into()),
    }
    let coordinates: Vec<_> = indices.as_elements(cx)?.iter().filter_map(|at| at.as_int()?.to_i64()).collect();
    let is_outside = |index: &[i64]| index.iter().zip(shape).any(|(at, size)| !(0..size.raw()).contains(at));
    let (position, index) = coordinates.chunks(shape.len().max(1)).enumerate().find(|(_, index)| is_outside(index))?;
    Some(format!(
        "sparse index #{position} is not contained within the value shape, with index={}, and type={}",
        list_text(index),
        ty.to_text(cx)
    ))
}

/// `[1, 2]`.
pub(crate) fn list_text(items: &[impl ToString]) -> String {
    format!("[{}]", items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}
