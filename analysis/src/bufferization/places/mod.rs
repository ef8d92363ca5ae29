//! Where the elements of each tensor lie: in which root buffer, and in which window of it.
//!
//! ```mlir
//! %half = tensor.extract_slice %t[4] [4] [1] : tensor<8xf32> to tensor<4xf32>
//! %pair = tensor.extract_slice %half[2] [2] [1] : tensor<4xf32> to tensor<2xf32>
//! %new = tensor.insert %x into %pair[%i] : tensor<2xf32>
//! ```
//!
//! `%pair` and `%new` lie at elements 6 and 7 of the root `%t`.
//!
//! The invariant is that a copy keeps the coordinates of its elements. So, whichever operands are copied later, two
//! tensors at one place are the same view or lie in different buffers, and two at disjoint places never overlap. A
//! proof by places therefore holds before the decisions that lead up to it are made.

mod joins;

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::{Relation, Storage};
use tessir_ir_core::Type;

use super::graph::Graph;
use super::ids::{OperandId, PlaceId, TensorId};
use super::timeline::Time;
use super::window::Window;

/// How often the guess that loops keep their tensors in place is corrected before it is given up for all of them.
const MAX_ROUNDS: usize = 12;
/// How many views of views are looked through for one that lies inside another place.
const CONTAINMENT_DEPTH: usize = 64;
/// As `CONTAINMENT_DEPTH`, for disjointness, which compares all pairs.
const DISJOINTNESS_DEPTH: usize = 4;

/// What is known of the buffer in which a place lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RootKind {
    /// It is allocated here.
    Fresh,
    /// It comes from outside and is no other root's.
    Borrowed,
    /// As `Borrowed`, and it must not be written.
    ReadOnly,
    /// It differs by path, or is unknown, so it may be the buffer of any earlier root.
    Mixed,
}

/// A whole buffer, as a tensor that is no view of another brings it into the function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Root {
    pub(super) place: PlaceId,
    pub(super) kind: RootKind,
    defined_at: Time,
}

/// A root, or a slice or a reshape of another place.
struct Place {
    root: Root,
    /// The place of which this one was taken as a view.
    parent: Option<PlaceId>,
    /// The root, or a reshaped part of it, in whose coordinates `window` is given.
    frame: PlaceId,
    /// `None` for all of the frame.
    window: Option<Window>,
    /// The first place that is equal to this one.
    canonical: PlaceId,
    /// The first place that has the same elements in the same order.
    elements: PlaceId,
}

/// What makes two views equal: their base, and the window or the static shape that they take of it.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Window(PlaceId, Window),
    Shape(PlaceId, Type),
}

/// Whether a reshape counts as a view. It may turn out to need a copy, once the layouts are known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reshapes {
    AreViews,
    MayCopy,
}

pub(super) struct Places<'a> {
    graph: &'a Graph<'a>,
    reshapes: Reshapes,
    places: Vec<Place>,
    interned: HashMap<Key, PlaceId>,
    of_tensors: Vec<Option<PlaceId>>,
    /// The buffers of the operands that are copied.
    of_copies: Vec<Option<PlaceId>>,
    /// What [`Self::of_part`] has found so far.
    of_parts: Vec<Option<PlaceId>>,
    /// The mixed roots that share nothing with the other mixed roots that are defined at the same time.
    apart: HashSet<PlaceId>,
}

impl<'a> Places<'a> {
    /// The places if the operands that `is_copied` picks are copied.
    ///
    /// The solution is optimistic. It supposes that each loop leaves each carried tensor where it starts, gives a root
    /// of its own to each tensor whose back edge contradicts that, and tries again.
    pub(super) fn new(graph: &'a Graph<'a>, reshapes: Reshapes, is_copied: impl Fn(OperandId) -> bool) -> Self {
        let mut moves = vec![false; graph.tensors.len()];
        let is_carried = |&id: &TensorId| graph.tensors[id].sources.iter().any(|&from| graph.is_backward(from, id));
        let mut staying: Vec<TensorId> = graph.order.iter().copied().filter(is_carried).collect();
        for round in 1.. {
            let mut places = Self::without_tensors(graph, reshapes, &is_copied);
            for &id in &graph.order {
                let place = if moves[id] { None } else { places.inherited(id) };
                places.of_tensors[id] = Some(place.unwrap_or_else(|| places.own_root(id)));
                places.locate_insertions(id);
            }
            let count = staying.len();
            staying.extract_if(.., |id| !places.stays(*id)).for_each(|id| moves[id] = true);
            if staying.len() == count {
                places.find_apart_roots();
                return places;
            }
            if round == MAX_ROUNDS {
                staying.drain(..).for_each(|id| moves[id] = true);
            }
        }
        unreachable!("no tensor is left to move after the last round")
    }

