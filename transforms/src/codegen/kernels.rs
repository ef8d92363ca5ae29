//! The steps of code generation, for a caller to run and to steer.

use hashbrown::HashMap;
use tessir_analysis::storage::StorageMap;
use tessir_dialects::linalg::Structured;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Block, Diagnostic, Ir, Op, Value};

use super::describe::Description;
use super::emit::Kernel;
use super::graph::LoopKind;
use super::lift::{Lifted, Refusal, lift_block, lift_on_buffers};
use super::tile::ScheduleTree;
use super::tuning::Tuning;
use super::{booleans, emit, fuse, group, pairs, plan, precompute, scales, tile, winograd};

/// Structured ops on their way to becoming kernels. The IR must not change until [`write`](Self::write) changes it.
///
/// ```
/// use tessir_ir_core::{Context, Ir, ParseOptions, pass::Log};
/// use tessir_transforms::codegen::{Kernels, RegisterTile, Tuning};
/// use tessir_transforms::target::TargetName;
///
/// let context = Context::new(tessir_transforms::registry());
/// let mut ir = Ir::new(&context);
/// let text = "
///     func.func @f(%a: tensor<64x9xf32>, %b: tensor<9x50xf32>) -> tensor<64x50xf32> {
///       %zeros = arith.constant dense<0.0> : tensor<64x50xf32>
///       %empty = tensor.empty() : tensor<64x50xf32>
///       %c = linalg.matmul ins(%a, %b : tensor<64x9xf32>, tensor<9x50xf32>) outs(%zeros : tensor<64x50xf32>) -> tensor<64x50xf32>
///       %d = linalg.abs ins(%c : tensor<64x50xf32>) outs(%empty : tensor<64x50xf32>) -> tensor<64x50xf32>
///       return %d : tensor<64x50xf32>
///     }";
/// let module = ir.parse(text, &ParseOptions::default())?;
/// let body = module.walk(&ir).find(|op| op.name(&ir) == "linalg.matmul").and_then(|op| op.block(&ir)).unwrap();
///
/// let mut kernels = Kernels::of_block(&ir, body, Tuning::new(TargetName::X86_64V3), |_| true);
/// kernels.fuse(&ir);
/// let product = kernels.reductions().next().unwrap();
/// assert_eq!(product.parallel, [Some(64), Some(50)]);
/// kernels.tile(&product, RegisterTile { columns: 1, vectors: 3, rows: 4 })?;
/// kernels.write(&mut ir, &mut Log::default());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Kernels {
    lifted: Lifted,
    tuning: Tuning,
    chosen: HashMap<Op, RegisterTile>,
}

/// A reduction with all that has been fused into it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduction {
    /// The op in whose place it runs: the last of its epilogue.
    pub site: Op,
    /// The sizes of the parallel loops that run more than once; none for a dynamic size.
    pub parallel: Vec<Option<i64>>,
    /// The same for the reduction loops.
    pub reduced: Vec<Option<i64>>,
}

/// The outputs of a reduction that advance together in registers. Masks and repeated rows cover the edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterTile {
    /// The loop that is vectorised, as a position in [`Reduction::parallel`].
    pub columns: usize,
    /// How many vectors of that loop are unrolled.
    pub vectors: u8,
    /// How many points of the other parallel loops are unrolled and jammed.
    pub rows: u8,
}

impl Kernels {
    /// Takes the ops on tensors in `block` that `is_wanted` accepts, where they fit. The others stay as they are.
    pub fn of_block(ir: &Ir, block: Block, tuning: Tuning, is_wanted: impl Fn(Op) -> bool) -> Self {
        let is_graph = block.region(ir).is_none_or(|region| region.is_graph(ir));
        // Where a use may come before its definition, the order of the block is no order for the stages.
        let lifted = lift_block(ir, block, |op| !is_graph && is_wanted(op));
        Self { lifted, tuning, chosen: HashMap::new() }
    }

