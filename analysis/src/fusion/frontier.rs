//! Finds what each op of a block depends on, from the latest ops that touched the same things.

use hashbrown::HashMap;
use tessir_ir_core::{Ir, Op};

use super::nest::OtherEffects;
use super::{Edge, NodeId};
use crate::access::may_fail;
use crate::storage::StorageId;

/// How many of the latest nests that touch a storage are offered as partners to the next.
const PARTNERS_PER_STORAGE: usize = 4;

/// How an op uses a storage.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Shared,
    /// It writes or frees.
    Exclusive,
}

/// The latest nodes that touched something.
#[derive(Default)]
struct History {
    writer: Option<NodeId>,
    /// Those since the writer.
    readers: Vec<NodeId>,
    /// Those that are loop nests, whether they read or write.
    nests: Vec<NodeId>,
}

/// What the next op of the block may depend on.
#[derive(Default)]
pub(super) struct Frontier {
    storages: HashMap<StorageId, History>,
    /// All exposed storage as one: ops of unknown effects write it, and accesses of any part read it.
    exposed: History,
    observable: Option<NodeId>,
}

impl History {
    fn record(&mut self, node: NodeId, mode: Mode, edge: Edge, edges: &mut Vec<(NodeId, Edge)>) {
        edges.extend(self.writer.map(|writer| (writer, edge)));
        if mode == Mode::Exclusive {
            edges.extend(self.readers.drain(..).map(|reader| (reader, edge)));
            self.writer = Some(node);
        } else {
            self.readers.push(node);
        }
    }
}

impl Frontier {
    /// Notes that the nest `node` touches `storage`, and gives the earlier nodes that it might fuse with for that.
    pub fn meet_partners(&mut self, node: NodeId, storage: StorageId) -> impl Iterator<Item = NodeId> {
        let history = self.storages.entry(storage).or_default();
        history.nests.push(node);
        history.nests.iter().rev().skip(1).take(PARTNERS_PER_STORAGE).copied().chain(history.writer)
    }

    /// Notes that `node` touches `storage`, and adds the nodes that it must follow for that to `edges`.
    pub fn touch(&mut self, node: NodeId, storage: StorageId, mode: Mode, edges: &mut Vec<(NodeId, Edge)>) {
        self.storages.entry(storage).or_default().record(node, mode, Edge::Memory, edges);
    }

    /// Notes the other effects of `node`, and adds the nodes that it must follow for them to `edges`.
    pub fn affect(&mut self, ir: &Ir, node: NodeId, op: Op, effects: OtherEffects, edges: &mut Vec<(NodeId, Edge)>) {
        if effects.unknown.is_some() {
            self.exposed.record(node, Mode::Exclusive, Edge::Effect, edges);
        } else if effects.exposed.is_some() {
            self.exposed.record(node, Mode::Shared, Edge::Effect, edges);
        }
        // An assertion may be what keeps a later op defined.
        if let Some(earlier) = self.observable
            && may_fail(ir, op)
        {
            edges.push((earlier, Edge::Effect));
        }
        if effects.observable.is_some() {
            self.observable = Some(node);
        }
    }
}
