//! Constants, and globals with their initial values.

use tessir_dialects::memref::Global;
use tessir_ir_core::{Attr, Elements, FloatFormat, Ir, Result, Scalar, Type};

use super::Emitter;
use super::module::{Module, is_local};
use super::types::{LlvmType, Operand, commas, quoted};

/// A splat is written out element by element, unless it is zero.
const MAX_SPLAT_LENGTH: usize = 1 << 28;

impl Emitter<'_> {
    /// A number, or a vector of numbers.
    pub(super) fn constant(&self, attr: Attr, ty: Type) -> Result<Operand> {
        let ty = self.lower_type(ty)?;
        if let Some(number) = attr.as_scalar(self.ir) {
            return Ok(number_constant(&number, &ty));
        }
        let lanes: Vec<_> = self.elements(attr)?.iter().map(|number| number_constant(&number, ty.lane())).collect();
        Ok(Operand::vector(&lanes))
    }

    fn elements(&self, attr: Attr) -> Result<Elements<'_>> {
        attr.as_elements(self.ir).ok_or_else(|| self.refuse("its elements are sparse, or are missing from the file"))
    }
}

pub(super) fn number_constant(number: &Scalar, ty: &LlvmType) -> Operand {
    let text = match (number.as_int(), number.as_float()) {
        (Some(int), _) if int.width() == 1 => (!int.is_zero()).to_string(),
        (Some(int), _) => int.to_signed_string(),
        (_, Some(float)) if matches!(float.format(), FloatFormat::F32 | FloatFormat::F64) && !float.is_nan() => {
            format!("0x{:016X}", float.to_f64().to_bits())
        }
        (_, Some(float)) => format!("bitcast (i{} {} to {ty})", ty.lane_bits(), float.to_bits()),
        _ => "poison".into(),
    };
    Operand::new(ty.clone(), text)
}

pub(super) fn write_global(ir: &Ir, module: &mut Module, global: Global) -> Result {
    let (name, ty) = (module.address_of(global.sym_name(ir)).text, global.ty(ir));
    let emitter = Emitter::new(ir, module, *global);
    let element = emitter.lower_type(ty.element_or_self(ir))?;
    let count = ty.element_count(ir).filter(|_| ty.layout(ir).is_none());
    let count = count.ok_or_else(|| emitter.refuse("it must have the identity layout and a size that fits 64 bits"))?;
    let array = LlvmType::Array(count as usize, element.clone().into());
    let (linkage, contents) = match global.initial_value(ir) {
        None => ("external ", array.to_string()),
        Some(Attr::UNIT) => ("", format!("{array} zeroinitializer")),
        Some(value) => ("", initial_contents(&emitter, emitter.elements(value)?, &element)?),
    };
    let linkage = if is_local(ir, *global) { "private " } else { linkage };
    let kind = if global.is_constant(ir) { "constant" } else { "global" };
    let alignment = global.alignment(ir).unwrap_or(1).max(element.alignment());
    module.add(&format!("{name} = {linkage}{kind} {contents}, align {alignment}\n"));
    Ok(())
}

fn initial_contents(emitter: &Emitter, elements: Elements, element: &LlvmType) -> Result<String> {
    let (count, first) = (elements.len(), elements.bytes_at(0).unwrap_or_default());
    if count == 0 || (elements.is_splat() && first.iter().all(|&byte| byte == 0)) {
        return Ok(format!("[{count} x {element}] zeroinitializer"));
    }
    if elements.is_splat() && count > MAX_SPLAT_LENGTH {
        return Err(
            emitter.refuse(format_args!("a splat other than zero may have {MAX_SPLAT_LENGTH} elements at most"))
        );
    }
    // Weights are far shorter as a string, and quicker for LLVM to read.
    if matches!(element.lane_bits(), 8 | 16 | 32 | 64) {
        let bytes = (0..count).filter_map(|index| elements.bytes_at(index)).flatten().copied();
        return Ok(format!("[{} x i8] c{}", count * first.len(), quoted(bytes)));
    }
    Ok(format!("[{count} x {element}] [{}]", commas(elements.iter().map(|number| number_constant(&number, element)))))
}
