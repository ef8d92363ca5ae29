//! Lets look-ups in a large constant read its packed copy.
//!
//! A language model often uses one table both for its embedding and as the weights of its last product. The product
//! needs it packed. If the embedding reads that copy too, the original is unused and the table is stored once:
//!
//! ```text
//! tensor.extract %table[%token, %k]    =>    tensor.extract %packed[offset of (%token, %k) in the panels]
//! ```

use hashbrown::HashMap;
use tessir_dialects::{arith, tensor};
use tessir_ir_core::{Attr, Ir, Op, Value};

use super::Emitter;
use super::flatten::flat_access;
use super::lanes::Lanes;
use crate::codegen::graph::Role;
use crate::codegen::plan::PackedTable;

/// The constant operands of `ops`, by their attributes.
pub(super) fn constants_used_by(ir: &Ir, ops: &[Op]) -> HashMap<Attr, Value> {
    let operands = ops.iter().flat_map(|op| op.operands(ir));
    operands.filter_map(|&operand| Some((operand.constant(ir)?, operand))).collect()
}

impl Emitter<'_> {
    /// Redirects the look-ups in `original`, if they are all that still uses it and it exceeds the caches.
    pub(super) fn share_table(&mut self, original: Value, table: &PackedTable) {
        let ir = &self.writer.builder;
        let buffer = table.element.buffer;
        let Role::Constant(packed) = self.graph.buffers[buffer].role else { return };
        let look_ups: Option<Vec<_>> = original.users(ir).map(|user| tensor::Extract::cast(ir, user)).collect();
        let Some(look_ups) = look_ups else { return };
        if look_ups.is_empty() || self.graph.bytes(ir, buffer) <= self.tuning.l2_bytes() {
            return;
        }
        self.move_before(original.defining_op(ir).expect("a constant is an op"));
        let packed = arith::constant(&mut self.writer.builder, packed);
        let element = flat_access(self.graph, &table.element);
        for look_up in look_ups {
            self.move_before(*look_up);
            let point = look_up.indices(&self.writer.builder).iter().map(|&index| index.into()).collect();
            let offset = self.offset(&element, &Lanes { point, along: 0, count: 1, active: None });
            let offset = self.writer.value(offset);
            let redirected = tensor::Extract::build(&mut self.writer.builder, packed, &[offset]);
            self.writer.builder.replace_with_op(look_up, redirected);
        }
    }
}
