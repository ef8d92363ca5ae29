//! What the bodies of named ops compute.

use tessir_ir_core::define::Property;
use tessir_ir_core::{
    Attr, Builder, Context, InsertPoint, Ir, Location, Op, OpDef, Region, Result, Type, TypeKind, Value,
};

use super::expression::Expression;
use super::row::Row;
use super::structured::element_type;
use super::{ElementwiseKind as Kind, Structured, TypeFn, Yield, named};
use crate::{arith, complex, math};

/// What one iteration of a named op computes. Inputs are first converted to the output's type, except by `Apply`.
#[derive(Clone, Copy)]
pub(super) enum Body {
    /// `out = input`.
    Convert,
    /// `out = kind(inputs)`.
    Apply(Kind),
    /// As `Apply`, with the function that the `kind` attribute names.
    ApplyStated,
    /// `out += a * b`.
    MultiplyAdd,
    /// `out += (a - a_zero) * (b - b_zero)`.
    QuantizedMultiplyAdd,
    /// `out = kind(out, input)`. The second input only gives the window's size.
    Pool(Kind),
    /// A number between two bounds, from a seed and the two loop counters.
    Random,
}

/// Why the operands of a named op fit no body.
pub(super) type Unfit = String;

/// What the op `def` yields for these operands. `attr` looks up its attributes.
pub(super) fn expression(
    ir: &Ir,
    def: &'static OpDef,
    operands: &[Value],
    attr: impl Fn(&str) -> Option<Attr>,
) -> Result<Expression, Unfit> {
    // A transpose or a broadcast has no row, and yields its input as it is.
    let Some(row) = ir.registry().interface::<Row>(def) else {
        return Ok(Expression::Argument(0, element_type(ir, operands[0])));
    };
    let body = match (row.body, attr("kind").and_then(|kind| Kind::decode(ir, kind))) {
        (Body::ApplyStated, Some(kind)) => Body::Apply(kind),
        (Body::ApplyStated, None) => return Err("expects 'kind=#linalg.elementwise_kind<...>'".into()),
        (body, _) => body,
    };
    let cast = if named::declares_cast(def) { attr("cast").and_then(|cast| TypeFn::decode(ir, cast)) } else { None };
    let argument = |(position, &operand)| Expression::Argument(position, element_type(ir, operand));
    let arguments: Vec<_> = operands.iter().enumerate().map(argument).collect();
    match arguments.split_last() {
        Some((output, inputs)) if Some(inputs.len()) == body.input_count() => {
            body.compute(ir, inputs, output, cast.unwrap_or(TypeFn::Signed))
        }
        _ => Err(format!("cannot take {} operands", operands.len())),
    }
}

/// A region whose block takes an element of each operand, and yields what `compute` gives.
pub(super) fn region_with(
    ir: &mut Ir,
    operands: &[Value],
    location: Location,
    compute: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
) -> Region {
    let types: Vec<_> = operands.iter().map(|&operand| element_type(ir, operand)).collect();
    let region = ir.new_region();
    let block = ir.append_block(region, &types, location);
    let arguments = block.arguments(ir).to_vec();
    let b = &mut Builder::new(ir, InsertPoint::End(block), location);
    let yielded = compute(b, &arguments);
    Yield::build(b, &yielded);
    region
}

/// Gives a named op the body that its operands and attributes stand for, in place of any other.
///
/// Its builder does this; call it again after changing `cast` or `kind`. If the operands fit no body, the op is left
/// without one, and the verifier says why.
pub fn make_body(ir: &mut Ir, op: impl Into<Op>) {
    let op = op.into();
    let region = op.regions(ir)[0];
    region.blocks(ir).collect::<Vec<_>>().into_iter().for_each(|block| ir.erase_block(block));
    let operands = op.operands(ir).to_vec();
    if let Ok(expression) = expression(ir, op.def(ir), &operands, |name| op.attr(ir, name)) {
        let body = expression.to_region(ir, &operands, op.location(ir));
        ir.move_blocks(body, region);
    }
}

pub(super) fn fill_regions(builder: &mut Builder, op: Op) {
    make_body(builder, op);
}

