//! Escape analysis: where each buffer may get to through views, control flow, calls and memory.
//!
//! Each use of a memref has a [`Role`], which brings about some [`Event`]s. The invariant is that the [`Fate`] of a
//! memref holds the events of its own uses and those of all memrefs that it may become. [`Summaries`] carry the fates
//! of a function's arguments to its calls.
//!
//! ```mlir
//! %a = memref.alloc() : memref<8xf32>
//! memref.store %x, %a[%i] : memref<8xf32>
//! %either = arith.select %condition, %a, %argument : memref<8xf32>
//! return %either : memref<8xf32>
//! ```
//!
//! `%a` is written and joined by its own uses. It is also returned, because `%either` is.

mod arena;
mod fate;
mod role;
mod summaries;

pub use arena::{ARENA, is_arena_slot, object_of};
pub use fate::{Event, Fate};
use hashbrown::{HashMap, HashSet};
pub use role::Role;
use role::Roles;
pub use summaries::Summaries;
use tessir_dialects::memref;
use tessir_ir_core::{Ir, Op, Trait, Use, Value};

use crate::{BufferOrigins, Flow};

/// One use of a memref.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Mention {
    /// The op that uses it.
    pub op: Op,
    /// The operand of that op.
    pub operand: Use,
    /// What the op does with it.
    pub role: Role,
    /// What may happen in that op, and in the function that it calls.
    pub events: Fate,
}

/// The uses and the fate of each memref within an op.
#[derive(Debug)]
pub struct Escapes {
    origins: BufferOrigins,
    mentions: HashMap<Value, Vec<Mention>>,
    fates: HashMap<Node, Fate>,
    /// For each node, those whose buffers it may have.
    earlier: HashMap<Node, Vec<Node>>,
}

/// What has a fate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Node {
    Base(Value),
    /// All results of a call, which spares an edge from each operand to each result.
    Results(Op),
}

/// Whether the ops of a region run where they stand. An op of unknown effects may run its regions at any later time.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    InPlace,
    Unknown,
}

impl Escapes {
    /// Looks at all memrefs within `root`, in near-linear time.
    pub fn new(ir: &Ir, root: Op, summaries: &Summaries) -> Self {
        let origins = BufferOrigins::new(ir, root);
        let escapes = Self { origins, mentions: HashMap::new(), fates: HashMap::new(), earlier: HashMap::new() };
        let mut survey = Survey { ir, summaries, escapes, senders: HashMap::new() };
        survey.op(root, Timing::InPlace);
        survey.propagate()
    }

    /// The bases and origins of the memrefs.
    pub fn origins(&self) -> &BufferOrigins {
        &self.origins
    }

    /// The uses of the base of `memref` and of all that has that base, in the order of the text.
    pub fn mentions(&self, memref: Value) -> &[Mention] {
        self.mentions.get(&self.origins.base(memref)).map_or(&[], Vec::as_slice)
    }

    /// The ops that free the base of `memref`, or a view of it.
    pub fn frees(&self, memref: Value) -> impl Iterator<Item = Op> + '_ {
        self.mentions(memref).iter().filter(|mention| mention.role == Role::Frees).map(|mention| mention.op)
    }

    /// What may happen to the buffer of `memref` through its base, and through the memrefs that this may become.
    pub fn fate(&self, memref: Value) -> Fate {
        self.fates.get(&Node::Base(self.origins.base(memref))).copied().unwrap_or_default()
    }

    /// The bases of `memrefs`, and those that may become one of them. The search goes on only from the bases that
    /// `follows` accepts.
    pub fn leading_to(
        &self,
        memrefs: impl IntoIterator<Item = Value>,
        follows: impl Fn(Value) -> bool,
    ) -> HashSet<Value> {
        let mut pending: Vec<_> = memrefs.into_iter().map(|memref| Node::Base(self.origins.base(memref))).collect();
        let mut seen = HashSet::new();
        let mut bases = HashSet::new();
        while let Some(node) = pending.pop() {
            let goes_on = match node {
                Node::Base(base) => bases.insert(base) && follows(base),
                Node::Results(call) => seen.insert(call),
            };
            if goes_on {
                pending.extend(self.earlier.get(&node).into_iter().flatten());
            }
        }
        bases
    }
}

/// The walk that lists the uses of each memref, and the edges along which fates then spread.
struct Survey<'a> {
    ir: &'a Ir,
    summaries: &'a Summaries,
    escapes: Escapes,
    /// The operands that are handed on, and whether to a memref with another base.
    senders: HashMap<Use, Fate>,
}

