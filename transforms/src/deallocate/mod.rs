//! Frees each buffer on the heap once, right after its last use.
//!
//! At any time one memref *owns* a buffer, and all others that lie in it borrow. An owner that is handed on at its
//! last use gives its ownership away; any other lives as long as its borrowers, and is then freed. `scan` turns a
//! function into a `Plan` of such handovers, `decide` settles what each block moves and frees,
//! `ownership` finds where the path that is taken matters, and `emit` writes the result. `functions` does that for
//! each function, callees first. See `docs/deallocation.md`.

mod convention;
mod decide;
mod emit;
mod entry;
mod functions;
mod indirect;
mod links;
mod lower;
mod manual;
mod ownership;
mod plan;
mod pool;
mod prepare;
mod scan;
mod simplify;
mod summary;
mod tables;

pub use lower::BufferizationLowerDeallocations;
pub(crate) use lower::lower_dealloc;
pub use prepare::require_not_deallocated;
pub use simplify::BufferDeallocationSimplification;
use tessir_ir_core::pass::{Declared, Log, Pass, PassDef};
use tessir_ir_core::{Ir, Op, Result, pass};

use self::convention::PrivateSignatures;
use self::functions::deallocate;
use crate::buffers::Spelling;

pass! {
    /// Frees each buffer on the heap once, right after its last use.
    ///
    /// A function that others may call frees none of its arguments, and returns buffers that the caller must free.
    pub struct BufferDeallocationPipeline("buffer-deallocation-pipeline", Module, nests_in_functions) {
        /// Let a private function change its signature, to tell by a further result whether its caller is to free a
        /// buffer.
        private_function_dynamic_ownership: bool = false,
    }
}

impl Pass for BufferDeallocationPipeline {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let signatures = PrivateSignatures::of_option(self.private_function_dynamic_ownership);
        deallocate(ir, root, signatures, Spelling::Memref, log)
    }
}

pass! {
    /// Frees each buffer on the heap once, with a `bufferization.dealloc` right after its last use.
    ///
    /// It decides as `buffer-deallocation-pipeline` does.
    pub struct OwnershipBasedBufferDeallocation("ownership-based-buffer-deallocation", Module, nests_in_functions) {
        /// Let a private function change its signature, to tell by a further result whether its caller is to free a
        /// buffer.
        private_function_dynamic_ownership: bool = false,
    }
}

impl Pass for OwnershipBasedBufferDeallocation {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let signatures = PrivateSignatures::of_option(self.private_function_dynamic_ownership);
        deallocate(ir, root, signatures, Spelling::Bufferization, log)
    }
}

pub(crate) const PASSES: &[&PassDef] = &[
    BufferDeallocationPipeline::DEF,
    BufferDeallocationSimplification::DEF,
    BufferizationLowerDeallocations::DEF,
    OwnershipBasedBufferDeallocation::DEF,
];
