//! The memrefs of a function that may own a buffer, and how they hand buffers on.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;
use tessir_ir_core::{Block, Op, Value};

use super::ownership::Ownership;
use super::untracked::Destination;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct HolderId(pub(super) usize);

/// The live range of a base memref within one block. A memref that is live in several blocks has a holder in each.
///
/// Whether a holder owns its buffer does not change while it lives. Times count the ops of the block from 1, and a
/// block argument or a value from another block is defined at 0.
#[derive(Debug)]
pub(super) struct Holder {
    pub(super) value: Value,
    pub(super) block: Block,
    pub(super) kind: HolderKind,
    pub(super) defined_at: usize,
    pub(super) last_use: usize,
    /// The time of the latest user, if that op uses it just once and could therefore take the buffer over.
    pub(super) movable_at: Option<usize>,
    /// The earlier holders of the block that may have the same buffer.
    pub(super) sources: SmallVec<[HolderId; 2]>,
    /// The holders, defined at the same time, that may own the buffer while this one has it too.
    pub(super) lenders: SmallVec<[HolderId; 2]>,
    /// The holders of other blocks that hand their buffers to it, until the op around those has been summarised.
    pub(super) inflow: SmallVec<[HolderId; 2]>,
    pub(super) ending: Ending,
}

impl Holder {
    /// A holder that is not used yet.
    pub(super) fn new(value: Value, block: Block, kind: HolderKind, defined_at: usize) -> Self {
        Self {
            value,
            block,
            kind,
            defined_at,
            last_use: defined_at,
            movable_at: None,
            sources: SmallVec::new(),
            lenders: SmallVec::new(),
            inflow: SmallVec::new(),
            ending: Ending::OwnsNothing,
        }
    }
}

/// What decides whether a holder owns its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HolderKind {
    /// It always does.
    Owner,
    /// It never does.
    Borrower,
    /// It never does, as the value comes from outside the op around the block.
    Outside,
    /// The handovers that lead to it decide.
    Received,
    /// It is a result of a call, and a further result of that call decides.
    Flagged,
    /// It is a result of a call, and a [`Comparison`] of addresses decides.
    Compared,
}

impl HolderKind {
    pub(super) fn may_own(self) -> bool {
        !matches!(self, Self::Borrower | Self::Outside)
    }
}

/// How a holder ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    /// It has nothing to free.
    OwnsNothing,
    /// Its last user takes the buffer over.
    Moved,
    /// It frees what it owns before this op.
    FreedBefore(Op),
    /// It gives what it owns to a pool before this op, which follows its definition.
    Pooled(Op, Destination),
    /// Each exit of the block hands the buffer on or frees it.
    ReachesExit,
}

/// A call whose callee is unknown. Each result owns its buffer unless an argument or an earlier result has it.
#[derive(Debug)]
pub(super) struct Comparison {
    pub(super) call: Op,
    pub(super) arguments: Vec<Value>,
    pub(super) results: Vec<HolderId>,
}

/// Where holders give their buffers to others.
#[derive(Clone, Copy, Debug)]
pub(super) enum Site {
    /// Control enters the regions of this op.
    Entry(Op),
    /// This op selects one of two.
    Choice(Op),
    /// This terminator goes to a region or to the results of its parent.
    Yield(Op),
    /// This terminator goes to the successor at a position.
    Edge(Op, usize),
    /// As `Edge`, where the successor has no other predecessor and starts with this op.
    OnlyEdge(Op),
    /// This terminator ends the function.
    Return(Op),
}

/// A point at which holders pass their buffers on, with one flow for each memref that is passed.
#[derive(Debug)]
pub(super) struct Handover {
    pub(super) site: Site,
    pub(super) time: usize,
    pub(super) flows: Vec<BufferFlow>,
    /// At an exit, the holders that are not handed on themselves. Each frees its buffer unless a flow claims it.
    pub(super) dropped: Vec<HolderId>,
}

/// One memref of a handover.
#[derive(Debug)]
pub(super) struct BufferFlow {
    pub(super) value: Value,
    /// `None` if the value can neither own nor borrow.
    pub(super) from: Option<HolderId>,
    /// One for each place where control may go on.
    pub(super) receivers: SmallVec<[HolderId; 2]>,
    pub(super) route: Route,
    /// Whether the receivers own the buffer if `from` does.
    pub(super) inherits: bool,
    /// Dropped holders whose buffer the receivers take if, at run time, it is theirs.
    pub(super) claims: Vec<HolderId>,
    /// In place of the above: the receivers take the buffer of any dropped holder, unless an earlier flow has it too.
    pub(super) claims_any: bool,
}

/// How a memref gets to its receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Route {
    /// The receiver's block uses the same value.
    InScope,
    /// As an operand.
    Operand,
}

impl BufferFlow {
    pub(super) fn new(value: Value, from: Option<HolderId>, receivers: SmallVec<[HolderId; 2]>, route: Route) -> Self {
        Self { value, from, receivers, route, inherits: false, claims: Vec::new(), claims_any: false }
    }

    /// The holder whose ownership the receivers take.
    pub(super) fn giver(&self) -> Option<HolderId> {
        if self.inherits { self.from } else { None }
    }
}

/// A result of the function that is a memref.
#[derive(Debug)]
pub(super) struct Output {
    pub(super) position: usize,
    pub(super) holder: HolderId,
    /// The positions of the arguments whose buffers it may have.
    pub(super) arguments: Vec<usize>,
    /// The position of the argument whose buffer it is certain to have.
    pub(super) same_as: Option<usize>,
    /// Whether code that cannot be seen may hold its address.
    pub(super) is_kept: bool,
}

/// All that is decided for one function before any IR changes.
#[derive(Debug)]
pub(super) struct Plan {
    pub(super) function: Op,
    pub(super) holders: Vec<Holder>,
    /// Each comes after one that leads to its block.
    pub(super) handovers: Vec<Handover>,
    pub(super) comparisons: Vec<Comparison>,
    pub(super) outputs: Vec<Output>,
    pub(super) ownership: Ownership,
}

impl Plan {
    pub(super) fn ids(&self) -> impl Iterator<Item = HolderId> + use<> {
        (0..self.holders.len()).map(HolderId)
    }
}

impl Index<HolderId> for Plan {
    type Output = Holder;

    fn index(&self, id: HolderId) -> &Holder {
        &self.holders[id.0]
    }
}

impl IndexMut<HolderId> for Plan {
    fn index_mut(&mut self, id: HolderId) -> &mut Holder {
        &mut self.holders[id.0]
    }
}
