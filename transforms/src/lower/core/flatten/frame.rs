//! Memory that lasts until its function returns: stack buffers, and the descriptors of unranked memrefs.
//!
//! The core has only slots of a fixed size, so the stack never grows in a loop. A buffer goes to the heap if its size is
//! not constant, if the frame has no room for it, or if it must outlive an iteration. Each op that makes such buffers
//! keeps them in a linked list, which the function frees when it returns.
//!
//! ```mlir
//! ^loop(%previous: memref<4xf32>):
//!   %scratch = memref.alloca() : memref<4xf32>  // a slot
//!   %sized = memref.alloca(%n) : memref<?xf32>  // on the heap, and freed when this op runs again
//!   %next = memref.alloca() : memref<4xf32>     // on the heap until the function returns
//!   cf.br ^loop(%next : memref<4xf32>)
//! ```

use hashbrown::{HashMap, HashSet};
use tessir_analysis::CallGraph;
use tessir_analysis::escape::{Escapes, object_of};
use tessir_dialects::interfaces::{Call, allocation_kind, function_body};
use tessir_dialects::memref::MemoryLayout;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{core, func, memref};
use tessir_ir_core::{Block, Builder, Ir, Op, Region, Result, Trait, Value};

use super::descriptor::is_unranked;
use crate::lower::core::pointers::{Pointers, WORD};
use crate::lower::core::{refusal, runtime};

/// The slots of one function take no more than this, apart from small ones. Many threads have a stack of only 2 MiB.
const MAX_FRAME_BYTES: i64 = 1 << 20;

/// A slot of this size is always worth its room.
const SMALL_SLOT_BYTES: i64 = 1 << 10;

/// How long the memory of a value is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lifetime {
    /// Until its op runs again.
    Iteration,
    /// The same, for an op in a branch of a recursive function. A slot would take room in every frame of the
    /// recursion, also in those that never reach the op.
    RecursiveIteration,
    Function,
}

/// The lifetime of each value that needs memory of its frame.
pub(in crate::lower::core) struct FramePlan(HashMap<Value, Lifetime>);

impl FramePlan {
    pub(in crate::lower::core) fn new(ir: &Ir, graph: &CallGraph, escapes: &Escapes) -> Result<Self> {
        let mut plan = Self(HashMap::new());
        for component in graph.components() {
            for &function in component.functions() {
                let Some(body) = function_body(ir, function) else { continue };
                body.ops(ir).try_for_each(|op| check_stored_descriptors(ir, op, escapes))?;
                let may_recur = component.is_recursive() || graph.is_address_taken(function);
                plan.add_function(ir, body, may_recur, escapes);
            }
        }
        Ok(plan)
    }

    fn add_function(&mut self, ir: &Ir, body: Region, may_recur: bool, escapes: &Escapes) {
        let repeated = blocks_in_loops(ir, body);
        for block in body.blocks(ir) {
            let results = block.ops(ir).flat_map(|op| op.results(ir)).copied();
            for result in results.filter(|&result| needs_frame_memory(ir, result)) {
                let lifetime = if repeated.contains(&block) && is_handed_on(ir, result, escapes) {
                    Lifetime::Function
                } else if may_recur && !block.is_entry(ir) {
                    Lifetime::RecursiveIteration
                } else {
                    Lifetime::Iteration
                };
                self.0.insert(result, lifetime);
            }
        }
    }
}

fn needs_frame_memory(ir: &Ir, result: Value) -> bool {
    memref::Alloca::defining(ir, result).is_some() || is_unranked(ir, result.ty(ir))
}

/// Whether another value, which may live longer, can come to refer to the frame memory of `result`.
fn is_handed_on(ir: &Ir, result: Value, escapes: &Escapes) -> bool {
    if memref::Alloca::defining(ir, result).is_some() {
        return !escapes.fate(result).is_contained();
    }
    let shares_descriptor = |user: Op| {
        // A call borrows a descriptor, and returns only copies.
        if user.interface::<dyn Call>(ir).is_some() {
            return false;
        }
        !user.successors(ir).is_empty()
            || memref::Store::cast(ir, user).is_some()
            || user.results(ir).iter().any(|result| is_unranked(ir, result.ty(ir)))
    };
    result.users(ir).any(shares_descriptor)
}

