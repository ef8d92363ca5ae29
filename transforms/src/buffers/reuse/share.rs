//! Coalesces buffers, as a register allocator coalesces copies: two merge if they never hold different live contents.
//!
//! ```mlir
//! %b = memref.alloc() : memref<8xf32>
//! memref.copy %a, %b : memref<8xf32> to memref<8xf32>
//! ```
//!
//! If the copy is the last use of the allocation `%a`, then `%b` becomes `%a`. One sweep over each block finds such
//! copies, and the elementwise ops that can write over an input.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::escape::Summaries;
use tessir_analysis::storage::{Arguments, Callers, StorageMap};
use tessir_dialects::interfaces::{ViewLike, allocation_kind};
use tessir_dialects::{linalg, memref};
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Block, InsertPoint, Ir, Op, Trait, Type, Value};

use super::ReuseBuffers;
use super::lives::{Life, Lives, Time};
use crate::buffers::computation::computation_after;
use crate::buffers::layout::takes_layout;

pub(super) fn share_buffers(ir: &mut Ir, root: Op, options: &ReuseBuffers, summaries: &Summaries, log: &mut Log) {
    let mut blocks: Vec<_> =
        root.walk(ir).filter(|op| memref::Alloc::cast(ir, *op).is_some()).filter_map(|op| op.block(ir)).collect();
    let mut seen = HashSet::new();
    blocks.retain(|&block| block.region(ir).is_some_and(|region| !region.is_graph(ir)) && seen.insert(block));
    if blocks.is_empty() {
        return;
    }
    let mut lives = Lives::new(ir, root, summaries);
    let layouts = StorageMap::new(ir, root, &Callers::default().taking(Arguments::AsProved));
    for &block in &blocks {
        let mut sweep = Sweep { lives: &mut lives, layouts: &layouts, accesses: HashMap::new() };
        for op in block.ops(ir).collect::<Vec<_>>() {
            if let Some(copy) = memref::Copy::cast(ir, op)
                && sweep.keep_source(ir, copy).or_else(|| sweep.write_to_target(ir, copy)).is_some()
            {
                ir.erase(copy);
                log.count("removed-copies", 1);
                continue;
            }
            let overwritten = linalg::Structured::cast(ir, op).map_or(0, |op| sweep.overwrite_inputs(ir, op));
            log.count("overwritten-inputs", overwritten);
            sweep.note_accesses(ir, op);
        }
    }
    if options.dead_buffers {
        for block in blocks {
            log.count("reused-buffers", reuse_dead(ir, &mut lives, block));
        }
    }
}

/// An allocation that no other memref can reach, or else all the rest of memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Storage {
    Private(Value),
    Shared,
}

struct Sweep<'a> {
    lives: &'a mut Lives,
    layouts: &'a StorageMap,
    /// When the block so far has last read or written each.
    accesses: HashMap<Storage, Time>,
}