impl Survey<'_> {
    fn node(&self, memref: Value) -> Node {
        Node::Base(self.escapes.origins.base(memref))
    }

    fn op(&mut self, op: Op, timing: Timing) {
        let ir = self.ir;
        Flow::of(ir, op).into_iter().for_each(|flow| self.flow(flow));
        let mut roles = None;
        for operand in op.operand_uses(ir).filter(|operand| operand.value(ir).ty(ir).is_memref(ir)) {
            self.mention(operand, roles.get_or_insert_with(|| Roles::new(ir, op)), timing);
        }
        if self.escapes.earlier.contains_key(&Node::Results(op)) {
            for &result in op.results(ir).iter().filter(|result| result.ty(ir).is_memref(ir)) {
                let result = self.node(result);
                self.escapes.earlier.entry(result).or_default().push(Node::Results(op));
            }
        }
        if op.regions(ir).is_empty() {
            return;
        }
        let inner = match op.effects(ir) {
            _ if op.has(ir, Trait::IsolatedFromAbove) => Timing::InPlace,
            Some(_) => timing,
            None => Timing::Unknown,
        };
        op.regions(ir).iter().flat_map(|region| region.ops(ir)).for_each(|op| self.op(op, inner));
    }

    fn flow(&mut self, flow: Flow) {
        let source = self.node(flow.source());
        let receiver = self.node(flow.receiver());
        let events = self.senders.entry(flow.sender()).or_default();
        if source != receiver {
            *events = events.with(Event::Joined);
            self.escapes.earlier.entry(receiver).or_default().push(source);
        }
    }

    fn mention(&mut self, operand: Use, roles: &Roles, timing: Timing) {
        let op = operand.user();
        let base = self.escapes.origins.base(operand.value(self.ir));
        let (role, mut events) = match self.senders.get(&operand) {
            Some(&events) => (Role::HandsOn, events),
            None => {
                let role = roles.of(self.ir, operand.value(self.ir));
                (role, self.events(operand, role))
            }
        };
        if timing == Timing::Unknown {
            events = events.with(Event::Kept);
        }
        self.escapes.mentions.entry(base).or_default().push(Mention { op, operand, role, events });
        let fate = self.escapes.fates.entry(Node::Base(base)).or_default();
        *fate = fate.union(events);
    }

    fn events(&mut self, operand: Use, role: Role) -> Fate {
        match role {
            Role::Describes | Role::HandsOn => Fate::default(),
            Role::Reads => Fate::of(&[Event::Read]),
            Role::Writes => Fate::of(&[Event::Read, Event::Written]),
            Role::Frees if memref::Dealloc::cast(self.ir, operand.user()).is_some() => Fate::of(&[Event::Freed]),
            Role::Frees => Fate::of(&[Event::Read, Event::FreedElsewhere]),
            Role::Passes => self.passed(operand),
            Role::Returns => Fate::of(&[Event::Returned]),
            Role::Stores => Fate::of(&[Event::Read, Event::Written, Event::Stored]),
            Role::TakesAddress => Fate::of(&[Event::Kept]),
            Role::Exposes => Fate::of(&[Event::Read, Event::Written, Event::Kept]),
        }
    }

    fn passed(&mut self, operand: Use) -> Fate {
        let ir = self.ir;
        let call = operand.user();
        let in_callee = self.summaries.of_operand(ir, operand);
        let events = in_callee.without(Event::Returned);
        if !in_callee.has(Event::Returned) || !call.results(ir).iter().any(|result| result.ty(ir).is_memref(ir)) {
            return events;
        }
        let source = self.node(operand.value(ir));
        self.escapes.earlier.entry(Node::Results(call)).or_default().push(source);
        events.with(Event::Joined)
    }

    /// A fate only grows, so each node is visited at most once for each event.
    fn propagate(mut self) -> Escapes {
        let fates = &mut self.escapes.fates;
        let mut pending: Vec<Node> = self.escapes.earlier.keys().copied().collect();
        let mut queued: HashSet<Node> = pending.iter().copied().collect();
        while let Some(node) = pending.pop() {
            queued.remove(&node);
            let later = fates.get(&node).copied().unwrap_or_default().under_another_name();
            for &source in self.escapes.earlier.get(&node).into_iter().flatten() {
                let fate = fates.entry(source).or_default();
                let grown = fate.union(later);
                if std::mem::replace(fate, grown) != grown && queued.insert(source) {
                    pending.push(source);
                }
            }
        }
        self.escapes
    }
}
