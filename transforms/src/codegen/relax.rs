//! The rewrites of single floating-point ops that `fast-math` allows. NaNs and infinities keep their meaning.

use tessir_dialects::arith::{self, FloatPredicate};
use tessir_dialects::linalg::Structured;
use tessir_dialects::{math, vector};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, Type, Value, pass};

use super::approximate::{Floats, approximation};
use crate::target::{Target, TargetName};

pass! {
    /// Fuses multiplications with additions, multiplies by reciprocals, and computes exp, log, tanh and erf of `f32`
    /// with polynomials that work on vectors. This changes the last bits of results.
    pub struct RelaxFloatMath("relax-float-math", Function) {
        /// The processor to tune for.
        target: TargetName = TargetName::default(),
    }
}

impl Pass for RelaxFloatMath {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let has_fma = Target::new(self.target).has_fma;
        let is_on_floats = |op: &Op| match op.results(ir) {
            [result] => {
                !result.ty(ir).is_tensor(ir) && [Type::F32, Type::F64].contains(&result.ty(ir).element_or_self(ir))
            }
            _ => false,
        };
        for op in root.walk(ir).filter(is_on_floats).collect::<Vec<_>>() {
            if op.is_erased(ir) || is_in_named_op(ir, op) {
                continue;
            }
            let ty = op.results(ir)[0].ty(ir);
            let floats = &mut Floats { builder: Builder::before(ir, op), ty, has_fma };
            if let Some(relaxed) = relax(floats, op) {
                let operands: Vec<_> = op.operands(ir).iter().filter_map(|operand| operand.defining_op(ir)).collect();
                ir.replace(op, &[relaxed]);
                operands.into_iter().for_each(|operand| erase_if_dead(ir, operand));
                log.count("relaxed-ops", 1);
            }
        }
        Ok(())
    }
}

/// The body of an op such as `linalg.matmul` must stay what its name says.
fn is_in_named_op(ir: &Ir, op: Op) -> bool {
    op.parent(ir).and_then(|parent| Structured::cast(ir, parent)).is_some_and(|parent| parent.has_implied_body(ir))
}

fn erase_if_dead(ir: &mut Ir, op: Op) {
    if !op.is_erased(ir) && op.is_dead(ir) {
        ir.erase(op);
    }
}

fn relax(floats: &mut Floats, op: Op) -> Option<Value> {
    let def = op.def(&floats.builder);
    match *op.operands(&floats.builder) {
        [operand] => Some(approximation(&floats.builder, def, floats.ty)?(floats, operand)),
        [left, right] if def == arith::AddF::DEF => contract(floats, op, right, left, Negated::Neither)
            .or_else(|| contract(floats, op, left, right, Negated::Neither)),
        [left, right] if def == arith::SubF::DEF => contract(floats, op, right, left, Negated::Product)
            .or_else(|| contract(floats, op, left, right, Negated::Addend)),
        [left, right] if def == arith::DivF::DEF => {
            let reciprocal = reciprocal(floats, right)?;
            Some(floats.mul(left, reciprocal))
        }
        [left, right] if def == arith::MaximumF::DEF => Some(extreme(floats, FloatPredicate::Ogt, left, right)),
        [left, right] if def == arith::MinimumF::DEF => Some(extreme(floats, FloatPredicate::Olt, left, right)),
        _ => None,
    }
}

/// Which side of a sum is subtracted.
#[derive(Clone, Copy)]
enum Negated {
    Neither,
    Product,
    Addend,
}

/// `product + addend` as one `math.fma`, if `product` is a multiplication that only `sum` uses.
fn contract(floats: &mut Floats, sum: Op, product: Value, mut addend: Value, negated: Negated) -> Option<Value> {
    let builder = &mut floats.builder;
    let multiply = arith::MulF::defining(builder, product)?;
    if !floats.has_fma || product.single_use(builder).is_none() || multiply.block(builder) != sum.block(builder) {
        return None;
    }
    let mut factor = multiply.lhs(builder);
    let other = multiply.rhs(builder);
    match negated {
        Negated::Neither => {}
        Negated::Product => factor = arith::NegF::build(builder, factor).result(builder),
        Negated::Addend => addend = arith::NegF::build(builder, addend).result(builder),
    }
    Some(math::Fma::build(builder, factor, other, addend).result(builder))
}

/// One over `divisor`, if that is a constant with a normal reciprocal, or is the same in all lanes.
fn reciprocal(floats: &mut Floats, divisor: Value) -> Option<Value> {
    let builder = &mut floats.builder;
    let scalar = vector::Broadcast::defining(builder, divisor).map_or(divisor, |broadcast| broadcast.source(builder));
    if let Some(constant) = scalar.constant(builder).and_then(|constant| constant.as_uniform(builder)?.as_float()) {
        let reciprocal = 1.0 / constant.to_f64();
        return (reciprocal as f32).is_normal().then(|| floats.constant(reciprocal));
    }
    let ty = scalar.ty(builder);
    if scalar == divisor || ty.is_vector(builder) {
        return None;
    }
    let one = arith::float_constant(builder, 1.0, ty);
    let reciprocal = arith::DivF::build(builder, one, scalar).result(builder);
    Some(vector::Broadcast::build(builder, reciprocal, floats.ty).result(builder))
}

/// The greater or the lesser, or NaN if either is. Of two zeros it is either.
fn extreme(floats: &mut Floats, order: FloatPredicate, left: Value, right: Value) -> Value {
    let chosen = floats.choose(order, [right, left], [right, left]);
    floats.choose(FloatPredicate::Uno, [right, right], [right, chosen])
}