    /// Takes one reduction on memrefs. `storage` is that of the function around it.
    pub fn of_op(ir: &Ir, op: Structured, storage: &StorageMap, tuning: Tuning) -> Result<Self, Refusal> {
        if !op.is_on_buffers(ir) {
            return Err(Refusal::IrregularOperand);
        }
        if outputs_may_overlap(ir, op, storage) {
            return Err(Refusal::Overlap);
        }
        Ok(Self { lifted: lift_on_buffers(ir, op)?, tuning, chosen: HashMap::new() })
    }

    /// Fuses producers into consumers, folds constant stages, and gives products a cheaper form where there is one.
    ///
    /// It forgets the tiles that have been chosen, as it changes the loops.
    pub fn fuse(&mut self, ir: &Ir) {
        let graph = &mut self.lifted.graph;
        self.chosen.clear();
        fuse::fuse(ir, graph);
        precompute::precompute(ir, graph, &self.tuning);
        booleans::store_booleans_as_bytes(graph);
        if self.tuning.target.has_pair_product {
            pairs::multiply_in_pairs(ir, graph);
        }
        if self.tuning.fast_math {
            scales::fold_scales(ir, graph);
            winograd::use_winograd(ir, graph, &self.tuning);
        }
    }

    /// The reductions, in the order in which they run.
    pub fn reductions(&self) -> impl Iterator<Item = Reduction> {
        self.lifted.graph.stages.iter().filter(|stage| stage.nest.reduces()).map(|stage| Reduction {
            site: stage.site,
            parallel: stage.nest.fixed_sizes(LoopKind::Parallel),
            reduced: stage.nest.fixed_sizes(LoopKind::Reduction),
        })
    }

    /// Gives `reduction` this tile in place of the one that the cost model would choose. Any tile keeps every bit.
    pub fn tile(&mut self, reduction: &Reduction, tile: RegisterTile) -> Result<(), Refusal> {
        if tile.columns >= reduction.parallel.len() || tile.vectors == 0 || tile.rows == 0 {
            return Err(Refusal::NoSuchTile);
        }
        self.chosen.insert(reduction.site, tile);
        Ok(())
    }

    /// Packs, groups and tiles the stages, and puts their loops in the place of the ops.
    ///
    /// Each kernel is an `scf.execute_region`, of which [`OutlineKernels`](super::OutlineKernels) makes a function.
    pub fn write(mut self, ir: &mut Ir, log: &mut Log) {
        let graph = &mut self.lifted.graph;
        let (stages, tables) = plan::plan(ir, graph, &self.tuning, &self.chosen);
        let mut groups = group::group(ir, graph, stages, &self.tuning).into_iter().peekable();
        let mut kernels = Vec::new();
        while let Some(first) = groups.next() {
            // The groups at one site are one kernel: the sides of a pad, or a product and the packing of its operand.
            let site = first.site();
            let mut at_site = vec![first];
            while let Some(next) = groups.next_if(|next| next.site() == site) {
                at_site.push(next);
            }
            let description = Description::of(graph, &at_site);
            log.passed(|| Diagnostic::remark(site.location(ir), format!("kernel: {description}")));
            log.report("kernel", || description.clone());
            let trees = at_site.into_iter().map(|group| tile::tile(ir, graph, group, &self.tuning));
            kernels.push(Kernel { tree: ScheduleTree::sequence(trees.collect()), description });
        }
        log.count("kernels", kernels.len());
        emit::write_kernels(ir, &self.lifted, &kernels, &tables, &self.tuning);
    }
}

fn outputs_may_overlap(ir: &Ir, op: Structured, storage: &StorageMap) -> bool {
    let operands = op.operands(ir);
    (op.inputs(ir).len()..operands.len()).any(|init| {
        let overlaps = |&other: &Value| other.ty(ir).is_memref(ir) && storage.may_alias(other, operands[init]);
        operands[..init].iter().any(overlaps) || !storage.is_injective(ir, operands[init])
    })
}
