//! Accesses that are the same for a tensor and a memref.

use tessir_ir_core::{Builder, Value};

use super::Mixed;
use crate::{memref, tensor};

/// All sizes of a ranked tensor or memref.
pub fn sizes(b: &mut Builder, shaped: Value) -> Vec<Mixed> {
    if shaped.ty(b).is_tensor(b) { tensor::sizes(b, shaped) } else { memref::sizes(b, shaped) }
}

/// The element of a ranked tensor or memref at `indices`.
pub fn read_element(b: &mut Builder, shaped: Value, indices: &[Value]) -> Value {
    if shaped.ty(b).is_tensor(b) {
        tensor::Extract::build(b, shaped, indices).result(b)
    } else {
        memref::Load::build(b, shaped, indices).result(b)
    }
}

/// Writes the element of a ranked tensor or memref at `indices`, and gives the new tensor or the same memref.
pub fn write_element(b: &mut Builder, value: Value, shaped: Value, indices: &[Value]) -> Value {
    if shaped.ty(b).is_tensor(b) {
        return tensor::Insert::build(b, value, shaped, indices).result(b);
    }
    memref::Store::build(b, value, shaped, indices);
    shaped
}
