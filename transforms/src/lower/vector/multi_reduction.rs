//! Lowers `vector.multi_reduction`, and no other op.

use serde::{Deserialize, Serialize};
use tessir_dialects::vector::{Mask, MultiReduction};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, pass};

use super::{accumulate, require_fixed_size};

pass! {
    /// Replaces each `vector.multi_reduction` with elementwise ops on all its totals at once, in the order of the lanes.
    pub struct LowerVectorMultiReduction("lower-vector-multi-reduction", Function) {
        /// Which dimensions become the lanes of the new ops: only inner-parallel.
        lowering_strategy: ReductionStrategy = ReductionStrategy::InnerParallel,
    }
}

/// Which dimensions of a reduction become the lanes of the ops that replace it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ReductionStrategy {
    /// Those that are not reduced.
    InnerParallel,
}

impl Pass for LowerVectorMultiReduction {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let ReductionStrategy::InnerParallel = self.lowering_strategy;
        for op in root.walk(ir).filter(|&op| MultiReduction::cast(ir, op).is_some()).collect::<Vec<_>>() {
            require_fixed_size(ir, op)?;
            let mask = op.parent(ir).and_then(|parent| Mask::cast(ir, parent));
            let results = accumulate::accumulation(&mut Builder::before(ir, mask.map_or(op, |mask| *mask)), op)?;
            ir.replace(op, &results);
            if let Some(mask) = mask {
                mask.inline(ir);
            }
            log.count("lowered-ops", 1);
        }
        Ok(())
    }
}
