//! What ops of several dialects do with the block that is their body.

use tessir_ir_core::{Block, Builder, Ir, Mapping, Op, Value};

/// The op that ends a block of a verified op.
pub(crate) fn end_of(ir: &Ir, block: Block) -> Op {
    block.last_op(ir).expect("a verified block has its terminator")
}

/// Copies the ops of `body` to the builder, and gives the one value that they yield for `arguments`.
pub(crate) fn clone_body(builder: &mut Builder, body: Block, arguments: &[Value]) -> Value {
    let mut mapping = Mapping::default();
    mapping.insert_all(body.arguments(builder), arguments);
    for op in body.ops_before_terminator(builder).collect::<Vec<_>>() {
        builder.insert_clone(op, &mut mapping);
    }
    mapping.apply(end_of(builder, body).operands(builder)[0])
}
