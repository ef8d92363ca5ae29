//! Joins the memrefs of a function into classes, in one walk.

use hashbrown::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;
use tessir_dialects::interfaces::{Branch, Function, RegionFlow, allocation_kind, view_source};
use tessir_dialects::{arith, memref};
use tessir_ir_core::{Ident, Ir, Op, Trait, Use, Value};

use super::callers::{Callers, Origin};
use super::{Reach, StorageId, StorageMap};

/// An element of the union-find.
pub(super) type Place = u32;

/// The place of all memrefs of unknown origin.
pub(super) const FOREIGN: Place = 0;

pub(super) struct Classes<'a> {
    ir: &'a Ir,
    sets: UnionFind<Place>,
    places: HashMap<Value, Place>,
    globals: HashMap<Ident, Place>,
    /// Places that reach further than [`Reach::Private`].
    marks: Vec<(Place, Reach)>,
    has_foreign: bool,
    /// Operands that are only handed on, and the values that take them.
    senders: HashSet<Use>,
    receivers: HashSet<Value>,
}

impl<'a> Classes<'a> {
    /// Memrefs of unknown origin are not yet joined with the exposed ones.
    pub fn new(ir: &'a Ir, root: Op, callers: &Callers) -> Self {
        let mut classes = Self {
            ir,
            sets: UnionFind::new(1),
            places: HashMap::new(),
            globals: HashMap::new(),
            marks: vec![(FOREIGN, Reach::Exposed)],
            has_foreign: false,
            senders: HashSet::new(),
            receivers: HashSet::new(),
        };
        for op in root.walk(ir) {
            if !op.regions(ir).is_empty() || !op.successors(ir).is_empty() {
                classes.follow_control(op, callers);
            }
            let is_memref = |value: Value| value.ty(ir).is_memref(ir);
            op.results(ir).iter().filter(|&&result| is_memref(result)).for_each(|&result| classes.define(op, result));
            op.operand_uses(ir)
                .filter(|operand| is_memref(operand.value(ir)))
                .for_each(|operand| classes.note_use(operand));
        }
        classes
    }

    fn place(&mut self, value: Value) -> Place {
        *self.places.entry(value).or_insert_with(|| self.sets.new_set())
    }

    fn global(&mut self, name: Ident) -> Place {
        *self.globals.entry(name).or_insert_with(|| self.sets.new_set())
    }

    fn join(&mut self, value: Value, other: Place, reach: Reach) {
        let place = self.place(value);
        self.sets.union(place, other);
        self.has_foreign |= other == FOREIGN;
        self.marks.push((place, reach));
    }

    fn mark(&mut self, value: Value, reach: Reach) {
        let place = self.place(value);
        self.marks.push((place, reach));
    }

    fn hand_on(&mut self, sender: Use, receiver: Value) {
        if receiver.ty(self.ir).is_memref(self.ir) {
            let source = self.place(sender.value(self.ir));
            self.join(receiver, source, Reach::Local);
            self.senders.insert(sender);
            self.receivers.insert(receiver);
        }
    }

    /// Classifies the values that `op` hands on, and the arguments of its regions and successors.
    fn follow_control(&mut self, op: Op, callers: &Callers) {
        let ir = self.ir;
        for transfer in op.interface::<dyn RegionFlow>(ir).map(|flow| flow.transfers(ir, op)).unwrap_or_default() {
            transfer.pairs(ir).for_each(|(sender, receiver)| self.hand_on(sender, receiver));
        }
        for (position, successor) in op.successors(ir).iter().enumerate() {
            let senders =
                op.interface::<dyn Branch>(ir).map_or(0..0, |branch| branch.forwarded_range(ir, op, position));
            if senders.len() == successor.arguments(ir).len() {
                senders
                    .zip(successor.arguments(ir))
                    .for_each(|(at, &receiver)| self.hand_on(Use::new(op, at), receiver));
            } else {
                self.define_foreign(successor.arguments(ir));
            }
        }
        for region in op.regions(ir) {
            if op.interface::<dyn Function>(ir).is_some() {
                self.define_arguments(op, region.arguments(ir), callers);
            } else {
                let computed = region.arguments(ir).iter().filter(|argument| !self.receivers.contains(*argument));
                self.define_foreign(&computed.copied().collect::<Vec<_>>());
            }
        }
    }

