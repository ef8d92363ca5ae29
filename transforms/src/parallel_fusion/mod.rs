//! Fuses `scf.parallel` loops that have the same bounds and steps.
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%n) step (%c1) { memref.store %x, %a[%i] : memref<?xf32> }
//! scf.parallel (%j) = (%c0) to (%n) step (%c1) { %y = memref.load %a[%j] : memref<?xf32> }
//! ```
//!
//! The iterations of the fused loop run in any order. So each may depend only on the same iteration of the earlier
//! loops. That holds here, and would not for a load of `%a[%j + 1]`.

mod footprint;

use hashbrown::HashSet;
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::scf;
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::pass::{Declared, Log, PassDef};
use tessir_ir_core::{Block, Builder, Diagnostic, InsertPoint, Ir, Op, OpState, Result, Value, pass};

use self::footprint::Footprint;
use crate::loops::storage_pass;

pass! {
    /// Fuses `scf.parallel` loops that follow each other and have the same bounds and steps.
    pub struct ScfParallelLoopFusion("scf-parallel-loop-fusion", SurveyedFunction) {
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

pub(crate) const PASSES: &[&PassDef] = &[ScfParallelLoopFusion::DEF];

storage_pass!(ScfParallelLoopFusion);

impl ScfParallelLoopFusion {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        let storage = StorageMap::new(ir, root, callers);
        // Outer loops come first, as fusing them makes neighbours of the loops within.
        let mut pending = vec![root];
        while let Some(op) = pending.pop() {
            for block in op.regions(ir).iter().flat_map(|region| region.blocks(ir)).collect::<Vec<_>>() {
                for group in groups(ir, block, &storage, log) {
                    log.count("fused-loops", group.len() - 1);
                    fuse(ir, &group);
                }
                pending.extend(block.ops(ir).filter(|inner| !inner.regions(ir).is_empty()));
            }
        }
        Ok(())
    }
}

/// Why a loop is not fused with those before it.
#[derive(Clone, Copy)]
enum Refusal {
    OtherRanges,
    UsesResult,
    Dependence,
}

impl Refusal {
    fn remark(self, ir: &Ir, op: Op) -> Diagnostic {
        let reason = match self {
            Self::OtherRanges => "its bounds, steps or attributes differ",
            Self::UsesResult => "it uses a result of that",
            Self::Dependence => "an iteration may depend on another iteration of that",
        };
        Diagnostic::remark(op.location(ir), format!("this loop is not fused with the one before it: {reason}"))
    }
}

/// Loops that can all run where the last of them stands.
#[derive(Default)]
struct Group {
    loops: Vec<scf::Parallel>,
    results: HashSet<Value>,
    footprint: Footprint,
}

/// The groups of two or more loops in `block`.
fn groups(ir: &Ir, block: Block, storage: &StorageMap, log: &mut Log) -> Vec<Vec<scf::Parallel>> {
    let mut groups = Vec::new();
    let mut open: Option<Group> = None;
    for op in block.ops(ir) {
        // The storage map would not know the results of a fused loop.
        let gives_memref = op.results(ir).iter().any(|result| result.ty(ir).is_memref(ir));
        let parallel = if gives_memref { None } else { scf::Parallel::cast(ir, op) };
        if open.is_none() && parallel.is_none() {
            continue;
        }
        let footprint = Footprint::of(ir, op, parallel, storage);
        if let Some(group) = &open
            && let Err(refusal) = group.admits(ir, op, parallel, &footprint)
        {
            if parallel.is_some() {
                log.missed(|| refusal.remark(ir, op));
            }
            groups.extend(open.take().map(|group| group.loops));
        }
        let Some(parallel) = parallel else { continue };
        let group = open.get_or_insert_default();
        group.loops.push(parallel);
        group.results.extend(op.results(ir));
        group.footprint.add(footprint);
    }
    groups.extend(open.map(|group| group.loops));
    groups.retain(|loops| loops.len() > 1);
    groups
}

impl Group {
    /// Whether the group can take `op` in, if that is `parallel`, or else move past it.
    fn admits(&self, ir: &Ir, op: Op, parallel: Option<scf::Parallel>, footprint: &Footprint) -> Result<(), Refusal> {
        if parallel.is_some_and(|parallel| !have_same_ranges(ir, self.loops[0], parallel)) {
            return Err(Refusal::OtherRanges);
        }
        if op.walk(ir).flat_map(|inner| inner.operands(ir)).any(|operand| self.results.contains(operand)) {
            return Err(Refusal::UsesResult);
        }
        if self.footprint.conflicts_with(footprint, self.loops[0].steps(ir).len()) {
            return Err(Refusal::Dependence);
        }
        Ok(())
    }
}

fn have_same_ranges(ir: &Ir, one: scf::Parallel, other: scf::Parallel) -> bool {
    let bounds = |parallel: scf::Parallel| {
        let groups = [parallel.lower(ir), parallel.upper(ir), parallel.steps(ir)];
        groups.into_iter().flatten().map(|&bound| Mixed::from(bound).folded(ir))
    };
    bounds(one).eq(bounds(other)) && one.discardable_attrs(ir) == other.discardable_attrs(ir)
}

/// Replaces `loops` with one that runs their bodies in turn, and has all their reductions.
fn fuse(ir: &mut Ir, loops: &[scf::Parallel]) {
    let last = loops[loops.len() - 1];
    let [lower, upper, steps] = [last.lower(ir), last.upper(ir), last.steps(ir)].map(<[Value]>::to_vec);
    let inits: Vec<_> = loops.iter().flat_map(|parallel| parallel.inits(ir)).copied().collect();
    let fused = scf::Parallel::empty(&mut Builder::before(ir, last), [&lower, &upper, &steps], &inits);
    ir.copy_discardable_attrs(last, fused);
    let induction_variables = fused.induction_variables(ir).to_vec();
    let end = fused.reduce(ir);
    let mut results = fused.results(ir).to_vec().into_iter();
    let mut reduce = OpState::new(scf::Reduce::DEF);
    let mut reduced = Vec::new();
    for &parallel in loops {
        let own_end = parallel.reduce(ir);
        ir.inline_block(parallel.body(ir), InsertPoint::Before(*end), &induction_variables);
        reduced.extend(own_end.values(ir));
        for reduction in own_end.regions(ir).to_vec() {
            let region = ir.new_region();
            ir.move_blocks(reduction, region);
            reduce.add_region(region);
        }
        ir.erase(own_end);
        let own_results: Vec<_> = results.by_ref().take(parallel.results(ir).len()).collect();
        ir.replace(parallel, &own_results);
    }
    Builder::before(ir, end).create(reduce.add_operands(&reduced));
    ir.erase(end);
}
