//! The passes that make kernels. All run the same steps, on other ops or with other settings.

use hashbrown::HashSet;
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::linalg::{self, Structured};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Block, Diagnostic, Ir, Op, Result, Value, pass};

use super::{Kernels, Tuning};
use crate::loops::storage_pass;
use crate::target::{Target, TargetName};

pass! {
    /// Turns the linalg ops on tensors around products and reductions into fused, tiled and vectorised kernels.
    pub struct LinalgGenerateKernels("linalg-generate-kernels", Function) {
        /// The processor to tune for.
        target: TargetName = TargetName::default(),
        /// The number of threads that share the work of a large kernel.
        threads: u16 = 1,
        /// Lets floating-point sums be regrouped.
        fast_math: bool = false,
        /// The width of a vector, in place of the target's; 0 for scalars only.
        vector_bits: Option<u16> = None,
        /// The most vectors that a register tile accumulates in, in place of what the target has room for.
        accumulators: Option<u8> = None,
        /// The most parts of a static dimension in which a run of ops is computed; 1 to split nothing.
        parts: Option<u8> = None,
        /// The bytes in a core's second-level cache, in place of the target's.
        cache_size: Option<u32> = None,
    }
}

pass! {
    /// Computes runs of ops on tensors in a loop over parts of a batch, of channels or of rows, so that the tensors
    /// between them never exist whole.
    pub struct LinalgComputeInParts("linalg-compute-in-parts", Function) {
        /// The most parts of a static dimension; 1 to split nothing.
        parts: u8 = 4,
        /// The fewest outputs that a product may be left with in one part.
        min_outputs: u32 = 256,
    }
}

pass! {
    /// Turns products and convolutions with a constant operand into kernels that read it from packed panels.
    pub struct LinalgPackConstants("linalg-pack-constants", Function) {
        /// The processor to tune for.
        target: TargetName = TargetName::default(),
        /// The width of a vector, in place of the target's; 0 for scalars only.
        vector_bits: Option<u16> = None,
        /// The most vectors that a register tile accumulates in, in place of what the target has room for.
        accumulators: Option<u8> = None,
    }
}

pass! {
    /// Turns reductions on buffers into kernels that keep a tile of outputs in vector registers.
    pub struct LinalgTileRegisters("linalg-tile-registers", SurveyedFunction) {
        /// The processor to tune for.
        target: TargetName = TargetName::default(),
        /// The number of threads that share the work of a large kernel.
        threads: u16 = 1,
        /// Lets floating-point sums be regrouped.
        fast_math: bool = false,
        /// The width of a vector, in place of the target's; 0 for scalars only.
        vector_bits: Option<u16> = None,
        /// The most vectors that a register tile accumulates in, in place of what the target has room for.
        accumulators: Option<u8> = None,
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

impl Pass for LinalgGenerateKernels {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let tuning = Tuning::new(self.target).with_registers(self.vector_bits, self.accumulators);
        let mut tuning = tuning.with_threads(self.threads).with_fast_math(self.fast_math);
        tuning.parts = self.parts.map_or(i64::MAX, |parts| parts.max(1).into());
        if let Some(bytes) = self.cache_size {
            tuning.target.l2_bytes = bytes.max(Target::CACHE_LINE_BYTES);
            // The first level is at most an eighth of the second, as on all targets.
            tuning.target.l1_bytes = tuning.target.l1_bytes.min(tuning.target.l2_bytes / 8);
        }
        generate_on_tensors(ir, root, &tuning, log, |_, _| true)
    }
}

impl Pass for LinalgComputeInParts {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        if self.parts < 2 {
            return Ok(());
        }
        let defaults = Tuning::new(TargetName::default());
        let tuning = Tuning { parts: self.parts.into(), min_outputs: self.min_outputs.into(), ..defaults };
        generate_on_tensors(ir, root, &tuning, log, |_, _| true)
    }
}

impl Pass for LinalgPackConstants {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let tuning =
            Tuning { parts: 1, ..Tuning::new(self.target).with_registers(self.vector_bits, self.accumulators) };
        generate_on_tensors(ir, root, &tuning, log, |ir, op| {
            let is_weights = |&operand: &Value| {
                let source = linalg::Transpose::defining(ir, operand).map_or(operand, |transpose| transpose.input(ir));
                source.ty(ir).is_tensor(ir) && source.constant(ir).is_some()
            };
            op.operands(ir).iter().any(is_weights) || linalg::Fill::cast(ir, op).is_some()
        })
    }
}

storage_pass!(LinalgTileRegisters);

impl LinalgTileRegisters {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        let ops = root.walk(ir).filter_map(|op| Structured::cast(ir, op));
        let ops: Vec<_> = ops.filter(|op| op.is_on_buffers(ir) && !op.is_parallel(ir)).collect();
        if ops.is_empty() {
            return Ok(());
        }
        let tuning = Tuning::new(self.target).with_registers(self.vector_bits, self.accumulators);
        let tuning = tuning.with_threads(self.threads).with_fast_math(self.fast_math);
        let storage = StorageMap::new(ir, root, callers);
        for op in ops {
            match Kernels::of_op(ir, op, &storage, tuning) {
                Ok(kernels) => kernels.write(ir, log),
                Err(refusal) => log.missed(|| Diagnostic::remark(op.location(ir), format!("not tiled: {refusal}"))),
            }
        }
        Ok(())
    }
}

/// Makes kernels in each block that has a reduction with a result of rank 1 or more.
///
/// The other blocks hold stencils and sums to a scalar, which the loop passes fuse better.
fn generate_on_tensors(
    ir: &mut Ir,
    root: Op,
    tuning: &Tuning,
    log: &mut Log,
    is_wanted: fn(&Ir, Op) -> bool,
) -> Result {
    let reduces_partly = |op: &Structured| {
        let has_rank = |result: &Value| result.ty(ir).rank(ir) > Some(0);
        op.results(ir).iter().any(has_rank) && !op.is_parallel(ir) && is_wanted(ir, **op)
    };
    let outside_bodies = root.walk_where(ir, |op| Structured::cast(ir, op).is_none());
    let mut blocks: Vec<Block> = outside_bodies
        .filter_map(|op| Structured::cast(ir, op))
        .filter(reduces_partly)
        .filter_map(|op| op.block(ir))
        .collect();
    let mut seen = HashSet::new();
    blocks.retain(|&block| seen.insert(block));
    for block in blocks {
        let mut kernels = Kernels::of_block(ir, block, *tuning, |op| is_wanted(ir, op));
        kernels.fuse(ir);
        kernels.write(ir, log);
    }
    Ok(())
}
