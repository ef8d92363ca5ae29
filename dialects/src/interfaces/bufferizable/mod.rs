//! How an op on tensors becomes ops on buffers.

mod access;
mod forwarding;
mod rewriter;
mod summary;

pub use access::{Access, Priority, Reading, Relation};
pub use forwarding::Forwarding;
pub(crate) use forwarding::ParallelLoop;
pub use rewriter::{BufferRewriter, BufferTypes};
pub use summary::{ArgumentSummary, BufferFacts, FunctionSummary, ResultSummary};
use tessir_ir_core::{Attr, Ir, Op, Result, Type, Use, Value};

use crate::geometry::Slice;

/// Describes an op on tensors to the in-place analysis, and rewrites it to work on buffers.
///
/// An op says what it would do if every operand were used in place. Where that would destroy contents that are still
/// needed, the analysis gives the op a copy of the operand, so a model never resolves a conflict itself. An op that
/// only passes buffers on, as a loop or a branch does, needs nothing beyond [`access`](Self::access).
pub trait Bufferizable: Sync {
    /// Whether this op has a form on buffers. One that has none counts as an op with no model.
    ///
    /// The answer must not change when its tensor operands are replaced with buffers.
    fn can_rewrite(&self, _ir: &Ir, _op: Op) -> bool {
        true
    }

    /// What the op does with the buffer of a tensor operand.
    fn access(&self, _ir: &Ir, _operand: Use, _facts: &dyn BufferFacts) -> Access {
        Access::read()
    }

    /// The part of `operand` to which its [`access`](Self::access) is confined, unless that is all of it.
    ///
    /// A write must set every element of the part.
    fn part(&self, _ir: &Ir, _operand: Use) -> Option<Slice> {
        None
    }

    /// The operand whose elements, in order, are all that the op writes to `written`.
    fn stored_operand(&self, _ir: &Ir, _written: Use) -> Option<Use> {
        None
    }

    /// Whether the op reads each element of `read` only just before it writes the same element of `written`, so that
    /// the two may be one buffer.
    fn is_elementwise(&self, _ir: &Ir, _read: Use, _written: Use) -> bool {
        false
    }

    /// What kind of buffer holds a tensor result, or an argument of an entry block.
    fn storage(&self, _ir: &Ir, _value: Value, _facts: &dyn BufferFacts) -> Storage {
        Storage::Owned
    }

    /// An earlier result whose buffer `result` may share, whatever the operands are.
    fn sibling(&self, _ir: &Ir, _result: Value, _facts: &dyn BufferFacts) -> Option<Value> {
        None
    }

    /// What every element of `result` is, if that is known. Such a tensor is filled again rather than copied.
    fn filler(&self, _ir: &Ir, _result: Value) -> Option<Filler> {
        None
    }

    /// How the op runs its regions.
    fn execution(&self, _ir: &Ir, _op: Op) -> Execution {
        Execution::Repeated
    }

    /// Refuses a loop that does not keep each carried tensor in one buffer. It is asked only if the user demands that.
    fn require_fixed_carries(&self, _ir: &Ir, _op: Op, _are_equivalent: &dyn Fn(Value, Value) -> bool) -> Result {
        Ok(())
    }

    /// The buffer type of a result or an entry block's argument.
    ///
    /// `None` stands for the type that fits all operands that it aliases, or that of a new buffer if there are none.
    fn buffer_type(&self, _ir: &Ir, _value: Value, _types: &dyn BufferTypes) -> Result<Option<Type>> {
        Ok(None)
    }

    /// Replaces or changes `op`, whose tensor operands have been replaced with their buffers.
    ///
    /// The ops in its regions are rewritten afterwards, wherever they have been moved.
    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        rewriter.retype(ir, op)
    }
}

/// What kind of buffer holds a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// The buffer of an operand that it aliases, or else a new one that the op fills.
    Owned,
    /// A new buffer whose contents mean nothing.
    Uninitialized,
    /// A buffer from elsewhere that may be written, and that no other such tensor shares.
    Borrowed,
    /// The buffer of a caller that may use it again. Only a [materialization](Access::materializing) writes it.
    Lent,
    /// A buffer that must not be written.
    ReadOnly,
}

/// The number that all elements of a tensor are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filler {
    /// An operand of the op.
    Value(Value),
    /// A constant.
    Constant(Attr),
}

/// How an op runs its regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Execution {
    /// At most one of them, once.
    OneRegion,
    /// Any number of times, one after another.
    Repeated,
    /// As `Repeated`, with a variable that grows by the same amount each time.
    Counted {
        /// The induction variable.
        counter: Value,
        /// What is added to it.
        step: i64,
    },
    /// Any number of times at once.
    Parallel,
}
