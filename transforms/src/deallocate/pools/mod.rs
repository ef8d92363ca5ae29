//! Frees the buffers that no holder can follow, such as those that are stored in tables.
//!
//! Such a buffer goes into a *pool* as soon as it is made, and the pool owns it from then on. The invariant is that a
//! pool is swept only where no value of the program can still name one of its buffers.
//!
//! ```mlir
//! %row = memref.alloc() : memref<4xf32>
//! func.call @tessir.pool.list0.add(%pool..., %row)
//! memref.store %row, %table[%i] : memref<8xmemref<4xf32>>
//! ```
//!
//! A function makes a pool at its entry and sweeps it at its exits. If its caller can reach the buffers afterwards, it
//! gets the caller's pool as further arguments instead. The buffers that may get into a private global, or into a table
//! of an indirect call, go to one global pool, which is swept when the last call that uses it returns.
//!
//! A sweep spares what the tables that outlive it refer to. It cannot read those, as their entries may be undefined, so
//! each store to one is recorded in the pool.

mod placement;
mod runtime;

use hashbrown::HashSet;
use tessir_dialects::memref;
use tessir_dialects::shaped::Slice;
use tessir_ir_core::{Builder, Diagnostic, Ir, Op, Result, Value};

use self::placement::{Placement, Site};
use self::runtime::Runtime;
use super::entry::Entries;
use super::tables::{Keeper, Lasting};
use super::untracked::{Destination, Untracked};
use crate::buffers::ElementAccess;

/// What the pools must do, as deallocation finds it function by function.
#[derive(Default)]
pub(super) struct Pools {
    /// The ops that give an allocation to a pool, each with the tables that it may get into.
    additions: Vec<(Op, Destination)>,
    /// The casts of the tables of which an unseen caller gets a copy.
    copied_tables: Vec<Op>,
    /// The functions with a result that their caller may not own.
    lenders: HashSet<Op>,
}

impl Pools {
    /// Gives the allocation of `buffer` to a pool.
    pub(super) fn add(&mut self, builder: &mut Builder, buffer: Value, destination: Destination) {
        let entry = memref::contiguous_like(builder, buffer.ty(builder), &[]);
        let start = Slice { offsets: vec![0.into()], sizes: Vec::new(), strides: Vec::new() };
        let allocation = memref::ReinterpretCast::create(builder, buffer, &start, entry);
        self.additions.push((*allocation, destination));
    }

    /// Notes that an unseen caller gets a copy of `table`, and with it the buffers in it.
    pub(super) fn note_copied_table(&mut self, builder: &mut Builder, table: Value) {
        let ty = table.ty(builder);
        self.copied_tables.push(*memref::Cast::build(builder, table, ty));
    }

    pub(super) fn note_lender(&mut self, function: Op) {
        self.lenders.insert(function);
    }

    /// Writes the pools, once all functions have their frees.
    pub(super) fn emit(self, ir: &mut Ir, root: Op, untracked: &Untracked, entries: &mut Entries) -> Result {
        if !self.additions.is_empty() {
            self.emit_pools(ir, root, untracked, entries)?;
        }
        for cast in self.copied_tables {
            ir.replace(cast, &[cast.operands(ir)[0]]);
        }
        Ok(())
    }

    fn emit_pools(&self, ir: &mut Ir, root: Op, untracked: &Untracked, entries: &mut Entries) -> Result {
        let global = self.lasting(ir, Keeper::Global, untracked)?;
        let unseen = self.lasting(ir, Keeper::Unseen, untracked)?;
        let mut global_sites = global.map_or(Ok(Vec::new()), |lasting| sites_of(ir, lasting))?;
        let mut call_sites = unseen.map_or(Ok(Vec::new()), |lasting| sites_of(ir, lasting))?;
        for &(op, destination) in &self.additions {
            match destination {
                Destination::Local | Destination::Lasting(Keeper::Unseen) => call_sites.push(Site::Adds(op)),
                Destination::Lasting(Keeper::Global) => global_sites.push(Site::Adds(op)),
                Destination::Either => {
                    let cause = "it may get both into a private global and to an unseen caller, as the table of a \
                                 function that is not private may be either";
                    return Err(refusal(ir, op, cause));
                }
            }
        }
        if unseen.is_some() {
            call_sites.extend(self.copied_tables.iter().map(|&cast| Site::HandsOut(cast)));
        }

        let types = self.additions.iter().map(|(op, _)| op.results(ir)[0].ty(ir)).collect();
        let runtime = Runtime::new(ir, root, types, global, unseen);
        let mut placement = Placement::new(ir, root, runtime, &self.lenders);
        if let Some(global) = global {
            placement.use_global_pool(ir, &global_sites, &global.sources)?;
        }
        placement.use_call_pools(ir, &call_sites, unseen.map_or(&[], |lasting| &lasting.sources), entries)
    }

    /// The ops on the tables of `keeper`, if a buffer of a pool may get into one.
    fn lasting<'a>(&self, ir: &Ir, keeper: Keeper, untracked: &'a Untracked) -> Result<Option<&'a Lasting>> {
        if self.additions.iter().all(|&(_, destination)| destination != Destination::Lasting(keeper)) {
            return Ok(None);
        }
        let lasting = untracked.lasting(keeper);
        if let Some(&op) = lasting.displacing.first() {
            let cause = "the memref that this op makes gets into a table that outlives the call, and its address may \
                         not be that of its allocation";
            return Err(refusal(ir, op, cause));
        }
        Ok(Some(lasting))
    }
}

/// The error for a buffer whose end cannot be decided.
pub(super) fn refusal(ir: &Ir, op: Op, cause: &str) -> Diagnostic {
    let remedy = "free it in the program, or mark its allocation with 'bufferization.manual_deallocation'";
    Diagnostic::error(op.location(ir), format!("cannot tell when to free a buffer: {cause}"))
        .with_note(op.location(ir), remedy)
}

fn sites_of(ir: &Ir, lasting: &Lasting) -> Result<Vec<Site>> {
    let mut sites: Vec<_> = lasting.makers.iter().filter(|op| !op.is_erased(ir)).map(|&op| Site::Makes(op)).collect();
    for &op in &lasting.writers {
        let is_strided = |table: Value| table.ty(ir).strides_and_offset(ir).is_some();
        if let Some(store) = op.operand_uses(ir).find_map(|operand| ElementAccess::through(ir, operand))
            && is_strided(store.memref(ir))
        {
            sites.push(Site::Stores(store));
        } else if let Some(copy) = memref::Copy::cast(ir, op)
            && is_strided(copy.source(ir))
            && is_strided(copy.target(ir))
        {
            sites.push(Site::Copies(copy));
        } else {
            let cause = "this op writes a table that outlives the call, and is no store or copy on strided memrefs";
            return Err(refusal(ir, op, cause));
        }
    }
    Ok(sites)
}