    fn define_foreign(&mut self, values: &[Value]) {
        let ir = self.ir;
        values
            .iter()
            .filter(|value| value.ty(ir).is_memref(ir))
            .for_each(|&value| self.join(value, FOREIGN, Reach::Exposed));
    }

    fn define_arguments(&mut self, function: Op, arguments: &[Value], callers: &Callers) {
        let ir = self.ir;
        let memref_at =
            |position: usize| arguments.get(position).copied().filter(|argument| argument.ty(ir).is_memref(ir));
        (0..arguments.len()).filter_map(memref_at).for_each(|argument| self.mark(argument, Reach::Exposed));
        for (argument, origin) in
            callers.origins(ir, function).filter_map(|(at, origin)| Some((memref_at(at)?, origin)))
        {
            let other = match origin {
                Origin::Argument(position) => self.place(memref_at(position).unwrap_or(argument)),
                Origin::Global(name) => self.global(name),
                Origin::Foreign => FOREIGN,
            };
            self.join(argument, other, Reach::Exposed);
        }
    }

    fn define(&mut self, op: Op, result: Value) {
        let ir = self.ir;
        if let Some(source) = view_source(ir, result) {
            let source = self.place(source);
            self.join(result, source, Reach::Private);
        } else if allocation_kind(ir, result).is_some() {
            self.place(result);
        } else if let Some(get_global) = memref::GetGlobal::cast(ir, op) {
            let global = self.global(get_global.global(ir));
            self.join(result, global, Reach::Exposed);
        } else if arith::Select::cast(ir, op).is_some() {
            op.operand_uses(ir).skip(1).for_each(|candidate| self.hand_on(candidate, result));
        } else if !self.receivers.contains(&result) {
            self.join(result, FOREIGN, Reach::Exposed);
        }
    }

    /// Notes how far an op lets its memref operand get.
    fn note_use(&mut self, operand: Use) {
        let (ir, op, value) = (self.ir, operand.user(), operand.value(self.ir));
        let results = op.results(ir);
        // A tensor that is made of a buffer goes on reading it.
        let only_touches = op.effects(ir).is_some_and(|mut effects| effects.any(|(_, touched)| touched == value))
            && !results.iter().any(|result| result.ty(ir).is_tensor(ir));
        let only_describes = || {
            results.iter().any(|&result| view_source(ir, result) == Some(value))
                || memref::Dim::cast(ir, op).is_some()
                || memref::Rank::cast(ir, op).is_some()
        };
        if only_touches || only_describes() || self.senders.contains(&operand) {
            self.place(value);
            return;
        }
        let is_returned = op.has(ir, Trait::ReturnLike)
            && op.parent(ir).is_some_and(|parent| parent.interface::<dyn Function>(ir).is_some());
        self.mark(value, if is_returned { Reach::Local } else { Reach::Exposed });
    }

    pub fn class_of(&self, memref: Value) -> Place {
        self.sets.find(self.places[&memref])
    }

    pub fn is_foreign(&self, class: Place) -> bool {
        self.sets.find(FOREIGN) == class
    }

    /// Each global that is named, with its class.
    pub fn globals(&self) -> impl Iterator<Item = (Ident, Place)> {
        self.globals.iter().map(|(&name, &place)| (name, self.sets.find(place)))
    }

    pub fn into_map(mut self) -> StorageMap {
        for &(place, _) in self.marks.iter().filter(|&&(_, reach)| self.has_foreign && reach == Reach::Exposed) {
            self.sets.union(place, FOREIGN);
        }
        let classes = self.sets.into_labeling();
        let mut reaches = vec![Reach::Private; classes.len()];
        for (place, reach) in self.marks {
            let known = &mut reaches[classes[place as usize] as usize];
            *known = reach.max(*known);
        }
        let ids = self.places.into_iter().map(|(value, place)| (value, StorageId(classes[place as usize]))).collect();
        StorageMap { ids, reaches }
    }
}
