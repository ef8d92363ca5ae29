//! Takes the temporaries of a block from one allocation.
//!
//! ```mlir
//! %arena = memref.alloc() {alignment = 64, tessir.arena} : memref<2048xi8>
//! %a = memref.view %arena[%c0][] : memref<2048xi8> to memref<256xf32>
//! %b = memref.view %arena[%c1024][] : memref<2048xi8> to memref<256xf32>
//! // The last use of %a.
//! %c = memref.view %arena[%c0][] : memref<2048xi8> to memref<256xf32>
//! ```
//!
//! The invariant is that two temporaries that are live at one time do not overlap. `temporaries` finds the buffers that
//! a block both makes and frees, `place` gives each an offset, and `emit` writes the arena and its views.

mod emit;
mod place;
mod temporaries;

use hashbrown::HashMap;
use tessir_analysis::escape::{Escapes, Summaries};
use tessir_dialects::interfaces::Loop;
use tessir_dialects::memref;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Block, Diagnostic, InsertPoint, Ir, Op, Result, pass};

use self::place::Placement;
use self::temporaries::{Temporary, Timeline};
use super::computation::computation_after;
use super::{EscapePass, escape_pass};

/// What each offset is a multiple of: a cache line, and the widest vector.
const ALIGNMENT: u64 = 64;

/// How many temporaries of an arena may live at one time, which bounds the cost of placing one.
const MAX_LIVE: usize = 256;

/// How often the temporaries that fit no arena so far are tried again.
const ROUNDS: usize = 4;

pass! {
    /// Makes the buffers that a block allocates and frees views of one allocation, in which they share space.
    ///
    /// Run it after deallocation. It raises the peak heap of a block by at most an eighth.
    pub struct PlanBufferArena("plan-buffer-arena", SurveyedFunction);
}

escape_pass!(PlanBufferArena);

impl EscapePass for PlanBufferArena {
    fn transform(&self, ir: &mut Ir, root: Op, summaries: &Summaries, log: &mut Log) -> Result {
        let blocks = blocks_with_several_frees(ir, root);
        if blocks.is_empty() {
            return Ok(());
        }
        let escapes = Escapes::new(ir, root, summaries);
        let timelines: Vec<_> = blocks.iter().map(|&block| Timeline::new(ir, block, &escapes)).collect();
        for (block, (timeline, temporaries)) in blocks.into_iter().zip(timelines) {
            Planner { block, timeline, left: Vec::new(), log }.plan(ir, temporaries);
        }
        Ok(())
    }
}

fn blocks_with_several_frees(ir: &Ir, root: Op) -> Vec<Block> {
    let frees = root.walk(ir).filter(|&op| memref::Dealloc::cast(ir, op).is_some());
    let mut counts = HashMap::<Block, usize>::new();
    let mut blocks = Vec::new();
    for block in frees.filter_map(|free| free.block(ir)) {
        let count = counts.entry(block).or_default();
        *count += 1;
        if *count == 2 && block.region(ir).is_some_and(|region| !region.is_graph(ir)) {
            blocks.push(block);
        }
    }
    blocks
}

/// Divides the temporaries of one block into runs, each of which gets an arena.
struct Planner<'a> {
    block: Block,
    timeline: Timeline,
    /// The temporaries for the next round.
    left: Vec<Temporary>,
    log: &'a mut Log,
}

impl Planner<'_> {
    fn plan(mut self, ir: &mut Ir, mut temporaries: Vec<Temporary>) {
        for _ in 0..ROUNDS {
            let mut pending = temporaries.into_iter().peekable();
            while let Some(first) = pending.next() {
                let run = self.gather(ir, first, &mut pending);
                self.make_arena(ir, run);
            }
            temporaries = std::mem::take(&mut self.left);
            temporaries.sort_by_key(|temporary| temporary.life.start);
        }
    }

    /// Collects a run of temporaries. It ends where none of them lives, so that no arena is held while other code could
    /// use its memory. In a loop it goes on to the end of the block, which leaves one allocation to hoist.
    fn gather(
        &mut self,
        ir: &mut Ir,
        first: Temporary,
        pending: &mut std::iter::Peekable<impl Iterator<Item = Temporary>>,
    ) -> Vec<Temporary> {
        let is_in_loop = self.block.parent(ir).is_some_and(|parent| parent.interface::<dyn Loop>(ir).is_some());
        let start = *first.alloc;
        let mut live_ends = vec![first.life.end];
        let mut end = first.life.end;
        let mut run = vec![first];
        while let Some(next) = pending.next_if(|next| is_in_loop || next.life.start < end) {
            live_ends.retain(|&end| end > next.life.start);
            let sizes = computation_after(ir, next.alloc.dynamic_sizes(ir), start);
            let sizes = match sizes {
                Some(sizes) if live_ends.len() < MAX_LIVE => sizes,
                _ => {
                    self.left.push(next);
                    continue;
                }
            };
            sizes.into_iter().for_each(|op| ir.move_op(op, InsertPoint::Before(start)));
            live_ends.push(next.life.end);
            end = end.max(next.life.end);
            run.push(next);
        }
        run
    }

    /// Makes an arena for `run`. While it would raise the peak heap too much, the temporaries that end last are left
    /// for another round: first those that outlive the first excess, and then half of the rest at a time.
    fn make_arena(&mut self, ir: &mut Ir, mut run: Vec<Temporary>) {
        let whole = run.len();
        let placement = loop {
            if run.len() < 2 {
                return;
            }
            let placement = Placement::new(&run);
            let Some(excess) = self.timeline.first_excess(&run, placement.size) else { break placement };
            let mut ends: Vec<_> = run.iter().map(|temporary| temporary.life.end).collect();
            let (_, &mut middle, _) = ends.select_nth_unstable(run.len() / 2);
            let cut = if run.len() == whole { middle.max(excess) } else { middle };
            self.left.extend(run.extract_if(.., |temporary| temporary.life.end >= cut));
        };
        self.timeline.replace(&run, placement.size);
        self.log.count("arena-buffers", run.len());
        let location = run[0].alloc.location(ir);
        self.log.passed(|| Diagnostic::remark(location, remark(ir, &run, &placement)));
        emit::emit(ir, &run, &placement);
    }
}

fn remark(ir: &Ir, run: &[Temporary], placement: &Placement) -> String {
    let count = run.len();
    if run.iter().any(|temporary| temporary.is_dynamic(ir)) {
        return format!("{count} buffers share an arena of dynamic size");
    }
    format!("{count} buffers share an arena of {} bytes, of which at most {} are live", placement.size, placement.live)
}
