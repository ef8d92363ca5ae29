//! Finds the buffers that no holder can follow, and decides who frees each.
//!
//! Each op that loses track of a buffer is a [`Seed`], and its cause spreads along the [`Links`] to every memref that
//! may lie in the same allocation. Such a buffer stays with the program if a free of the program may reach it, or if it
//! has opted out. Any other goes to a [pool](super::pools). So one allocation is never freed both by the program and by
//! the pass.

use hashbrown::HashMap;
use tessir_analysis::escape::{Escapes, Event, Role};
use tessir_analysis::{CallGraph, Origin};
use tessir_dialects::interfaces::{AllocationKind, function_body, is_function};
use tessir_dialects::memref;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Builder, Diagnostic, Ir, Op, Result, Trait, Value};

use super::links::{Links, Node, Reached};
use super::pools::refusal;
use super::seeds::{Seed, Survey};
use super::tables::{Keeper, Lasting, Tables};

/// The memrefs that are not freed after their last use.
#[derive(Default)]
pub(super) struct Untracked {
    /// It is closed under sharing an allocation.
    memrefs: Reached,
    /// The results of allocations and calls that go to a pool if they own their buffers.
    pooled: HashMap<Value, Destination>,
    /// The new buffers that are made in an [opaque](is_opaque) op, and that the program does not free.
    unplanned: Vec<Value>,
    global: Lasting,
    unseen: Lasting,
}

/// The tables that a buffer may get into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Destination {
    /// None, or only such as end with a function of the module.
    Local,
    Lasting(Keeper),
    /// Those of both keepers.
    Either,
}

impl Untracked {
    pub(super) fn find(ir: &Ir, calls: &CallGraph, escapes: &Escapes, tables: &Tables, log: &mut Log) -> Self {
        let mut survey = Survey::new(ir, calls, escapes, tables);
        let mut this = Self::default();
        if survey.is_empty() {
            return this;
        }
        let links = Links::new(ir, calls, escapes, tables);
        let programs_own = survey.follow_frees(&links, tables);

        let (in_globals, global) = contents_of(ir, Keeper::Global, tables, &links, escapes);
        let (in_unseen, unseen) = contents_of(ir, Keeper::Unseen, tables, &links, escapes);
        this.global = global;
        this.unseen = unseen;
        let destination = |buffer: Value| match (in_globals.contains(buffer), in_unseen.contains(buffer)) {
            (false, false) => Destination::Local,
            (true, false) => Destination::Lasting(Keeper::Global),
            (false, true) => Destination::Lasting(Keeper::Unseen),
            (true, true) => Destination::Either,
        };

        for seed in survey.seeds {
            let reached = links.spread.reach_from(Node::Memref(seed.value), &mut this.memrefs);
            if !reached.is_empty() {
                log.missed(|| remark(ir, &seed, &programs_own));
            }
            for memref in reached {
                let Some(maker) = maker_of(ir, memref, escapes) else { continue };
                if programs_own.contains(memref) {
                    continue;
                }
                if is_planned(ir, maker) {
                    this.pooled.insert(memref, destination(memref));
                } else {
                    this.unplanned.push(memref);
                }
            }
        }
        this
    }

    pub(super) fn contains(&self, memref: Value) -> bool {
        self.memrefs.contains(memref)
    }

    /// Where the buffer of `result` may get to, if a pool is to take it over.
    pub(super) fn pooled(&self, result: Value) -> Option<Destination> {
        self.pooled.get(&result).copied()
    }

    pub(super) fn lasting(&self, keeper: Keeper) -> &Lasting {
        match keeper {
            Keeper::Global => &self.global,
            Keeper::Unseen => &self.unseen,
        }
    }

    /// Frees each buffer of an opaque op at the end of its block. Fails if one may leave that block.
    pub(super) fn free_unplanned(&self, ir: &mut Ir, calls: &CallGraph, escapes: &Escapes) -> Result {
        for &buffer in &self.unplanned {
            let maker = buffer.defining_op(ir).expect("the buffer is a result");
            let Some(end) = end_of_life(ir, buffer, calls, escapes) else {
                let cause = "it is made in a region whose control flow is unknown, and may leave its block";
                return Err(refusal(ir, maker, cause));
            };
            memref::Dealloc::build(&mut Builder::after(ir, end), buffer);
        }
        Ok(())
    }
}

fn remark(ir: &Ir, seed: &Seed, programs_own: &Reached) -> Diagnostic {
    let message = if programs_own.contains(seed.value) {
        "no deallocation is added for this buffer"
    } else {
        "this buffer is not freed right after its last use"
    };
    Diagnostic::remark(seed.value.location(ir), message).with_note(seed.op.location(ir), seed.cause.explanation())
}

