//! When the buffers of a block live, and how much memory that takes.

use std::ops::Range;

use hashbrown::HashMap;
use tessir_analysis::escape::Escapes;
use tessir_dialects::memref;
use tessir_dialects::memref::element_bytes;
use tessir_ir_core::{Block, Ir, Op, Type};

use super::ALIGNMENT;

/// What a dynamic size counts as while buffers are placed. The result is right for any size, and tight near this one.
const TYPICAL_SIZE: u64 = 128;

/// A buffer counts as at most this many bytes, so that no sum overflows.
const MAX_BYTES: u64 = 1 << 40;

/// A buffer of at most this many bytes stays apart, as a back end may then keep it in registers.
const FEW_BYTES: u64 = 128;

/// The position of an op among the allocations and frees of its block.
pub(super) type Time = usize;

/// A buffer that only its own name reaches, and that the block that makes it frees.
pub(super) struct Temporary {
    pub(super) alloc: memref::Alloc,
    pub(super) free: Op,
    pub(super) life: Range<Time>,
    /// Its bytes are this times its dynamic sizes.
    pub(super) factor: u64,
    /// Its typical bytes: a positive multiple of the alignment.
    pub(super) bytes: u64,
}

impl Temporary {
    pub(super) fn is_dynamic(&self, ir: &Ir) -> bool {
        !self.alloc.dynamic_sizes(ir).is_empty()
    }
}

/// The typical bytes that the allocations of a block hold.
pub(super) struct Timeline {
    live: Vec<u64>,
    limit: u64,
}

impl Timeline {
    /// Also returns the temporaries, in the order of their allocations.
    pub(super) fn new(ir: &Ir, block: Block, escapes: &Escapes) -> (Self, Vec<Temporary>) {
        let mut live = Vec::new();
        let mut total = 0;
        let mut open = HashMap::new();
        let mut temporaries = Vec::new();
        for op in block.ops(ir) {
            if let Some(alloc) = memref::Alloc::cast(ir, op) {
                open.insert(alloc.result(ir), (alloc, live.len()));
                total += typical_bytes(ir, alloc.result(ir).ty(ir));
                live.push(total);
            } else if let Some(free) = memref::Dealloc::cast(ir, op)
                && let Some((alloc, start)) = open.remove(&escapes.origins().base(free.memref(ir)))
            {
                let ty = alloc.result(ir).ty(ir);
                let bytes = typical_bytes(ir, ty);
                if is_temporary(ir, alloc, escapes) && FEW_BYTES < bytes && bytes < MAX_BYTES {
                    let life = start..live.len();
                    temporaries.push(Temporary { alloc, free: op, life, factor: factor(ir, ty), bytes });
                }
                total -= bytes;
                live.push(total);
            }
        }
        temporaries.sort_by_key(|temporary| temporary.life.start);
        let peak = live.iter().copied().max().unwrap_or(0);
        (Self { live, limit: peak + peak / 8 }, temporaries)
    }

    /// When too much would first be held if `run` lay in an arena of `size` bytes.
    pub(super) fn first_excess(&self, run: &[Temporary], size: u64) -> Option<Time> {
        let mut with_arena = live_bytes(run).map(|(time, own)| (time, self.live[time] - own + size));
        with_arena.find(|&(_, bytes)| bytes > self.limit).map(|(time, _)| time)
    }

    /// Counts an arena of `size` bytes in place of `run`.
    pub(super) fn replace(&mut self, run: &[Temporary], size: u64) {
        live_bytes(run).for_each(|(time, own)| self.live[time] += size - own);
    }
}

/// The bytes of `run` that live at each time from its first allocation to its last free.
pub(super) fn live_bytes(run: &[Temporary]) -> impl Iterator<Item = (Time, u64)> + use<> {
    let start = run.first().map_or(0, |first| first.life.start);
    let end = run.iter().map(|temporary| temporary.life.end).max().unwrap_or(0);
    let mut changes = vec![0_i64; end - start + 1];
    for temporary in run {
        changes[temporary.life.start - start] += temporary.bytes as i64;
        changes[temporary.life.end - start] -= temporary.bytes as i64;
    }
    let totals = changes.into_iter().scan(0, |total, change| {
        *total += change;
        Some(*total as u64)
    });
    (start..end).zip(totals)
}

fn is_temporary(ir: &Ir, alloc: memref::Alloc, escapes: &Escapes) -> bool {
    let buffer = alloc.result(ir);
    let ty = buffer.ty(ir);
    let is_plain = ty.layout(ir).is_none() && ty.memory_space(ir).is_none() && alloc.discardable_attrs(ir).is_empty();
    let holds_numbers = ty.element_or_self(ir).bit_width(ir).is_some();
    let is_aligned = alloc.alignment(ir).is_none_or(|alignment| alignment as u64 <= ALIGNMENT);
    is_plain && holds_numbers && is_aligned && escapes.fate(buffer).is_confined() && escapes.frees(buffer).count() == 1
}

fn factor(ir: &Ir, ty: Type) -> u64 {
    let sizes = ty.shape(ir).unwrap_or_default().iter().filter_map(|extent| extent.fixed());
    sizes.fold(element_bytes(ir, ty).unwrap_or(1), |bytes, size| bytes.saturating_mul(size as u64))
}

fn typical_bytes(ir: &Ir, ty: Type) -> u64 {
    let dynamic = TYPICAL_SIZE.saturating_pow(ty.dynamic_dim_count(ir) as u32);
    factor(ir, ty).saturating_mul(dynamic).clamp(1, MAX_BYTES).next_multiple_of(ALIGNMENT)
}
