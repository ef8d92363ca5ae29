//! Whether a write that happens while a read's contents must last really destroys them.

use tessir_dialects::interfaces::{Bufferizable, Execution, Reading};
use tessir_ir_core::Value;

use super::contents::ContentFacts;
use super::graph::Graph;
use super::ids::{OperandId, PlaceId};
use super::places::Places;
use super::timeline::{Repetition, ScopeKind};

/// How many insertions into one tensor are searched for one that covers a write.
const MAX_INSERTIONS: usize = 32;

/// Why a buffer must not change for some time.
#[derive(Clone, Copy)]
pub(super) enum Claim {
    /// An operand's contents are read.
    Read(OperandId, Repetition),
    /// An operand is the same buffer in all iterations of a parallel loop.
    Shared(OperandId),
    /// The iterations of a parallel loop insert their parts of a result into this operand.
    Gathered(OperandId),
}

/// Whether a read touches the same elements each time that it runs for one definition.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Fixed,
    Moving,
}

pub(super) struct Judge<'a> {
    pub(super) graph: &'a Graph<'a>,
    pub(super) contents: &'a ContentFacts,
    pub(super) places: Places<'a>,
}

impl Judge<'_> {
    /// Whether `write` leaves intact what `claim` protects, even if their tensors share a buffer.
    pub(super) fn is_harmless(&mut self, write: OperandId, claim: Claim) -> bool {
        match claim {
            Claim::Read(read, Repetition::None) => {
                read == write
                    || self.is_same_step(write, read)
                    || self.spares(write, read, Part::Fixed)
                    || self.is_replaced_unread(write, read)
            }
            Claim::Read(read, repetition) => {
                let part = if self.has_fixed_part(read, repetition) { Part::Fixed } else { Part::Moving };
                self.spares(write, read, part) || self.stays_in_own_chunk(write, read, repetition)
            }
            Claim::Shared(operand) => {
                let written = self.places.of_part(write);
                let shared = self.place_of_tensor(operand);
                self.places.are_disjoint(written, shared)
            }
            Claim::Gathered(insertion) => self.stays_in_own_part(write, insertion),
        }
    }

    /// Whether two writes of one op go to different elements.
    pub(super) fn are_apart(&mut self, a: OperandId, b: OperandId) -> bool {
        let a = self.places.of_part(a);
        let b = self.places.of_part(b);
        self.places.are_disjoint(a, b)
    }

    /// Whether the write and the read are parts of one update, which is right in a single buffer.
    fn is_same_step(&mut self, write: OperandId, read: OperandId) -> bool {
        let writer = &self.graph.operands[write];
        let reader = &self.graph.operands[read];
        if writer.at.user() != reader.at.user() {
            return false;
        }
        let written = self.place_of_tensor(write);
        let read = self.place_of_tensor(read);
        self.places.coincide(written, read) && writer.model.is_elementwise(self.graph.ir, reader.at, writer.at)
    }

    /// Whether the write misses the elements that are read, or stores what they already are.
    fn spares(&mut self, write: OperandId, read: OperandId, part: Part) -> bool {
        let written = self.places.of_part(write);
        let whole = self.place_of_tensor(read);
        let part = (part == Part::Fixed).then(|| self.places.of_part(read));
        let reader = &self.graph.operands[read];
        // A write that hands on the rest of its operand reads everything but its part.
        let misses = match part {
            Some(part) if !reader.is_write => self.places.are_disjoint(written, part),
            Some(hole) if hole != whole && reader.reading == Reading::ThroughAliases => {
                self.places.contains(hole, written) || self.places.are_disjoint(written, whole)
            }
            _ => self.places.are_disjoint(written, whole),
        };
        misses || self.puts_back(write, written, read)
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

    fn puts_back(&mut self, write: OperandId, written: PlaceId, read: OperandId) -> bool {
        let origin = self.contents.origin(self.graph.operands[read].tensor);
        let stored = self.graph.operands[write].stored.filter(|&stored| self.contents.origin(stored) == origin);
        let source = stored.map(|stored| self.places.of(stored));
        source.is_some_and(|source| self.places.coincide(source, written))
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

    /// Whether each iteration reads elements of its own, and the write only changes those, afterwards.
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
        let is_fixed = |symbol: Value| !symbol.is_defined_within(ir, op);
        !reader.is_write
            && reader.span.end < writer.span.start
            && self.places.contains(chunk, written)
            && self.places.window(chunk).is_some_and(|window| window.moves_clear(counter, step, is_fixed))
    }

    /// Whether the write changes nothing of a parallel loop's result but what its own iteration then inserts.
    fn stays_in_own_part(&mut self, write: OperandId, insertion: OperandId) -> bool {
        let graph = self.graph;
        let written = self.places.of_part(write);
        let whole = self.place_of_tensor(insertion);
        if self.places.are_disjoint(written, whole) {
            return true;
        } else if graph.gathering_loop(write) == graph.gathering_loop(insertion) {
            return graph.operands[write].tensor == graph.operands[insertion].tensor;
        }
        self.is_covered(written, graph.fellow_insertions(insertion))
    }

    fn place_of_tensor(&mut self, operand: OperandId) -> PlaceId {
        self.places.of(self.graph.operands[operand].tensor)
    }
}
