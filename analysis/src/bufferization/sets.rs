//! Alias sets: a union-find of the tensors that may share a buffer, with the writes to it and the [`Claim`]s on it.
//!
//! The invariant is that no write of a set interferes with a claim of the same set. So a union tests only the pairs
//! across its two sets. It goes through the smaller side and searches an interval tree of the larger, and each write or
//! claim is on the smaller side a logarithmic number of times.
//!
//! ```mlir
//! %part = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
//! %new = tensor.insert %x into %part[%i] : tensor<4xf32>
//! %old = tensor.extract %t[%j] : tensor<8xf32>
//! ```
//!
//! Bottom-up, the insertion comes first and makes the set `{%part, %new}`, with one write. The slice would unite that
//! with `{%t}`, whose claim for the `tensor.extract` spans the write. The union is refused, and the slice is copied.

use hashbrown::HashMap;
use petgraph::unionfind::UnionFind;
use tessir_dialects::interfaces::{Reading, Storage};
use tessir_ir_core::Id;

use super::graph::Graph;
use super::ids::{OperandId, TensorId};
use super::interference::{Claim, Interference};
use super::intervals::{Forest, Tree};
use super::materializations::requested_writes;
use super::places::{Places, RootKind};
use super::timeline::{Interval, Time, TimeSet};

/// How many harmless pairs of a write and a claim each search may pass over.
const FREE_PAIRS: usize = 16;
/// How many more the searches may pass over in all, for each operand of the function. Beyond that a pair counts as
/// a conflict, which costs a copy and keeps the analysis near-linear.
const PAIRS_PER_OPERAND: usize = 32;
/// As `PAIRS_PER_OPERAND`, once, so that small functions are never cut short.
const PAIRS_PER_FUNCTION: usize = 1 << 16;

/// Why an operand cannot be used in place. [`Reason`](super::Reason) is its public form, and describes the cases.
#[derive(Clone, Copy)]
pub(super) enum Conflict {
    Claimed { write: OperandId, claim: Claim },
    WrittenTwice { write: OperandId, other: OperandId },
    ReadOnly { write: OperandId, tensor: TensorId },
    Undecided { write: OperandId },
    Requested,
}

/// One alias set. Each optional field holds any one example, which is enough to refuse a union and to explain why.
#[derive(Clone, Copy, Default)]
struct Set {
    claims: Tree,
    writes: Tree,
    /// A member whose buffer must not be written.
    read_only: Option<TensorId>,
    /// A member whose buffer may be written only where the program asks for that.
    lent: Option<TensorId>,
    /// A write whose buffer is not known to be writable.
    unproven_write: Option<OperandId>,
    /// Such a write that the program has not asked for.
    unrequested_write: Option<OperandId>,
}

impl Set {
    /// A write of this set that may reach a buffer of `other` which it is not allowed to write.
    fn forbidden_write_to(self, other: Self) -> Option<Conflict> {
        let to_read_only = self.unproven_write.zip(other.read_only);
        let to_lent = self.unrequested_write.zip(other.lent);
        let (write, tensor) = to_read_only.or(to_lent)?;
        Some(Conflict::ReadOnly { write, tensor })
    }
}

pub(super) struct Sets<'a> {
    pub(super) interference: Interference<'a>,
    graph: &'a Graph<'a>,
    leaders: UnionFind<usize>,
    /// Valid for the leaders.
    sets: Vec<Set>,
    claims: Forest<Claim>,
    writes: Forest<OperandId>,
    /// Sets only grow, so two leaders that conflict once always do.
    known_conflicts: HashMap<(TensorId, TensorId), Conflict>,
    /// What is left of the function's budget of harmless pairs.
    spare_pairs: usize,
    /// For each operand, whether the program asks for it to be written.
    is_requested: Vec<bool>,
}

impl<'a> Sets<'a> {
    /// One set for each tensor, with the claims of its uses and no write.
    pub(super) fn new(interference: Interference<'a>) -> Self {
        let graph = interference.graph;
        let singleton = |id: TensorId| Set {
            read_only: (graph.tensors[id].storage == Storage::ReadOnly).then_some(id),
            lent: (graph.tensors[id].storage == Storage::Lent).then_some(id),
            ..Set::default()
        };
        let mut sets = Self {
            interference,
            graph,
            leaders: UnionFind::new(graph.tensors.len()),
            sets: graph.tensor_ids().map(singleton).collect(),
            claims: Forest::new(),
            writes: Forest::new(),
            known_conflicts: HashMap::new(),
            spare_pairs: PAIRS_PER_FUNCTION + PAIRS_PER_OPERAND * graph.operands.len(),
            is_requested: requested_writes(graph),
        };
        let needs_claims = tensors_needing_claims(graph);
        let write_times = graph.operands.iter().filter(|it| it.is_write).map(|it| it.span.start).collect();
        for id in graph.operand_ids().filter(|&id| needs_claims[graph.operands[id].tensor]) {
            sets.add_claims(id, &write_times);
        }
        sets
    }