    fn without_tensors(graph: &'a Graph<'a>, reshapes: Reshapes, is_copied: impl Fn(OperandId) -> bool) -> Self {
        // Growing the table would hash every window again.
        let slice_count = graph.operands.iter().filter(|operand| operand.relation == Relation::Part).count();
        let mut this = Self {
            graph,
            reshapes,
            places: Vec::new(),
            interned: HashMap::with_capacity(slice_count),
            of_tensors: vec![None; graph.tensors.len()],
            of_copies: vec![None; graph.operands.len()],
            of_parts: vec![None; graph.operands.len()],
            apart: HashSet::new(),
        };
        for copied in graph.operand_ids().filter(|&operand| is_copied(operand)) {
            let place = this.add_root(RootKind::Fresh, graph.operands[copied].span.start);
            this.of_copies[copied] = Some(place);
        }
        this
    }

    /// How many operands are taken to be copied.
    pub(super) fn copy_count(&self) -> usize {
        self.of_copies.iter().flatten().count()
    }

    /// The place of a tensor. One that is used before it is defined may lie anywhere.
    pub(super) fn of(&mut self, tensor: TensorId) -> PlaceId {
        self.of_tensors[tensor].unwrap_or_else(|| self.add_root(RootKind::Mixed, Time::MAX))
    }

    /// The place to which an op confines its access to an operand, as the operand is before any copy.
    pub(super) fn of_part(&mut self, operand: OperandId) -> PlaceId {
        let place = self.of_parts[operand].unwrap_or_else(|| {
            let whole = self.of(self.graph.operands[operand].tensor);
            self.part_within(whole, operand)
        });
        *self.of_parts[operand].insert(place)
    }

    pub(super) fn root(&self, place: PlaceId) -> Root {
        self.places[place].root
    }

    pub(super) fn root_of(&mut self, tensor: TensorId) -> Root {
        let place = self.of(tensor);
        self.root(place)
    }

    /// The first place that is equal to that of `tensor`.
    pub(super) fn identity(&mut self, tensor: TensorId) -> PlaceId {
        let place = self.of(tensor);
        self.places[place].canonical
    }

    pub(super) fn window(&self, place: PlaceId) -> Option<&Window> {
        self.places[place].window.as_ref()
    }

    /// Whether the places have the same elements in the same order.
    pub(super) fn coincide(&self, a: PlaceId, b: PlaceId) -> bool {
        self.places[a].elements == self.places[b].elements
    }

    /// Whether two places, of tensors that are alive at the same time, have no element in common.
    pub(super) fn are_disjoint(&self, a: PlaceId, b: PlaceId) -> bool {
        let root_a = self.root(a);
        let root_b = self.root(b);
        if root_a != root_b {
            let is_newer = |new: Root, old: Root| new.kind == RootKind::Fresh && new.defined_at > old.defined_at;
            let are_known = root_a.kind != RootKind::Mixed && root_b.kind != RootKind::Mixed;
            let are_joined = root_a.defined_at == root_b.defined_at && root_a.kind == root_b.kind;
            let are_apart = are_joined && (self.apart.contains(&root_a.place) || self.apart.contains(&root_b.place));
            return are_known || are_apart || is_newer(root_a, root_b) || is_newer(root_b, root_a);
        }
        let windows = |place| {
            self.enclosing(place).take(DISJOINTNESS_DEPTH).filter_map(|it| Some((it.frame, it.window.as_ref()?)))
        };
        let misses_b = |(frame, ours): (PlaceId, &Window)| {
            windows(b).any(|(other_frame, theirs)| frame == other_frame && ours.is_disjoint_from(theirs))
        };
        windows(a).any(misses_b)
    }

    /// Whether all of `inner` lies in `outer`.
    pub(super) fn contains(&self, outer: PlaceId, inner: PlaceId) -> bool {
        let outer = &self.places[outer];
        self.enclosing(inner).take(CONTAINMENT_DEPTH).any(|place| {
            let windows = outer.window.as_ref().zip(place.window.as_ref());
            place.elements == outer.elements
                || (place.frame == outer.frame && windows.is_some_and(|(outer, inner)| outer.contains(inner)))
        })
    }

    fn enclosing(&self, place: PlaceId) -> impl Iterator<Item = &Place> {
        std::iter::successors(Some(&self.places[place]), |place| Some(&self.places[place.parent?]))
    }

