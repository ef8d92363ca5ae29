//! The pass that finds parallel loops.

use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine::Parallel;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Diagnostic, Ir, Op, Result, pass};

use super::rewrite::{Reductions, Refusal, edit, parallelize, refused};
use super::storage_pass;

pass! {
    /// Replaces each `affine.for` whose iterations are independent with an `affine.parallel`.
    pub struct AffineParallelize("affine-parallelize", SurveyedFunction) {
        /// The most parallel loops that may lie within each other.
        max_nested: Option<u32> = None,
        /// Also takes loops that reduce into carried values: integers, and floats whose op allows reassociation.
        parallel_reductions: bool = false,
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

storage_pass!(AffineParallelize);

impl AffineParallelize {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        let storage = StorageMap::new(ir, root, callers);
        let reductions = if self.parallel_reductions { Reductions::Allowed } else { Reductions::Refused };
        let loops = edit::loops_by_height(ir, root);
        for for_loop in loops.deep {
            log.missed(|| refused(ir, for_loop.location(ir), "made parallel", Refusal::TooDeep));
        }
        for for_loop in loops.shallow {
            let location = for_loop.location(ir);
            let around = || for_loop.ancestors(ir).filter(|&op| Parallel::cast(ir, op).is_some()).count();
            if self.max_nested.is_some_and(|most| around() >= most as usize) {
                log.missed(|| Diagnostic::remark(location, "not made parallel: max-nested is reached"));
                continue;
            }
            match parallelize(ir, &storage, for_loop, reductions) {
                Ok(_) => {
                    log.count("parallel-loops", 1);
                    log.passed(|| Diagnostic::remark(location, "made parallel"));
                }
                Err(refusal) => log.missed(|| refused(ir, location, "made parallel", refusal)),
            }
        }
        Ok(())
    }
}
