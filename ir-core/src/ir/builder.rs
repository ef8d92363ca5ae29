//! Makes ops at a place in a block.

use super::{Block, Definition, Ir, Mapping, Op, OpState, Value};
use crate::{Attr, Folded, Location, OpDef, Type};

/// A place between ops. Ops that are inserted at one point stand in the order of their insertion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InsertPoint {
    /// Right before the op, which must stay in a block while the point is used.
    Before(Op),
    /// At the end of the block.
    End(Block),
}

impl InsertPoint {
    /// Right after `op`.
    pub fn after(ir: &Ir, op: impl Into<Op>) -> Self {
        let op = op.into();
        op.next(ir).map_or_else(|| Self::End(Self::Before(op).block(ir)), Self::Before)
    }

    /// At the start of `block`.
    pub fn start_of(ir: &Ir, block: Block) -> Self {
        block.first_op(ir).map_or(Self::End(block), Self::Before)
    }

    /// Before the terminator of `block`, or at its end if it has none.
    pub fn before_terminator(ir: &Ir, block: Block) -> Self {
        block.terminator(ir).map_or(Self::End(block), Self::Before)
    }

    /// The first point at which `value` can be used.
    pub fn after_definition(ir: &Ir, value: Value) -> Self {
        match value.definition(ir) {
            Definition::Result(op, _) => Self::after(ir, op),
            Definition::Argument(block, _) => Self::start_of(ir, block),
        }
    }

    /// The block that the point is in.
    #[inline]
    pub fn block(self, ir: &Ir) -> Block {
        match self {
            Self::Before(op) => op.block(ir).expect("an insertion point is in a block"),
            Self::End(block) => block,
        }
    }
}

/// An [`Ir`] with a point at which, and a location with which, new ops are made. It dereferences to the IR.
///
/// ```
/// use tessir_ir_core::builtin::{Module, UnrealizedConversionCast};
/// use tessir_ir_core::{Builder, Context, InsertPoint, Ir, Location, Type};
///
/// let mut ir = Ir::new(&Context::default());
/// let module = Module::new(&mut ir, Location::UNKNOWN);
/// let end = InsertPoint::End(module.body(&ir));
/// let cast = UnrealizedConversionCast::build(&mut Builder::new(&mut ir, end, Location::UNKNOWN), &[], &[Type::I32]);
/// module.edit(&mut ir).name("example");
///
/// assert_eq!(cast.parent(&ir), Some(*module));
/// assert_eq!(module.name(&ir), Some("example"));
/// ```
#[derive(Debug)]
pub struct Builder<'a> {
    ir: &'a mut Ir,
    point: InsertPoint,
    location: Location,
}

impl<'a> Builder<'a> {
    /// Builds at `point`.
    pub fn new(ir: &'a mut Ir, point: InsertPoint, location: Location) -> Self {
        Self { ir, point, location }
    }

    /// Builds right before `op`, with its location.
    pub fn before(ir: &'a mut Ir, op: impl Into<Op>) -> Self {
        let op = op.into();
        Self { point: InsertPoint::Before(op), location: op.location(ir), ir }
    }

    /// Builds right after `op`, with its location.
    pub fn after(ir: &'a mut Ir, op: impl Into<Op>) -> Self {
        let op = op.into();
        Self { point: InsertPoint::after(ir, op), location: op.location(ir), ir }
    }

    /// A builder at the first point where `value` can be used, with its location.
    pub fn after_definition(ir: &'a mut Ir, value: Value) -> Self {
        let point = InsertPoint::after_definition(ir, value);
        let location = value.location(ir);
        Self::new(ir, point, location)
    }

    /// A builder at another point, with this one's location.
    pub fn at(&mut self, point: InsertPoint) -> Builder<'_> {
        Builder::new(self.ir, point, self.location)
    }

    /// A builder before the terminator of `block`, or at its end if it has none, with this one's location.
    pub fn inside(&mut self, block: Block) -> Builder<'_> {
        self.at(InsertPoint::before_terminator(self, block))
    }

    /// Where the next op goes.
    pub fn point(&self) -> InsertPoint {
        self.point
    }

    /// Sets where the next op goes.
    pub fn move_to(&mut self, point: InsertPoint) {
        self.point = point;
    }

    /// The location that new ops get.
    pub fn location(&self) -> Location {
        self.location
    }

    /// Sets the location that new ops get.
    pub fn use_location(&mut self, location: Location) {
        self.location = location;
    }

    /// Makes an op. Typed handles have a `build` function, which is more convenient.
    pub fn create(&mut self, state: &OpState) -> Op {
        let op = self.ir.create_detached(state, self.location);
        self.ir.link_op(op, self.point);
        op
    }

    /// Makes a deep copy of `op`.
    pub fn insert_clone(&mut self, op: impl Into<Op>, mapping: &mut Mapping) -> Op {
        let copy = self.ir.clone_op(op, mapping);
        self.ir.link_op(copy, self.point);
        copy
    }

    /// Makes the constant op that the dialect of `def` uses for `value`.
    pub fn materialize(&mut self, def: &OpDef, value: Attr, ty: Type) -> Option<Value> {
        let materialize = self.registry().dialect(def.dialect())?.materialize_constant?;
        materialize(self, value, ty)
    }

    /// The only result of `op`, which has just been made; or, if it folds, what it folds to, with `op` erased.
    pub fn fold(&mut self, op: impl Into<Op>) -> Value {
        let op = op.into();
        let result = op.results(self)[0];
        let folded = op.fold(self).and_then(|folded| match folded {
            Folded::Value(value) => Some(value),
            Folded::Constant(attr) => self.materialize(op.def(self), attr, result.ty(self)),
        });
        let Some(value) = folded else { return result };
        self.replace(op, &[value]);
        value
    }
}

impl std::ops::Deref for Builder<'_> {
    type Target = Ir;

    #[inline]
    fn deref(&self) -> &Ir {
        self.ir
    }
}

impl std::ops::DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Ir {
        self.ir
    }
}
