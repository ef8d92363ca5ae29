//! Whether a write within a live range really destroys the live contents.
//!
//! ```mlir
//! %new = tensor.insert_slice %row into %t[0, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<2x8xf32>
//! %old = tensor.extract_slice %t[1, 0] [1, 8] [1, 1] : tensor<2x8xf32> to tensor<8xf32>
//! ```
//!
//! The write falls within the live range of `%t`, but it changes row 0 and only row 1 is read, so it is harmless. Each
//! test here proves one such case. A pair that none of them covers interferes.

use tessir_dialects::interfaces::{Bufferizable, Execution, Reading};
use tessir_ir_core::Value;

use super::contents::ContentFacts;
use super::graph::Graph;
use super::ids::{OperandId, PlaceId};
use super::places::Places;
use super::timeline::{Repetition, ScopeKind};

/// How many insertions into one tensor are searched for one that covers a write.
const MAX_INSERTIONS: usize = 32;

/// Why a buffer must not change during an interval of the timeline. Most claims are the live ranges of reads.
#[derive(Clone, Copy)]
pub(super) enum Claim {
    /// An operand's contents are read.
    Read(OperandId, Repetition),
    /// An operand is the same buffer in all iterations of a parallel loop.
    Shared(OperandId),
    /// The iterations of a parallel loop insert their parts of a result into this operand.
    ParallelInsertion(OperandId),
}

/// Whether a read touches the same elements each time that it runs for one definition.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Fixed,
    Moving,
}

pub(super) struct Interference<'a> {
    pub(super) graph: &'a Graph<'a>,
    pub(super) contents: &'a ContentFacts,
    pub(super) places: Places<'a>,
}

