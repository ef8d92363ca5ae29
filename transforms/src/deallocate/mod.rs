//! Frees each buffer on the heap once, right after its last use.
//!
//! The invariant is Rust's: at any time one memref *owns* a buffer, and all others that lie in it *borrow*. An owner
//! that is handed on at its last use moves its ownership. Any other lives as long as its borrowers, and is then freed.
//! Where ownership depends on the path that is taken, an `i1` flag travels with the memref:
//!
//! ```mlir
//! %buffer, %owned = scf.if %c -> (memref<4xf32>, i1) {
//!   %new = memref.alloc() : memref<4xf32>
//!   scf.yield %new, %true : memref<4xf32>, i1
//! } else {
//!   scf.yield %argument, %false : memref<4xf32>, i1
//! }
//! ```
//!
//! | step | module |
//! | --- | --- |
//! | find the buffers that cannot be followed, and who frees them | `tables`, `seeds`, `links`, `untracked` |
//! | take the functions in turn, callees first | `functions` |
//! | list the memrefs of each block, and where they are handed on | `scan`, `plan` |
//! | decide what each block moves and frees | `decide` |
//! | find which memrefs need a flag | `ownership` |
//! | write the flags and the frees | `emit` |
//! | free at run time what could not be followed | `pools` |
//!
//! `docs/deallocation.md` has the conventions between functions.

mod convention;
mod decide;
mod edges;
mod emit;
mod entry;
mod functions;
mod indirect;
mod links;
mod lower;
mod ownership;
mod plan;
mod pools;
mod prepare;
mod scan;
mod seeds;
mod simplify;
mod summary;
mod tables;
mod untracked;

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

/// The attribute of a function without arguments or results that a host should run after a call has failed, as soon as
/// no other call is running.
pub const AFTER_FAILURE: &str = "tessir.after_failure";

pub(crate) const PASSES: &[&PassDef] = &[
    BufferDeallocationPipeline::DEF,
    BufferDeallocationSimplification::DEF,
    BufferizationLowerDeallocations::DEF,
    OwnershipBasedBufferDeallocation::DEF,
];
