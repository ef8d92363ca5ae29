//! Which declarations are functions of MLIR's runner libraries. Both the interpreter and compiled code supply those.

use tessir_ir_core::{Context, Signedness, Type};

/// What may follow `printMemref` and a form.
const ELEMENTS: [&str; 11] = ["BF16", "C32", "C64", "F16", "F32", "F64", "I8", "I16", "I32", "I64", "Ind"];

/// What may stand between `printMemref` and the name of the element.
const FORMS: [&str; 7] = ["", "0d", "1d", "2d", "3d", "4d", "Shape"];

/// What a function of the runner does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunnerFunction {
    /// Prints this text.
    PrintText(&'static str),
    /// Prints 64 bits as a signed or an unsigned number.
    PrintInteger(Signedness),
    /// Prints a float.
    PrintFloat,
    /// Prints a rate in GFLOPS.
    PrintFlops,
    /// Prints the layout and the elements of a memref, or of a tensor that is to become one.
    PrintMemRef,
    /// Prints the layout alone.
    PrintMemRefShape,
    /// Gives the time in seconds.
    Seconds,
    /// Gives the time in nanoseconds.
    Nanoseconds,
}

impl RunnerFunction {
    /// The function that has this name.
    pub fn named(name: &str) -> Option<Self> {
        if let Some(suffix) = name.strip_prefix("printMemref") {
            let mut forms = ELEMENTS.iter().filter_map(|element| suffix.strip_suffix(element));
            let form = forms.find(|form| FORMS.contains(form))?;
            return Some(if form == "Shape" { Self::PrintMemRefShape } else { Self::PrintMemRef });
        }
        Some(match name {
            "printOpen" => Self::PrintText("( "),
            "printClose" => Self::PrintText(" )"),
            "printComma" => Self::PrintText(", "),
            "printNewline" => Self::PrintText("\n"),
            "printI64" => Self::PrintInteger(Signedness::Signed),
            "printU64" => Self::PrintInteger(Signedness::Unsigned),
            "printF16" | "printBF16" | "printF32" | "printF64" => Self::PrintFloat,
            "printFlops" => Self::PrintFlops,
            "rtclock" => Self::Seconds,
            "nanoTime" => Self::Nanoseconds,
            _ => return None,
        })
    }

    /// Whether a declaration with these types can stand for the function.
    pub fn has_signature(self, cx: &Context, inputs: &[Type], results: &[Type]) -> bool {
        match (self, inputs, results) {
            (Self::PrintText(_), [], []) => true,
            (Self::PrintInteger(_), [Type::I64 | Type::INDEX], []) => true,
            (Self::PrintFloat, [ty], []) => ty.is_float(cx),
            (Self::PrintFlops, [Type::F64], []) => true,
            (Self::PrintMemRef | Self::PrintMemRefShape, [ty], []) => ty.is_memref(cx) || ty.is_tensor(cx),
            (Self::Seconds, [], [Type::F64]) | (Self::Nanoseconds, [], [Type::I64]) => true,
            _ => false,
        }
    }
}
