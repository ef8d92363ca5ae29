//! Turns arithmetic on complex numbers into arithmetic on their parts.

use serde::{Deserialize, Serialize};
use tessir_dialects::complex::{Create, Division, Im, Re, build_parts, is_arithmetic};
use tessir_dialects::linalg;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, Value, pass};

pass! {
    /// Lowers complex arithmetic to `arith` and `math`. Only `complex.create`, `re`, `im` and `constant` are left.
    pub struct ConvertComplexToStandard("convert-complex-to-standard", Function) {
        /// How to divide: `improved` keeps intermediate results in range; `basic` and `none` are quicker, and may
        /// overflow.
        complex_range: ComplexRange = ComplexRange::Improved,
    }
}

/// How much care a complex division takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ComplexRange {
    /// [`Division::Smith`].
    Improved,
    /// [`Division::Algebraic`].
    Basic,
    /// The same as `Basic`, as in MLIR.
    None,
}

impl Pass for ConvertComplexToStandard {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let division = if self.complex_range == ComplexRange::Improved { Division::Smith } else { Division::Algebraic };
        linalg::generalize_where(ir, root, |ir, op| is_arithmetic(op.def(ir)));
        let ops: Vec<Op> = root.walk(ir).filter(|op| is_arithmetic(op.def(ir))).collect();
        for &op in &ops {
            lower(&mut Builder::before(ir, op), op, division)?;
        }
        log.count("lowered-ops", ops.len());
        Ok(())
    }
}

fn lower(builder: &mut Builder<'_>, op: Op, division: Division) -> Result {
    let ty = op.results(builder)[0].ty(builder);
    let operands = op.operands(builder).to_vec();
    let parts: Option<Vec<_>> = operands.into_iter().map(|operand| parts_of(builder, operand)).collect();
    let results = parts.and_then(|parts| build_parts(builder, op.def(builder), &parts.concat(), ty, division));
    let result = match results.as_deref() {
        Some(&[real, imaginary]) => Create::build(builder, real, imaginary, ty).result(builder),
        Some(&[number]) => number,
        _ => return Err(op.error(builder, "can be lowered only between complex floats and signless numbers")),
    };
    builder.replace(op, &[result]);
    Ok(())
}

/// The two parts of a complex float, or a real number itself.
fn parts_of(builder: &mut Builder<'_>, number: Value) -> Option<Vec<Value>> {
    match number.ty(builder).complex_part(builder) {
        None => Some(vec![number]),
        Some(part) if part.is_float(builder) => {
            let real = Re::build(builder, number);
            let imaginary = Im::build(builder, number);
            Some(vec![builder.fold(real), builder.fold(imaginary)])
        }
        Some(_) => None,
    }
}
