//! Joins the memrefs of a function into classes, in one walk.

use hashbrown::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;
use smallvec::SmallVec;
use tessir_dialects::interfaces::{Branch, Function, allocation_kind, is_function, view_source};
use tessir_dialects::memref;
use tessir_ir_core::{EffectKind, Ident, Ir, Op, Trait, Type, Use, Value};

use super::callers::{Arguments, Callers, Origin};
use super::layout::{Injectivity, keeps_injectivity};
use super::overlaps::{NOALIAS, OutsideBuffer, PossibleOverlaps, Source, TESTED, TESTED_GLOBALS};
use super::{Class, Reach, StorageId, StorageMap, has_injective_layout};
use crate::Flow;

/// An element of the union-find.
pub(super) type Node = u32;

/// The node of all memrefs of unknown origin.
const FOREIGN: Node = 0;

/// Something that holds for a class once it holds for a member.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Mark {
    /// It is selected, carried or returned.
    HandedOn,
    /// Ops of unknown effects can touch it.
    Exposed,
    /// It may be written or freed.
    Written,
    /// It may be freed.
    Freed,
    /// Two subscripts of it may be one element.
    OverlapsItself,
    /// A view of it may show more of the allocation than its source does.
    Reinterpreted,
    /// It is an argument that may come from an unseen caller.
    Unseen,
    /// It is a global that an unseen caller may pass.
    SharedGlobal,
}

pub(super) struct Classes<'a> {
    ir: &'a Ir,
    sets: UnionFind<Node>,
    nodes: HashMap<Value, Node>,
    globals: HashMap<Ident, Node>,
    /// Keyed by any node during the walk, and by class after it.
    marks: HashSet<(Node, Mark)>,
    /// The buffers that are marked `Unseen` or `SharedGlobal`.
    unseen_arguments: Vec<Value>,
    shared_globals: Vec<(Ident, Type)>,
    /// Whether any memref is of unknown origin.
    has_foreign: bool,
    has_unknown_effects: bool,
    /// Whether a visible call makes an argument overlap something.
    has_shown_overlap: bool,
    /// Operands that are only handed on, and the values that take them.
    senders: HashSet<Use>,
    receivers: HashSet<Value>,
}

impl<'a> Classes<'a> {
    /// Memrefs of unknown origin are not yet joined with the exposed ones, nor unseen arguments with each other.
    pub fn new(ir: &'a Ir, root: Op, callers: &Callers) -> Self {
        let mut classes = Self {
            ir,
            sets: UnionFind::new(1),
            nodes: HashMap::new(),
            globals: HashMap::new(),
            marks: HashSet::from([(FOREIGN, Mark::Exposed), (FOREIGN, Mark::OverlapsItself)]),
            unseen_arguments: Vec::new(),
            shared_globals: Vec::new(),
            has_foreign: false,
            has_unknown_effects: false,
            has_shown_overlap: false,
            senders: HashSet::new(),
            receivers: HashSet::new(),
        };
        for op in root.walk(ir) {
            classes.visit(op, callers);
            classes.has_unknown_effects |= op != root && op.effects(ir).is_none();
        }
        classes.marks = classes.marks.iter().map(|&(node, mark)| (classes.sets.find_mut(node), mark)).collect();
        classes
    }

    fn visit(&mut self, op: Op, callers: &Callers) {
        let ir = self.ir;
        Flow::of(ir, op).into_iter().for_each(|flow| self.hand_on(flow));
        self.define_block_arguments(op, callers);
        for &result in op.results(ir).iter().filter(|result| result.ty(ir).is_memref(ir)) {
            self.define(op, result, callers);
        }
        op.effects(ir).into_iter().flatten().for_each(|(kind, memref)| self.note_effect(kind, memref));
        let mut unescaped = None;
        for operand in op.operand_uses(ir).filter(|operand| operand.value(ir).ty(ir).is_memref(ir)) {
            self.note_use(operand, unescaped.get_or_insert_with(|| unescaped_operands(ir, op)));
        }
    }

