//! The buffer type of every tensor, from one worklist solve over each function.
//!
//! Types flow from operands to their aliases. Where two paths meet, what they disagree on becomes dynamic: a branch
//! that yields a `memref<4xf32>` or a `memref<4xf32, strided<[1], offset: 2>>` gets `strided<[1], offset: ?>`. From
//! then on that type only gets less exact, so the solve ends.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use tessir_analysis::bufferization::InPlaceAnalysis;
use tessir_dialects::interfaces::{BufferFacts, BufferTypes, Bufferizable, Call, Callee, Relation};
use tessir_dialects::memref::{buffer_for, with_identity_layout};
use tessir_ir_core::{Attr, Diagnostic, Ir, Op, Result, SideTable, Type, TypeKind, Use, Value};

use super::OneShotBufferize;
use super::body::{Body, Step, tensor_operands, tensors};
use super::layouts::{join, seen_as};

pub(super) const USED_BEFORE_DEFINED: &str = "a tensor that is used before it is defined cannot be bufferized";

/// Where a tensor's buffer type has come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Basis {
    /// It is that of a new buffer, until an operand turns out to give its own.
    Allocation,
    /// The only operand that has been seen to give its buffer.
    Operand(Use),
    /// Several operands. From here on the type only gets less exact, so the solve ends.
    Operands,
    /// The op's model, or the options.
    Stated,
}

pub(super) struct Types<'a> {
    pub(super) analysis: &'a InPlaceAnalysis,
    pub(super) options: &'a OneShotBufferize,
    /// The function types on buffers.
    pub(super) signatures: HashMap<Op, Type>,
    known: SideTable<Value, Option<(Type, Basis)>>,
    /// The views that are copied themselves, in place of their operands.
    copied_views: HashMap<Value, Use>,
    /// For each op that the solve has reached, its position among the steps of its function.
    positions: SideTable<Op, Option<u32>>,
}

impl<'a> Types<'a> {
    pub(super) fn new(analysis: &'a InPlaceAnalysis, options: &'a OneShotBufferize) -> Self {
        Self {
            analysis,
            options,
            signatures: HashMap::new(),
            known: SideTable::default(),
            copied_views: HashMap::new(),
            positions: SideTable::default(),
        }
    }

    /// The buffer type that the op or block which defines `tensor` gives it.
    pub(super) fn of(&self, ir: &Ir, tensor: Value) -> Result<Type> {
        self.known[tensor].map(|(ty, _)| ty).ok_or_else(|| {
            let message = if self.options.must_infer_memory_space {
                "could not infer memory space, which 'must-infer-memory-space' demands"
            } else {
                USED_BEFORE_DEFINED
            };
            Diagnostic::error(tensor.location(ir), message)
        })
    }

    /// Fixes the buffer type of `tensor`, whatever flows to it.
    pub(super) fn state(&mut self, tensor: Value, ty: Type) {
        self.known[tensor] = Some((ty, Basis::Stated));
    }

    /// The memory space that the type of a tensor gives its buffer.
    pub(super) fn encoded_space(&self, ir: &Ir, tensor: Type) -> Option<Attr> {
        match *tensor.kind(ir) {
            TypeKind::Tensor { encoding, .. } if self.options.use_encoding_for_memory_space => encoding,
            _ => None,
        }
    }

    /// The memory space for a tensor of which only the type is known, unless the options forbid a guess.
    fn default_space(&self, ir: &Ir, tensor: Value) -> Option<Option<Attr>> {
        (!self.options.must_infer_memory_space).then(|| self.encoded_space(ir, tensor.ty(ir)))
    }

    /// The view whose copy serves as that of `operand`: a slice is smaller, and a ranked buffer is easier to allocate.
    pub(super) fn copied_view(&self, ir: &Ir, operand: Use) -> Option<Value> {
        operand.user().results(ir).first().copied().filter(|view| self.copied_views.get(view) == Some(&operand))
    }

    /// Visits the ops in order, and goes back to an earlier one whenever the type of one of its operands changes.
    pub(super) fn solve(&mut self, ir: &Ir, body: &Body) -> Result {
        for &tensor in &body.kept_tensors {
            if let Some(space) = self.default_space(ir, tensor) {
                self.state(tensor, self.options.unknown_type_conversion.buffer_type(ir, tensor.ty(ir), space));
            }
        }
        body.arguments.iter().for_each(|&argument| self.assume_allocation(ir, argument, None));
        let mut stale = BTreeSet::new();
        let mut changed = Vec::new();
        for (position, step) in (0..).zip(&body.steps) {
            self.positions[step.op] = Some(position);
            let mut next = Some(position);
            while let Some(position) = next {
                self.visit(ir, body.steps[position as usize], &mut changed)?;
                stale.extend(changed.drain(..).flat_map(|it| it.users(ir)).filter_map(|user| self.positions[user]));
                next = stale.pop_first();
            }
        }
        Ok(())
    }

