//! Turns a `tensor.concat` or `tensor.pad` into insertions, so that its pieces can be computed where they are to go.
//!
//! ```mlir
//! %whole = tensor.concat dim(0) %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
//! ```
//!
//! This becomes a `tensor.empty` of the whole and a `tensor.insert_slice` for each piece. The whole is made before the
//! first op that starts to compute a piece, as that op is to get a slice of it.

use hashbrown::HashSet;
use tessir_dialects::shaped::{Mixed, SizeResolver, Slice};
use tessir_dialects::tensor::{Concat, Empty, InsertSlice, Pad};
use tessir_ir_core::{Builder, Extent, InsertPoint, Ir, Op, Value};

use super::empty_starts::{Search, empty_starts};
use crate::lower::convert_pad;

/// Splits each concatenation with a piece that starts from a `tensor.empty`, if all sizes are known by then.
pub(super) fn split_concats(ir: &mut Ir, root: Op) {
    let concats: Vec<Concat> = root.walk(ir).filter_map(|op| Concat::cast(ir, op)).collect();
    let mut resolver = SizeResolver::default();
    let mut visited = HashSet::new();
    for concat in concats {
        let producers = first_producers(ir, *concat, &mut visited);
        if producers.is_empty() {
            continue;
        }
        let rank = concat.result(ir).ty(ir).rank(ir).unwrap_or(0);
        let pieces = concat.inputs(ir).to_vec();
        let sizes_of = |&piece: &Value| (0..rank).map(|dimension| resolver.size(ir, piece, dimension)).collect();
        let sizes: Vec<Vec<Mixed>> = pieces.iter().map(sizes_of).collect();

        let definitions = sizes.iter().flatten().filter_map(|size| size.as_dynamic()?.defining_op(ir));
        let last_size = definitions.filter(|op| op.block(ir) == concat.block(ir)).map(|op| op.order(ir)).max();
        let late_enough = producers.into_iter().filter(|producer| Some(producer.order(ir)) > last_size);
        if let Some(producer) = late_enough.min_by_key(|producer| producer.order(ir)) {
            split(&mut Builder::before(ir, concat), concat, sizes, InsertPoint::Before(producer));
        }
    }
}

/// Splits each padding of static sizes whose source starts from a `tensor.empty`, if its value is known by then.
pub(super) fn split_pads(ir: &mut Ir, root: Op) {
    let pads: Vec<Pad> = root.walk(ir).filter_map(|op| Pad::cast(ir, op)).collect();
    let mut visited = HashSet::new();
    for pad in pads {
        let is_static = pad.operands(ir).len() == 1 && pad.source(ir).ty(ir).has_static_shape(ir);
        if !is_static || pad.may_cut(ir) {
            continue;
        }
        let Some(value) = pad.uniform_value(ir) else { continue };
        let Some(first) = first_producers(ir, *pad, &mut visited).into_iter().min_by_key(|it| it.order(ir)) else {
            continue;
        };
        let is_late = value.defining_op(ir).is_some_and(|op| op.block(ir) == pad.block(ir) && !op.is_before(ir, first));
        if !is_late {
            convert_pad(&mut Builder::before(ir, pad), pad, InsertPoint::Before(first));
        }
    }
}

/// The ops in the block of `whole` that start to compute one of its operands, or that hold such a start.
fn first_producers(ir: &Ir, whole: Op, visited: &mut HashSet<Value>) -> Vec<Op> {
    let search = Search { allows_other_uses: true, is_contiguous: false };
    let starts = whole.operand_uses(ir).flat_map(|piece| empty_starts(ir, piece, search, visited));
    let producers = starts.filter_map(|start| start.operand.user().ancestor_in(ir, whole.block(ir)?));
    producers.filter(|&producer| producer != whole).collect()
}

/// Replaces `concat`, whose pieces have `sizes`. The whole and the offsets into it are made at `early`.
fn split(builder: &mut Builder, concat: Concat, sizes: Vec<Vec<Mixed>>, early: InsertPoint) {
    let axis = concat.dimension(builder);
    let pieces = concat.inputs(builder).to_vec();
    let mut whole_sizes = sizes[0].clone();
    whole_sizes[axis] = Mixed::Static(0);
    let mut slices = Vec::new();
    let ahead = &mut builder.at(early);
    for (&piece, sizes) in pieces.iter().zip(sizes) {
        let mut offsets = vec![Mixed::Static(0); sizes.len()];
        offsets[axis] = whole_sizes[axis];
        whole_sizes[axis] = whole_sizes[axis].add(ahead, sizes[axis]);
        slices.push(Slice::contiguous(offsets, spelled_for(ahead, piece, sizes)));
    }
    let result = concat.result(ahead);
    let ty = result.ty(ahead);
    let dynamic_sizes = Mixed::operands(&spelled_for(ahead, result, whole_sizes));
    let mut whole = Empty::build(ahead, &dynamic_sizes, ty).result(ahead);

    for (piece, slice) in pieces.into_iter().zip(slices) {
        // No slice may start at the end of a dimension, but a piece that does has no elements.
        if slice.is_in_bounds(ty.shape(builder).unwrap_or_default()) {
            whole = InsertSlice::create(builder, piece, whole, &slice).result(builder);
        }
    }
    builder.replace(concat, &[whole]);
}

/// The `sizes` of `tensor`, static exactly where its type has them.
fn spelled_for(builder: &mut Builder, tensor: Value, sizes: Vec<Mixed>) -> Vec<Mixed> {
    let shape = tensor.ty(builder).shape(builder).unwrap_or_default().to_vec();
    let spell = |(size, stated): (Mixed, Extent)| match stated.fixed() {
        Some(fixed) => Mixed::Static(fixed),
        None => Mixed::Dynamic(size.to_value(builder)),
    };
    sizes.into_iter().zip(shape).map(spell).collect()
}