/// An unranked memref points to a descriptor in some frame, so it must not be put where it could outlive that.
fn check_stored_descriptors(ir: &Ir, op: Op, escapes: &Escapes) -> Result {
    let target = memref::Store::cast(ir, op).map(|store| store.memref(ir));
    let target = target.or_else(|| Some(memref::Copy::cast(ir, op)?.target(ir)));
    let Some(target) = target.filter(|target| is_unranked(ir, target.ty(ir).element_or_self(ir))) else {
        return Ok(());
    };
    let list = object_of(ir, target);
    if allocation_kind(ir, list).is_some() && escapes.fate(list).is_local() {
        return Ok(());
    }
    Err(refusal(ir, op, "an unranked memref is put in a buffer that may outlive its descriptor; store a ranked one"))
}

/// At least the blocks that can run twice in one call: those from the target of a backward branch up to the branch.
fn blocks_in_loops(ir: &Ir, body: Region) -> HashSet<Block> {
    let blocks: Vec<Block> = body.blocks(ir).collect();
    let positions: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    let mut in_loops = HashSet::new();
    let mut earliest_target = usize::MAX;
    for (position, &block) in blocks.iter().enumerate().rev() {
        for successor in block.successors(ir) {
            earliest_target = earliest_target.min(positions[successor]);
        }
        if earliest_target <= position {
            in_loops.insert(block);
        }
    }
    in_loops
}

/// Gives out the memory, and remembers what is to be freed.
pub(super) struct Frames {
    plan: FramePlan,
    /// One for each function that has asked for memory. Functions are converted one after the other.
    frames: Vec<Frame>,
}

struct Frame {
    body: Region,
    /// What its slots take so far, apart from the small ones.
    slot_bytes: i64,
    /// The slots that point to the first block of each of its lists.
    lists: Vec<Value>,
}

impl Frame {
    /// Takes the room for a slot, if the frame is to have it.
    fn reserve(&mut self, slot: MemoryLayout, lifetime: Lifetime) -> bool {
        let bytes = slot.size.max(slot.alignment);
        match lifetime {
            Lifetime::Function => false,
            _ if bytes <= SMALL_SLOT_BYTES => true,
            Lifetime::Iteration if bytes <= MAX_FRAME_BYTES - self.slot_bytes => {
                self.slot_bytes += bytes;
                true
            }
            _ => false,
        }
    }
}

impl Frames {
    pub(super) fn new(plan: FramePlan) -> Self {
        Self { plan, frames: Vec::new() }
    }

    /// Memory for `owner`, which is a result of the op that is being converted.
    pub(super) fn allocate(&mut self, b: &mut Builder, owner: Value, bytes: Mixed, alignment: i64) -> Value {
        let lifetime = self.plan.0.get(&owner).copied().unwrap_or(Lifetime::Function);
        let frame = self.frame_at(b);
        if let Mixed::Static(size) = bytes
            && frame.reserve(MemoryLayout { size, alignment }, lifetime)
        {
            return b.slot(MemoryLayout { size, alignment });
        }
        let list = b.slot(MemoryLayout { size: WORD, alignment: WORD });
        frame.lists.push(list);
        if lifetime != Lifetime::Function {
            runtime::release_list(b, list);
        }
        let bytes = bytes.to_value(b);
        runtime::allocate_in_list(b, list, bytes, alignment)
    }

    /// The frame of the function that `b` is in.
    fn frame_at(&mut self, b: &Builder) -> &mut Frame {
        let body = b.point().block(b).region(b).expect("an op that is converted is in a function");
        if self.frames.last().is_none_or(|frame| frame.body != body) {
            self.frames.push(Frame { body, slot_bytes: 0, lists: Vec::new() });
        }
        self.frames.last_mut().expect("it has just been added")
    }

    /// Makes each list start empty, and end with its function.
    pub(super) fn release_on_return(self, ir: &mut Ir) {
        for Frame { body, lists, .. } in self.frames {
            for &list in &lists {
                let b = &mut Builder::after(ir, list.defining_op(ir).expect("a list is a slot"));
                let ty = list.ty(b);
                let null = core::Null::build(b, ty).result(b);
                b.store_word(null, list);
            }
            let returns = |op: &Op| func::Return::cast(ir, *op).is_some() || op.has(ir, Trait::ReturnLike);
            let exits: Vec<Op> = body.blocks(ir).filter_map(|block| block.last_op(ir)).filter(returns).collect();
            for exit in exits {
                for &list in &lists {
                    runtime::release_list(&mut Builder::before(ir, exit), list);
                }
            }
        }
    }
}
