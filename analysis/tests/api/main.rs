//! Tests of the crate's public API.

mod array;
mod bufferization;
mod dependences;
mod indices;
mod interpret;
mod ops;
mod presburger;

use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::func;
use tessir_ir_core::{Block, Ir, Op};

/// The first function of `module`, its body and its storage.
fn first_function(ir: &Ir, module: Op) -> (Op, Block, StorageMap) {
    let function = module.walk(ir).find(|op| op.def(ir) == func::Func::DEF).unwrap();
    let body = function.regions(ir)[0].entry(ir).unwrap();
    (function, body, StorageMap::new(ir, function, &Callers::survey(ir, module)))
}
