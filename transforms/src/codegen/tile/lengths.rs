//! Chooses how long the tiles of a group are along each axis.
//!
//! A *row* is one point of the axes. A tile should have few rows, to stay in the cache. But each tile of a product
//! reads the operand that all rows share, so a product wants enough rows to make up for that.

use tessir_ir_core::Context;

use super::axis_size;
use crate::codegen::graph::{Graph, LoopKind};
use crate::codegen::group::{AMPLE_ROWS, Member, shared_bytes};
use crate::codegen::tuning::Tuning;

/// About how many bytes stages without products touch for each of their points.
const BYTES_PER_POINT: f64 = 16.0;
/// A product with less than this share of a group's time has no say in the size of the tiles.
const MINOR_SHARE: f64 = 0.1;

/// The length of a tile along each axis. Inner axes are taken whole until the tile has the rows that it wants.
pub(super) fn tile_lengths(cx: &Context, graph: &Graph, members: &[Member], tuning: &Tuning) -> Vec<i64> {
    let products: Vec<_> = members.iter().filter_map(|member| Some((member, member.stage.product_rows()?))).collect();
    let group_cycles: f64 = members.iter().map(|member| member.stage.schedule.cycles).sum();
    let wishes = products.iter().map(|(member, rows)| rows_for_product(cx, graph, member, rows, group_cycles, tuning));
    let mut wanted_rows = wishes.reduce(f64::max).unwrap_or_else(|| rows_in_first_cache(graph, members, tuning));
    let register_rows = products.iter().map(|(member, _)| member.stage.tile_rows()).max().unwrap_or(1);

    let axis_count = members[0].axes.len();
    let mut lengths = vec![1; axis_count];
    for (axis, length) in lengths.iter_mut().enumerate().rev() {
        let size = axis_size(members, axis).fixed();
        // Along the batch of a product, a longer tile would reuse nothing.
        let is_batch = products.iter().any(|(member, rows)| !rows.contains(&member.axes[axis]));
        if !is_batch {
            let multiple = if axis + 1 == axis_count { register_rows } else { 1 };
            *length = even_length(size, wanted_rows.max(1.0), multiple);
            wanted_rows /= *length as f64;
        }
        if let Some(size) = size {
            let least_for_parts = (size - 1) / tuning.parts + 1;
            *length = (*length).max(least_for_parts);
        }
    }
    lengths
}

/// How many points of the axes a product wants in a tile. `row_loops` are the loops that share its packed operand.
fn rows_for_product(
    cx: &Context,
    graph: &Graph,
    Member { stage, axes }: &Member,
    row_loops: &[usize],
    group_cycles: f64,
    tuning: &Tuning,
) -> f64 {
    let rows = if stage.schedule.cycles / group_cycles < MINOR_SHARE {
        1.0
    } else if shared_bytes(cx, graph, stage, axes) <= tuning.l1_bytes() / 2.0 {
        2.0 * stage.tile_rows() as f64
    } else {
        AMPLE_ROWS
    };
    // The loops that are no axes run whole in each tile, and so give it rows and outputs too.
    let mut whole_loops = stage.nest.loops_of(LoopKind::Parallel);
    whole_loops.retain(|position| !axes.contains(position));
    let for_outputs = tuning.min_outputs as f64 / graph.points(&stage.nest, &whole_loops);
    whole_loops.retain(|position| row_loops.contains(position));
    let for_reuse = rows / graph.points(&stage.nest, &whole_loops);
    for_reuse.max(for_outputs)
}

/// How many rows `members` can work on within the first-level cache: a power of two, or those of a register tile.
pub(super) fn rows_in_first_cache(graph: &Graph, members: &[Member], tuning: &Tuning) -> f64 {
    let points_of_row = |Member { stage, axes }: &Member| {
        graph.points(&stage.nest, &stage.nest.loops_where(|position| !axes.contains(&position)))
    };
    let row_bytes = members.iter().map(points_of_row).fold(1.0, f64::max) * BYTES_PER_POINT;
    let fitting_rows = ((tuning.l1_bytes() / row_bytes) as i64).max(1);
    let register_rows = members.iter().map(|member| member.stage.tile_rows()).max().unwrap_or(1);
    register_rows.max(1 << fitting_rows.ilog2()) as f64
}

/// A length near `wanted` that divides `size` about evenly. Unless `wanted` is less, it is a multiple of `multiple`.
fn even_length(size: Option<i64>, wanted: f64, multiple: i64) -> i64 {
    let balanced = size.map_or(wanted, |size| size as f64 / (size as f64 / wanted).ceil());
    let unit = if wanted < multiple as f64 { 1 } else { multiple };
    let length = (balanced / unit as f64).ceil() as i64 * unit;
    let Some(size) = size else { return length.max(1) };
    // A divisor needs no code for a partial tile, which is worth up to a third of the length.
    let mut slightly_shorter = (length * 2 / 3 + 1..=length).rev();
    let divisor = slightly_shorter.find(|shorter| size % shorter == 0 && shorter % multiple == 0);
    divisor.unwrap_or(length).min(size).max(1)
}
