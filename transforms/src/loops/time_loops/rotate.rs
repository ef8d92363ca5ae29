//! Replaces the copies at the end of a loop's body with a permutation of buffers.
//!
//! ```text
//! for t:                         for t, (u, old, new) = (U, OLD, NEW):
//!   new = alloc                    new[..] = f(u, old)
//!   new[..] = f(u, old)    =>      yield (new, u, old)
//!   copy u to old
//!   copy new to u
//! ```

use hashbrown::{HashMap, HashSet};
use tessir_analysis::escape::{Escapes, Event, Mention, Summaries};
use tessir_dialects::interfaces::{append_results, stated_size};
use tessir_dialects::memref::{self, Alloc};
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{affine, scf};
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Block, Builder, Diagnostic, Ir, Mapping, Op, Result, Value, pass};

use super::overwrite::index_of;
use crate::buffers::{EscapePass, escape_pass};

/// A buffer with more uses is left alone, as each loop that copies it would look at all of them.
const MAX_MENTIONS: usize = 4096;

pass! {
    /// Lets local buffers change places where the body of a loop ends by copying one over another, and the source is
    /// not read again.
    ///
    /// It leaves alone a buffer that is freed, so run it before deallocation.
    pub struct RotateLoopBuffers("rotate-loop-buffers", SurveyedFunction);
}

escape_pass!(RotateLoopBuffers);

impl EscapePass for RotateLoopBuffers {
    fn transform(&self, ir: &mut Ir, root: Op, summaries: &Summaries, log: &mut Log) -> Result {
        let is_loop = |op: &Op| [scf::For::DEF, scf::While::DEF, affine::For::DEF].contains(&op.def(ir));
        let blocks = root.walk(ir).filter(is_loop).flat_map(|op| blocks_of(ir, op));
        let bodies: Vec<Block> = blocks.filter(|&body| !last_copies(ir, body).is_empty()).collect();
        if bodies.is_empty() {
            return Ok(());
        }
        let escapes = Escapes::new(ir, root, summaries);
        // Backwards, so that a loop still finds the allocations that a later one takes over.
        for body in bodies.into_iter().rev() {
            let Some(rotation) = Rotation::of(ir, body).filter(|it| it.is_unseen(ir, &escapes)) else { continue };
            log.count("removed-copies", rotation.copies.len());
            log.passed(|| {
                Diagnostic::remark(rotation.time_loop.location(ir), "swaps buffers in place of copying them")
            });
            rotation.apply(ir);
        }
        Ok(())
    }
}

fn blocks_of(ir: &Ir, time_loop: Op) -> impl Iterator<Item = Block> {
    time_loop.regions(ir).iter().filter_map(|region| region.entry(ir))
}

/// A copy of one whole allocation over another of its kind.
struct WholeCopy {
    op: memref::Copy,
    source: Alloc,
    target: Alloc,
}

impl WholeCopy {
    fn of(ir: &Ir, op: Op) -> Option<Self> {
        let op = memref::Copy::cast(ir, op)?;
        let source = whole_allocation(ir, op.source(ir))?;
        let target = whole_allocation(ir, op.target(ir))?;
        let ty = source.result(ir).ty(ir);
        let are_alike = ty == target.result(ir).ty(ir) && source.alignment(ir) == target.alignment(ir);
        (are_alike && ty.layout(ir).is_none()).then_some(Self { op, source, target })
    }
}

/// The allocation of which `memref` shows all elements, in their order.
fn whole_allocation(ir: &Ir, memref: Value) -> Option<Alloc> {
    let Some(view) = memref::SubView::defining(ir, memref) else { return Alloc::defining(ir, memref) };
    let slice = view.slice(ir);
    let index = |size| index_of(ir, size);
    let is_full = |(dimension, &size): (usize, &Mixed)| {
        let whole = stated_size(ir, view.source(ir), dimension).and_then(index);
        whole.is_some() && whole == index(size)
    };
    let keeps_rank = !view.dropped_dims(ir).contains(&true);
    let is_whole = keeps_rank && slice.is_prefix(ir) && slice.sizes.iter().enumerate().all(is_full);
    if is_whole { Alloc::defining(ir, view.source(ir)) } else { None }
}