impl Interference<'_> {
    /// Whether `write` leaves intact what `claim` protects, even if their tensors share a buffer.
    pub(super) fn is_harmless(&mut self, write: OperandId, claim: Claim) -> bool {
        match claim {
            Claim::Read(read, Repetition::None) => {
                read == write
                    || self.is_same_elementwise_update(write, read)
                    || self.preserves_read(write, read, Part::Fixed)
                    || self.is_replaced_unread(write, read)
            }
            Claim::Read(read, repetition) => {
                let part = if self.has_fixed_part(read, repetition) { Part::Fixed } else { Part::Moving };
                self.preserves_read(write, read, part) || self.stays_in_own_chunk(write, read, repetition)
            }
            Claim::Shared(operand) => {
                let written = self.places.of_part(write);
                let shared = self.place_of_tensor(operand);
                self.places.are_disjoint(written, shared)
            }
            Claim::ParallelInsertion(insertion) => self.stays_in_own_part(write, insertion),
        }
    }

    /// Whether two writes of one op go to different elements.
    pub(super) fn writes_are_disjoint(&mut self, a: OperandId, b: OperandId) -> bool {
        let a = self.places.of_part(a);
        let b = self.places.of_part(b);
        self.places.are_disjoint(a, b)
    }

    /// Whether the write and the read are parts of one update, which is right in a single buffer.
    fn is_same_elementwise_update(&mut self, write: OperandId, read: OperandId) -> bool {
        let writer = &self.graph.operands[write];
        let reader = &self.graph.operands[read];
        if writer.at.user() != reader.at.user() {
            return false;
        }
        let written = self.place_of_tensor(write);
        let read = self.place_of_tensor(read);
        self.places.coincide(written, read)
            && self.graph.model_of(writer.at.user()).is_elementwise(self.graph.ir, reader.at, writer.at)
    }

    /// Whether the write misses the elements that are read, or stores what they already are.
    fn preserves_read(&mut self, write: OperandId, read: OperandId, part: Part) -> bool {
        let written = self.places.of_part(write);
        let whole = self.place_of_tensor(read);
        let part = (part == Part::Fixed).then(|| self.places.of_part(read));
        let reader = &self.graph.operands[read];
        let misses = match part {
            Some(part) if !reader.is_write => self.places.are_disjoint(written, part),
            // An insertion reads all of its destination but the part that it replaces.
            Some(hole) if hole != whole && reader.reading == Reading::ThroughAliases => {
                self.places.contains(hole, written) || self.places.are_disjoint(written, whole)
            }
            _ => self.places.are_disjoint(written, whole),
        };
        misses || self.stores_same_contents(write, written, read)
    }

    /// Whether the read only hands the written elements on, to an insertion that replaces them.
    fn is_replaced_unread(&mut self, write: OperandId, read: OperandId) -> bool {
        let graph = self.graph;
        let reader = &self.graph.operands[read];
        let written = self.places.of_part(write);
        let later = std::iter::successors(graph.next_update(read), |&update| graph.next_update(update));
        reader.is_write && reader.reading == Reading::ThroughAliases && self.is_covered(written, later)
    }

    fn is_covered(&mut self, written: PlaceId, insertions: impl Iterator<Item = OperandId>) -> bool {
        insertions.take(MAX_INSERTIONS).any(|insertion| {
            let part = self.places.of_part(insertion);
            self.places.contains(part, written)
        })
    }

    /// Whether the write puts a view of the tensor that is read back where it was taken from.
    fn stores_same_contents(&mut self, write: OperandId, written: PlaceId, read: OperandId) -> bool {
        let origin = self.contents.origin(self.graph.operands[read].tensor);
        let Some(stored) = self.graph.operands[write].stored else { return false };
        if self.contents.origin(stored) != origin {
            return false;
        }
        let source = self.places.of(stored);
        self.places.coincide(source, written)
    }

    /// Whether a repeated read touches the same elements every time.
    fn has_fixed_part(&mut self, read: OperandId, repetition: Repetition) -> bool {
        let (Repetition::Single(scope) | Repetition::Nested { outermost: scope }) = repetition else { return true };
        let ir = self.graph.ir;
        let kind = self.graph.timeline.scope(scope).kind;
        let part = self.places.of_part(read);
        let is_fixed = |symbol: Value| match kind {
            ScopeKind::Loop(op) | ScopeKind::Parallel(op) => !symbol.is_defined_within(ir, op),
            _ => false,
        };
        self.places.window(part).is_none_or(|window| window.symbols().all(is_fixed))
    }

    /// Whether each iteration reads a chunk that no other iteration reads, and then writes only within that chunk.
    fn stays_in_own_chunk(&mut self, write: OperandId, read: OperandId, repetition: Repetition) -> bool {
        let ir = self.graph.ir;
        let writer = &self.graph.operands[write];
        let reader = &self.graph.operands[read];
        let Repetition::Single(scope) = repetition else { return false };
        let ScopeKind::Loop(op) = self.graph.timeline.scope(scope).kind else { return false };
        let execution = op.interface::<dyn Bufferizable>(ir).map(|model| model.execution(ir, op));
        let Some(Execution::Counted { counter, step }) = execution else { return false };
        let written = self.places.of_part(write);
        let chunk = self.places.of_part(read);
        let Some(window) = self.places.window(chunk) else { return false };
        let is_fixed = |symbol: Value| !symbol.is_defined_within(ir, op);
        !reader.is_write
            && reader.span.end < writer.span.start
            && self.places.contains(chunk, written)
            && window.is_disjoint_across_iterations(counter, step, is_fixed)
    }

    /// Whether the write changes nothing of a parallel loop's result but what its own iteration then inserts.
    fn stays_in_own_part(&mut self, write: OperandId, insertion: OperandId) -> bool {
        let graph = self.graph;
        let written = self.places.of_part(write);
        let whole = self.place_of_tensor(insertion);
        if self.places.are_disjoint(written, whole) {
            return true;
        }
        if graph.parallel_insertion_loop(write) == graph.parallel_insertion_loop(insertion) {
            return graph.operands[write].tensor == graph.operands[insertion].tensor;
        }
        self.is_covered(written, graph.insertions_into_same_result(insertion))
    }

    fn place_of_tensor(&mut self, operand: OperandId) -> PlaceId {
        self.places.of(self.graph.operands[operand].tensor)
    }
}
