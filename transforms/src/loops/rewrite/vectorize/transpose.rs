//! Squares of accesses that go through memory as rows and through the lanes as columns.
//!
//! Where each lane walks along a row of its own, one access takes an op for each lane. But as many neighbouring
//! accesses as there are lanes take one vector for each row, and a transposition in registers.

use hashbrown::HashMap;
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::{AccessKind, AccessOp, For};
use tessir_dialects::vector;
use tessir_ir_core::affine::BinaryOp;
use tessir_ir_core::{Block, Builder, EffectKind, Ir, Op, Value};

use super::{Stride, has_dense_rows};

/// Loads that all run with the first of them, or stores that all run with the last.
pub(super) struct Square {
    /// From left to right in memory.
    pub columns: Vec<AccessOp>,
    /// The one at whose place all run.
    pub leader: Op,
}

/// The squares within `strip`, which has an iteration for each of its lanes.
pub(super) fn find_squares(ir: &Ir, storage: &StorageMap, strip: For, lanes: u32) -> Vec<Square> {
    if !lanes.is_power_of_two() {
        return Vec::new();
    }
    let mut groups: Vec<Vec<(i64, AccessOp)>> = Vec::new();
    let mut positions = HashMap::new();
    for access in strip.walk(ir).filter_map(|op| AccessOp::cast(ir, op)) {
        if Stride::of(ir, access, strip) != Stride::Other || !has_dense_rows(ir, access.memref(ir).ty(ir)) {
            continue;
        }
        let subscripts = access.subscripts(ir).composed(ir);
        let Some((&last, outer)) = subscripts.results(ir).split_last() else { continue };
        let (start, offset) = last.as_binary_with_constant(ir, BinaryOp::Add).unwrap_or((last, 0));
        let row = subscripts.with_results(ir, outer.iter().copied().chain([start]));
        let key = (access.op().block(ir), access.op().def(ir).name(), access.memref(ir), row);
        let position = *positions.entry(key).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push((offset, access));
    }
    groups.retain(|group| group.len() == lanes as usize);
    groups.into_iter().filter_map(|group| square_of(ir, storage, group)).collect()
}

/// `group` is in the order of the ops, each with the offset of its last subscript.
fn square_of(ir: &Ir, storage: &StorageMap, mut group: Vec<(i64, AccessOp)>) -> Option<Square> {
    let (_, first) = group[0];
    let (_, last) = group[group.len() - 1];
    group.sort_by_key(|&(offset, _)| offset);
    let are_neighbours = group.array_windows().all(|[(left, _), (right, _)]| left.checked_add(1) == Some(*right));
    let columns: Vec<AccessOp> = group.into_iter().map(|(_, access)| access).collect();
    let leader = if first.kind() == AccessKind::Load { first.op() } else { last.op() };
    (are_neighbours && can_move_within(ir, storage, &columns, leader.block(ir)?)).then_some(Square { columns, leader })
}

/// Whether no other op of `block` can tell where in it the accesses run.
fn can_move_within(ir: &Ir, storage: &StorageMap, columns: &[AccessOp], block: Block) -> bool {
    let memref = columns[0].memref(ir);
    let are_loads = columns[0].kind() == AccessKind::Load;
    let is_harmless = |(kind, touched)| (are_loads && kind == EffectKind::Reads) || !storage.may_alias(touched, memref);
    let mut others = block.walk(ir).filter(|&op| columns.iter().all(|column| column.op() != op));
    others.all(|op| op.effects(ir).is_some_and(|mut effects| effects.all(is_harmless)))
}

/// The columns of a square of `rows`, whose number is a power of two.
///
/// Each round swaps the blocks on either side of the diagonal within blocks of twice their size.
pub(super) fn transposed(builder: &mut Builder, mut rows: Vec<Value>) -> Vec<Value> {
    let count = rows.len() as i64;
    for size in (0..count.ilog2()).map(|round| 1 << round) {
        let in_first_half = |position: i64| position & size == 0;
        let upper: Vec<_> =
            (0..count).map(|lane| if in_first_half(lane) { lane } else { count + lane - size }).collect();
        let lower: Vec<_> = upper.iter().map(|lane| lane + size).collect();
        for top in (0..count).filter(|&row| in_first_half(row)) {
            let pair = [top, top + size].map(|row| rows[row as usize]);
            rows[top as usize] = vector::Shuffle::of(builder, pair[0], pair[1], &upper).result(builder);
            rows[(top + size) as usize] = vector::Shuffle::of(builder, pair[0], pair[1], &lower).result(builder);
        }
    }
    rows
}
