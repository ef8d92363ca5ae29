//! Questions about a value and its uses.

use super::{Block, Ir, Op, Owner, Value};
use crate::id::Id;
use crate::{Attr, Location, Trait, Type};

/// What defines a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// The op's result at this position.
    Result(Op, usize),
    /// The block's argument at this position.
    Argument(Block, usize),
}

/// One operand of one op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Use {
    user: Op,
    position: u32,
}

impl Use {
    /// The operand of `user` at `position`.
    #[inline]
    pub fn new(user: Op, position: usize) -> Self {
        Self { user, position: position as u32 }
    }

    /// The op whose operand this is.
    #[inline]
    pub fn user(self) -> Op {
        self.user
    }

    /// The position among the user's operands.
    #[inline]
    pub fn position(self) -> usize {
        self.position as usize
    }

    /// The value that is used.
    #[inline]
    pub fn value(self, ir: &Ir) -> Value {
        self.user.operands(ir)[self.position()]
    }
}

impl Value {
    /// The value's type.
    #[inline]
    pub fn ty(self, ir: &Ir) -> Type {
        ir.values[self].ty
    }

    /// What defines the value.
    #[inline]
    pub fn definition(self, ir: &Ir) -> Definition {
        let position = self.position(ir);
        match ir.values[self].owner {
            Owner::Op(op) => Definition::Result(op, position),
            Owner::Block(block, _) => Definition::Argument(block, position),
        }
    }

    /// The position among the op's results or the block's arguments.
    #[inline]
    pub fn position(self, ir: &Ir) -> usize {
        ir.values[self].position as usize
    }

    /// The op whose result this is.
    #[inline]
    pub fn defining_op(self, ir: &Ir) -> Option<Op> {
        if let Owner::Op(op) = ir.values[self].owner { Some(op) } else { None }
    }

    /// The block in which the value is defined.
    #[inline]
    pub fn block(self, ir: &Ir) -> Option<Block> {
        match ir.values[self].owner {
            Owner::Op(op) => op.block(ir),
            Owner::Block(block, _) => Some(block),
        }
    }

    /// Whether the value is defined in one of `op`'s regions, at any depth.
    pub fn is_defined_within(self, ir: &Ir, op: Op) -> bool {
        self.block(ir).and_then(|block| block.parent(ir)).is_some_and(|parent| op.contains(ir, parent))
    }

    /// The location of the argument, or of the defining op.
    pub fn location(self, ir: &Ir) -> Location {
        match ir.values[self].owner {
            Owner::Op(op) => op.location(ir),
            Owner::Block(_, location) => ir.argument_locations[location as usize],
        }
    }

    /// The attribute that a [`Trait::ConstantLike`] op gives this value.
    #[inline]
    pub fn constant(self, ir: &Ir) -> Option<Attr> {
        let op = self.defining_op(ir).filter(|op| op.has(ir, Trait::ConstantLike))?;
        op.properties(ir).first()?.or_else(|| op.def(ir).attributes[0].default(ir))
    }

    /// The value of an integer constant, sign-extended.
    #[inline]
    pub fn constant_int(self, ir: &Ir) -> Option<i64> {
        self.constant(ir)?.as_int(ir)
    }

    /// The uses, the latest made first.
    #[inline]
    pub fn uses(self, ir: &Ir) -> impl Iterator<Item = Use> + use<'_> {
        std::iter::successors(ir.values[self].first_use, |slot| ir.use_links[slot.index()].next).map(|slot| {
            let user = ir.use_links[slot.index()].user;
            Use::new(user, slot.index() - ir.ops[user].operands.start as usize)
        })
    }

    /// The ops that use the value, once for each use.
    #[inline]
    pub fn users(self, ir: &Ir) -> impl Iterator<Item = Op> + use<'_> {
        self.uses(ir).map(Use::user)
    }

    /// Whether the value has any use.
    #[inline]
    pub fn is_used(self, ir: &Ir) -> bool {
        ir.values[self].first_use.is_some()
    }

    /// The use, if there is exactly one.
    pub fn single_use(self, ir: &Ir) -> Option<Use> {
        let mut uses = self.uses(ir);
        let first = uses.next()?;
        uses.next().is_none().then_some(first)
    }
}

impl Ir {
    /// The type of each value.
    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|value| value.ty(self)).collect()
    }
}
