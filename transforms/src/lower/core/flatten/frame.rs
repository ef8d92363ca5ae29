//! Memory that lasts until its function returns: stack buffers, and the descriptors of unranked memrefs.
//!
//! The core has only fixed slots, so the stack never grows in a loop. What has no fixed size, is very large, or must
//! outlive an iteration goes to the heap, in a list of blocks that the function frees when it returns.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::CallGraph;
use tessir_analysis::escape::{Escapes, object_of};
use tessir_dialects::interfaces::{Call, allocation_kind, function_body};
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{core, func, memref};
use tessir_ir_core::{Block, Builder, Ir, Op, Region, Result, Trait, Value};

use super::descriptor::is_unranked;
use crate::lower::core::layout::MemoryLayout;
use crate::lower::core::pointers::{Pointers, WORD};
use crate::lower::core::{refusal, runtime};

/// A larger buffer could take a good part of a thread's stack.
const MAX_SLOT_BYTES: i64 = 1 << 20;

/// A slot takes room in every frame of a recursion, also in those that never reach its op.
const MAX_RARE_SLOT_BYTES: i64 = 1 << 10;

/// How long the memory of a value is needed.
#[derive(Clone, Copy)]
enum Life {
    /// Until its op runs again. It may be a slot if it has no more than these bytes.
    Iteration {
        max_slot_bytes: i64,
    },
    Function,
}

/// The life of each value that needs memory of its frame.
pub(in crate::lower::core) struct FramePlan(HashMap<Value, Life>);

impl FramePlan {
    pub(in crate::lower::core) fn new(ir: &Ir, graph: &CallGraph, escapes: &Escapes) -> Result<Self> {
        let mut lives = HashMap::new();
        for component in graph.components() {
            for &function in component.functions() {
                let Some(body) = function_body(ir, function) else {
                    continue;
                };
                let may_recur = component.is_recursive() || graph.is_address_taken(function);
                let repeated = blocks_in_loops(ir, body);
                for op in body.ops(ir) {
                    check_stored_descriptors(ir, op, escapes)?;
                    let Some(block) = op.block(ir) else { continue };
                    let is_rare = may_recur && !block.is_entry(ir);
                    let max_slot_bytes = if is_rare { MAX_RARE_SLOT_BYTES } else { MAX_SLOT_BYTES };
                    for &result in op.results(ir) {
                        let Some(is_brief) = ends_with_its_value(ir, op, result, escapes) else { continue };
                        let is_reused = is_brief || !repeated.contains(&block);
                        lives.insert(
                            result,
                            if is_reused { Life::Iteration { max_slot_bytes } } else { Life::Function },
                        );
                    }
                }
            }
        }
        Ok(Self(lives))
    }
}

/// Whether no other value can come to refer to the memory of `result`; `None` if it has none of the frame.
fn ends_with_its_value(ir: &Ir, op: Op, result: Value, escapes: &Escapes) -> Option<bool> {
    if memref::Alloca::cast(ir, op).is_some() {
        return Some(escapes.fate(result).is_contained());
    }
    // A call borrows a descriptor, and returns only copies.
    let only_reads = |user: Op| {
        let hands_on = !user.successors(ir).is_empty()
            || memref::Store::cast(ir, user).is_some()
            || user.results(ir).iter().any(|result| is_unranked(ir, result.ty(ir)));
        !hands_on || user.interface::<dyn Call>(ir).is_some()
    };
    is_unranked(ir, result.ty(ir)).then(|| result.users(ir).all(only_reads))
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
    let mut earliest_target = usize::MAX;
    let is_in_loop = |&(position, block): &(usize, Block)| {
        let targets = block.successors(ir).iter().map(|successor| positions[successor]);
        earliest_target = targets.fold(earliest_target, usize::min);
        earliest_target <= position
    };
    blocks.iter().copied().enumerate().rev().filter(is_in_loop).map(|(_, block)| block).collect()
}

/// Gives out the memory, and remembers what is to be freed.
pub(super) struct Frames {
    plan: FramePlan,
    /// For each function that has some, the slots that hold the first blocks of its lists.
    lists: Vec<(Region, Vec<Value>)>,
}

impl Frames {
    pub(super) fn new(plan: FramePlan) -> Self {
        Self { plan, lists: Vec::new() }
    }

    /// Memory for `owner`, which is a result of the op that is being converted.
    pub(super) fn allocate(&mut self, b: &mut Builder, owner: Value, bytes: Mixed, alignment: i64) -> Value {
        let life = self.plan.0.get(&owner).copied().unwrap_or(Life::Function);
        if let (Life::Iteration { max_slot_bytes }, Mixed::Static(size)) = (life, bytes)
            && size <= max_slot_bytes
        {
            return b.slot(MemoryLayout { size, alignment });
        }
        let list = self.new_list(b);
        if let Life::Iteration { .. } = life {
            runtime::release_list(b, list);
        }
        let bytes = bytes.to_value(b);
        runtime::allocate_in_list(b, list, bytes, alignment)
    }

    fn new_list(&mut self, b: &mut Builder) -> Value {
        let list = b.slot(MemoryLayout { size: WORD, alignment: WORD });
        let body = b.point().block(b).region(b).expect("an op that is converted is in a function");
        match self.lists.last_mut() {
            Some((last, lists)) if *last == body => lists.push(list),
            _ => self.lists.push((body, vec![list])),
        }
        list
    }

    /// Makes each list start empty, and end with its function.
    pub(super) fn release_on_return(self, ir: &mut Ir) {
        for (body, lists) in self.lists {
            for &list in &lists {
                let b = &mut Builder::after(ir, list.defining_op(ir).expect("a list is a slot"));
                let ty = list.ty(b);
                let null = core::Null::build(b, ty).result(b);
                b.store_word(null, list);
            }
            let returns = |op: &Op| func::Return::cast(ir, *op).is_some() || op.has(ir, Trait::ReturnLike);
            for exit in body.blocks(ir).filter_map(|block| block.last_op(ir)).filter(returns).collect::<Vec<_>>() {
                for &list in &lists {
                    runtime::release_list(&mut Builder::before(ir, exit), list);
                }
            }
        }
    }
}
