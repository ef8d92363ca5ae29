//! Computes what a time step inserts into a grid where it is to go, in place of copying it there.
//!
//! ```text
//! part = f(..) into empty                   part = f(..) into grid[1:-1]
//! next = insert part into grid[1:-1]   =>   next = insert part into grid[1:-1]
//! ```
//!
//! If `f` or a later op still reads the old grid, the part goes into another grid, which gets the old one's boundary.

use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::tensor::{self, ExtractSlice, InsertSlice};
use tessir_ir_core::{Builder, Ir, Use, Value};

use super::carried::{Carried, FreshResult, readers};
use super::destinations::is_earlier_state;
use super::sizes::Sizes;

/// The widest boundary that is copied in place of the interior.
const MAX_MARGIN: i64 = 8;

/// How many elements lie before a slice and after it, in one dimension.
pub(super) type Margins = [i64; 2];

pub(super) fn is_thin(margins: &Margins) -> bool {
    margins.iter().all(|margin| (0..=MAX_MARGIN).contains(margin))
}

/// Gives the op that computes the source of `insert` its destination, if that saves the copy.
pub(super) fn compute_in_place(ir: &mut Ir, insert: InsertSlice, carried: &[Carried], sizes: &Sizes) -> Option<()> {
    let grid = insert.dest(ir);
    let part = FreshResult::of(ir, insert.source(ir)).filter(|part| part.op.block(ir) == insert.block(ir))?;
    if let Some(old) = last_read_slice(ir, part, insert, grid) {
        part.redirect(ir, old);
        return Some(());
    }

    let is_at_hand = |value: &Value| {
        value.defining_op(ir).is_none_or(|op| op.block(ir) != insert.block(ir) || op.is_before(ir, *part.op))
    };
    if !insert.operands(ir)[1..].iter().all(is_at_hand) {
        return None;
    }
    let margins = margins(ir, insert, sizes)?;
    let others: Vec<Use> = readers(ir, grid)?.into_iter().filter(|reader| reader.user() != *insert).collect();
    if others.iter().all(|&reader| part.follows(ir, reader)) {
        let old = slice_before(ir, part, insert, grid);
        part.redirect(ir, old);
        return Some(());
    }
    // `alternate-loop-buffers` copies the boundary of such a grid only once.
    let is_whole_step = carried.iter().any(|it| it.current == grid && it.next.value(ir) == insert.result(ir));
    let is_earlier = |reader: &Use| reader.user().block(ir) == insert.block(ir) && reader.user().is_before(ir, *insert);
    if is_whole_step && others.iter().all(is_earlier) {
        return None;
    }

    // The old grid is still needed, so the new one is another tensor, which gets its boundary.
    let dropped = carried.iter().filter(|it| is_earlier_state(ir, **it) && sizes.are_alike(ir, it.current, grid));
    let reused = dropped.into_iter().find_map(|it| Some((it.current, last_read_slice(ir, part, insert, it.current)?)));
    let (base, interior) = reused.unwrap_or_else(|| {
        let builder = &mut Builder::before(ir, *part.op);
        let shape = tensor::sizes(builder, grid);
        let element = grid.ty(builder).element_or_self(builder);
        let empty = tensor::Empty::create(builder, &shape, element).result(builder);
        let empty = tensor::cast(builder, empty, grid.ty(builder));
        (empty, slice_before(ir, part, insert, empty))
    });
    part.redirect(ir, interior);
    ir.set_operand(Use::new(*insert, 1), base);
    copy_boundary(ir, grid, insert, &margins);
    Some(())
}

/// The input of `part` that is the inserted slice of `grid`, if nothing but `insert` reads `grid` otherwise from then on.
fn last_read_slice(ir: &Ir, part: FreshResult, insert: InsertSlice, grid: Value) -> Option<Value> {
    let is_own_slice = |&input: &Value| {
        let slice = ExtractSlice::defining(ir, input).filter(|slice| slice.source(ir) == grid);
        slice.is_some_and(|it| it.slice(ir).equals(ir, &insert.slice(ir))) && input.ty(ir) == insert.source(ir).ty(ir)
    };
    let old = part.op.inputs(ir).iter().copied().find(is_own_slice)?;
    let is_harmless = |reader: Use| {
        let is_in_step = reader.value(ir) == old && part.reads_in_step(ir, reader);
        is_in_step || part.follows(ir, reader) || reader == Use::new(*insert, 1)
    };
    readers(ir, grid)?.into_iter().all(is_harmless).then_some(old)
}

/// The inserted slice of `grid`, taken before `part`.
fn slice_before(ir: &mut Ir, part: FreshResult, insert: InsertSlice, grid: Value) -> Value {
    let slice = insert.slice(ir);
    let ty = insert.source(ir).ty(ir);
    ExtractSlice::create_typed(&mut Builder::before(ir, *part.op), grid, &slice, ty).result(ir)
}

/// The margins in each dimension, if `insert` leaves only a thin boundary. That also shows that it is in bounds.
fn margins(ir: &Ir, insert: InsertSlice, sizes: &Sizes) -> Option<Vec<Margins>> {
    let slice = insert.slice(ir);
    let in_dimension = |dimension: usize| {
        let before = slice.offsets[dimension].constant(ir)?;
        let after = sizes.excess(ir, (insert.dest(ir), dimension), slice.sizes[dimension])?.checked_sub(before)?;
        (is_thin(&[before, after]) && slice.strides[dimension].constant(ir) == Some(1)).then_some([before, after])
    };
    let margins: Vec<Margins> = (0..slice.sizes.len()).map(in_dimension).collect::<Option<_>>()?;
    let is_short =
        |(size, [before, after]): (&Mixed, &Margins)| size.constant(ir).is_some_and(|it| it <= before + after);
    (!slice.sizes.iter().zip(&margins).any(is_short)).then_some(margins)
}

/// Follows `insert` with copies of the slabs of `grid` that lie around its slice.
fn copy_boundary(ir: &mut Ir, grid: Value, insert: InsertSlice, margins: &[Margins]) {
    let users: Vec<Use> = insert.result(ir).uses(ir).collect();
    let interior = insert.slice(ir);
    let mut result = insert.result(ir);
    let builder = &mut Builder::after(ir, insert);
    let shape = tensor::sizes(builder, grid);
    for slab in boundary(builder, shape, &interior, margins) {
        let elements = ExtractSlice::create(builder, grid, &slab).result(builder);
        result = InsertSlice::create(builder, elements, result, &slab).result(builder);
    }
    users.into_iter().for_each(|user| ir.set_operand(user, result));
}

/// Slabs that do not overlap, and that make up a grid of `shape` together with its `interior`.
pub(super) fn boundary(builder: &mut Builder, shape: Vec<Mixed>, interior: &Slice, margins: &[Margins]) -> Vec<Slice> {
    let mut slabs = Vec::new();
    let mut rest = Slice::contiguous(vec![Mixed::Static(0); margins.len()], shape);
    for (dimension, &[before, after]) in margins.iter().enumerate() {
        let end = interior.sizes[dimension].add(builder, Mixed::Static(before));
        for (offset, width) in [(Mixed::Static(0), before), (end, after)].into_iter().filter(|&(_, width)| width > 0) {
            let mut slab = rest.clone();
            slab.offsets[dimension] = offset;
            slab.sizes[dimension] = Mixed::Static(width);
            slabs.push(slab);
        }
        rest.offsets[dimension] = interior.offsets[dimension];
        rest.sizes[dimension] = interior.sizes[dimension];
    }
    slabs
}
