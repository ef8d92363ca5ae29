//! The sets of tensors that may share a buffer, with the writes to it and the claims on it.
//!
//! No write of a set harms a claim of the same set. So joining two sets needs only the pairs across them tested, from
//! the smaller side, and each write or claim is on that side a logarithmic number of times.

use hashbrown::HashMap;
use petgraph::unionfind::UnionFind;
use tessir_dialects::interfaces::{Reading, Storage};

use super::graph::Graph;
use super::ids::{OperandId, TensorId};
use super::intervals::{Forest, Tree};
use super::judge::{Claim, Judge};
use super::materializations::requested_writes;
use super::places::{Places, RootKind};
use super::timeline::{Interval, Time};

/// How many harmless pairs of a write and a claim each search may pass over.
const FREE_PAIRS: usize = 16;
/// How many more the searches may pass over in all, for each operand of the function. Beyond that a pair counts as
/// a conflict, which costs a copy and keeps the analysis near-linear.
const PAIRS_PER_OPERAND: usize = 32;
/// As `PAIRS_PER_OPERAND`, once, so that small functions are never cut short.
const PAIRS_PER_FUNCTION: usize = 1 << 16;

/// Why an operand cannot be used in place.
#[derive(Clone, Copy)]
pub(super) enum Conflict {
    Claimed { write: OperandId, claim: Claim },
    WrittenTwice { write: OperandId, other: OperandId },
    ReadOnly { write: OperandId, tensor: TensorId },
    Undecided { write: OperandId },
    Requested,
}

#[derive(Clone, Copy, Default)]
struct Set {
    claims: Tree,
    writes: Tree,
    read_only: Option<TensorId>,
    lent: Option<TensorId>,
    /// A write whose buffer is not known to be writable.
    doubtful_write: Option<OperandId>,
    /// Such a write that the program has not asked for.
    unrequested_write: Option<OperandId>,
}

impl Set {
    /// A write of this set that may reach a buffer of `other` which it must not.
    fn trespass_on(self, other: Self) -> Option<Conflict> {
        let (write, tensor) = self.doubtful_write.zip(other.read_only).or(self.unrequested_write.zip(other.lent))?;
        Some(Conflict::ReadOnly { write, tensor })
    }
}

pub(super) struct Sets<'a> {
    pub(super) judge: Judge<'a>,
    graph: &'a Graph<'a>,
    leaders: UnionFind<usize>,
    /// Valid for the leaders.
    sets: Vec<Set>,
    claims: Forest<Claim>,
    writes: Forest<OperandId>,
    /// Sets only grow, so two leaders that conflict once always do.
    known_conflicts: HashMap<(TensorId, TensorId), Conflict>,
    spare_pairs: usize,
    is_requested: Vec<bool>,
}

impl<'a> Sets<'a> {
    /// One set for each tensor, with the claims of its uses and no write.
    pub(super) fn new(judge: Judge<'a>) -> Self {
        let graph = judge.graph;
        let singleton = |id: TensorId| Set {
            read_only: (graph.tensors[id].storage == Storage::ReadOnly).then_some(id),
            lent: (graph.tensors[id].storage == Storage::Lent).then_some(id),
            ..Set::default()
        };
        let mut sets = Self {
            judge,
            graph,
            leaders: UnionFind::new(graph.tensors.len()),
            sets: graph.tensor_ids().map(singleton).collect(),
            claims: Forest::new(),
            writes: Forest::new(),
            known_conflicts: HashMap::new(),
            spare_pairs: PAIRS_PER_FUNCTION + PAIRS_PER_OPERAND * graph.operands.len(),
            is_requested: requested_writes(graph),
        };
        let is_exposed = exposed_tensors(graph);
        graph.operand_ids().filter(|&id| is_exposed[graph.operands[id].tensor]).for_each(|id| sets.add_claims(id));
        sets
    }

