//! The road from tensors to a control-flow graph, with a module for each stage.

mod boundary;
mod bufferize;
mod kernels;
mod loops;
mod lower;
mod memory;
mod prepare;

use tessir_ir_core::pass;
use tessir_ir_core::pass::{Composition, Declared, PassDef, Pipeline};

use crate::cleanup::{Canonicalize, Cse};
use crate::target::TargetName;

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
        self.verify_at_run_time(pipeline);
        self.prepare_time_loops(pipeline);
        self.prepare(pipeline);
        self.check_sizes(pipeline);
        self.plan_kernels(pipeline);
        self.choose_destinations(pipeline);
        self.bufferize(pipeline);
        self.raise_products(pipeline);
        self.make_kernels(pipeline);
        self.optimize_loops(pipeline);
        self.skip_proved_tests(pipeline);
        self.manage_memory(pipeline);
        self.relax_math(pipeline);
        self.add_entries(pipeline);
        self.lower(pipeline);
    }
}

fn clean_up(pipeline: &mut Pipeline) {
    pipeline.add(Canonicalize::default()).add(Cse::default());
}
