//! The `complex` dialect. An op runs the very formula that it is lowered to.

use hashbrown::HashMap;
use tessir_dialects::complex::*;
use tessir_dialects::interfaces::{Evaluate, Kernel};
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Scalar, Type, Value};

use super::{Compiled, models};
use crate::interpret::{Compiler, Datum, Step};

models! {
    Constant => constant,
    Create => |c, op| on_parts(c, op, |parts| Some(parts.to_vec())),
    Re => |c, op| on_parts(c, op, |parts| Some(parts[..1].to_vec())),
    Im => |c, op| on_parts(c, op, |parts| Some(parts[1..].to_vec())),
    Add | Sub | Mul | Div | Pow | PowI | Atan2 | Equal | NotEqual | Bitcast => arithmetic,
    Neg | Conj | Sign | Abs | Angle | Sqrt | Rsqrt | Exp | ExpM1 | Log | Log1p | Sin | Cos | Tan | Tanh => arithmetic,
}

const NOT_FLOATS: &str = "it is not implemented for this type";

/// One real number, or the two parts of a complex one.
fn datum_of(parts: &[Scalar]) -> Option<Datum> {
    match parts {
        [real, imaginary] => Some(Datum::complex(real.as_float()?, imaginary.as_float()?)),
        _ => Some(Datum::Scalar(parts.first()?.clone())),
    }
}

fn constant<'ir>(c: &mut Compiler<'ir>, op: Constant) -> Compiled<'ir> {
    let parts: Vec<_> = op.value(c.ir()).iter().filter_map(|part| part.as_scalar(c.ir())).collect();
    let number = datum_of(&parts).ok_or_else(|| c.unsupported(NOT_FLOATS))?;
    Ok(Step::computing(c.result(), move |_| Ok(number.clone())))
}

/// An op whose result follows from the parts of its operands. If one is undefined, so is the result.
fn on_parts<'ir>(
    c: &mut Compiler<'ir>,
    _: Op,
    compute: impl Fn(&[Scalar]) -> Option<Vec<Scalar>> + 'ir,
) -> Compiled<'ir> {
    let operands = c.operands();
    Ok(Step::computing(c.result(), move |m| {
        let mut parts = Vec::new();
        for &operand in &operands {
            match m.get(operand) {
                Datum::Scalar(number) => parts.push(number.clone()),
                Datum::Complex(pair) => parts.extend(pair.map(Scalar::from)),
                undefined @ Datum::Undefined(_) => return Ok(undefined.clone()),
                other => return Err(m.unusable(other)),
            }
        }
        compute(&parts).and_then(|parts| datum_of(&parts)).ok_or_else(|| m.unsupported(NOT_FLOATS))
    }))
}

fn arithmetic<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let formula = Formula::of(c.ir(), op).ok_or_else(|| c.unsupported(NOT_FLOATS))?;
    on_parts(c, op, move |parts| formula.apply(parts))
}

/// Straight-line code over a list of numbers, which starts with the parts of the operands and gains one at each step.
struct Formula {
    /// Each with the positions of its operands in the list.
    steps: Vec<(Kernel, Vec<usize>)>,
    results: Vec<usize>,
}

impl Formula {
    fn of(ir: &Ir, op: Op) -> Option<Self> {
        let part_types = |ty: Type| ty.complex_part(ir).map_or(vec![ty], |part| vec![part; 2]);
        let types: Vec<_> = op.operands(ir).iter().flat_map(|operand| part_types(operand.ty(ir))).collect();
        let mut scratch = Ir::new(ir);
        let region = scratch.new_region();
        let block = scratch.append_block(region, &types, op.location(ir));
        let parts = block.arguments(&scratch).to_vec();
        let builder = &mut Builder::new(&mut scratch, InsertPoint::End(block), op.location(ir));
        let results = build_parts(builder, op.def(ir), &parts, op.results(ir)[0].ty(ir), Division::default())?;

        let mut positions: HashMap<Value, usize> = parts.into_iter().zip(0..).collect();
        let mut steps = Vec::new();
        for step in block.ops(&scratch) {
            let result = step.results(&scratch)[0];
            let kernel = match result.constant(&scratch).and_then(|constant| constant.as_scalar(ir)) {
                Some(number) => Kernel::new(move |_| Ok(number.clone())),
                None => step.interface::<dyn Evaluate>(&scratch)?.kernel(&scratch, result),
            };
            steps.push((kernel, step.operands(&scratch).iter().map(|operand| positions[operand]).collect()));
            positions.insert(result, positions.len());
        }
        Some(Self { steps, results: results.iter().map(|result| positions[result]).collect() })
    }

    fn apply(&self, parts: &[Scalar]) -> Option<Vec<Scalar>> {
        let mut numbers = parts.to_vec();
        for (kernel, operands) in &self.steps {
            let operands: Vec<_> = operands.iter().map(|&position| &numbers[position]).collect();
            numbers.push(kernel.apply(&operands).ok()?);
        }
        Some(self.results.iter().map(|&position| numbers[position].clone()).collect())
    }
}