    fn add_claims(&mut self, id: OperandId) {
        let graph = self.graph;
        let operand = &self.graph.operands[id];
        let defined = graph.tensors[operand.tensor].defined_at;
        let set = &mut self.sets[operand.tensor];
        let mut add = |interval, claim| set.claims = self.claims.insert(set.claims, interval, claim);
        if let Some(span) = graph.gathering_loop(id) {
            if graph.fellow_insertions(id).next() == Some(id) {
                add(span, Claim::Gathered(id));
            }
        } else if self.judge.contents.is_read(id) || operand.reading == Reading::Forever {
            let end = match operand.reading {
                Reading::ThroughAliases | Reading::Through(_) => operand.span.start,
                Reading::Forever => Time::MAX,
                _ => operand.span.end,
            };
            let (pieces, repetition) = graph.timeline.lifetime(defined, end, operand.scope);
            pieces.into_iter().for_each(|piece| add(piece, Claim::Read(id, repetition)));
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
        self.judge.places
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
                doubtful_write: a.doubtful_write.or(b.doubtful_write),
                unrequested_write: a.unrequested_write.or(b.unrequested_write),
            };
        }
    }

    /// Uses an operand in place, unless that makes a conflict. Its aliases must be in one set already.
    pub(super) fn try_in_place(&mut self, id: OperandId) -> Result<(), Conflict> {
        let operand = &self.graph.operands[id];
        let source = self.leader(operand.tensor);
        let target = operand.aliases.first().map(|&alias| self.leader(alias)).filter(|&target| target != source);
        if operand.is_write {
            [source].into_iter().chain(target).try_for_each(|set| self.test_write(id, set))?;
        }
        if let Some(target) = target {
            self.test_union(source, target)?;
            self.unite(source, target);
        }
        if operand.is_write {
            let leader = self.leader(source);
            let doubts = self.doubts_about(id);
            let set = &mut self.sets[leader];
            set.writes = self.writes.insert(set.writes, Interval::at(operand.span.start), id);
            set.doubtful_write = set.doubtful_write.or(doubts.doubtful_write);
            set.unrequested_write = set.unrequested_write.or(doubts.unrequested_write);
        }
        Ok(())
    }

    /// Tests a write against the set that `leader` leads.
    pub(super) fn test_write(&mut self, write: OperandId, leader: TensorId) -> Result<(), Conflict> {
        let set = self.sets[leader];
        let time = Interval::at(self.graph.operands[write].span.start);
        if let Some(conflict) = self.doubts_about(write).trespass_on(set) {
            return Err(conflict);
        }
        let mut search = Search::new(&mut self.judge, &mut self.spare_pairs);
        let claimed = self.claims.find(set.claims, time, |_, claim| search.test_claim(write, claim));
        claimed
            .or_else(|| self.writes.find(set.writes, time, |_, other| search.test_writes(write, other)))
            .map_or(Ok(()), Err)
    }

    fn test_union(&mut self, a: TensorId, b: TensorId) -> Result<(), Conflict> {
        let key = (a.min(b), a.max(b));
        if let Some(&conflict) = self.known_conflicts.get(&key) {
            return Err(conflict);
        }
        let a = self.sets[a];
        let b = self.sets[b];
        let found = self.harm(a, b).or_else(|| self.harm(b, a)).or_else(|| self.double_write(a, b));
        found.map_or(Ok(()), |conflict| Err(*self.known_conflicts.entry(key).or_insert(conflict)))
    }

    /// A write of `writer` that harms `other`.
    fn harm(&mut self, writer: Set, other: Set) -> Option<Conflict> {
        if let Some(conflict) = writer.trespass_on(other) {
            return Some(conflict);
        }
        let Self { judge, spare_pairs, claims, writes, .. } = self;
        if writer.writes.len() <= other.claims.len() {
            writes.find(writer.writes, Interval::ALL, |time, write| {
                let mut search = Search::new(judge, spare_pairs);
                claims.find(other.claims, time, |_, claim| search.test_claim(write, claim))
            })
        } else {
            claims.find(other.claims, Interval::ALL, |interval, claim| {
                let mut search = Search::new(judge, spare_pairs);
                writes.find(writer.writes, interval, |_, write| search.test_claim(write, claim))
            })
        }
    }

    fn double_write(&mut self, a: Set, b: Set) -> Option<Conflict> {
        let (few, many) = if a.writes.len() <= b.writes.len() { (a.writes, b.writes) } else { (b.writes, a.writes) };
        self.writes.find(few, Interval::ALL, |time, write| {
            let mut search = Search::new(&mut self.judge, &mut self.spare_pairs);
            self.writes.find(many, time, |_, other| search.test_writes(write, other))
        })
    }

    /// A set that holds no more than `write` as a doubtful and as an unrequested one, as far as it is either.
    fn doubts_about(&mut self, write: OperandId) -> Set {
        let root = self.judge.places.root_of(self.graph.operands[write].tensor);
        let is_doubtful = matches!(root.kind, RootKind::Mixed | RootKind::ReadOnly);
        Set {
            doubtful_write: is_doubtful.then_some(write),
            unrequested_write: (is_doubtful && !self.is_requested[write]).then_some(write),
            ..Set::default()
        }
    }
}

/// For each tensor, whether it may be written or share a buffer. The others, such as weights, need no claims.
fn exposed_tensors(graph: &Graph) -> Vec<bool> {
    let mut is_exposed: Vec<bool> = graph.tensors.iter().map(|it| it.has_sibling || !it.sources.is_empty()).collect();
    for operand in graph.operands.iter().filter(|operand| operand.needs_decision()) {
        is_exposed[operand.tensor] = true;
    }
    is_exposed
}

/// One search of an interval tree, which gives up if it meets too many harmless pairs.
struct Search<'s, 'a> {
    judge: &'s mut Judge<'a>,
    free_pairs: usize,
    spare_pairs: &'s mut usize,
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(judge: &'s mut Judge<'a>, spare_pairs: &'s mut usize) -> Self {
        Self { judge, free_pairs: FREE_PAIRS, spare_pairs }
    }

    fn test_claim(&mut self, write: OperandId, claim: Claim) -> Option<Conflict> {
        self.pay(write)
            .or_else(|| (!self.judge.is_harmless(write, claim)).then_some(Conflict::Claimed { write, claim }))
    }

    fn test_writes(&mut self, write: OperandId, other: OperandId) -> Option<Conflict> {
        self.pay(write)
            .or_else(|| (!self.judge.are_apart(write, other)).then_some(Conflict::WrittenTwice { write, other }))
    }

    /// Pays for one more pair, or gives up.
    fn pay(&mut self, write: OperandId) -> Option<Conflict> {
        let account = if self.free_pairs > 0 { &mut self.free_pairs } else { &mut *self.spare_pairs };
        let is_broke = *account == 0;
        *account = account.saturating_sub(1);
        is_broke.then_some(Conflict::Undecided { write })
    }
}
