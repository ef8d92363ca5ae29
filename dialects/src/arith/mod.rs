//! The `arith` dialect: arithmetic on numbers, and elementwise on vectors and tensors of them.

mod attributes;
pub(crate) mod canonicalize;
mod casts;
mod constant;
pub(crate) mod fold;
mod indices;
mod ops;
mod reduction;
pub(crate) mod semantics;
mod sign;
mod syntax;
pub(crate) mod types;

pub use attributes::{FastMath, FloatPredicate, IntPredicate, Overflow, RoundingMode};
pub use casts::*;
pub use constant::{
    Constant, bool_constant, constant, float_constant, index_constant, int_constant, materialize_constant,
};
pub use ops::*;
pub use reduction::AtomicRmwKind;
use tessir_ir_core::{Dialect, Ir, Op, Registry};

use crate::interfaces::{ReifyShape, Size, SizeRule};

pub(crate) fn register(registry: &mut Registry) {
    let families = [
        constant::OPS,
        WRAPPING_OPS,
        EXACT_OPS,
        INTEGER_OPS,
        WIDENING_OPS,
        FLOAT_OPS,
        OTHER_OPS,
        PLAIN_CASTS,
        OTHER_CASTS,
    ];
    let dialect = Dialect::new("arith").with_ops(&families.concat()).with_enums(&[FastMath::DEF, Overflow::DEF]);
    registry.add(dialect.with_constants(materialize_constant));
    crate::interfaces::attach_semantics(registry, semantics::SEMANTICS);
    registry.attach::<dyn ReifyShape>(Select::DEF, &SizeRule(selected_size));
}

/// One condition picks a whole tensor or memref, and with it the sizes.
fn selected_size(ir: &Ir, op: Op, dimension: usize) -> Option<Size> {
    let select = Select::cast(ir, op)?;
    let chosen = Size::Of(select.true_value(ir), dimension);
    if !select.picks_whole(ir) {
        return Some(chosen);
    }
    Some(Size::Choice(select.condition(ir), chosen.into(), Size::Of(select.false_value(ir), dimension).into()))
}
