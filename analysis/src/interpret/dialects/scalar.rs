//! `arith`, `math`, `index` and `ub`, and any other op that is constant or elementwise.

use std::cell::OnceCell;

use smallvec::SmallVec;
use tessir_dialects::arith::{AtomicRmwKind, Select};
use tessir_dialects::interfaces::{Evaluate, Kernel, NoNumber};
use tessir_dialects::ub::{Poison, Unreachable};
use tessir_ir_core::{Attr, Op, Scalar};

use super::{Compiled, models};
use crate::interpret::{Compiler, Datum, Machine, Outcome, Slot, Step, Tensor};

models! {
    Select => select,
    Poison => poison,
    Unreachable => unreachable,
}

pub(super) fn constant<'ir>(result: Slot, attr: Attr) -> Step<'ir> {
    let decoded = OnceCell::new();
    Step::computing(result, move |m| match decoded.get() {
        Some(value) => Ok(Datum::clone(value)),
        None => m.constant(attr).map(|value| decoded.get_or_init(|| value).clone()),
    })
}

pub(super) fn elementwise<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let ir = c.ir();
    let model = op.interface::<dyn Evaluate>(ir).ok_or_else(|| c.unsupported("the interpreter does not know it"))?;
    let operands = c.operands();
    let mut kernels: Vec<_> = op.results(ir).iter().map(|&result| (c.slot(result), model.kernel(ir, result))).collect();
    if let &[lhs, rhs] = &*operands
        && let Some((result, kernel)) = kernels.pop_if(|_| op.results(ir).len() == 1)
    {
        // Most of a program's time is spent here.
        return Ok(Step::computing(result, move |m| match (m.get(lhs), m.get(rhs)) {
            (Datum::Scalar(lhs), Datum::Scalar(rhs)) => m.number(&kernel, &[lhs, rhs]),
            _ => m.map(&kernel, &[lhs, rhs]),
        }));
    }
    Ok(Step::new(move |m| {
        kernels.iter().try_for_each(|(result, kernel)| m.map(kernel, &operands).map(|value| m.set(*result, value)))
    }))
}

impl Machine<'_> {
    #[inline]
    fn number(&self, kernel: &Kernel, operands: &[&Scalar]) -> Outcome<Datum> {
        match kernel.apply(operands) {
            Ok(number) => Ok(Datum::Scalar(number)),
            Err(NoNumber::Poison) => Ok(Datum::Undefined(self.current)),
            Err(NoNumber::Trap(what)) => Err(self.fault(what)),
            Err(_) => Err(self.unsupported("it is not implemented for this type")),
        }
    }

    /// Applies `kernel` to numbers. If one is undefined, so is the result.
    fn apply<'d>(&self, kernel: &Kernel, operands: impl IntoIterator<Item = &'d Datum>) -> Outcome<Datum> {
        let mut numbers = SmallVec::<[_; 3]>::new();
        for operand in operands {
            match operand {
                Datum::Scalar(number) => numbers.push(number),
                Datum::Undefined(_) => return Ok(operand.clone()),
                _ => return Err(self.unusable(operand)),
            }
        }
        self.number(kernel, &numbers)
    }

    /// Applies `kernel` to numbers, or to each element of tensors or vectors.
    fn map(&mut self, kernel: &Kernel, operands: &[Slot]) -> Outcome<Datum> {
        self.zip(operands, |m, elements| m.apply(kernel, elements.iter().copied()))
    }

    /// Combines the matching elements of the operands; one that has no elements takes part as a whole.
    fn zip(&mut self, operands: &[Slot], combine: impl Fn(&Self, &[&Datum]) -> Outcome<Datum>) -> Outcome<Datum> {
        let Some(first) = operands.iter().find_map(|&operand| self.get(operand).as_tensor()) else {
            let values: SmallVec<[_; 3]> = operands.iter().map(|&operand| self.get(operand)).collect();
            return combine(self, &values);
        };
        let layout = first.layout.clone();
        let count = self.reserve(&layout.sizes)?;
        let values: SmallVec<[_; 3]> = operands.iter().map(|&operand| self.get(operand)).collect();
        let mut tensors = values.iter().filter_map(|value| value.as_tensor());
        if let Some(other) = tensors.find(|other| other.layout.sizes != layout.sizes) {
            return Err(self.fault(format_args!("has operands of sizes {:?} and {:?}", layout.sizes, other.sizes())));
        }
        let mut elements = Vec::with_capacity(count);
        for index in 0..count {
            let parts = values.iter().map(|&value| value.as_tensor().map_or(value, |tensor| &tensor.elements[index]));
            elements.push(combine(self, &parts.collect::<SmallVec<[_; 3]>>())?);
        }
        Ok(Tensor { layout, elements }.into_datum())
    }
}

/// The function that combines an accumulated number with a new one.
pub(super) fn combiner(kind: AtomicRmwKind) -> impl Fn(&Machine, &Datum, &Datum) -> Outcome<Datum> {
    let kernel = kind.kernel();
    move |m, total, value| {
        if kind == AtomicRmwKind::Assign { Ok(value.clone()) } else { m.apply(&kernel, [total, value]) }
    }
}

/// Unlike other ops, a selection is not spoilt by an undefined operand that it does not choose.
fn select<'ir>(c: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    let choose = |values: &[&Datum]| match values[0].as_scalar().and_then(Scalar::as_int) {
        Some(condition) => values[if condition.is_zero() { 2 } else { 1 }].clone(),
        None => values[0].clone(),
    };
    let operands = c.operands();
    Ok(Step::computing(c.result(), move |m| match m.get(operands[0]) {
        Datum::Tensor(_) => m.zip(&operands, |_, elements| Ok(choose(elements))),
        condition => Ok(choose(&[condition, m.get(operands[1]), m.get(operands[2])])),
    }))
}

fn poison<'ir>(c: &mut Compiler<'ir>, poison: Poison) -> Compiled<'ir> {
    let ty = poison.result(c.ir()).ty(c.ir());
    Ok(Step::computing(c.result(), move |m| m.undefined(ty)))
}

fn unreachable<'ir>(_: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    Ok(Step::new(|m| Err(m.fault("is reached"))))
}
