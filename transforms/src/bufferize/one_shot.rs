//! `--one-shot-bufferize`: analyses all tensors of a module at once, and then replaces them with buffers.
//!
//! ```mlir
//! %new = tensor.insert %x into %t[%i] : tensor<8xf32>
//! ```
//!
//! This becomes a `memref.store` into the buffer of `%t`, or into a copy of it if [`InPlaceAnalysis`] finds that the
//! old contents are still needed. Every decision is made before the first tensor is replaced.

use tessir_analysis::bufferization::{Contents, InPlaceAnalysis, InPlaceOptions};
use tessir_ir_core::pass::{Log, Only, Pass};
use tessir_ir_core::{Diagnostic, Ir, Op, Result, pass};

use super::expand::expand_irregular_ops;
use super::rewriter::Rewriter;
use super::support::require_support;
use super::{Heuristic, Layouts, annotate, report};
use crate::deallocate::require_not_deallocated;

pass! {
    /// Replaces tensors with buffers, and updates each in place unless its old contents are still needed.
    pub struct OneShotBufferize("one-shot-bufferize", Module) {
        /// Whether functions take and return buffers.
        bufferize_function_boundaries: bool = false,
        /// Whether a function with unseen callers leaves each tensor argument as it is, unless that is donated.
        protect_arguments: bool = false,
        /// The layouts of the buffers that functions take and return.
        function_boundary_type_conversion: Layouts = Layouts::InferLayoutMap,
        /// The layout of the buffer of a tensor that is not bufferized where it is defined.
        unknown_type_conversion: Layouts = Layouts::FullyDynamicLayoutMap,
        /// Whether an op that cannot be bufferized stays on tensors, rather than being an error.
        allow_unknown_ops: bool = false,
        /// Whether a loop may carry a tensor in another buffer in each iteration.
        allow_return_allocs_from_loops: bool = true,
        /// Always true: iterations that may run at once never share a buffer that they write.
        check_parallel_regions: Only<true> = Only,
        /// Whether every write gets a copy.
        copy_before_write: bool = false,
        /// If given, the only dialects whose ops are bufferized.
        dialect_filter: Vec<String> = Vec::new(),
        /// The functions in which every write gets a copy.
        no_analysis_func_filter: Vec<String> = Vec::new(),
        /// The alignment of new buffers and of constants, in bytes; 0 for none.
        buffer_alignment: u64 = 64,
        /// Whether it is an error if nothing tells a buffer's memory space.
        must_infer_memory_space: bool = false,
        /// Whether a tensor's encoding is its buffer's memory space.
        use_encoding_for_memory_space: bool = false,
        /// The order in which operands are decided.
        analysis_heuristic: Heuristic = Heuristic::BottomUp,
        /// The seed of the heuristic `fuzzer`.
        analysis_fuzzer_seed: u64 = 0,
        /// Whether to record the decisions in attributes, and leave the tensors.
        test_analysis_only: bool = false,
        /// With `test-analysis-only`, whether to mark the definition, the write and the read of each conflict.
        print_conflicts: bool = false,
        /// With `test-analysis-only`, whether to list each tensor's alias set.
        dump_alias_sets: bool = false,
    }
}

impl Pass for OneShotBufferize {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        if let Some(complaint) = self.contradiction() {
            return Err(Diagnostic::error(root.location(ir), format!("invalid option: {complaint}")));
        }
        require_not_deallocated(ir, root)?;
        if !self.test_analysis_only {
            expand_irregular_ops(ir, root, self)?;
        }
        let analysis = InPlaceAnalysis::new(ir, root, &self.analysis_options())?;
        log_decisions(ir, root, &analysis, log);
        if self.test_analysis_only {
            annotate::annotate(ir, root, &analysis, self);
            return Ok(());
        }
        root.walk(ir).try_for_each(|op| require_support(ir, op, self))?;
        Rewriter::run(ir, root, &analysis, self, log)
    }
}

impl OneShotBufferize {
    /// Whether the filter lets the ops of `dialect` be bufferized.
    pub(super) fn covers_dialect(&self, dialect: &str) -> bool {
        self.dialect_filter.is_empty() || self.dialect_filter.iter().any(|name| name == dialect)
    }

    fn contradiction(&self) -> Option<&'static str> {
        let alignment = self.buffer_alignment;
        Some(if self.protect_arguments && !self.bufferize_function_boundaries {
            "'protect-arguments' requires 'bufferize-function-boundaries'"
        } else if self.print_conflicts && !self.test_analysis_only {
            "'print-conflicts' requires 'test-analysis-only'"
        } else if self.dump_alias_sets && !self.test_analysis_only {
            "'dump-alias-sets' requires 'test-analysis-only'"
        } else if self.must_infer_memory_space && self.use_encoding_for_memory_space {
            "'must-infer-memory-space' and 'use-encoding-for-memory-space' exclude each other"
        } else if self.unknown_type_conversion == Layouts::InferLayoutMap {
            "'unknown-type-conversion' cannot be 'infer-layout-map', as there is nothing to infer it from"
        } else if alignment != 0 && !(alignment.is_power_of_two() && alignment <= 1 << 32) {
            "'buffer-alignment' must be 0 or a power of two up to 2^32"
        } else if self.analysis_fuzzer_seed != 0 && self.analysis_heuristic != Heuristic::Fuzzer {
            "'analysis-fuzzer-seed' requires 'analysis-heuristic=fuzzer'"
        } else {
            return None;
        })
    }

    fn analysis_options(&self) -> InPlaceOptions {
        let mut options = InPlaceOptions::default();
        options.function_boundaries = self.bufferize_function_boundaries;
        options.protect_arguments = self.protect_arguments;
        options.dialects.clone_from(&self.dialect_filter);
        options.copy_before_write = self.copy_before_write;
        options.unanalysed_functions.clone_from(&self.no_analysis_func_filter);
        options.require_fixed_carries = !self.allow_return_allocs_from_loops;
        options.heuristic = self.analysis_heuristic;
        options.seed = self.analysis_fuzzer_seed;
        options
    }
}

fn log_decisions(ir: &Ir, root: Op, analysis: &InPlaceAnalysis, log: &mut Log) {
    let mut copied = 0;
    for copy in analysis.copies() {
        if copy.contents() == Contents::Copied {
            copied += 1;
            log.missed(|| copy.remark(ir));
        } else {
            log.passed(|| copy.remark(ir));
        }
    }
    log.count("out-of-place-operands", analysis.copies().len());
    log.count("copied-operands", copied);
    report::add_sections(ir, root, analysis, log);
}
