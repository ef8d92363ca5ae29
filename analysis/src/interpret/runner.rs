//! The functions of MLIR's runner libraries, which programs declare in order to print and to read the time.

use std::fmt::{self, Display};
use std::time::{Duration, SystemTime};

use tessir_dialects::interfaces::Function;
use tessir_ir_core::{ApFloat, ApInt, Ir, Op, Scalar, Signedness, Type};

use super::layout::Layout;
use super::{Datum, Machine, Outcome, RunnerFunction, Tensor};

/// How the line starts on which a memref's address and layout are printed, after `Unranked ` if it is so declared.
pub(super) const MEMREF_HEADER: &str = "Memref base@ = ";

impl Machine<'_> {
    /// Calls a function that is only declared.
    pub(super) fn call_runner(&mut self, function: Op, values: &mut Vec<Datum>) -> Outcome {
        let ir = self.ir;
        let refusal = |reason| self.unsupported(reason).with_note(function.location(ir), "declared here");
        let routine = function.symbol_name(ir).and_then(RunnerFunction::named);
        let routine = routine.ok_or_else(|| refusal("the function has no body"))?;
        let ty = function.interface::<dyn Function>(ir).map(|model| model.function_type(ir, function));
        let (inputs, results) = ty.and_then(|ty| ty.signature(ir)).unwrap_or_default();
        if !routine.has_signature(ir, inputs, results) {
            return Err(refusal("the function has no body, and not the type that MLIR's runner gives it"));
        }
        let arguments = std::mem::take(values);
        match routine {
            RunnerFunction::PrintText(text) => self.print(text)?,
            // An index is printed without a sign.
            RunnerFunction::PrintInteger(Signedness::Unsigned) => self.print_number(&arguments[0], Type::INDEX)?,
            RunnerFunction::PrintInteger(_) => self.print_number(&arguments[0], Type::I64)?,
            RunnerFunction::PrintFloat => self.print_number(&arguments[0], inputs[0])?,
            RunnerFunction::PrintFlops => {
                let flops = arguments[0].as_scalar().and_then(Scalar::as_float);
                let flops = flops.ok_or_else(|| self.unusable(&arguments[0]))?;
                let rate = Datum::from(ApFloat::from(flops.to_f64() / 1e9));
                self.print(format!("{} GFLOPS\n", rate.display(ir, Type::F64)))?;
            }
            RunnerFunction::PrintMemRefShape => self.print(self.memref_header(&arguments[0], inputs[0])? + "\n")?,
            RunnerFunction::PrintMemRef => self.print_memref(&arguments[0], inputs[0])?,
            RunnerFunction::Seconds => values.push(ApFloat::from(self.clock().as_secs_f64()).into()),
            RunnerFunction::Nanoseconds => values.push(ApInt::from_u64(64, self.clock().as_nanos() as u64).into()),
        }
        Ok(())
    }

    fn print_number(&mut self, number: &Datum, ty: Type) -> Outcome {
        self.require_defined(std::slice::from_ref(number))?;
        self.print(number.display(self.ir, ty).to_string())
    }

    fn clock(&mut self) -> Duration {
        self.has_read_clock = true;
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn require_defined(&self, values: &[Datum]) -> Outcome {
        values.iter().find(|value| value.to_number().is_none()).map_or(Ok(()), |value| Err(self.unusable(value)))
    }

    fn memref_header(&self, value: &Datum, ty: Type) -> Outcome<String> {
        let (address, Layout { offset, sizes, strides }) = match value {
            Datum::MemRef(memref) => (memref.buffer.address(), &memref.layout),
            Datum::Tensor(tensor) => (0, &tensor.layout),
            _ => return Err(self.unusable(value)),
        };
        let kind = if ty.rank(self.ir).is_none() { "Unranked " } else { "" };
        let rank = sizes.len();
        Ok(format!(
            "{kind}{MEMREF_HEADER}{address:#x} rank = {rank} offset = {offset} sizes = {sizes:?} strides = {strides:?}"
        ))
    }

    fn print_memref(&mut self, value: &Datum, ty: Type) -> Outcome {
        let header = self.memref_header(value, ty)?;
        let contents = match value {
            Datum::MemRef(memref) => &self.read(memref)?.into_datum(),
            _ => value,
        };
        let tensor = contents.as_tensor().ok_or_else(|| self.unusable(contents))?;
        self.require_defined(tensor.elements())?;
        let mut text = format!("{header} data = \n").into_bytes();
        Rows { ir: self.ir, ty, tensor }.write(&mut text, 0, tensor.elements());
        text.push(b'\n');
        self.print(text)
    }
}

/// The elements of a memref as nested lists, with a line for each row.
struct Rows<'a> {
    ir: &'a Ir,
    ty: Type,
    tensor: &'a Tensor,
}

impl Rows<'_> {
    /// Writes the list that `elements` form along dimension `dim`.
    fn write(&self, text: &mut Vec<u8>, dim: usize, elements: &[Datum]) {
        let sizes = self.tensor.sizes();
        let is_innermost = dim + 1 >= sizes.len();
        let part_length = if is_innermost { 1 } else { (elements.len() / sizes[dim].max(1) as usize).max(1) };
        text.push(b'[');
        for (position, part) in elements.chunks(part_length).enumerate() {
            if position > 0 {
                text.extend(separator(is_innermost, dim).to_string().bytes());
            }
            if is_innermost {
                self.write_element(text, &part[0]);
            } else {
                self.write(text, dim + 1, part);
            }
        }
        text.push(b']');
    }

    /// C++ prints a byte as a character.
    fn write_element(&self, text: &mut Vec<u8>, element: &Datum) {
        match element.as_scalar() {
            Some(byte @ Scalar::Int(int)) if int.width() == 8 => byte.write_le_bytes(text),
            _ => text.extend(element.display(self.ir, self.ty).to_string().bytes()),
        }
    }
}

fn separator(is_innermost: bool, dim: usize) -> impl Display {
    fmt::from_fn(move |f| write!(f, ", {}{:2$}", if is_innermost { "" } else { "\n" }, "", dim + 1))
}