/// Custom syntax leaves the body out, so any other than the op's own would be lost.
pub(super) fn verify(ir: &Ir, op: Op) -> Result {
    super::verify::structured(ir, op)?;
    let expected = expression(ir, op.def(ir), op.operands(ir), |name| op.attr(ir, name));
    let expected = expected.map_err(|unfit| op.error(ir, unfit))?;
    let structured = Structured::of(ir, op);
    let body = structured.body(ir);
    let is_right = expected.is_computed_by(ir, body, structured.yielded(ir)[0])
        && body.ops_before_terminator(ir).all(|inner| inner.is_effect_free(ir));
    op.require(ir, is_right, "has a body that computes something else than its name and attributes say")
}

impl Body {
    pub(super) fn input_count(self) -> Option<usize> {
        match self {
            Self::Convert => Some(1),
            Self::Apply(kind) => Some(kind.arity()),
            Self::ApplyStated => None,
            Self::MultiplyAdd | Self::Pool(_) => Some(2),
            Self::Random => Some(3),
            Self::QuantizedMultiplyAdd => Some(4),
        }
    }

    fn compute(
        self,
        cx: &Context,
        inputs: &[Expression],
        output: &Expression,
        cast: TypeFn,
    ) -> Result<Expression, Unfit> {
        let is_unsigned_pool = matches!(self, Self::Pool(Kind::MaxUnsigned | Kind::MinUnsigned));
        let cast = if is_unsigned_pool { TypeFn::Unsigned } else { cast };
        let input = |position: usize| convert(cx, inputs[position].clone(), output.ty(), cast);
        let centered = |position| apply(cx, Kind::Sub, vec![input(position)?, input(position + 2)?]);
        let factors = match self {
            Self::Convert | Self::ApplyStated => return input(0),
            Self::Apply(kind) => return apply(cx, kind, inputs.to_vec()),
            Self::Pool(kind) => return apply(cx, kind, vec![output.clone(), input(0)?]),
            Self::Random => return convert(cx, random(cx, inputs)?, output.ty(), cast),
            Self::MultiplyAdd => vec![input(0)?, input(1)?],
            Self::QuantizedMultiplyAdd => vec![centered(0)?, centered(1)?],
        };
        apply(cx, Kind::Add, vec![output.clone(), apply(cx, Kind::Mul, factors)?])
    }
}

/// MLIR's generator: a linear congruential step for each loop counter, scaled from the range of `i32` to the bounds.
fn random(cx: &Context, inputs: &[Expression]) -> Result<Expression, Unfit> {
    if !inputs.iter().map(Expression::ty).eq([Type::F64, Type::F64, Type::I32]) {
        return Err("expects two 'f64' bounds and an 'i32' seed".into());
    }
    let integer = |value| Expression::Constant(cx.int_attr(value, Type::I32), Type::I32);
    let float = |value| Expression::Constant(cx.float_attr(value, Type::F64), Type::F64);
    let binary = |kind, lhs, rhs| apply(cx, kind, vec![lhs, rhs]);
    let mut state = inputs[2].clone();
    for dim in 0..2 {
        let counter = convert(cx, Expression::Counter(dim), Type::I32, TypeFn::Signed)?;
        let product = binary(Kind::Mul, binary(Kind::Add, counter, state)?, integer(1_103_515_245))?;
        state = binary(Kind::Add, product, integer(12_345))?;
    }
    let unsigned = binary(Kind::Add, float(i32::MAX.into()), convert(cx, state, Type::F64, TypeFn::Signed)?)?;
    let scale = binary(Kind::Mul, binary(Kind::Sub, inputs[1].clone(), inputs[0].clone())?, float(2.328_306_4e-10))?;
    binary(Kind::Add, binary(Kind::Mul, unsigned, scale)?, inputs[0].clone())
}