/// The copies after which `body` touches no memory, in order.
fn last_copies(ir: &Ir, body: Block) -> Vec<WholeCopy> {
    let is_idle = |op: Op| Alloc::cast(ir, op).is_some() || (op.regions(ir).is_empty() && op.is_effect_free(ir));
    let ops = body.ops_reversed(ir).skip(1).filter(|&op| !is_idle(op));
    let mut copies: Vec<_> = ops.map_while(|op| WholeCopy::of(ir, op)).collect();
    copies.reverse();
    copies
}

/// A buffer that the loop is to carry: a *state*, which is allocated before it, or a *temporary* of its body.
struct Slot {
    allocation: Alloc,
    /// The slot whose buffer it has in the next iteration.
    next: Alloc,
    /// For a temporary, the state that it is copied to. That has its sizes.
    model: Option<Alloc>,
}

/// The permutation of buffers that stands for the last copies of a body.
pub(super) struct Rotation {
    time_loop: Op,
    body: Block,
    copies: Vec<WholeCopy>,
    slots: Vec<Slot>,
}

impl Rotation {
    pub fn of(ir: &Ir, body: Block) -> Option<Self> {
        let time_loop = body.parent(ir)?;
        let copies = last_copies(ir, body);
        let is_state = |allocation: Alloc| allocation.block(ir) == time_loop.block(ir);
        let is_temporary = |allocation: Alloc| allocation.block(ir) == Some(body);

        // For each target, the buffer that held its contents before the first copy.
        let mut origins = HashMap::<Alloc, Alloc>::new();
        let mut states = Vec::new();
        for &WholeCopy { source, target, .. } in &copies {
            if ![source, target].into_iter().all(|it| is_state(it) || is_temporary(it)) {
                return None;
            }
            let origin = origins.get(&source).copied().unwrap_or(source);
            if origins.insert(target, origin).is_none() && is_state(target) {
                states.push(target);
            }
        }
        // Contents that two states hold afterwards need a real copy.
        let mut kept = HashSet::new();
        let moves_once = |state: &Alloc| {
            let origin = origins[state];
            kept.insert(origin) && (is_temporary(origin) || origins.contains_key(&origin))
        };
        if states.is_empty() || !states.iter().all(moves_once) {
            return None;
        }

        let mut slots: Vec<_> =
            states.iter().map(|&it| Slot { allocation: it, next: origins[&it], model: None }).collect();
        // Each temporary heads a chain of moves, and gets the buffer that falls free at the end of that.
        let receivers: HashMap<Alloc, Alloc> = states.iter().map(|&state| (origins[&state], state)).collect();
        for &state in states.iter().filter(|&state| is_temporary(origins[state])) {
            let freed = std::iter::successors(Some(state), |it| receivers.get(it).copied()).last()?;
            slots.push(Slot { allocation: origins[&state], next: freed, model: Some(state) });
        }
        Some(Self { time_loop, body, copies, slots })
    }

    pub fn copy_count(&self) -> usize {
        self.copies.len()
    }

    /// Each allocation that takes part, with the one whose buffer it has in the next iteration.
    pub fn successors(&self, ir: &Ir) -> impl Iterator<Item = (Value, Value)> {
        self.slots.iter().map(|slot| (slot.allocation.result(ir), slot.next.result(ir)))
    }

    /// Whether no op can tell which buffer a slot has.
    fn is_unseen(&self, ir: &Ir, escapes: &Escapes) -> bool {
        let is_lost = [Event::Freed, Event::FreedElsewhere, Event::Stored, Event::Kept];
        let buffers = self.copies.iter().flat_map(|copy| [copy.source, copy.target]).map(|it| it.result(ir));
        buffers.collect::<HashSet<_>>().into_iter().all(|buffer| {
            let mentions = escapes.mentions(buffer);
            !escapes.fate(buffer).has_any(&is_lost)
                && mentions.len() <= MAX_MENTIONS
                && mentions.iter().all(|it| it.op.is_erased(ir) || self.follows_the_swaps(ir, buffer, it))
        })
    }

