//! Floating-point arithmetic that rounds as the ops of a decomposition do.

use tessir_dialects::arith::AtomicRmwKind;
use tessir_dialects::interfaces::{Evaluate, Kernel};
use tessir_dialects::math;
use tessir_ir_core::{Ir, OpDef, Scalar, Type, Value};

use crate::interpret::{Datum, Machine, Outcome};

/// The arithmetic of one floating-point type.
pub(super) struct Floats {
    pub(super) ty: Type,
    pub(super) add: Kernel,
    pub(super) subtract: Kernel,
    pub(super) multiply: Kernel,
    pub(super) divide: Kernel,
    pub(super) maximum: Kernel,
    pub(super) exp: Kernel,
    pub(super) sqrt: Kernel,
}

impl Floats {
    pub(super) fn of(ir: &Ir, shaped: Value) -> Self {
        let of_op = |def: &OpDef| {
            ir.registry().interface::<dyn Evaluate>(def).expect("math's ops have their semantics").kernel(ir, shaped)
        };
        Self {
            ty: shaped.ty(ir).element_or_self(ir),
            add: AtomicRmwKind::AddF.kernel(),
            subtract: Kernel::of_floats(|[a, b]| Ok(a - b)),
            multiply: AtomicRmwKind::MulF.kernel(),
            divide: Kernel::of_floats(|[a, b]| Ok(a / b)),
            maximum: AtomicRmwKind::MaximumF.kernel(),
            exp: of_op(math::Exp::DEF),
            sqrt: of_op(math::Sqrt::DEF),
        }
    }

    pub(super) fn constant(&self, m: &mut Machine, value: f64) -> Outcome<Datum> {
        m.constant(m.ir.float_attr(value, self.ty))
    }

    /// The sum of the products of these pairs, in order.
    pub(super) fn dot<'a>(&self, m: &mut Machine, pairs: impl IntoIterator<Item = [&'a Datum; 2]>) -> Outcome<Datum> {
        let zero = self.constant(m, 0.0)?;
        pairs.into_iter().try_fold(zero, |sum, pair| {
            m.spend(1)?;
            apply(m, &self.add, [&sum, &apply(m, &self.multiply, pair)?])
        })
    }
}

/// If an operand is undefined, so is the result.
pub(super) fn apply<const N: usize>(m: &Machine, kernel: &Kernel, operands: [&Datum; N]) -> Outcome<Datum> {
    if let Some(&undefined) = operands.iter().find(|operand| operand.as_scalar().is_none()) {
        return Ok(undefined.clone());
    }
    let numbers: Vec<&Scalar> = operands.into_iter().filter_map(Datum::as_scalar).collect();
    kernel.apply(&numbers).map(Datum::from).map_err(|_| m.unsupported("it is not implemented for this type"))
}