fn convert(cx: &Context, value: Expression, to: Type, cast: TypeFn) -> Result<Expression, Unfit> {
    let from = value.ty();
    let by_sign = |signed, unsigned| if cast == TypeFn::Signed { signed } else { unsigned };
    let widths = from.bit_width(cx).cmp(&to.bit_width(cx));
    let def = match (from.is_signless_int(cx), from.is_float(cx), to.is_signless_int(cx), to.is_float(cx)) {
        _ if from == to => return Ok(value),
        (_, _, true, _) if from == Type::INDEX => arith::IndexCast::DEF,
        (true, _, true, _) if widths.is_lt() => by_sign(arith::ExtSI::DEF, arith::ExtUI::DEF),
        (true, _, true, _) => arith::TruncI::DEF,
        (true, _, _, true) => by_sign(arith::SIToFP::DEF, arith::UIToFP::DEF),
        (_, true, true, _) => by_sign(arith::FPToSI::DEF, arith::FPToUI::DEF),
        (_, true, _, true) if widths.is_lt() => arith::ExtF::DEF,
        (_, true, _, true) if widths.is_gt() => arith::TruncF::DEF,
        _ => return Err(format!("cannot convert '{}' to '{}'", from.to_text(cx), to.to_text(cx))),
    };
    Ok(Expression::Apply(def, vec![value], to))
}

fn apply(cx: &Context, kind: Kind, mut operands: Vec<Expression>) -> Result<Expression, Unfit> {
    let ty = operands[operands.len() - 1].ty();
    let def = match kind {
        Kind::Select => Some(arith::Select::DEF),
        _ if ty.is_float(cx) => on_floats(kind),
        _ if matches!(ty.kind(cx), TypeKind::Complex(_)) => on_complex_numbers(kind),
        _ if ty == Type::I1 => on_booleans(kind),
        _ if ty.is_int_or_index(cx) => on_integers(kind),
        _ => None,
    };
    let def = def.ok_or_else(|| format!("has no '{}' for elements of type '{}'", kind.keyword(), ty.to_text(cx)))?;
    match kind {
        Kind::Reciprocal => operands.insert(0, Expression::Constant(cx.float_attr(1.0, ty), ty)),
        Kind::Square => operands.push(operands[0].clone()),
        _ => {}
    }
    Ok(Expression::Apply(def, operands, ty))
}

fn on_floats(kind: Kind) -> Option<&'static OpDef> {
    Some(match kind {
        Kind::Exp => math::Exp::DEF,
        Kind::Log => math::Log::DEF,
        Kind::Abs => math::AbsF::DEF,
        Kind::Ceil => math::Ceil::DEF,
        Kind::Floor => math::Floor::DEF,
        Kind::NegF => arith::NegF::DEF,
        Kind::Round => math::Round::DEF,
        Kind::Sqrt => math::Sqrt::DEF,
        Kind::Rsqrt => math::Rsqrt::DEF,
        Kind::Tanh => math::Tanh::DEF,
        Kind::Erf => math::Erf::DEF,
        Kind::Add => arith::AddF::DEF,
        Kind::Sub => arith::SubF::DEF,
        Kind::Mul | Kind::Square => arith::MulF::DEF,
        Kind::Div | Kind::Reciprocal => arith::DivF::DEF,
        Kind::MaxSigned => arith::MaximumF::DEF,
        Kind::MinSigned => arith::MinimumF::DEF,
        Kind::PowF => math::PowF::DEF,
        Kind::DivUnsigned | Kind::MaxUnsigned | Kind::MinUnsigned | Kind::Select => return None,
    })
}

fn on_integers(kind: Kind) -> Option<&'static OpDef> {
    Some(match kind {
        Kind::Add => arith::AddI::DEF,
        Kind::Sub => arith::SubI::DEF,
        Kind::Mul => arith::MulI::DEF,
        Kind::Div => arith::DivSI::DEF,
        Kind::DivUnsigned => arith::DivUI::DEF,
        Kind::MaxSigned => arith::MaxSI::DEF,
        Kind::MinSigned => arith::MinSI::DEF,
        Kind::MaxUnsigned => arith::MaxUI::DEF,
        Kind::MinUnsigned => arith::MinUI::DEF,
        _ => return None,
    })
}

fn on_complex_numbers(kind: Kind) -> Option<&'static OpDef> {
    Some(match kind {
        Kind::Add => complex::Add::DEF,
        Kind::Sub => complex::Sub::DEF,
        Kind::Mul => complex::Mul::DEF,
        Kind::Div => complex::Div::DEF,
        _ => return None,
    })
}

fn on_booleans(kind: Kind) -> Option<&'static OpDef> {
    match kind {
        Kind::Add => Some(arith::OrI::DEF),
        Kind::Mul => Some(arith::AndI::DEF),
        Kind::Sub | Kind::Div | Kind::DivUnsigned => None,
        _ => on_integers(kind),
    }
}
