//! The functions of MLIR's runner libraries, which programs declare in order to print and to read the time.

use std::fmt::{self, Display};
use std::time::{Duration, SystemTime};

use tessir_ir_core::{ApFloat, ApInt, Ir, Op, Scalar, Type};

use super::layout::Layout;
use super::{Datum, Machine, Outcome, Tensor};

/// How the line starts on which a memref's address and layout are printed, after `Unranked ` if it is so declared.
pub(super) const MEMREF_HEADER: &str = "Memref base@ = ";

#[derive(Clone, Copy)]
enum Routine {
    Punctuation(&'static str),
    /// A number, as a value of this type. `None` stands for the declared one.
    Number(Option<Type>),
    Flops,
    MemRef,
    MemRefShape,
    Seconds,
    Nanoseconds,
}

impl Routine {
    fn named(name: &str) -> Option<Self> {
        const ELEMENTS: [&str; 11] = ["I8", "I16", "I32", "I64", "Ind", "F16", "BF16", "F32", "F64", "C32", "C64"];
        const RANKS: [&str; 5] = ["0d", "1d", "2d", "3d", "4d"];
        if let Some(suffix) = name.strip_prefix("printMemref") {
            let form =
                ELEMENTS.iter().filter_map(|element| suffix.strip_suffix(element)).min_by_key(|form| form.len())?;
            return match form {
                "Shape" => Some(Self::MemRefShape),
                _ => (form.is_empty() || RANKS.contains(&form)).then_some(Self::MemRef),
            };
        }
        Some(match name {
            "printOpen" => Self::Punctuation("( "),
            "printClose" => Self::Punctuation(" )"),
            "printComma" => Self::Punctuation(", "),
            "printNewline" => Self::Punctuation("\n"),
            "printI64" => Self::Number(Some(Type::I64)),
            "printU64" => Self::Number(Some(Type::INDEX)),
            "printF16" | "printBF16" | "printF32" | "printF64" => Self::Number(None),
            "printFlops" => Self::Flops,
            "rtclock" => Self::Seconds,
            "nanoTime" => Self::Nanoseconds,
            _ => return None,
        })
    }

    fn has_signature(self, ir: &Ir, inputs: &[Type], results: &[Type]) -> bool {
        match (self, inputs, results) {
            (Self::Punctuation(_), [], []) => true,
            (Self::Number(Some(_)), [Type::I64 | Type::INDEX], []) => true,
            (Self::Number(None), [ty], []) => ty.is_float(ir),
            (Self::Flops, [Type::F64], []) => true,
            (Self::MemRef | Self::MemRefShape, [ty], []) => ty.is_memref(ir) || ty.is_tensor(ir),
            (Self::Seconds, [], [Type::F64]) | (Self::Nanoseconds, [], [Type::I64]) => true,
            _ => false,
        }
    }
}

impl Machine<'_> {
    /// Calls a function that is only declared.
    pub(super) fn call_runner(&mut self, function: Op, values: &mut Vec<Datum>) -> Outcome {
        let ir = self.ir;
        let refusal = |reason| self.unsupported(reason).with_note(function.location(ir), "declared here");
        let routine = function.symbol_name(ir).and_then(Routine::named);
        let routine = routine.ok_or_else(|| refusal("the function has no body"))?;
        let signature = function.attr(ir, "function_type").and_then(|ty| ty.as_type(ir)?.signature(ir));
        let (inputs, results) = signature.unwrap_or_default();
        if !routine.has_signature(ir, inputs, results) {
            return Err(refusal("the function has no body, and not the type that MLIR's runner gives it"));
        }
        let arguments = std::mem::take(values);
        match routine {
            Routine::Punctuation(text) => self.print(text)?,
            Routine::Number(ty) => {
                self.require_defined(&arguments)?;
                self.print(arguments[0].display(ir, ty.unwrap_or(inputs[0])).to_string())?;
            }
            Routine::Flops => {
                let flops = arguments[0].as_scalar().and_then(Scalar::as_float);
                let flops = flops.ok_or_else(|| self.unusable(&arguments[0]))?;
                let rate = Datum::from(ApFloat::from(flops.to_f64() / 1e9));
                self.print(format!("{} GFLOPS\n", rate.display(ir, Type::F64)))?;
            }
            Routine::MemRefShape => self.print(self.memref_header(&arguments[0], inputs[0])? + "\n")?,
            Routine::MemRef => self.print_memref(&arguments[0], inputs[0])?,
            Routine::Seconds => values.push(ApFloat::from(self.clock().as_secs_f64()).into()),
            Routine::Nanoseconds => values.push(ApInt::from_u64(64, self.clock().as_nanos() as u64).into()),
        }
        Ok(())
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