    /// The place that all sources give a tensor, supposing that those in later iterations agree.
    fn inherited(&mut self, id: TensorId) -> Option<PlaceId> {
        let graph = self.graph;
        let tensor = &graph.tensors[id];
        if tensor.storage != Storage::Owned || tensor.has_sibling {
            return None;
        }
        let mut sources = tensor.sources.iter().filter(|&&source| !graph.is_backward(source, id));
        let place = self.incoming_place(*sources.next()?, id)?;
        sources.all(|&source| self.arrives_at(source, id, place)).then_some(place)
    }

    /// Finds the parts that are inserted into `id`. They will be needed, and a slice that was taken from the same part
    /// is likely to be in the cache now.
    fn locate_insertions(&mut self, id: TensorId) {
        let graph = self.graph;
        for &source in &graph.tensors[id].sources {
            let operand = &graph.operands[source];
            if operand.stored.is_some() && self.of_tensors[operand.tensor].is_some() {
                self.of_part(source);
            }
        }
    }

    /// Whether the later iterations of a loop leave a carried tensor where it starts.
    fn stays(&mut self, id: TensorId) -> bool {
        let graph = self.graph;
        let place = self.of(id);
        let mut back_edges = graph.tensors[id].sources.iter().filter(|&&source| graph.is_backward(source, id));
        back_edges.all(|&source| self.arrives_at(source, id, place))
    }

    /// Whether `source` gives its alias `id` the place `place`.
    fn arrives_at(&mut self, source: OperandId, id: TensorId, place: PlaceId) -> bool {
        let Some(given) = self.incoming_place(source, id) else { return false };
        let ir = self.graph.ir;
        self.places[given].canonical == self.places[place].canonical
            || (self.coincide(given, place) && self.graph.tensors[id].value.ty(ir).has_static_shape(ir))
    }

    /// The place that `source` gives its alias `id`.
    fn incoming_place(&mut self, source: OperandId, id: TensorId) -> Option<PlaceId> {
        let ir = self.graph.ir;
        let operand = &self.graph.operands[source];
        let copy = self.of_copies[source];
        let whole = copy.or(self.of_tensors[operand.tensor])?;
        let ty = self.graph.tensors[id].value.ty(ir);
        match operand.relation {
            Relation::Equivalent => Some(whole),
            Relation::Part => {
                let part = if copy.is_some() { self.part_within(whole, source) } else { self.of_part(source) };
                let keeps_rank = operand.at.value(ir).ty(ir).rank(ir) == ty.rank(ir);
                Some(if keeps_rank { part } else { self.reshaped(part, ty) })
            }
            Relation::Reshaped if self.reshapes == Reshapes::AreViews => Some(self.reshaped(whole, ty)),
            _ => None,
        }
    }

    fn own_root(&mut self, id: TensorId) -> PlaceId {
        let tensor = &self.graph.tensors[id];
        let kind = match tensor.storage {
            _ if tensor.has_sibling || !tensor.sources.is_empty() => RootKind::Mixed,
            Storage::Owned | Storage::Uninitialized => RootKind::Fresh,
            Storage::Borrowed => RootKind::Borrowed,
            _ => RootKind::ReadOnly,
        };
        self.add_root(kind, tensor.defined_at)
    }

    fn add_root(&mut self, kind: RootKind, defined_at: Time) -> PlaceId {
        let id = PlaceId::new(self.places.len());
        let root = Root { place: id, kind, defined_at };
        self.places.push(Place { root, parent: None, frame: id, window: None, canonical: id, elements: id });
        id
    }

    /// The operand's part, if the operand lies at `whole`.
    fn part_within(&mut self, whole: PlaceId, operand: OperandId) -> PlaceId {
        self.graph.window(operand).map_or(whole, |window| self.sliced(whole, window))
    }

    fn sliced(&mut self, whole: PlaceId, window: &Window) -> PlaceId {
        let id = PlaceId::new(self.places.len());
        let outer = &self.places[whole];
        let (frame, window) = match outer.window.as_ref().and_then(|outer| outer.compose(window)) {
            Some(composed) => (outer.frame, composed),
            None => (outer.canonical, window.clone()),
        };
        let canonical = *self.interned.entry(Key::Window(frame, window.clone())).or_insert(id);
        let place = Place {
            root: outer.root,
            parent: Some(whole),
            frame,
            window: Some(window),
            canonical,
            elements: canonical,
        };
        self.places.push(place);
        id
    }

    fn reshaped(&mut self, base: PlaceId, ty: Type) -> PlaceId {
        let id = PlaceId::new(self.places.len());
        let Place { root, elements, .. } = self.places[base];
        let is_static = ty.has_static_shape(self.graph.ir);
        let canonical = if is_static { *self.interned.entry(Key::Shape(elements, ty)).or_insert(id) } else { id };
        self.places.push(Place { root, parent: Some(base), frame: canonical, window: None, canonical, elements });
        id
    }
}