    fn node(&mut self, value: Value) -> Node {
        *self.nodes.entry(value).or_insert_with(|| self.sets.new_set())
    }

    fn global(&mut self, name: Ident) -> Node {
        *self.globals.entry(name).or_insert_with(|| self.sets.new_set())
    }

    fn join(&mut self, value: Value, other: Node) {
        let node = self.node(value);
        self.sets.union(node, other);
        self.has_foreign |= other == FOREIGN;
    }

    fn mark(&mut self, value: Value, mark: Mark) {
        let node = self.node(value);
        self.marks.insert((node, mark));
    }

    fn hand_on(&mut self, flow: Flow) {
        let source = self.node(flow.source());
        self.join(flow.receiver(), source);
        self.mark(flow.receiver(), Mark::HandedOn);
        self.senders.insert(flow.sender());
        self.receivers.insert(flow.receiver());
    }

    /// Classifies those arguments of the successors and regions of `op` to which no [`Flow`] of `op` leads.
    fn define_block_arguments(&mut self, op: Op, callers: &Callers) {
        let ir = self.ir;
        for (position, successor) in op.successors(ir).iter().enumerate() {
            let branch = op.interface::<dyn Branch>(ir);
            let forwarded = branch.map_or(0, |branch| branch.forwarded_range(ir, op, position).len());
            if forwarded != successor.arguments(ir).len() {
                self.define_foreign(successor.arguments(ir));
            }
        }
        for region in op.regions(ir) {
            if is_function(ir, op) {
                self.define_arguments(op, region.arguments(ir), callers);
            } else {
                let computed = region.arguments(ir).iter().filter(|argument| !self.receivers.contains(*argument));
                self.define_foreign(&computed.copied().collect::<Vec<_>>());
            }
        }
    }

    fn define_foreign(&mut self, values: &[Value]) {
        let ir = self.ir;
        values.iter().filter(|value| value.ty(ir).is_memref(ir)).for_each(|&value| self.join(value, FOREIGN));
    }

    fn define_arguments(&mut self, function: Op, arguments: &[Value], callers: &Callers) {
        let ir = self.ir;
        let memref_at =
            |position: usize| arguments.get(position).copied().filter(|argument| argument.ty(ir).is_memref(ir));
        for argument in (0..arguments.len()).filter_map(memref_at) {
            self.mark(argument, Mark::Exposed);
            if Injectivity::of(ir, argument.ty(ir)) == Injectivity::Doubtful {
                self.mark(argument, Mark::OverlapsItself);
            }
        }
        for (position, origin) in callers.origins(ir, function) {
            let Some(argument) = memref_at(position) else { continue };
            if has_attribute(ir, argument, NOALIAS) {
                continue;
            }
            self.has_shown_overlap |= origin != Origin::Unseen;
            match origin {
                Origin::Argument(other) => {
                    let other = self.node(memref_at(other).unwrap_or(argument));
                    self.join(argument, other);
                }
                Origin::Global(name) => {
                    let global = self.global(name);
                    self.join(argument, global);
                }
                Origin::Itself => self.mark(argument, Mark::OverlapsItself),
                Origin::Foreign => self.join(argument, FOREIGN),
                Origin::Unseen => {
                    self.mark(argument, Mark::Unseen);
                    self.unseen_arguments.push(argument);
                }
            }
        }
    }

    fn define(&mut self, op: Op, result: Value, callers: &Callers) {
        let ir = self.ir;
        if let Some(source) = view_source(ir, result) {
            self.define_view(op, result, source);
        } else if allocation_kind(ir, result).is_some() {
            self.define_buffer(result);
        } else if let Some(get_global) = memref::GetGlobal::cast(ir, op) {
            let name = get_global.global(ir);
            let global = self.global(name);
            self.define_buffer(result);
            self.join(result, global);
            self.mark(result, Mark::Exposed);
            if callers.may_pass_global(name) && self.marks.insert((global, Mark::SharedGlobal)) {
                self.shared_globals.push((name, result.ty(ir)));
            }
        } else if !self.receivers.contains(&result) {
            self.join(result, FOREIGN);
        }
    }

