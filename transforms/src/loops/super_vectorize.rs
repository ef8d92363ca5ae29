//! The pass that vectorises loops to a given width.
//!
//! It jams the outer loops of each nest by the leading sizes, and then offers each loop to [`vectorize()`]. Once a loop
//! is vectorised, those around it are left alone.

use hashbrown::HashSet;
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine::For;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Diagnostic, Ir, Op, Result, pass};

use super::rewrite::vectorize::Stride;
use super::rewrite::{Reductions, Refusal, Remainder, bounds, edit, refused, unroll_and_jam, vectorize};
use super::scheduler::accesses;
use super::storage_pass;

pass! {
    /// Runs the iterations of loops in the lanes of vectors, wherever every dependence keeps its direction.
    pub struct AffineSuperVectorize("affine-super-vectorize", SurveyedFunction) {
        /// The shape of a block of iterations. The last size counts lanes; the loops around are jammed by the others.
        virtual_vector_size: Vec<u32> = Vec::new(),
        /// For each size, the only dimension of memrefs, counted from the last, that its loop may subscript.
        test_fastest_varying: Vec<u32> = Vec::new(),
        /// Also takes loops that reduce into carried values. A sum or product of floats keeps its order.
        vectorize_reductions: bool = false,
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

storage_pass!(AffineSuperVectorize);

const MAX_RANK: usize = 3;

impl AffineSuperVectorize {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        self.check_options().map_err(|message| Diagnostic::error(root.location(ir), message))?;
        let Some((&lanes, outer_sizes)) = self.virtual_vector_size.split_last() else { return Ok(()) };
        let mut storage = StorageMap::new(ir, root, callers);
        for nest in edit::outermost_loops(ir, root) {
            self.jam_outer_loops(ir, &mut storage, nest, outer_sizes, log);
        }
        let loops = edit::loops_by_height(ir, root);
        // Contiguous loops come first, and among equals the inner ones.
        let mut candidates = loops.shallow;
        candidates.retain(|&for_loop| self.matches(ir, for_loop, outer_sizes.len()));
        candidates.reverse();
        candidates.sort_by_cached_key(|&for_loop| {
            accesses(ir, for_loop).any(|access| Stride::of(ir, access, for_loop).is_scattered())
        });

        let reductions = if self.vectorize_reductions { Reductions::Allowed } else { Reductions::Refused };
        let mut holds_vectors = HashSet::new();
        let mut refusals: Vec<(For, Refusal)> = Vec::new();
        for for_loop in candidates {
            if for_loop.is_erased(ir) || holds_vectors.contains(&*for_loop) {
                continue;
            }
            match vectorize(ir, &storage, for_loop, lanes, Remainder::Masked, reductions) {
                Ok(strips) => {
                    holds_vectors.extend(strips.main.ancestors(ir));
                    log.count("vectorized-loops", 1);
                    log.passed(|| Diagnostic::remark(strips.main.location(ir), format!("vectorised in {lanes} lanes")));
                }
                Err(refusal) => refusals.push((for_loop, refusal)),
            }
        }
        let unvisited = loops.deep.into_iter().rev().filter(|for_loop| !holds_vectors.contains(&**for_loop));
        refusals.extend(unvisited.map(|for_loop| (for_loop, Refusal::TooDeep)));
        for (for_loop, refusal) in refusals.into_iter().rev().filter(|(for_loop, _)| !for_loop.is_erased(ir)) {
            log.missed(|| refused(ir, for_loop.location(ir), "vectorised", refusal));
        }
        Ok(())
    }

    fn check_options(&self) -> Result<(), &'static str> {
        let sizes = &self.virtual_vector_size;
        if sizes.contains(&0) || sizes.len() > MAX_RANK {
            return Err("the virtual-vector-size must be at most 3 numbers, each 1 or more");
        }
        if ![0, sizes.len()].contains(&self.test_fastest_varying.len()) {
            return Err("test-fastest-varying must have as many numbers as the virtual-vector-size");
        }
        Ok(())
    }

    /// Jams the loops that stand right around each innermost one of `nest`, from the inside out.
    fn jam_outer_loops(&self, ir: &mut Ir, storage: &mut StorageMap, nest: For, sizes: &[u32], log: &mut Log) {
        if sizes.is_empty() || edit::definer_of_memref(ir, nest).is_some() {
            return;
        }
        // A loop with many inner ones is analysed for only the first of them.
        let mut tried = HashSet::new();
        for innermost in edit::innermost_loops(ir, *nest) {
            let mut inner = innermost;
            for (position, &size) in sizes.iter().enumerate().rev() {
                if inner.is_erased(ir) {
                    break;
                }
                let Some(outer) = edit::parent_loop(ir, *inner) else { break };
                if !tried.insert((outer, position)) || !self.matches(ir, outer, position) {
                    break;
                }
                match unroll_and_jam(ir, storage, outer, size) {
                    Ok(strips) => inner = strips.main,
                    Err(refusal) => {
                        log.missed(|| refused(ir, outer.location(ir), "jammed", refusal));
                        break;
                    }
                }
            }
        }
    }

    /// Whether `for_loop` subscripts only the dimension that the option names for the size at `position`.
    fn matches(&self, ir: &Ir, for_loop: For, position: usize) -> bool {
        let Some(&wanted) = self.test_fastest_varying.get(position) else { return true };
        accesses(ir, for_loop).all(|access| {
            let subscripts = access.subscripts(ir);
            subscripts.results(ir).iter().rev().zip(0..).all(|(&subscript, dimension)| {
                let single = subscripts.with_results(ir, [subscript]);
                dimension == wanted || !bounds::depends_on(ir, &single, for_loop.induction_variable(ir))
            })
        })
    }
}