impl Sweep<'_> {
    fn storage(&self, ir: &Ir, value: Value, user: Op) -> Storage {
        match self.lives.of(value) {
            Some(life) if life.alloc.block(ir) == user.block(ir) && life.escape > self.lives.time(user) => {
                Storage::Private(life.alloc.result(ir))
            }
            _ => Storage::Shared,
        }
    }

    fn note_accesses(&mut self, ir: &Ir, op: Op) {
        let now = self.lives.time(op);
        let is_view = |inner: Op| inner.has(ir, Trait::Pure) && inner.interface::<dyn ViewLike>(ir).is_some();
        for inner in op.walk(ir).filter(|&inner| !is_view(inner)) {
            for &memref in inner.operands(ir).iter().filter(|operand| operand.ty(ir).is_memref(ir)) {
                self.accesses.insert(self.storage(ir, memref, op), now);
            }
            // An op that may stop the program must not see memory written early either.
            if inner.effects(ir).is_none() || inner.has(ir, Trait::Observable) {
                self.accesses.insert(Storage::Shared, now);
            }
        }
    }

    /// The life of `buffer`, if it is the result of an allocation that `op` is the first to use.
    fn fresh(&self, ir: &Ir, buffer: Value, op: Op) -> Option<Life> {
        let life = self.lives.of_whole(ir, buffer, op)?;
        (life.alloc.result(ir) == buffer && life.first == self.lives.time(op)).then_some(life)
    }

    /// Replaces the new target of a copy with the source, if that dies there or if neither is written again.
    fn keep_source(&mut self, ir: &mut Ir, copy: memref::Copy) -> Option<()> {
        let source = copy.source(ir);
        let target = copy.target(ir);
        let now = self.lives.time(*copy);
        let from = self.lives.of_whole(ir, source, *copy)?;
        let to = self.fresh(ir, target, *copy)?;
        let source_dies = from.last == now;
        let stay_equal = from.last_write < now && to.last_write == now;
        if !(source_dies || stay_equal) || source.ty(ir) != target.ty(ir) || from.alloc == to.alloc {
            return None;
        }
        self.lives.merge(ir, to, source);
        Some(())
    }

    /// Replaces a buffer that is filled only to be copied with the target, if nothing touches that meanwhile.
    fn write_to_target(&mut self, ir: &mut Ir, copy: memref::Copy) -> Option<()> {
        let source = copy.source(ir);
        let target = copy.target(ir);
        let from = self.lives.of_whole(ir, source, *copy).filter(|life| life.last == self.lives.time(*copy))?;
        let storage = self.storage(ir, target, *copy);
        let is_untouched = self.accesses.get(&storage).is_none_or(|&last| last < from.first);
        let fits = takes_layout(ir, source, target.ty(ir)) && self.layouts.is_injective(ir, target);
        if from.alloc.result(ir) != source || !is_untouched || !fits {
            return None;
        }
        for op in computation_after(ir, &[target], *from.alloc)? {
            ir.move_op(op, InsertPoint::Before(*from.alloc));
        }
        let last_access = self.accesses.get(&Storage::Private(source)).copied();
        self.accesses.extend(last_access.map(|time| (storage, time)));
        self.lives.merge(ir, from, target);
        Some(())
    }

    /// An op that computes each element from those at the same place writes over an input that dies there.
    fn overwrite_inputs(&mut self, ir: &mut Ir, op: linalg::Structured) -> usize {
        let captures_memref =
            op.body(ir).walk(ir).any(|inner| inner.operands(ir).iter().any(|operand| operand.ty(ir).is_memref(ir)));
        if !op.is_parallel(ir) || !op.is_on_buffers(ir) || captures_memref {
            return 0;
        }
        let maps = op.indexing_maps(ir);
        let operands = op.operands(ir).to_vec();
        let input_count = op.inputs(ir).len();
        let bases: Vec<_> = operands.iter().map(|&operand| self.lives.base(operand)).collect();
        let mut positions_of = HashMap::<Value, Vec<usize>>::new();
        for (position, &base) in bases.iter().enumerate() {
            positions_of.entry(base).or_default().push(position);
        }

        // The inputs that die here and that the op reads in one way alone, by their type and map. They are
        // listed backwards, so that `pop` takes the first.
        let now = self.lives.time(*op);
        let mut spare = HashMap::<_, Vec<Value>>::new();
        for input in (0..input_count).rev() {
            let aliases = &positions_of[&bases[input]];
            let is_alike = |&other: &usize| {
                other < input_count && operands[other] == operands[input] && maps[other] == maps[input]
            };
            let dies = self.lives.of_whole(ir, operands[input], *op).is_some_and(|life| life.last == now);
            if aliases[0] == input && dies && aliases.iter().all(is_alike) {
                spare.entry((operands[input].ty(ir), maps[input])).or_default().push(operands[input]);
            }
        }

        let mut overwritten = 0;
        for init in input_count..operands.len() {
            let is_unshared = positions_of[&bases[init]].len() == 1;
            let is_overwritten = is_unshared && maps[init].is_permutation(ir) && !op.reads(ir, init);
            if let Some(result) = self.fresh(ir, operands[init], *op)
                && is_overwritten
                && let Some(input) = spare.get_mut(&(operands[init].ty(ir), maps[init])).and_then(Vec::pop)
            {
                self.lives.merge(ir, result, input);
                overwritten += 1;
            }
        }
        overwritten
    }
}

/// Replaces allocations with buffers that have died since the last allocation, so that no peak is raised.
fn reuse_dead(ir: &mut Ir, lives: &mut Lives, block: Block) -> usize {
    let mut dead = HashMap::<(Type, Vec<Value>), Vec<Value>>::new();
    let mut reused = 0;
    let key = |ir: &Ir, alloc: memref::Alloc| (alloc.result(ir).ty(ir), alloc.operands(ir).to_vec());
    for op in block.ops(ir).collect::<Vec<_>>() {
        if let Some(alloc) = memref::Alloc::cast(ir, op)
            && let Some(life) = lives.of(alloc.result(ir))
            && life.first > lives.time(op)
            && let Some(buffer) = dead.get_mut(&key(ir, life.alloc)).and_then(Vec::pop)
        {
            lives.merge(ir, life, buffer);
            reused += 1;
            continue;
        }
        let may_allocate = |inner: Op| {
            inner.effects(ir).is_none() || inner.results(ir).iter().any(|&result| allocation_kind(ir, result).is_some())
        };
        if op.walk(ir).any(may_allocate) {
            dead = HashMap::new();
            continue;
        }
        let used = op.walk(ir).flat_map(|inner| inner.operands(ir)).filter(|operand| operand.ty(ir).is_memref(ir));
        let dying = used
            .filter_map(|&operand| lives.of(operand))
            .filter(|life| life.last == lives.time(op) && life.alloc.block(ir) == Some(block));
        let mut seen = HashSet::new();
        for life in dying.filter(|life| seen.insert(life.alloc)) {
            dead.entry(key(ir, life.alloc)).or_default().push(life.alloc.result(ir));
        }
    }
    reused
}
