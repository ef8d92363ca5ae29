//! Runs function passes in parallel, on copies of the functions.
//!
//! A copy orders ids and uses differently from its original, which a pass might notice. So whether and how a module
//! is cut into batches depends on the module alone, and never on the number of threads.

use hashbrown::HashSet;

use super::Log;
use super::run::{Job, run_jobs};
use crate::{AttrKind, Ident, InsertPoint, Ir, Op, OpState, Result, Symbols, Trait};

/// A batch takes functions until it has this many ops: enough to outweigh its set-up, and few enough for the cache.
const BATCH_OPS: usize = 4096;

/// The functions of a module, in runs of about equal size.
pub(super) struct Batches<'a> {
    module: Op,
    batches: Vec<&'a [Op]>,
}

/// An IR of its own for one batch: a module with copies of the functions, and the symbols that they name.
struct Workspace {
    ir: Ir,
    /// The copy of each original.
    copies: Vec<Op>,
}

impl<'a> Batches<'a> {
    /// `None` if the functions are better worked on in place.
    pub(super) fn of(ir: &Ir, module: Op, functions: &'a [Op]) -> Option<Self> {
        let can_move = |function: &Op| function.parent(ir) == Some(module) && !function.has(ir, Trait::SymbolTable);
        if functions.len() < 2 || !module.operands(ir).is_empty() || !functions.iter().all(can_move) {
            return None;
        }
        let mut batches = Vec::new();
        let mut sizes = Vec::new();
        let mut start = 0;
        let mut size = 0;
        for (end, function) in (1..).zip(functions) {
            size += function.walk(ir).count();
            if size >= BATCH_OPS || end == functions.len() {
                batches.push(&functions[start..end]);
                sizes.push(std::mem::take(&mut size));
                start = end;
            }
        }
        // Copying does not pay when one batch is most of the work.
        let largest = *sizes.iter().max()?;
        let total: usize = sizes.iter().sum();
        (largest <= total / 2).then_some(Self { module, batches })
    }

    /// Runs the jobs on each batch, and puts the results in the place of the originals.
    pub(super) fn run(&self, jobs: &[Job], ir: &mut Ir, log: &mut Log) -> Result {
        let symbols = Symbols::new(ir, self.module);
        let finished = ir.shared.workers.map(&self.batches, |batch| {
            let mut log = log.fork();
            let mut workspace = Workspace::new(ir, self.module, batch, &symbols);
            let outcome = run_jobs(jobs, &mut workspace.ir, workspace.copies.clone(), &mut log);
            (outcome.map(|functions| (workspace, functions)), log)
        });
        for (batch, (outcome, fork)) in self.batches.iter().zip(finished) {
            log.join(fork);
            let (workspace, functions) = outcome?;
            workspace.replace_originals(ir, batch, &functions);
        }
        Ok(())
    }
}

impl Workspace {
    fn new(source: &Ir, module: Op, originals: &[Op], symbols: &Symbols) -> Self {
        let mut ir = Ir::new(source.context());
        let shell = copy_without_bodies(&mut ir, source, module);
        let end = InsertPoint::End(ir.append_block(shell.regions(&ir)[0], &[], module.location(source)));
        let copies: Vec<_> = originals.iter().map(|&original| ir.import(source, original)).collect();
        copies.iter().for_each(|&copy| ir.move_op(copy, end));

        let mut present: HashSet<Op> = originals.iter().copied().collect();
        for op in originals.iter().flat_map(|function| function.walk(source)) {
            for name in symbols_named_by(source, op) {
                if let Some(symbol) = symbols.get(source, module, name)
                    && present.insert(symbol)
                {
                    let declaration = copy_without_bodies(&mut ir, source, symbol);
                    ir.move_op(declaration, end);
                }
            }
        }
        Self { ir, copies }
    }

    /// `functions` are the copies, each followed by the functions that passes have added after it.
    fn replace_originals(self, ir: &mut Ir, originals: &[Op], functions: &[Op]) {
        let copies: HashSet<Op> = self.copies.into_iter().collect();
        let families = functions.chunk_by(|_, next| !copies.contains(next));
        for (&original, family) in originals.iter().zip(families) {
            for &function in family {
                let result = ir.import(&self.ir, function);
                ir.move_op(result, InsertPoint::Before(original));
            }
            ir.erase(original);
        }
    }
}

/// For `@outer::@inner` that is `outer`: in the workspace, `inner` would pass for a symbol of the module itself.
fn symbols_named_by(ir: &Ir, op: Op) -> impl Iterator<Item = Ident> {
    let declared = op.properties(ir).iter().flatten();
    let discardable = op.discardable_attrs(ir).iter().map(|(_, attr)| attr);
    declared.chain(discardable).filter_map(|attr| match attr.kind(ir) {
        AttrKind::SymbolRef { root, .. } => Some(*root),
        _ => None,
    })
}

fn copy_without_bodies(ir: &mut Ir, source: &Ir, op: Op) -> Op {
    let mut state = OpState::of(source, op);
    for _ in op.regions(source) {
        state.add_region(ir.new_region());
    }
    ir.create_detached(&state, op.location(source))
}