    /// Types the tensors that an op defines or hands a buffer to, and lists those whose types change.
    fn visit(&mut self, ir: &Ir, Step { op, model }: Step, changed: &mut Vec<Value>) -> Result {
        tensor_operands(ir, op).for_each(|operand| self.note_copied_view(ir, operand, model));
        for result in tensors(ir, op.results(ir)) {
            if let Some(ty) = model.buffer_type(ir, result, self)? {
                self.update(result, (ty, Basis::Stated), changed);
            }
        }
        let mut first_source = None;
        for operand in tensor_operands(ir, op) {
            let source = self.operand_type(ir, operand)?;
            first_source.get_or_insert(source);
            for &alias in model.access(ir, operand, self.analysis).aliases() {
                self.hand_over(ir, operand, seen_as(ir, source, alias.ty(ir)), alias, changed)?;
            }
        }
        tensors(ir, op.results(ir)).for_each(|result| self.assume_allocation(ir, result, first_source));
        Ok(())
    }

    fn note_copied_view(&mut self, ir: &Ir, operand: Use, model: &dyn Bufferizable) {
        if self.analysis.copy(operand).is_some()
            && let access = model.access(ir, operand, self.analysis)
            && let [view] = *access.aliases()
            && (access.relation() == Relation::Part || operand.value(ir).ty(ir).rank(ir).is_none())
            && !access.is_write()
            && operand.user().results(ir) == [view]
        {
            self.copied_views.insert(view, operand);
        }
    }

    fn hand_over(&mut self, ir: &Ir, operand: Use, given: Type, alias: Value, changed: &mut Vec<Value>) -> Result {
        let entry = match self.known[alias] {
            Some((_, Basis::Stated)) => return Ok(()),
            None | Some((_, Basis::Allocation)) => (given, Basis::Operand(operand)),
            Some((_, basis)) if basis == Basis::Operand(operand) => (given, basis),
            Some((known, _)) => (join_at(ir, operand, known, given)?, Basis::Operands),
        };
        self.update(alias, entry, changed);
        Ok(())
    }

    /// A new buffer is in the memory space of the buffer that it is computed from.
    fn assume_allocation(&mut self, ir: &Ir, tensor: Value, source: Option<Type>) {
        if self.known[tensor].is_some() {
            return;
        }
        let space = match source {
            Some(source) if !self.options.use_encoding_for_memory_space => Some(source.memory_space(ir)),
            _ => self.default_space(ir, tensor),
        };
        self.known[tensor] = space.map(|space| (buffer_for(ir, tensor.ty(ir), None, space), Basis::Allocation));
    }

    fn update(&mut self, tensor: Value, entry: (Type, Basis), changed: &mut Vec<Value>) {
        if self.known[tensor].replace(entry).is_some_and(|(old, _)| old != entry.0) {
            changed.push(tensor);
        }
    }
}

impl BufferTypes for Types<'_> {
    fn facts(&self) -> &dyn BufferFacts {
        self.analysis
    }

    fn operand_type(&self, ir: &Ir, operand: Use) -> Result<Type> {
        let value = operand.value(ir);
        if !value.ty(ir).is_tensor(ir) {
            return Ok(value.ty(ir));
        }
        let is_copied = self.copied_views.contains_key(&value)
            || (self.analysis.copy(operand).is_some() && self.copied_view(ir, operand).is_none());
        self.of(ir, value).map(|ty| if is_copied { with_identity_layout(ir, ty) } else { ty })
    }

    fn callee_type(&self, ir: &Ir, call: Op) -> Result<Type> {
        if let Some(Callee::Value(function)) = call.interface::<dyn Call>(ir).map(|model| model.callee(ir, call)) {
            return Ok(function.ty(ir));
        }
        let signature = self.analysis.call_graph().callee(call).and_then(|callee| self.signatures.get(&callee));
        signature.copied().ok_or_else(|| call.error(ir, "calls a function that is not bufferized"))
    }
}

/// The type that fits both `known` and the buffer of type `given` that `operand` hands on.
pub(super) fn join_at(ir: &Ir, operand: Use, known: Type, given: Type) -> Result<Type> {
    join(ir, known, given).map_err(|what| {
        let position = operand.position();
        let given = given.to_text(ir);
        let known = known.to_text(ir);
        let details = format!("operand #{position} is a '{given}', but another path gives a '{known}'");
        operand.user().error(ir, format_args!("has inconsistent {what}: {details}"))
    })
}
