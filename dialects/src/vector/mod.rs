//! The part of the `vector` dialect that moves vectors in and out of memory, takes them apart and prints them.

mod bufferize;
mod fold;
mod ops;
mod transfer;
mod verify;

pub use ops::*;
use tessir_ir_core::{Dialect, Registry};
pub use transfer::{TransferRead, TransferWrite};

pub(crate) fn register(registry: &mut Registry) {
    let dialect = Dialect::new("vector").partial().with_ops(OPS).with_ops(transfer::OPS);
    let dialect = dialect.with_enums(&[CombiningKind::DEF, Punctuation::DEF]);
    registry.add(dialect.with_constants(crate::arith::materialize_constant));
    bufferize::attach(registry);
}
