//! Keeps booleans in bytes, as vectors cannot be loaded from a buffer of `i1`.

use hashbrown::HashMap;
use tessir_dialects::arith;
use tessir_ir_core::Type;

use super::graph::{Access, Buffer, BufferId, Graph, Nest, Node, Role, Stage};
use super::widen::Operation;

/// Gives each temporary of `i1` the type `i8`. Any other buffer of `i1` that a stage reads is first copied to bytes.
pub(super) fn store_booleans_as_bytes(graph: &mut Graph) {
    // For each buffer of booleans, the one that has them as bytes. A temporary stands for itself.
    let mut as_bytes: HashMap<BufferId, BufferId> = HashMap::new();
    for Stage { nest, site } in std::mem::take(&mut graph.stages) {
        for read in nest.buffers_read() {
            if graph.buffers[read].element == Type::I1 && !as_bytes.contains_key(&read) {
                let copy = copy_to_bytes(graph, read);
                as_bytes.insert(read, copy.stores[0].access.buffer);
                graph.stages.push(Stage { nest: copy, site });
            }
        }
        let mut nest = nest.rewritten(|body, node| match node {
            Node::Load(access) if as_bytes.contains_key(&access.buffer) => {
                let byte = body.add(Node::Load(Access { buffer: as_bytes[&access.buffer], ..access.clone() }));
                body.apply(Operation::new(arith::TruncI::DEF, Type::I1), &[byte])
            }
            other => body.add(other.clone()),
        });
        for position in 0..nest.stores.len() {
            let written = nest.stores[position].access.buffer;
            let buffer = &mut graph.buffers[written];
            // An earlier writer of the buffer may have changed its type already.
            let holds_booleans = buffer.element == Type::I1 || as_bytes.contains_key(&written);
            if buffer.role == Role::Temporary && holds_booleans {
                buffer.element = Type::I8;
                as_bytes.insert(written, written);
                extend_store(&mut nest, position);
            }
        }
        graph.stages.push(Stage { nest, site });
    }
}

/// The nest that copies `booleans` to a new temporary of bytes.
fn copy_to_bytes(graph: &mut Graph, booleans: BufferId) -> Nest {
    let shape = graph.buffers[booleans].shape.clone();
    let bytes = graph.buffers.alloc(Buffer::new(shape.clone(), Type::I8, Role::Temporary));
    let whole = |buffer| Access::along(buffer, 0..shape.len());
    let mut copy = Nest::copy(&shape, Node::Load(whole(booleans)), whole(bytes)).without_unit_loops();
    extend_store(&mut copy, 0);
    copy
}

fn extend_store(nest: &mut Nest, position: usize) {
    let store = &mut nest.stores[position];
    store.value = nest.body.apply(Operation::new(arith::ExtUI::DEF, Type::I8), &[store.value]);
}
