//! Scalar replacement: forwards stored and loaded values to later loads, and removes stores that nothing reads.
//!
//! ```mlir
//! affine.store %x, %a[%i] : memref<8xf32>
//! affine.store %y, %a[%i + 1] : memref<8xf32>
//! %z = affine.load %a[%i] : memref<8xf32>
//! ```
//!
//! `%z` becomes `%x`, as subscripts that differ by a constant are different elements. One walk in program order keeps
//! what is known of memory, and that holds on every path to the current op. So before it enters a loop, it forgets what
//! the loop writes.

mod contents;
mod element;
mod overwritten;

use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine::{AccessKind, AccessOp, is_valid_dim, is_valid_symbol};
use tessir_dialects::interfaces::{Recurrence, allocation_kind, recurrence_of, view_source};
use tessir_dialects::memref;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Block, EffectKind, Ir, Op, Result, Value, pass};

use super::storage_pass;
use contents::Contents;

pass! {
    /// Forwards affine stores and loads to later loads, and removes stores and buffers that are never read.
    pub struct AffineScalarReplacement("affine-scalrep", SurveyedFunction) {
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

storage_pass!(AffineScalarReplacement);

impl AffineScalarReplacement {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        let storage = StorageMap::new(ir, root, callers);
        log.count("erased-stores", overwritten::erase_overwritten_nests(ir, &storage, root));
        replace_scalars(ir, root, &storage, log);
        Ok(())
    }
}

/// Forwards stores and loads to later loads within `root`, and removes the stores that are overwritten there.
pub(super) fn forward_within(ir: &mut Ir, root: Op, storage: &StorageMap) {
    Forwarder::new(storage).visit_regions(ir, root);
}

/// As [`forward_within`], and then removes the buffers that are never read.
pub(super) fn replace_scalars(ir: &mut Ir, root: Op, storage: &StorageMap, log: &mut Log) {
    let mut forwarder = Forwarder::new(storage);
    forwarder.visit_regions(ir, root);
    log.count("erased-loads", forwarder.erased_loads);
    log.count("erased-stores", forwarder.erased_stores);

    let results = root.walk(ir).flat_map(|op| op.results(ir)).copied();
    let buffers: Vec<_> = results.filter(|&value| allocation_kind(ir, value).is_some()).collect();
    for buffer in buffers.into_iter().rev() {
        if let Some(ops) = ops_of_unread_buffer(ir, buffer) {
            ops.into_iter().rev().for_each(|op| ir.erase(op));
            log.count("erased-buffers", 1);
        }
    }
}

struct Forwarder<'a> {
    contents: Contents<'a>,
    erased_loads: usize,
    erased_stores: usize,
}

impl<'a> Forwarder<'a> {
    fn new(storage: &'a StorageMap) -> Self {
        Self { contents: Contents::new(storage), erased_loads: 0, erased_stores: 0 }
    }

    fn visit_regions(&mut self, ir: &mut Ir, op: Op) {
        for block in op.regions(ir).iter().flat_map(|region| region.blocks(ir)).collect::<Vec<_>>() {
            self.visit_block(ir, block);
        }
    }

    fn visit_block(&mut self, ir: &mut Ir, block: Block) {
        self.contents.enter(block);
        let mut next = block.first_op(ir);
        while let Some(op) = next {
            next = op.next(ir);
            match AccessOp::cast(ir, op) {
                Some(load) if load.kind() == AccessKind::Load => self.visit_load(ir, load, block),
                Some(store) => self.visit_store(ir, store, block),
                None => self.visit_other(ir, op),
            }
        }
        self.contents.leave(block);
    }

    fn visit_load(&mut self, ir: &mut Ir, load: AccessOp, block: Block) {
        let element = self.contents.element(ir, load);
        match self.contents.value_of(&element).filter(|&value| can_replace_load(ir, value)) {
            Some(value) => {
                ir.replace(load.op(), &[value]);
                self.erased_loads += 1;
            }
            None => self.contents.load(element, load.value(ir), block),
        }
    }

    fn visit_store(&mut self, ir: &mut Ir, store: AccessOp, block: Block) {
        let element = self.contents.element(ir, store);
        let value = store.value(ir);
        let needless = if self.contents.value_of(&element) == Some(value) {
            Some(store.op())
        } else {
            self.contents.store(element, value, store.op(), block)
        };
        if let Some(needless) = needless {
            ir.erase(needless);
            self.erased_stores += 1;
        }
    }

    fn visit_other(&mut self, ir: &mut Ir, op: Op) {
        self.apply_effects(ir, op);
        if op.regions(ir).is_empty() {
            return;
        }
        let recurrence = recurrence_of(ir, op);
        let has_branches = op.regions(ir).iter().any(|region| region.entry(ir) != region.last_block(ir));
        if recurrence != Some(Recurrence::AtMostOne) || has_branches {
            op.walk(ir).skip(1).for_each(|inner| self.forget_writes(ir, inner));
        }
        // Nothing says when the regions of any other op run, or what they may see of the values outside.
        let horizon = recurrence.is_none().then(|| self.contents.hide_all());
        self.visit_regions(ir, op);
        if let Some(horizon) = horizon {
            self.contents.reveal(horizon);
        }
    }

    fn forget_writes(&mut self, ir: &Ir, op: Op) {
        match AccessOp::cast(ir, op) {
            Some(store) if store.kind() == AccessKind::Store => {
                let element = self.contents.element(ir, store);
                self.contents.forget(&element);
            }
            Some(_) => {}
            None => self.apply_effects(ir, op),
        }
    }

    fn apply_effects(&mut self, ir: &Ir, op: Op) {
        let Some(effects) = op.effects(ir) else { return self.contents.touch_exposed() };
        for (kind, memref) in effects {
            if kind == EffectKind::Reads { self.contents.read_any(memref) } else { self.contents.write_any(memref) }
        }
    }
}

/// Whether `value` is valid wherever a loaded value is. A loaded index may be a symbol of an affine op, which a loop's
/// variable may not.
pub(crate) fn can_replace_load(ir: &Ir, value: Value) -> bool {
    !is_valid_dim(ir, value) || is_valid_symbol(ir, value)
}

/// The allocation of `buffer` and all that uses it, definitions first, if that is only views, stores and frees.
fn ops_of_unread_buffer(ir: &Ir, buffer: Value) -> Option<Vec<Op>> {
    let is_only_result =
        |value: Value| value.defining_op(ir).filter(|op| op.results(ir) == [value] && !op.is_erased(ir));
    let only_allocates =
        |op: &Op| op.effects(ir).is_some_and(|mut effects| effects.all(|(kind, _)| kind == EffectKind::Allocates));
    let mut ops = vec![is_only_result(buffer).filter(only_allocates)?];
    let mut memrefs = vec![buffer];
    while let Some(memref) = memrefs.pop() {
        for operand in memref.uses(ir) {
            let user = operand.user();
            let is_store = AccessOp::cast(ir, user)
                .is_some_and(|access| access.kind() == AccessKind::Store && access.memref_use() == operand);
            match *user.results(ir) {
                [] if is_store || user.def(ir) == memref::Dealloc::DEF => {}
                [view] if view_source(ir, view) == Some(memref) && user.is_effect_free(ir) => memrefs.push(view),
                _ => return None,
            }
            ops.push(user);
        }
    }
    Some(ops)
}
