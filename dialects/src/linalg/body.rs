//! Builds the scalar bodies that named ops imply.

use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Location, OpDef, OpState, Region, Type, Value};

use super::structured::element_type;
use super::{ElementwiseKind as Kind, TypeFn, Yield};
use crate::{arith, math};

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
}

/// Why the operands of a named op fit no body.
pub(super) type Unfit = String;

/// A region with one empty block that takes an element of each operand.
pub(super) fn empty_body(ir: &mut Ir, operands: &[Value], location: Location) -> (Region, Block) {
    let types: Vec<_> = operands.iter().map(|&operand| element_type(ir, operand)).collect();
    let region = ir.new_region();
    (region, ir.append_block(region, &types, location))
}

impl Body {
    pub(super) fn input_count(self) -> Option<usize> {
        match self {
            Self::Convert => Some(1),
            Self::Apply(kind) => Some(kind.arity()),
            Self::ApplyStated => None,
            Self::MultiplyAdd | Self::Pool(_) => Some(2),
            Self::QuantizedMultiplyAdd => Some(4),
        }
    }

    /// The region for an op with these operands.
    pub(super) fn build(self, ir: &mut Ir, operands: &[Value], cast: TypeFn, at: Location) -> Result<Region, Unfit> {
        let (region, block) = empty_body(ir, operands, at);
        let arguments = block.arguments(ir).to_vec();
        let b = &mut Builder::new(ir, InsertPoint::End(block), at);
        let value = match arguments.split_last() {
            Some((&output, inputs)) if Some(inputs.len()) == self.input_count() => {
                self.compute(b, inputs, output, cast)?
            }
            _ => return Err(format!("cannot take {} operands", operands.len())),
        };
        Yield::build(b, &[value]);
        Ok(region)
    }

    fn compute(self, b: &mut Builder, inputs: &[Value], output: Value, cast: TypeFn) -> Result<Value, Unfit> {
        let ty = output.ty(b);
        let is_unsigned_pool = matches!(self, Self::Pool(Kind::MaxUnsigned | Kind::MinUnsigned));
        let cast = if is_unsigned_pool { TypeFn::Unsigned } else { cast };
        let input = |b: &mut Builder, position: usize| convert(b, inputs[position], ty, cast);
        let centered = |b: &mut Builder, position| {
            let operands = [input(b, position)?, input(b, position + 2)?];
            apply(b, Kind::Sub, &operands)
        };
        let factors = match self {
            Self::Convert | Self::ApplyStated => return input(b, 0),
            Self::Apply(kind) => return apply(b, kind, inputs),
            Self::Pool(kind) => return input(b, 0).and_then(|value| apply(b, kind, &[output, value])),
            Self::MultiplyAdd => [input(b, 0)?, input(b, 1)?],
            Self::QuantizedMultiplyAdd => [centered(b, 0)?, centered(b, 1)?],
        };
        let product = apply(b, Kind::Mul, &factors)?;
        apply(b, Kind::Add, &[output, product])
    }
}

/// Makes an op of one result whose other parts are the defaults.
fn scalar_op(b: &mut Builder, def: &'static OpDef, operands: &[Value], ty: Type) -> Value {
    b.create(OpState::new(def).add_operands(operands).add_results(&[ty])).results(b)[0]
}

fn convert(b: &mut Builder, value: Value, to: Type, cast: TypeFn) -> Result<Value, Unfit> {
    let from = value.ty(b);
    let by_sign = |signed, unsigned| if cast == TypeFn::Signed { signed } else { unsigned };
    let widths = from.bit_width(b).cmp(&to.bit_width(b));
    let def = match (from.is_signless_int(b), from.is_float(b), to.is_signless_int(b), to.is_float(b)) {
        _ if from == to => return Ok(value),
        (_, _, true, _) if from == Type::INDEX => arith::IndexCast::DEF,
        (true, _, true, _) if widths.is_lt() => by_sign(arith::ExtSI::DEF, arith::ExtUI::DEF),
        (true, _, true, _) => arith::TruncI::DEF,
        (true, _, _, true) => by_sign(arith::SIToFP::DEF, arith::UIToFP::DEF),
        (_, true, true, _) => by_sign(arith::FPToSI::DEF, arith::FPToUI::DEF),
        (_, true, _, true) if widths.is_lt() => arith::ExtF::DEF,
        (_, true, _, true) if widths.is_gt() => arith::TruncF::DEF,
        _ => return Err(format!("cannot convert '{}' to '{}'", from.to_text(b), to.to_text(b))),
    };
    Ok(scalar_op(b, def, &[value], to))
}

fn apply(b: &mut Builder, kind: Kind, operands: &[Value]) -> Result<Value, Unfit> {
    let (first, ty) = (operands[0], operands[operands.len() - 1].ty(b));
    let def = match kind {
        Kind::Select => Some(arith::Select::DEF),
        _ if ty.is_float(b) => on_floats(kind),
        _ if ty == Type::I1 => on_booleans(kind),
        _ if ty.is_int_or_index(b) => on_integers(kind),
        _ => None,
    };
    let def = def.ok_or_else(|| format!("has no '{}' for elements of type '{}'", kind.keyword(), ty.to_text(b)))?;
    let operands = match kind {
        Kind::Reciprocal => &[arith::float_constant(b, 1.0, ty), first],
        Kind::Square => &[first, first],
        _ => operands,
    };
    Ok(scalar_op(b, def, operands, ty))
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

fn on_booleans(kind: Kind) -> Option<&'static OpDef> {
    match kind {
        Kind::Add => Some(arith::OrI::DEF),
        Kind::Mul => Some(arith::AndI::DEF),
        Kind::Sub | Kind::Div | Kind::DivUnsigned => None,
        _ => on_integers(kind),
    }
}
