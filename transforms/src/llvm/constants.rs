//! Constants.

use tessir_ir_core::{Attr, FloatFormat, Result, Scalar, Type};

use super::Emitter;
use super::types::{LlvmType, Operand};

impl Emitter<'_> {
    /// A number, or a vector of numbers.
    pub(super) fn constant(&self, attr: Attr, ty: Type) -> Result<Operand> {
        let ty = self.lower_type(ty)?;
        if let Some(number) = attr.as_uniform(self.ir) {
            let number = number_constant(&number, ty.lane());
            return Ok(if ty.lanes().is_some() { Operand::new(ty, format_args!("splat ({number})")) } else { number });
        }
        let elements = attr.as_elements(self.ir).ok_or_else(|| self.refuse("it has no elements"))?;
        let lanes: Vec<_> = elements.iter().map(|number| number_constant(&number, ty.lane())).collect();
        Ok(Operand::vector(&lanes))
    }
}

pub(super) fn number_constant(number: &Scalar, ty: &LlvmType) -> Operand {
    let text = match (number.as_int(), number.as_float()) {
        (Some(int), _) if int.width() == 1 => (!int.is_zero()).to_string(),
        (Some(int), _) => int.to_signed_string(),
        (_, Some(float)) if matches!(float.format(), FloatFormat::F32 | FloatFormat::F64) && !float.is_nan() => {
            format!("0x{:016X}", float.to_f64().to_bits())
        }
        (_, Some(float)) => format!("bitcast (i{} {} to {ty})", float.format().bit_width(), float.to_bits()),
        _ => "poison".into(),
    };
    Operand::new(ty.clone(), text)
}
