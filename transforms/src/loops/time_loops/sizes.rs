//! Proves that the sizes of the tensors and memrefs that loops carry do not change.
//!
//! The proof is optimistic: each carried size is taken to be the one that comes in first, and those that another way in
//! contradicts are given up, until none is. So sizes that are each computed from another are proved together.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::{Size, size_of, transfers_of};
use tessir_dialects::linalg::Structured;
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::{arith, memref, tensor};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Extent, InsertPoint, Ir, Linear, Op, Result, Type, Value, pass};

pass! {
    /// Takes the sizes of carried tensors and memrefs from the values that they start as, where no iteration changes
    /// them.
    pub struct ResolveCarriedSizes("resolve-carried-sizes", Function) {}
}

/// Each round walks the function. If sizes are still being given up after so many, all stay as they are.
const MAX_ROUNDS: usize = 8;

/// A sum of more terms is an unknown of its own.
const MAX_TERMS: usize = 8;

/// A dimension of a tensor or memref.
type Dimension = (Value, usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Unknown {
    Index(Value),
    Size(Dimension),
}

/// Equal forms are equal sizes even if sums wrap around, as both sides do so alike.
type Form = Linear<Unknown>;

impl Pass for ResolveCarriedSizes {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let origins = Sizes::of(ir, root).origins;
        if origins.is_empty() {
            return Ok(());
        }
        for op in root.walk(ir).collect::<Vec<_>>() {
            if let Some(origin) = measured(ir, op).and_then(|dimension| origins.get(&dimension)) {
                let operands = [*origin, op.operands(ir)[1]];
                ir.set_operands(op, &operands);
                log.count("resolved-sizes", 1);
            }
            let arguments: Vec<Value> =
                op.regions(ir).iter().flat_map(|region| region.arguments(ir)).copied().collect();
            arguments.into_iter().for_each(|argument| _ = state_sizes(ir, argument, &origins));
        }
        Ok(())
    }
}

/// The dimension of which `op` gives the size.
fn measured(ir: &Ir, op: Op) -> Option<Dimension> {
    let &[shaped, position] = op.operands(ir) else { return None };
    let is_dim = [tensor::Dim::DEF, memref::Dim::DEF].contains(&op.def(ir));
    is_dim.then_some((shaped, usize::try_from(position.constant_int(ir)?).ok()?))
}

/// Linalg ops take the bounds of their loops from their operands, so they get a view that names the sizes.
fn state_sizes(ir: &mut Ir, carried: Value, origins: &HashMap<Dimension, Value>) -> Option<()> {
    let is_structured = |ir: &Ir, user: Op| Structured::cast(ir, user).is_some();
    let ty = carried.ty(ir);
    if !ty.is_memref(ir) || ty.has_static_shape(ir) || ty.strides_and_offset(ir).is_none() {
        return None;
    }
    carried.users(ir).find(|&user| is_structured(ir, user))?;
    let source = |(position, size): (usize, &Extent)| {
        if size.is_dynamic() { origins.get(&(carried, position)).copied() } else { Some(carried) }
    };
    let sources: Vec<Value> = ty.shape(ir)?.iter().enumerate().map(source).collect::<Option<_>>()?;
    let point = InsertPoint::after_definition(ir, carried);
    let location = carried.location(ir);
    let builder = &mut Builder::new(ir, point, location);
    let sizes = sources.iter().enumerate().map(|(position, &source)| memref::dim(builder, source, position)).collect();
    let whole = Slice::contiguous(vec![Mixed::Static(0); sources.len()], sizes);
    let view = memref::SubView::create(builder, carried, &whole).result(builder);
    ir.replace_uses_where(carried, view, |ir, operand| is_structured(ir, operand.user()));
    Some(())
}

/// What is proved of the sizes within a function.
#[derive(Default)]
pub(super) struct Sizes {
    forms: HashMap<Unknown, Form>,
    /// For each carried size that never changes, a value from before its loop that has that size.
    origins: HashMap<Dimension, Value>,
}

impl Sizes {
    pub fn of(ir: &Ir, root: Op) -> Self {
        let senders = find_senders(ir, root);
        if senders.is_empty() {
            return Self::default();
        }
        let mut changing = HashSet::new();
        for _ in 0..MAX_ROUNDS {
            let mut round = Round { ir, senders: &senders, changing: &changing, found: Self::default() };
            round.visit(root);
            let contradicted = round.contradicted();
            if contradicted.is_empty() {
                round.found.origins.retain(|&(receiver, _), &mut origin| is_before(ir, origin, receiver));
                return round.found;
            }
            changing.extend(contradicted);
        }
        Self::default()
    }

    /// Whether the two have one type and the same sizes.
    pub fn are_alike(&self, ir: &Ir, a: Value, b: Value) -> bool {
        let is_same = |(_, position)| self.size(ir, (a, position)) == self.size(ir, (b, position));
        a.ty(ir) == b.ty(ir) && dynamic_dimensions(ir, a).all(is_same)
    }

    /// By how much `dimension` is greater than `size`, if that is constant.
    pub fn excess(&self, ir: &Ir, dimension: Dimension, size: Mixed) -> Option<i64> {
        self.size(ir, dimension).offset_from(&self.given(size.folded(ir)))
    }

