//! The pipeline from tensors to a control-flow graph.

use tessir_ir_core::pass;
use tessir_ir_core::pass::{Composition, Declared, PassDef, Pipeline};

use crate::boundary::{AddCEntries, CheckArgumentSizes, SkipProvedEntryTests};
use crate::bufferize::{Layouts, OneShotBufferize};
use crate::buffers::{AlternateLoopBuffers, BufferLoopHoisting, PlanBufferArena, ReuseBuffers};
use crate::cleanup::{Canonicalize, Cse};
use crate::codegen::{LinalgGenerateKernels, LinalgTileRegisters, OutlineKernels, RelaxFloatMath};
use crate::deallocate::BufferDeallocationPipeline;
use crate::fusion::AffineLoopFusion;
use crate::linalg::{LinalgFuseElementwiseOps, LinalgSeparateInits};
use crate::loops::{
    AffineFoldPadding, AffineLoopInterchange, AffineLoopSchedule, AffineRaiseProducts, InlineTimeLoops,
    PinCarriedTensors, ResolveCarriedSizes, ReuseCarriedTensors, RotateLoopBuffers, UnrollTimeLoops,
};
use crate::lower::{
    ConvertLinalgToAffineLoops, ConvertScfToCf, DecomposeAggregateOps, LowerAffine, LowerVectorMask,
    OutlineAllocaScopes, OutlineParallelLoops,
};
use crate::target::TargetName;
use crate::verification::GenerateRuntimeVerification;

pass! {
    /// Compiles tensors, linalg, affine and scf to branches, scalars, vectors and buffers that are freed.
    pub struct TensorToCfgPipeline("tensor-to-cfg-pipeline", Pipeline) {
        /// The processor to tune for: host, x86-64-v2, x86-64-v3, x86-64-v4, aarch64 or cranelift.
        target: TargetName = TargetName::default(),
        /// The number of threads that share the work of a large op.
        threads: u16 = 1,
        /// Lets floating-point results differ in their last bits, for speed.
        fast_math: bool = false,
        /// Takes the memref arguments of a function not to overlap, without a test.
        assume_distinct_arguments: bool = false,
        /// Makes the program stop with a message at an index, a size or a divisor for which an op is undefined.
        runtime_verification: bool = false,
        /// Makes the program print the time and the speed of each kernel.
        time_kernels: bool = false,
        /// The width of a kernel's vectors, in place of the target's; 0 for scalars only.
        vector_bits: Option<u16> = None,
        /// The most vectors that a register tile accumulates in, in place of what the target has room for.
        accumulators: Option<u8> = None,
        /// The most parts of a static dimension in which a run of ops is computed; 1 to split nothing.
        parts: Option<u8> = None,
    }
}

pub(crate) const PASSES: &[&PassDef] = &[TensorToCfgPipeline::DEF];

impl Composition for TensorToCfgPipeline {
    fn compose(&self, pipeline: &mut Pipeline) {
        self.prepare(pipeline);
        self.generate_kernels(pipeline);
        bufferize(pipeline);
        self.find_products(pipeline);
        self.optimize_loops(pipeline);
        manage_memory(pipeline);
        self.lower(pipeline);
    }
}

impl TensorToCfgPipeline {
    /// Rewrites the input into the ops that later stages know, and checks what callers pass.
    fn prepare(&self, pipeline: &mut Pipeline) {
        // First, so that the checks speak of the user's ops, and a structured op is checked once.
        if self.runtime_verification {
            pipeline.add(GenerateRuntimeVerification::default());
        }
        pipeline.add(InlineTimeLoops::default());
        pipeline.add(ResolveCarriedSizes::default());
        pipeline.add(LowerVectorMask::default());
        // Before any decomposition, fold or kernel relies on the sizes that an op requires.
        pipeline.add(CheckArgumentSizes::default());
        pipeline.add(DecomposeAggregateOps::default());
        clean_up(pipeline);
    }