    fn define_buffer(&mut self, buffer: Value) {
        self.node(buffer);
        if !has_injective_layout(self.ir, buffer.ty(self.ir)) {
            self.mark(buffer, Mark::OverlapsItself);
        }
    }

    fn define_view(&mut self, op: Op, view: Value, source: Value) {
        let ir = self.ir;
        let source = self.node(source);
        self.join(view, source);
        if !keeps_injectivity(ir, view) {
            self.mark(view, Mark::OverlapsItself);
        }
        let is_base = memref::ExtractStridedMetadata::cast(ir, op).is_some() && view.is_used(ir);
        if is_base || memref::ReinterpretCast::cast(ir, op).is_some() {
            self.mark(view, Mark::Reinterpreted);
        }
    }

    fn note_effect(&mut self, kind: EffectKind, memref: Value) {
        if matches!(kind, EffectKind::Writes | EffectKind::Frees) {
            self.mark(memref, Mark::Written);
        }
        if kind == EffectKind::Frees {
            self.mark(memref, Mark::Freed);
        }
    }

    /// Notes whether a memref operand escapes through its op. Those in the sorted list `unescaped` do not.
    fn note_use(&mut self, operand: Use, unescaped: &[Value]) {
        let ir = self.ir;
        let op = operand.user();
        let value = operand.value(ir);
        let is_returned =
            || op.has(ir, Trait::ReturnLike) && op.parent(ir).is_some_and(|parent| is_function(ir, parent));
        if unescaped.binary_search(&value).is_ok() || self.senders.contains(&operand) {
            self.node(value);
        } else if is_returned() {
            self.mark(value, Mark::HandedOn);
        } else {
            self.mark(value, Mark::Exposed);
            self.mark(value, Mark::Written);
        }
    }

    pub fn class_of(&self, memref: Value) -> Node {
        self.sets.find(self.nodes[&memref])
    }

    pub fn has(&self, class: Node, mark: Mark) -> bool {
        self.marks.contains(&(class, mark))
    }

    pub fn is_foreign(&self, class: Node) -> bool {
        self.sets.find(FOREIGN) == class
    }

    /// Each global that is named, with its class.
    pub fn globals(&self) -> impl Iterator<Item = (Ident, Node)> {
        self.globals.iter().map(|(&name, &node)| (name, self.sets.find(node)))
    }

    fn class_of_source(&self, source: Source) -> Node {
        match source {
            Source::Argument(argument) => self.class_of(argument),
            Source::Global(name) => self.sets.find(self.globals[&name]),
        }
    }

    /// What unseen callers may make overlap, unless that cannot matter or has been tested.
    pub fn possible_overlaps(&self) -> Option<PossibleOverlaps> {
        let ir = self.ir;
        if self.unseen_arguments.is_empty() || self.is_tested() {
            return None;
        }
        let arguments = self.unseen_arguments.iter().map(|&argument| (Source::Argument(argument), argument.ty(ir)));
        let globals = self.shared_globals.iter().map(|&(name, ty)| (Source::Global(name), ty));
        let buffers: Vec<OutsideBuffer> =
            arguments.chain(globals).map(|(source, ty)| self.outside_buffer(source, ty)).collect();
        let any_has = |mark| buffers.iter().any(|buffer| self.has(self.class_of_source(buffer.source), mark));
        let may_collide = buffers.len() > 1 && any_has(Mark::Written);
        if !may_collide && !buffers.iter().any(|buffer| buffer.may_overlap_itself) {
            return None;
        }
        let stays_in_bounds = !any_has(Mark::Reinterpreted);
        let has_other_ways = self.has_foreign || self.has_unknown_effects || self.has_shown_overlap;
        let is_closed = !has_other_ways && !any_has(Mark::Freed);
        Some(PossibleOverlaps { buffers, stays_in_bounds, is_closed })
    }

