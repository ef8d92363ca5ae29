//! The operands that are not used in place, and why.

use tessir_ir_core::{Diagnostic, Ir, Use, Value};

use super::contents::ContentFacts;
use super::graph::Graph;
use super::ids::OperandId;
use super::interference::Claim;
use super::sets::Conflict;

/// An operand for which its op gets a new buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandCopy {
    operand: Use,
    reason: Reason,
    contents: Contents,
}

/// What would go wrong if an operand were used in place. The write is by its op, or further on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// A write would come between the definition of a tensor and a read of it.
    LaterRead {
        /// The operand that is written.
        write: Use,
        /// The operand that is read.
        read: Use,
    },
    /// One op would write one buffer through two operands.
    WrittenTwice {
        /// One of the operands.
        write: Use,
        /// The other.
        other: Use,
    },
    /// A write could reach a buffer that must not be written.
    ReadOnly {
        /// The operand that is written.
        write: Use,
        /// The tensor that has such a buffer.
        tensor: Value,
    },
    /// The iterations of a parallel loop would write the same buffer.
    Race {
        /// The operand that is written.
        write: Use,
        /// A use, within the loop, of the tensor that the iterations share.
        shared: Use,
    },
    /// A write falls within so many live ranges that the analysis gave up proving it harmless to each.
    Undecided {
        /// The operand that is written.
        write: Use,
    },
    /// The options ask for a copy before every write.
    Requested,
}

/// How the new buffer gets its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Contents {
    /// They are copied from the operand.
    Copied,
    /// It is filled with the [`filler`](tessir_dialects::interfaces::Bufferizable::filler) of this tensor.
    Refilled(Value),
    /// It needs none: nothing reads them, or the operand has none.
    Unneeded,
}

impl OperandCopy {
    pub(super) fn new(
        graph: &Graph,
        facts: &ContentFacts,
        id: OperandId,
        reason: Reason,
        is_filled: impl Fn(Value) -> bool,
    ) -> Self {
        let operand = &graph.operands[id];
        let origin = graph.tensors[facts.origin(operand.tensor)].value;
        let contents = if !facts.is_read(id) {
            Contents::Unneeded
        } else if is_filled(origin) {
            Contents::Refilled(origin)
        } else {
            Contents::Copied
        };
        Self { operand: operand.at, reason, contents }
    }

    /// The operand.
    pub fn operand(&self) -> Use {
        self.operand
    }

    /// Why it is not used in place.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// How the new buffer gets its contents.
    pub fn contents(&self) -> Contents {
        self.contents
    }

    /// A remark at the op, with notes at the write, the read and the definition that force the copy.
    pub fn remark(&self, ir: &Ir) -> Diagnostic {
        let op = self.operand.user();
        let position = self.operand.position();
        let gets = match self.contents {
            Contents::Copied => "a copy of",
            Contents::Refilled(_) => "a newly filled buffer for",
            Contents::Unneeded => "a new buffer, with nothing copied, for",
        };
        let message = format!("'{}' gets {gets} operand #{position}: {}", op.name(ir), self.reason.text());
        self.reason.explain(ir, Diagnostic::remark(op.location(ir), message))
    }
}

impl Reason {
    pub(super) fn of(graph: &Graph, conflict: Conflict) -> Self {
        let at = |operand: OperandId| graph.operands[operand].at;
        match conflict {
            Conflict::Claimed { write, claim: Claim::Read(read, _) } => {
                Self::LaterRead { write: at(write), read: at(read) }
            }
            Conflict::Claimed { write, claim: Claim::Shared(shared) | Claim::ParallelInsertion(shared) } => {
                Self::Race { write: at(write), shared: at(shared) }
            }
            Conflict::WrittenTwice { write, other } => Self::WrittenTwice { write: at(write), other: at(other) },
            Conflict::ReadOnly { write, tensor } => {
                Self::ReadOnly { write: at(write), tensor: graph.tensors[tensor].value }
            }
            Conflict::Undecided { write } => Self::Undecided { write: at(write) },
            Conflict::Requested => Self::Requested,
        }
    }

    /// The operand that would be written.
    pub fn write(self) -> Option<Use> {
        match self {
            Self::LaterRead { write, .. }
            | Self::WrittenTwice { write, .. }
            | Self::ReadOnly { write, .. }
            | Self::Race { write, .. }
            | Self::Undecided { write } => Some(write),
            Self::Requested => None,
        }
    }

    fn text(self) -> &'static str {
        match self {
            Self::LaterRead { .. } => "a write would destroy contents that are still to be read",
            Self::WrittenTwice { .. } => "one op would write the buffer through two operands",
            Self::ReadOnly { .. } => "a write would reach a buffer that is read-only",
            Self::Race { .. } => "the iterations of a parallel loop would write the same buffer",
            Self::Undecided { .. } => "too many parts of the buffer are alive to show that a write spares them all",
            Self::Requested => "the options ask for a copy before each write",
        }
    }

    /// Adds the notes that point at the causes.
    pub(super) fn explain(self, ir: &Ir, diagnostic: Diagnostic) -> Diagnostic {
        let note = |diagnostic: Diagnostic, role: &str, at: Use| {
            let message = format!("{role}: operand #{} of '{}'", at.position(), at.user().name(ir));
            diagnostic.with_note(at.user().location(ir), message)
        };
        let Some(write) = self.write() else { return diagnostic };
        let diagnostic = note(diagnostic, "the write", write);
        match self {
            Self::LaterRead { read, .. } => {
                let role = if read == write { "the read, in the next iteration" } else { "the read" };
                note(diagnostic, role, read).with_note(read.value(ir).location(ir), "the definition of what is read")
            }
            Self::WrittenTwice { other, .. } => note(diagnostic, "the other write", other),
            Self::ReadOnly { tensor, .. } => diagnostic.with_note(tensor.location(ir), "the read-only tensor"),
            Self::Race { shared, .. } => {
                diagnostic.with_note(shared.value(ir).location(ir), "the tensor that the iterations share")
            }
            Self::Undecided { .. } | Self::Requested => diagnostic,
        }
    }
}