    /// Whether `mention` reaches `buffer` only at once, or through a name that is made from the current one.
    fn follows_the_swaps(&self, ir: &Ir, buffer: Value, mention: &Mention) -> bool {
        let holder_of = |op: Op| op.ancestor_in(ir, self.time_loop.block(ir)?);
        let Some(holder) = holder_of(mention.op) else { return false };
        if holder.is_before(ir, self.time_loop) {
            return mention.events.is_contained();
        }
        let name = mention.operand.value(ir);
        let definer = name.defining_op(ir).or_else(|| name.block(ir)?.parent(ir)).and_then(holder_of);
        let is_current = name == buffer || definer.is_some_and(|definer| !definer.is_before(ir, self.time_loop));
        is_current && (holder != self.time_loop || mention.events.is_contained())
    }

    fn apply(self, ir: &mut Ir) {
        self.copies.iter().for_each(|copy| erase_with_views(ir, copy.op));
        let builder = &mut Builder::before(ir, self.time_loop);
        let first_buffer = |slot: &Slot| match slot.model {
            Some(model) => builder.insert_clone(model, &mut Mapping::default()).results(builder)[0],
            None => slot.allocation.result(builder),
        };
        let initial: Vec<Value> = self.slots.iter().map(first_buffer).collect();
        let temporaries: HashSet<Alloc> = self.copies.iter().flat_map(|copy| [copy.source, copy.target]).collect();
        let temporaries: Vec<Alloc> =
            self.body.ops(ir).filter_map(|op| Alloc::cast(ir, op)).filter(|it| temporaries.contains(it)).collect();
        temporaries.iter().for_each(|temporary| answer_dims(ir, temporary.result(ir)));

        for block in blocks_of(ir, self.time_loop).collect::<Vec<_>>() {
            self.carry_through(ir, block);
        }
        for temporary in temporaries {
            if !temporary.is_used(ir) {
                ir.erase(temporary);
            }
        }
        ir.append_operands(self.time_loop, &initial);
        let first = self.time_loop.results(ir).len();
        let types = ir.types_of(&initial);
        let time_loop = append_results(ir, self.time_loop, &types);
        let is_later = |ir: &Ir, user: Op| {
            let holder = time_loop.block(ir).and_then(|block| user.ancestor_in(ir, block));
            holder.is_some_and(|holder| time_loop.is_before(ir, holder))
        };
        for (buffer, last) in initial.into_iter().zip(time_loop.results(ir)[first..].to_vec()) {
            rename(ir, buffer, last, is_later);
        }
    }

    /// Gives `block` an argument for each slot, which it hands on: permuted if it is the body.
    fn carry_through(&self, ir: &mut Ir, block: Block) {
        let mut arguments = HashMap::new();
        for slot in &self.slots {
            let buffer = slot.allocation.result(ir);
            let argument = ir.add_argument(block, buffer.ty(ir), buffer.location(ir));
            rename(ir, buffer, argument, |ir, user| user.ancestor_in(ir, block).is_some());
            arguments.insert(slot.allocation, argument);
        }
        let handed_on = |slot: &Slot| arguments[if block == self.body { &slot.next } else { &slot.allocation }];
        let terminator = block.last_op(ir).expect("the blocks of a loop have terminators");
        ir.append_operands(terminator, &self.slots.iter().map(handed_on).collect::<Vec<_>>());
    }
}

/// A `memref.dim` keeps the old name, through which it is a valid symbol.
fn rename(ir: &mut Ir, old: Value, new: Value, accepts: impl Fn(&Ir, Op) -> bool) {
    ir.replace_uses_where(old, new, |ir, it| memref::Dim::cast(ir, it.user()).is_none() && accepts(ir, it.user()));
}

/// Replaces the questions for the sizes of a new buffer with what it was allocated with.
fn answer_dims(ir: &mut Ir, buffer: Value) {
    for dim in buffer.users(ir).filter_map(|user| memref::Dim::cast(ir, user)).collect::<Vec<_>>() {
        if let Some(size) = dim.dimension(ir).and_then(|dimension| stated_size(ir, buffer, dimension)) {
            let size = size.to_value(&mut Builder::before(ir, dim));
            ir.replace(dim, &[size]);
        }
    }
}

fn erase_with_views(ir: &mut Ir, copy: memref::Copy) {
    let views = [copy.source(ir), copy.target(ir)].map(|memref| memref::SubView::defining(ir, memref));
    ir.erase(copy);
    for view in views.into_iter().flatten() {
        if !view.is_erased(ir) && !view.is_used(ir) {
            ir.erase(view);
        }
    }
}
