//! Register tiling of matrix products, convolutions, poolings and other reductions.
//!
//! A reduction is a chain of dependent steps, and floating-point steps may not be regrouped. But the chains of
//! different output elements are independent, so a tile of them advances together, in vectors that stay in
//! registers. Each element still sees the same operations in the same order.

mod cells;
mod kernel;
mod nest;
mod pack;
mod plan;

use kernel::Kernel;
use nest::{Nest, Refusal};
pub use pack::LinalgPackConstants;
use plan::{Plan, Planner};
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::linalg::{Fill, Structured};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Diagnostic, EffectKind, Ir, Op, Result, Value, pass};

use crate::lower::{affine_bound, loop_sizes};

/// The defaults of the options, which suit AVX-512.
pub(crate) const VECTOR_BITS: u16 = 512;
pub(crate) const ACCUMULATORS: u8 = 12;

pass! {
    /// Lowers reductions on buffers to affine loops that keep a tile of outputs in vector registers.
    pub struct LinalgTileRegisters("linalg-tile-registers", SurveyedFunction) {
        /// The width of a vector; 0 for scalars only.
        vector_bits: u16 = VECTOR_BITS,
        /// The most vectors that a tile accumulates in.
        accumulators: u8 = ACCUMULATORS,
    }
}

impl Pass for LinalgTileRegisters {
    fn survey(&self, ir: &Ir, module: Op) -> Option<Box<dyn Pass>> {
        Some(Box::new(Surveyed { options: self.clone(), callers: Callers::survey(ir, module) }))
    }

    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        Surveyed { options: self.clone(), callers: Callers::survey(ir, root) }.run(ir, root, log)
    }
}

/// The pass, once it knows which arguments the callers of each function may overlap.
struct Surveyed {
    options: LinalgTileRegisters,
    callers: Callers,
}

impl Pass for Surveyed {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let ops = root.walk(ir).filter_map(|op| Structured::cast(ir, op));
        let ops: Vec<_> = ops.filter(|op| op.is_on_buffers(ir) && !op.is_parallel(ir)).collect();
        if ops.is_empty() {
            return Ok(());
        }
        let storage = StorageMap::new(ir, root, &self.callers);
        let mut planner = Planner::new(self.options.vector_bits, self.options.accumulators);
        for op in ops {
            let location = op.location(ir);
            match tile(&mut Builder::before(ir, op), op, &storage, &mut planner) {
                Ok(plan) => log.passed(|| Diagnostic::remark(location, format!("tiled: {plan}"))),
                Err(refusal) => log.missed(|| Diagnostic::remark(location, format!("not tiled: {refusal}"))),
            }
        }
        Ok(())
    }
}

fn tile(builder: &mut Builder, op: Structured, storage: &StorageMap, planner: &mut Planner) -> Result<Plan, Refusal> {
    let nest = Nest::of(builder, op)?;
    if outputs_may_overlap(builder, op, storage) {
        return Err(Refusal::Overlap);
    }
    let bounds = loop_sizes(builder, op).into_iter().map(|size| affine_bound(builder, size)).collect::<Option<_>>();
    let (bounds, plan) = (bounds.ok_or(Refusal::VaryingSize)?, planner.plan(builder, &nest));
    let starts = absorb_fills(builder, op, &nest);
    Kernel { op, nest: &nest, plan, bounds, starts }.build(builder);
    builder.erase(op);
    Ok(plan)
}

fn outputs_may_overlap(ir: &Ir, op: Structured, storage: &StorageMap) -> bool {
    let operands = op.operands(ir);
    (op.inputs(ir).len()..operands.len()).any(|init| {
        let overlaps = |&other: &Value| other.ty(ir).is_memref(ir) && storage.may_alias(other, operands[init]);
        operands[..init].iter().any(overlaps)
    })
}

/// Erases the fills of inits that come right before `op`, and returns the value of each.
fn absorb_fills(ir: &mut Ir, op: Structured, nest: &Nest) -> Vec<Option<Value>> {
    /// How far back to look, past constants, views and allocations.
    const REACH: usize = 16;
    let earlier = std::iter::successors(op.previous(ir), |op| op.previous(ir)).take(REACH);
    let earlier: Vec<_> = earlier.filter(|&op| !only_allocates(ir, op)).collect();
    let mut starts = vec![None; nest.inits.len()];
    for candidate in earlier {
        let Some(fill) = Fill::cast(ir, candidate) else { break };
        let filled = fill.outputs(ir)[0];
        let Some(init) = op.inits(ir).iter().position(|&init| init == filled) else { break };
        let mut dims = nest.inits[init].map.results(ir).iter().zip(filled.ty(ir).shape(ir).unwrap_or_default());
        let sets_every_element = dims.all(|(index, size)| index.as_dim(ir).is_some() || size.fixed() == Some(1));
        if sets_every_element {
            starts[init].get_or_insert(fill.inputs(ir)[0]);
            ir.erase(fill);
        }
    }
    starts
}

fn only_allocates(ir: &Ir, op: Op) -> bool {
    op.regions(ir).is_empty()
        && op.effects(ir).is_some_and(|mut all| all.all(|(kind, _)| kind == EffectKind::Allocates))
}