    fn given(&self, size: Mixed) -> Form {
        match size {
            Mixed::Static(size) => size.into(),
            Mixed::Dynamic(index) => self.known(Unknown::Index(index)),
        }
    }

    fn known(&self, unknown: Unknown) -> Form {
        self.forms.get(&unknown).cloned().unwrap_or_else(|| Form::variable(unknown))
    }

    fn size(&self, ir: &Ir, dimension @ (shaped, position): Dimension) -> Form {
        let fixed = shaped.ty(ir).shape(ir).and_then(|shape| shape.get(position)?.fixed());
        fixed.map_or_else(|| self.known(Unknown::Size(dimension)), Form::from)
    }
}

/// The values that each carried value or result of dynamic size may be, the one that comes in first at the start.
fn find_senders(ir: &Ir, root: Op) -> HashMap<Value, Vec<Value>> {
    let mut senders = HashMap::<Value, Vec<Value>>::new();
    for op in root.walk(ir).filter(|op| !op.regions(ir).is_empty()) {
        let mut transfers = transfers_of(ir, op);
        transfers.sort_by_key(|transfer| transfer.sender() != op);
        for (sender, receiver) in transfers.iter().flat_map(|transfer| transfer.pairs(ir)) {
            if dynamic_dimensions(ir, receiver).next().is_some() {
                senders.entry(receiver).or_default().push(sender.value(ir));
            }
        }
    }
    senders
}

/// Whether `origin` is defined outside the op that carries or gives `receiver`, and so is visible wherever that is.
fn is_before(ir: &Ir, origin: Value, receiver: Value) -> bool {
    let owner = receiver.defining_op(ir).or_else(|| receiver.block(ir)?.parent(ir));
    owner.is_some_and(|owner| !origin.is_defined_within(ir, owner))
}

fn dynamic_dimensions(ir: &Ir, value: Value) -> impl Iterator<Item = Dimension> {
    let shape = value.ty(ir).shape(ir).unwrap_or_default();
    (0..shape.len()).filter(move |&position| shape[position].is_dynamic()).map(move |position| (value, position))
}

struct Round<'a> {
    ir: &'a Ir,
    senders: &'a HashMap<Value, Vec<Value>>,
    changing: &'a HashSet<Dimension>,
    found: Sizes,
}

impl Round<'_> {
    fn visit(&mut self, op: Op) {
        let ir = self.ir;
        for block in op.regions(ir).iter().flat_map(|region| region.blocks(ir)) {
            block.arguments(ir).iter().for_each(|&argument| self.define(argument));
            block.ops(ir).for_each(|inner| self.visit(inner));
        }
        op.results(ir).iter().for_each(|&result| self.define(result));
    }

    fn define(&mut self, value: Value) {
        if value.ty(self.ir) == Type::INDEX {
            self.record(Unknown::Index(value), self.computed(value));
        }
        for dimension @ (_, position) in dynamic_dimensions(self.ir, value) {
            let form = match self.senders.get(&value) {
                None => size_of(self.ir, value, position).and_then(|size| self.form_of(&size)),
                Some(_) if self.changing.contains(&dimension) => None,
                Some(senders) => {
                    let earlier = self.found.origins.get(&(senders[0], position)).copied();
                    let origin = earlier.filter(|&origin| is_before(self.ir, origin, senders[0])).unwrap_or(senders[0]);
                    self.found.origins.insert(dimension, origin);
                    Some(self.size((senders[0], position)))
                }
            };
            self.record(Unknown::Size(dimension), form);
        }
    }

    fn record(&mut self, unknown: Unknown, form: Option<Form>) {
        self.found.forms.extend(form.filter(|form| form.terms().len() <= MAX_TERMS).map(|form| (unknown, form)));
    }

    fn size(&self, dimension: Dimension) -> Form {
        self.found.size(self.ir, dimension)
    }

    fn computed(&self, index: Value) -> Option<Form> {
        let ir = self.ir;
        let op = index.defining_op(ir)?;
        let operand = |position: usize| self.found.known(Unknown::Index(op.operands(ir)[position]));
        match op.def(ir) {
            def if def == arith::AddI::DEF => operand(0).plus_multiple(&operand(1), 1),
            def if def == arith::SubI::DEF => operand(0).plus_multiple(&operand(1), -1),
            _ => index.constant_int(ir).map(Form::from).or_else(|| Some(self.size(measured(ir, op)?))),
        }
    }

    fn form_of(&self, size: &Size) -> Option<Form> {
        match size {
            Size::Given(size) => Some(self.found.given(*size)),
            Size::Of(shaped, position) => Some(self.size((*shaped, *position))),
            Size::Sum(parts) => {
                parts.iter().try_fold(Form::default(), |sum, part| sum.plus_multiple(&self.form_of(part)?, 1))
            }
            _ => None,
        }
    }

    /// The sizes that were taken not to change, and that some sender has otherwise.
    fn contradicted(&self) -> Vec<Dimension> {
        let differs = |&&(receiver, position): &&Dimension| {
            let assumed = self.size((receiver, position));
            self.senders[&receiver].iter().any(|&sender| self.size((sender, position)) != assumed)
        };
        self.found.origins.keys().filter(differs).copied().collect()
    }
}