/// The op that gives `memref`, if that may be a new buffer on the heap.
fn maker_of(ir: &Ir, memref: Value, escapes: &Escapes) -> Option<Op> {
    let origins = escapes.origins();
    let may_be_new = matches!(origins.origin(ir, memref), Origin::Allocated(AllocationKind::Heap) | Origin::Returned);
    if may_be_new && origins.base(memref) == memref { memref.defining_op(ir) } else { None }
}

/// The memrefs that may get into a table of `keeper`, and the ops on those tables.
fn contents_of(ir: &Ir, keeper: Keeper, tables: &Tables, links: &Links, escapes: &Escapes) -> (Reached, Lasting) {
    let mut classes: Vec<_> = tables.classes_of(keeper).collect();
    classes.sort_unstable();
    let mut contents = Reached::default();
    let mut displacing = Vec::new();
    for class in classes {
        let reached = links.sources.reach_from(Node::Contents(class), &mut contents);
        displacing.extend(reached.into_iter().filter_map(|memref| displacer_of(ir, memref, escapes)));
    }
    (contents, tables.lasting(ir, keeper, displacing))
}

/// The op that gives `memref`, if it may give it an address of its own within another memref.
fn displacer_of(ir: &Ir, memref: Value, escapes: &Escapes) -> Option<Op> {
    let op = memref.defining_op(ir)?;
    let origins = escapes.origins();
    let is_unknown = origins.base(memref) == memref && origins.origin(ir, memref) == Origin::Unknown;
    let is_no_table_of_it = |operand: Value| operand.ty(ir).element(ir) != Some(memref.ty(ir));
    let may_be_unknown_view = is_unknown && memrefs(ir, op.operands(ir)).any(is_no_table_of_it);
    (may_be_unknown_view || memref::View::cast(ir, op).is_some()).then_some(op)
}

/// The op of its block after which `buffer` can be freed, if it is certainly new and stays in that block.
fn end_of_life(ir: &Ir, buffer: Value, calls: &CallGraph, escapes: &Escapes) -> Option<Op> {
    let maker = buffer.defining_op(ir)?;
    let block = maker.block(ir)?;
    // A function of the module copies its results for such a call. A declaration may return a buffer that it has seen.
    let is_declared = calls.callee(maker).is_none_or(|callee| function_body(ir, callee).is_none());
    let memref_count = memrefs(ir, maker.operands(ir)).count() + memrefs(ir, maker.results(ir)).count();
    let is_new = escapes.origins().origin(ir, buffer) != Origin::Returned || !is_declared || memref_count == 1;
    if !is_new || escapes.fate(buffer).has_any(&[Event::Joined, Event::Returned, Event::Stored]) {
        return None;
    }
    let last = block.last_op(ir)?;
    let may_be_terminator = last.has(ir, Trait::Terminator) || !last.is_registered(ir);
    let stays_in_block = escapes.mentions(buffer).iter().all(|mention| {
        let may_rename = mention.role == Role::Exposes && memrefs(ir, mention.op.results(ir)).next().is_some();
        let user = mention.op.ancestor_in(ir, block);
        !may_rename && user.is_some_and(|user| user != last || !may_be_terminator)
    });
    match (stays_in_block, may_be_terminator) {
        (false, _) => None,
        (true, true) => last.previous(ir),
        (true, false) => Some(last),
    }
}

/// Whether `op` is within a function, and not within an [opaque](is_opaque) op of it.
pub(super) fn is_planned(ir: &Ir, op: Op) -> bool {
    let boundary = op.ancestors(ir).skip(1).find(|&around| is_opaque(ir, around));
    boundary.is_some_and(|boundary| is_function(ir, boundary))
}

/// Whether the regions of `op` are beyond planning: nothing tells how often or when their blocks run or end.
pub(super) fn is_opaque(ir: &Ir, op: Op) -> bool {
    let opaque = [Trait::Terminator, Trait::NoTerminator, Trait::GraphRegions, Trait::IsolatedFromAbove];
    !op.regions(ir).is_empty() && (!op.is_registered(ir) || opaque.into_iter().any(|opaque| op.has(ir, opaque)))
}

pub(super) fn memrefs<'a>(ir: &'a Ir, values: &'a [Value]) -> impl Iterator<Item = Value> + 'a {
    values.iter().copied().filter(|value| value.ty(ir).is_memref(ir))
}