    fn add_claims(&mut self, id: OperandId, write_times: &TimeSet) {
        let graph = self.graph;
        let operand = &graph.operands[id];
        let defined = graph.tensors[operand.tensor].defined_at;
        let set = &mut self.sets[operand.tensor];
        let mut add = |interval, claim| set.claims = self.claims.insert(set.claims, interval, claim);
        if let Some(span) = graph.parallel_insertion_loop(id) {
            // The first insertion makes the claim for all of them.
            if graph.insertions_into_same_result(id).next() == Some(id) {
                add(span, Claim::ParallelInsertion(id));
            }
        } else if self.interference.contents.is_read(id) || operand.reading == Reading::Forever {
            let end = match operand.reading {
                Reading::ThroughAliases | Reading::Through(_) => operand.span.start,
                Reading::Forever => Time::MAX,
                _ => operand.span.end,
            };
            let (pieces, repetition) = graph.timeline.live_range(defined, end, operand.scope);
            // A read deep in an else-if chain has a piece for each level, and few of them can meet a write.
            for piece in pieces.into_iter().filter(|&piece| write_times.meets(piece)) {
                add(piece, Claim::Read(id, repetition));
            }
        }
        let sharing_loop = graph.timeline.parallel_loop(operand.scope).filter(|span| span.start > defined);
        if let Some(span) = sharing_loop
            && operand.needs_decision()
        {
            add(span, Claim::Shared(id));
        }
    }

    pub(super) fn leader(&mut self, tensor: TensorId) -> TensorId {
        TensorId::new(self.leaders.find_mut(tensor.index()))
    }