    /// Makes kernels of ops on tensors, and prepares the ops that are left for bufferization.
    fn generate_kernels(&self, pipeline: &mut Pipeline) {
        let &Self { target, threads, fast_math, vector_bits, accumulators, parts, time_kernels, .. } = self;
        let cache_size = None;
        pipeline.add(LinalgGenerateKernels {
            target,
            threads,
            fast_math,
            vector_bits,
            accumulators,
            parts,
            cache_size,
        });
        pipeline.add(OutlineKernels { time_kernels });
        pipeline.add(LinalgFuseElementwiseOps::default());
        clean_up(pipeline);
        // After the last CSE on tensors, which would undo it.
        pipeline.add(LinalgSeparateInits::default());
    }

    /// Makes kernels of the reductions that update a tensor in place, or that came on buffers or as loops.
    fn find_products(&self, pipeline: &mut Pipeline) {
        let &Self { target, threads, fast_math, vector_bits, accumulators, assume_distinct_arguments, .. } = self;
        pipeline.add(AffineRaiseProducts { assume_distinct_arguments, ..Default::default() });
        // Nests that share only a recycled buffer would look dependent to fusion.
        pipeline.add(ReuseBuffers { dead_buffers: false });
        pipeline.add(LinalgTileRegisters {
            target,
            threads,
            fast_math,
            vector_bits,
            accumulators,
            assume_distinct_arguments,
        });
        pipeline.add(OutlineKernels { time_kernels: self.time_kernels });
    }

    /// Fuses and schedules the other nests.
    fn optimize_loops(&self, pipeline: &mut Pipeline) {
        let &Self { target, threads, assume_distinct_arguments, .. } = self;
        pipeline.add(ResolveCarriedSizes::default());
        pipeline.add(ConvertLinalgToAffineLoops::default());
        pipeline.add(AffineFoldPadding { assume_distinct_arguments });
        // Before fusion, which makes nests imperfect.
        pipeline.add(AffineLoopInterchange { assume_distinct_arguments, ..Default::default() });
        pipeline.add(AffineLoopFusion { keep_vectorizable: true, assume_distinct_arguments, ..Default::default() });
        pipeline.add(UnrollTimeLoops::default());
        pipeline.add(AffineLoopSchedule { target, threads, assume_distinct_arguments, ..Default::default() });
        pipeline.add(RotateLoopBuffers::default());
        pipeline.add(SkipProvedEntryTests::default());
    }

    /// Goes from structured control flow to branches and tasks.
    fn lower(&self, pipeline: &mut Pipeline) {
        if self.fast_math {
            pipeline.add(RelaxFloatMath { target: self.target });
        }
        // After deallocation, as an entry frees its own copies.
        pipeline.add(AddCEntries::default());
        pipeline.add(LowerAffine::default());
        clean_up(pipeline);
        pipeline.add(OutlineParallelLoops::default());
        pipeline.add(OutlineAllocaScopes::default());
        pipeline.add(ConvertScfToCf { keep_tasks: true, ..Default::default() });
    }
}

fn bufferize(pipeline: &mut Pipeline) {
    pipeline.add(ReuseCarriedTensors::default());
    pipeline.add(PinCarriedTensors::default());
    pipeline.add(OneShotBufferize {
        bufferize_function_boundaries: true,
        protect_arguments: true,
        function_boundary_type_conversion: Layouts::IdentityLayoutMap,
        ..Default::default()
    });
    clean_up(pipeline);
}

fn manage_memory(pipeline: &mut Pipeline) {
    pipeline.add(AlternateLoopBuffers::default());
    pipeline.add(ReuseBuffers::default());
    pipeline.add(BufferDeallocationPipeline { private_function_dynamic_ownership: true });
    pipeline.add(PlanBufferArena::default());
    // After the arenas, so that the temporaries of an iteration share their space before they leave the loop.
    pipeline.add(BufferLoopHoisting::default());
}

fn clean_up(pipeline: &mut Pipeline) {
    pipeline.add(Canonicalize::default());
    pipeline.add(Cse::default());
}