    fn outside_buffer(&self, source: Source, ty: Type) -> OutsideBuffer {
        let class = self.class_of_source(source);
        // Inlining may bring to light a write through a call's result, or one of a callee to a global.
        let may_be_written_unseen =
            self.has_foreign || (self.has_unknown_effects && matches!(source, Source::Global(_)));
        let is_written = self.has(class, Mark::Written) || may_be_written_unseen;
        let may_overlap_itself = is_written && Injectivity::of(self.ir, ty) == Injectivity::Open;
        OutsideBuffer { source, ty, is_written, may_overlap_itself }
    }

    /// Whether an entry test covers all the unseen arguments and shared globals.
    fn is_tested(&self) -> bool {
        let ir = self.ir;
        let is_covered = |&argument: &Value| {
            has_attribute(ir, argument, TESTED) && !self.has(self.class_of(argument), Mark::Reinterpreted)
        };
        if !self.unseen_arguments.iter().all(is_covered) {
            return false;
        }
        let function = self.unseen_arguments.first().and_then(|argument| argument.block(ir)?.parent(ir));
        let listed = function.and_then(|function| function.attr(ir, TESTED_GLOBALS)?.as_array(ir)).unwrap_or_default();
        let listed: HashSet<Ident> = listed.iter().filter_map(|name| name.as_flat_symbol(ir)).collect();
        self.shared_globals.iter().all(|(name, _)| listed.contains(name))
    }

    fn assume_the_worst(&mut self, overlaps: &PossibleOverlaps) {
        let first = self.class_of_source(overlaps.buffers[0].source);
        for buffer in &overlaps.buffers {
            let class = self.class_of_source(buffer.source);
            self.sets.union(first, class);
            if buffer.may_overlap_itself {
                self.marks.insert((class, Mark::OverlapsItself));
            }
        }
    }

    pub fn into_map(mut self, arguments: Arguments) -> StorageMap {
        if arguments == Arguments::AsProved
            && let Some(overlaps) = self.possible_overlaps()
        {
            self.assume_the_worst(&overlaps);
        }
        if self.has_foreign {
            for &(node, _) in self.marks.iter().filter(|&&(_, mark)| mark == Mark::Exposed) {
                self.sets.union(node, FOREIGN);
            }
        }
        // A class is named after its first node, whatever the order of the unions was.
        let mut names = HashMap::new();
        let roots = self.sets.into_labeling();
        let ids: Vec<Node> = (0..).zip(roots).map(|(node, root)| *names.entry(root).or_insert(node)).collect();
        let mut classes = vec![Class::PRIVATE; ids.len()];
        for (node, mark) in self.marks {
            let class = &mut classes[ids[node as usize] as usize];
            match mark {
                Mark::HandedOn => class.reach = class.reach.max(Reach::Local),
                Mark::Exposed => class.reach = Reach::Exposed,
                Mark::OverlapsItself => class.is_injective = false,
                _ => {}
            }
        }
        let ids = self.nodes.into_iter().map(|(value, node)| (value, StorageId(ids[node as usize]))).collect();
        StorageMap { ids, classes }
    }
}

/// The memrefs that `op` only touches or describes, sorted.
fn unescaped_operands(ir: &Ir, op: Op) -> SmallVec<[Value; 4]> {
    let results = op.results(ir);
    let mut unescaped: SmallVec<_> = results.iter().filter_map(|&result| view_source(ir, result)).collect();
    if memref::Dim::cast(ir, op).is_some() || memref::Rank::cast(ir, op).is_some() {
        unescaped.extend_from_slice(op.operands(ir));
    }
    // A tensor that is made of a buffer goes on reading it.
    if !results.iter().any(|result| result.ty(ir).is_tensor(ir)) {
        unescaped.extend(op.effects(ir).into_iter().flatten().map(|(_, memref)| memref));
    }
    unescaped.sort_unstable();
    unescaped
}

/// Whether the function's `argument` has the attribute `name`.
fn has_attribute(ir: &Ir, argument: Value, name: &str) -> bool {
    let function = argument.block(ir).and_then(|entry| entry.parent(ir));
    let attribute = |op: Op| op.interface::<dyn Function>(ir)?.argument_attr(ir, op, argument.position(ir), name);
    function.and_then(attribute).is_some()
}
