//! NumPy's codes for element types, as `.npy` files and the array interface spell them.

use tessir_analysis::array::ElementType;
use tessir_ir_core::{FloatFormat, Signedness};

/// The code of a type, such as `<f4`, if NumPy has the type. A signless integer counts as signed.
///
/// `bf16` is two raw bytes, which is how NumPy describes the `bfloat16` of the package `ml_dtypes`.
pub fn type_code(element: ElementType) -> Option<String> {
    let kind = match element {
        ElementType::Integer { width: 1, .. } => 'b',
        ElementType::Integer { width: 8 | 16 | 32 | 64, signedness: Signedness::Unsigned } => 'u',
        ElementType::Integer { width: 8 | 16 | 32 | 64, .. } | ElementType::Index => 'i',
        ElementType::Float(FloatFormat::F16 | FloatFormat::F32 | FloatFormat::F64) => 'f',
        ElementType::Float(FloatFormat::BF16) => 'V',
        ElementType::Complex(FloatFormat::F32 | FloatFormat::F64) => 'c',
        _ => return None,
    };
    let size = element.size();
    Some(format!("{}{kind}{size}", if size == 1 { '|' } else { '<' }))
}

/// The type that has this code. One that is big-endian has none.
pub fn element_type(code: &str) -> Option<ElementType> {
    let integer = |width, signedness| ElementType::Integer { width, signedness };
    let integers =
        [8, 16, 32, 64].map(|width| [Signedness::Signless, Signedness::Unsigned].map(|it| integer(width, it)));
    let floats = [FloatFormat::F16, FloatFormat::BF16, FloatFormat::F32, FloatFormat::F64];
    let floats = floats.map(|format| [ElementType::Float(format), ElementType::Complex(format)]);
    let mut all = integers.into_iter().chain(floats).flatten().chain([integer(1, Signedness::Signless)]);
    let code = code.strip_prefix(['<', '|'])?;
    all.find(|&element| type_code(element).is_some_and(|known| known[1..] == *code))
}