    pub(super) fn into_places(self) -> Places<'a> {
        self.interference.places
    }

    /// Joins two sets with no test.
    pub(super) fn unite(&mut self, a: TensorId, b: TensorId) {
        let a = self.leader(a);
        let b = self.leader(b);
        if self.leaders.union(a.index(), b.index()) {
            let leader = self.leader(a);
            let a = self.sets[a];
            let b = self.sets[b];
            self.sets[leader] = Set {
                claims: self.claims.merge(a.claims, b.claims),
                writes: self.writes.merge(a.writes, b.writes),
                read_only: a.read_only.or(b.read_only),
                lent: a.lent.or(b.lent),
                unproven_write: a.unproven_write.or(b.unproven_write),
                unrequested_write: a.unrequested_write.or(b.unrequested_write),
            };
        }
    }

    /// Uses an operand in place, unless that makes a conflict. Its aliases must be in one set already.
    pub(super) fn try_in_place(&mut self, id: OperandId) -> Result<(), Conflict> {
        let operand = &self.graph.operands[id];
        let source = self.leader(operand.tensor);
        let alias = self.graph.aliases(id).first();
        let target = alias.map(|&alias| self.leader(alias)).filter(|&target| target != source);
        if operand.is_write {
            self.test_write(id, source)?;
        }
        if let Some(target) = target {
            if operand.is_write {
                self.test_write(id, target)?;
            }
            self.test_union(source, target)?;
            self.unite(source, target);
        }
        if operand.is_write {
            let leader = self.leader(source);
            let permissions = self.permissions_of(id);
            let set = &mut self.sets[leader];
            set.writes = self.writes.insert(set.writes, Interval::at(operand.span.start), id);
            set.unproven_write = set.unproven_write.or(permissions.unproven_write);
            set.unrequested_write = set.unrequested_write.or(permissions.unrequested_write);
        }
        Ok(())
    }

    /// Tests a write against the set that `leader` leads.
    pub(super) fn test_write(&mut self, write: OperandId, leader: TensorId) -> Result<(), Conflict> {
        let set = self.sets[leader];
        let time = Interval::at(self.graph.operands[write].span.start);
        if let Some(conflict) = self.permissions_of(write).forbidden_write_to(set) {
            return Err(conflict);
        }
        let mut search = Search::new(&mut self.interference, &mut self.spare_pairs);
        if let Some(conflict) = self.claims.find(set.claims, time, |_, claim| search.test_claim(write, claim)) {
            return Err(conflict);
        }
        self.writes.find(set.writes, time, |_, other| search.test_writes(write, other)).map_or(Ok(()), Err)
    }

    fn test_union(&mut self, a: TensorId, b: TensorId) -> Result<(), Conflict> {
        let key = (a.min(b), a.max(b));
        if let Some(&conflict) = self.known_conflicts.get(&key) {
            return Err(conflict);
        }
        let a = self.sets[a];
        let b = self.sets[b];
        let found = self.harmful_write(a, b).or_else(|| self.harmful_write(b, a)).or_else(|| self.double_write(a, b));
        let Some(conflict) = found else { return Ok(()) };
        self.known_conflicts.insert(key, conflict);
        Err(conflict)
    }

    /// A write of `writer` that interferes with a claim of `other`, or may not write its buffer.
    fn harmful_write(&mut self, writer: Set, other: Set) -> Option<Conflict> {
        if let Some(conflict) = writer.forbidden_write_to(other) {
            return Some(conflict);
        }
        let Self { interference, spare_pairs, claims, writes, .. } = self;
        if writer.writes.len() <= other.claims.len() {
            writes.find(writer.writes, Interval::ALL, |time, write| {
                let mut search = Search::new(interference, spare_pairs);
                claims.find(other.claims, time, |_, claim| search.test_claim(write, claim))
            })
        } else {
            claims.find(other.claims, Interval::ALL, |interval, claim| {
                let mut search = Search::new(interference, spare_pairs);
                writes.find(writer.writes, interval, |_, write| search.test_claim(write, claim))
            })
        }
    }

    /// An op that writes the same elements through an operand in each set.
    fn double_write(&mut self, a: Set, b: Set) -> Option<Conflict> {
        let (few, many) = if a.writes.len() <= b.writes.len() { (a.writes, b.writes) } else { (b.writes, a.writes) };
        self.writes.find(few, Interval::ALL, |time, write| {
            let mut search = Search::new(&mut self.interference, &mut self.spare_pairs);
            self.writes.find(many, time, |_, other| search.test_writes(write, other))
        })
    }

    /// What `write` adds to the `unproven_write` and the `unrequested_write` of a set. The rest is empty.
    fn permissions_of(&mut self, write: OperandId) -> Set {
        let root = self.interference.places.root_of(self.graph.operands[write].tensor);
        let is_unproven = matches!(root.kind, RootKind::Mixed | RootKind::ReadOnly);
        Set {
            unproven_write: is_unproven.then_some(write),
            unrequested_write: (is_unproven && !self.is_requested[write]).then_some(write),
            ..Set::default()
        }
    }
}

/// For each tensor, whether it may be written or share a buffer. The others, such as weights, need no claims.
fn tensors_needing_claims(graph: &Graph) -> Vec<bool> {
    let mut needs_claims: Vec<bool> = graph.tensors.iter().map(|it| it.has_sibling || !it.sources.is_empty()).collect();
    for operand in graph.operands.iter().filter(|operand| operand.needs_decision()) {
        needs_claims[operand.tensor] = true;
    }
    needs_claims
}

/// One search of an interval tree, which gives up if it meets too many harmless pairs.
struct Search<'s, 'a> {
    interference: &'s mut Interference<'a>,
    free_pairs: usize,
    spare_pairs: &'s mut usize,
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(interference: &'s mut Interference<'a>, spare_pairs: &'s mut usize) -> Self {
        Self { interference, free_pairs: FREE_PAIRS, spare_pairs }
    }

    fn test_claim(&mut self, write: OperandId, claim: Claim) -> Option<Conflict> {
        if !self.take_from_budget() {
            return Some(Conflict::Undecided { write });
        }
        (!self.interference.is_harmless(write, claim)).then_some(Conflict::Claimed { write, claim })
    }

    fn test_writes(&mut self, write: OperandId, other: OperandId) -> Option<Conflict> {
        if !self.take_from_budget() {
            return Some(Conflict::Undecided { write });
        }
        (!self.interference.writes_are_disjoint(write, other)).then_some(Conflict::WrittenTwice { write, other })
    }

    /// Counts one more pair, and tells whether the budget had room for it.
    fn take_from_budget(&mut self) -> bool {
        let budget = if self.free_pairs > 0 { &mut self.free_pairs } else { &mut *self.spare_pairs };
        let has_room = *budget > 0;
        *budget = budget.saturating_sub(1);
        has_room
    }
}
