//! The last steps before a back end, which leave only the core: branches, calls, numbers, vectors of rank 1, and loads
//! and stores through pointers.
//!
//! What a program needs at run time becomes plain IR too, so a back end only translates. For example,
//!
//! ```mlir
//! func.func @get(%m: memref<?xf32>, %i: index) -> f32 {
//!   %x = memref.load %m[%i] : memref<?xf32>
//!   return %x : f32
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! func.func @get(%allocated: !core.ptr, %aligned: !core.ptr, %offset: index, %size: index, %stride: index,
//!                %i: index) -> f32 {
//!   %address = core.offset inbounds %aligned[%i * 4] : !core.ptr
//!   %x = core.load %address {alignment = 4} : !core.ptr, f32
//!   return %x : f32
//! }
//! ```

mod aliasing;
mod atomics;
mod checks;
mod convert;
mod entries;
mod expand;
mod flatten;
mod globals;
mod halves;
mod layout;
pub mod machine;
mod memory;
mod ops;
mod pointers;
mod print;
mod runner;
mod runtime;
mod symbols;
mod tasks;

use std::fmt::Display;

pub use entries::{C_INTERFACE, C_NAME, PACKED_INTERFACE};
pub(crate) use expand::SHOW_OPERANDS;
pub(crate) use layout::memory_layout;
pub use runtime::HOOKS;
pub(crate) use symbols::{is_replaceable, linkage_of};
use tessir_analysis::CallGraph;
use tessir_analysis::escape::{Escapes, Summaries};
use tessir_dialects::interfaces::function_body;
use tessir_ir_core::pass::{Log, Pass, Pipeline};
use tessir_ir_core::{Block, Diagnostic, Ir, Op, Region, Result};

use super::{
    ConvertComplexToStandard, ConvertScfToCf, LowerAffine, LowerVectorOps, MemRefExpand, OutlineAllocaScopes,
    OutlineParallelLoops,
};
use crate::boundary::AddCEntries;

/// What a back end translates beyond the least that the core has.
#[derive(Clone, Copy, Debug)]
pub struct Support {
    /// The float types.
    pub floats: Floats,
    /// Whether it takes an op of an outside dialect as it is.
    pub is_legal: fn(&Ir, Op) -> bool,
}

/// The float types of a back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Floats {
    /// `f16`, `f32`, `f64`, `f80` and `f128`. A `bf16` becomes an `i16`, but in the signatures that C can see.
    Llvm,
    /// `f32` and `f64`. An `f16` or a `bf16` becomes the `i16` that has its bits.
    SingleAndDouble,
}

/// Lowers a module that has no tensors and no linalg ops to the core.
///
/// # Errors
/// At the first op that cannot be lowered. The message names the pass that removes the op, if there is one.
pub fn lower_to_core(ir: &mut Ir, module: Op, support: &Support) -> Result {
    let _pass = tracing::info_span!("pass", name = %"lower-to-core").entered();
    checks::check_module(ir, module)?;
    lower_structure(ir, module)?;
    checks::check_types(ir, module, support.floats)?;

    let defaults = runner::define_runner_functions(ir, module);
    let signatures = entries::find_signatures(ir, module)?;
    let graph = CallGraph::new(ir, module);
    let escapes = Escapes::new(ir, module, &Summaries::of_calls(ir, &graph));
    let plan = flatten::FramePlan::new(ir, &graph, &escapes)?;
    aliasing::ExclusiveArguments::find(ir, module, &graph, &escapes).mark(ir);
    symbols::rename_local_symbols(ir, module)?;

    print::lower_prints(ir, module)?;
    flatten::flatten_values(ir, module, plan, &signatures)?;
    globals::lower_globals(ir, module)?;
    tasks::dispatch_tasks(ir, module);
    entries::add_entries(ir, module, &signatures, &defaults)?;
    lower_control_flow(ir, module)?;

    expand::expand_ops(ir, module, support.floats)?;
    runtime::link(ir, module)?;
    lower_control_flow(ir, module)?;
    halves::replace_with_bits(ir, module, support.floats)?;
    erase_unused_values(ir, module);
    symbols::check_library_names(ir, module)?;
    checks::check_core(ir, module, support)
}

/// Lowers every op that has a region, so that each function is a control-flow graph.
fn lower_structure(ir: &mut Ir, module: Op) -> Result {
    let mut pipeline = Pipeline::new();
    // A C interface may have been requested after the pipeline.
    pipeline.add(AddCEntries::default());
    pipeline.add(ConvertComplexToStandard::default());
    pipeline.add(LowerAffine::default()).add(LowerVectorOps::default()).add(MemRefExpand::default());
    pipeline.add(OutlineParallelLoops::default()).add(OutlineAllocaScopes { all: true });
    pipeline.run(ir, module, &mut Log::default())?;
    tasks::replace_parallel_loops(ir, module);
    atomics::lower_atomics(ir, module)?;
    lower_control_flow(ir, module)?;
    for body in bodies(ir, module) {
        ir.erase_unreachable_blocks(body);
    }
    Ok(())
}

/// Lowers the ops of `scf` in place, so that the ids of all others stay.
fn lower_control_flow(ir: &mut Ir, module: Op) -> Result {
    ConvertScfToCf::default().run(ir, module, &mut Log::default())
}

/// Most fields of most descriptors are never read.
fn erase_unused_values(ir: &mut Ir, module: Op) {
    for body in bodies(ir, module) {
        let ops: Vec<Op> = body.reverse_post_order(ir).into_iter().flat_map(|block| block.ops(ir)).collect();
        for op in ops.into_iter().rev() {
            if op.is_dead(ir) {
                ir.erase(op);
            }
        }
    }
}

fn body_of(ir: &Ir, module: Op) -> Block {
    module.regions(ir)[0].entry(ir).expect("a module has a block")
}

fn members(ir: &Ir, module: Op) -> impl Iterator<Item = Op> {
    body_of(ir, module).ops(ir)
}

/// The bodies of the functions that `module` defines.
fn bodies(ir: &Ir, module: Op) -> Vec<Region> {
    members(ir, module).filter_map(|op| function_body(ir, op)).collect()
}

/// The error that `op` cannot be lowered, for this `reason`.
fn refusal(ir: &Ir, op: impl Into<Op>, reason: impl Display) -> Diagnostic {
    op.into().error(ir, format_args!("cannot be lowered to machine code: {reason}"))
}
