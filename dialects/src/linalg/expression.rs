//! The body of a named op as a tree, from which the ops are made and against which they are checked.

use tessir_ir_core::{Attr, Block, Builder, Folded, Ir, Location, OpDef, OpState, Region, Trait, Type, Value};

use super::Index;
use super::body::region_with;
use crate::arith;

#[derive(Clone)]
pub(super) enum Expression {
    /// The element of the operand at this position.
    Argument(usize, Type),
    Constant(Attr, Type),
    /// The counter of this loop.
    Counter(i64),
    /// An op with one result, and no attribute but its defaults.
    Apply(&'static OpDef, Vec<Expression>, Type),
}

impl Expression {
    pub(super) fn ty(&self) -> Type {
        match *self {
            Self::Argument(_, ty) | Self::Constant(_, ty) | Self::Apply(_, _, ty) => ty,
            Self::Counter(_) => Type::INDEX,
        }
    }

    /// The body that yields this, for an op with these operands.
    pub(super) fn to_region(&self, ir: &mut Ir, operands: &[Value], location: Location) -> Region {
        region_with(ir, operands, location, |b, arguments| vec![self.build(b, arguments)])
    }

    fn build(&self, b: &mut Builder, arguments: &[Value]) -> Value {
        match *self {
            Self::Argument(position, _) => arguments[position],
            Self::Constant(value, _) => arith::constant(b, value),
            Self::Counter(dim) => Index::build(b, dim).result(b),
            Self::Apply(def, ref operands, ty) => {
                let operands: Vec<_> = operands.iter().map(|operand| operand.build(b, arguments)).collect();
                b.create(OpState::new(def).add_operands(&operands).add_results(&[ty])).results(b)[0]
            }
        }
    }

    /// Whether `value` is this within `body`, up to what canonicalization does to constants and commutative ops.
    pub(super) fn is_computed_by(&self, ir: &Ir, body: Block, value: Value) -> bool {
        let op = value.defining_op(ir);
        match *self {
            Self::Argument(position, _) => body.arguments(ir)[position] == value,
            Self::Constant(wanted, _) => {
                value.constant(ir) == Some(wanted) || op.and_then(|op| op.fold(ir)) == Some(Folded::Constant(wanted))
            }
            Self::Counter(dim) => {
                Index::defining(ir, value).is_some_and(|index| index.dim(ir) == dim && index.block(ir) == Some(body))
            }
            Self::Apply(def, ref operands, ty) => {
                let Some(op) = op.filter(|op| op.def(ir) == def && value.ty(ir) == ty) else { return false };
                let is_pair = |(wanted, &found): (&Self, &Value)| wanted.is_computed_by(ir, body, found);
                let found = op.operands(ir).iter();
                op.attr(ir, "roundingmode").is_none()
                    && (operands.iter().zip(found.clone()).all(is_pair)
                        || def.has(Trait::Commutative) && operands.iter().zip(found.rev()).all(is_pair))
            }
        }
    }
}
