//! Arrays in NumPy's `.npy` files.

use std::io::{self, ErrorKind};
use std::path::Path;

use npyz::{DType, NpyHeader, Order, WriteOptions, WriterBuilder};
use tessir_analysis::array::{Array, ElementType};
use tessir_ir_core::{Context, Type};
use tessir_native::numpy;

use crate::error::Error;
use crate::output;

/// NumPy itself refuses longer headers, which are slow to parse.
const MAX_HEADER_BYTES: u32 = 10_000;

pub(super) fn can_hold(cx: &Context, ty: Type) -> bool {
    ElementType::of(cx, ty).and_then(numpy::type_code).is_some()
}

pub(super) fn read(path: &Path) -> Result<Array, Error> {
    let array = std::fs::read(path).and_then(|file| decode(&file));
    array.map_err(|cause| Error::Source { name: path.display().to_string(), cause: cause.into() })
}

fn decode(mut file: &[u8]) -> io::Result<Array> {
    let invalid = |message: String| io::Error::new(ErrorKind::InvalidData, message);
    let text = header_text(file).ok_or_else(|| invalid("it is not a .npy file, or its header is damaged".into()))?;
    // The header's parser takes time exponential in the nesting. Numbers need only a dictionary and a tuple of sizes.
    if text.iter().filter(|byte| b"{[(".contains(byte)).count() > 2 {
        return Err(invalid("its elements are records, and not numbers of MLIR".into()));
    }
    let header = NpyHeader::from_reader(&mut file);
    let header = header.map_err(|cause| invalid(format!("it is not a .npy file: {cause}")))?;
    let code = header.dtype().descr().replace('\'', "");
    let element = numpy::element_type(&code.replace('>', "<"));
    let element = element.ok_or_else(|| invalid(format!("its elements are '{code}', and not numbers of MLIR")))?;

    let mut shape: Vec<usize> = header.shape().iter().map(|&size| size as usize).collect();
    if shape.iter().try_fold(element.size(), |bytes, &size| bytes.checked_mul(size)) != Some(file.len()) {
        return Err(invalid(format!("it has {} bytes of '{code}', which do not fit the shape {shape:?}", file.len())));
    }
    if header.order() == Order::Fortran {
        shape.reverse();
    }
    let mut array = Array::zeros(element, &shape).map_err(io::Error::other)?;
    let bytes = array.bytes_mut();
    bytes.copy_from_slice(file);
    if code.starts_with('>') {
        let parts = if matches!(element, ElementType::Complex(_)) { 2 } else { 1 };
        bytes.chunks_exact_mut(element.size() / parts).for_each(<[u8]>::reverse);
    }
    if matches!(element, ElementType::Integer { width: 1, .. }) {
        bytes.iter_mut().for_each(|truth| *truth = u8::from(*truth != 0));
    }
    Ok(if header.order() == Order::Fortran { array.transposed() } else { array })
}

/// The Python literal that describes the array. It follows a magic number, a version and its own length.
fn header_text(file: &[u8]) -> Option<&[u8]> {
    let (length, rest) = match *file.strip_prefix(b"\x93NUMPY")? {
        [1, _, low, high, ref rest @ ..] => (u16::from_le_bytes([low, high]).into(), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => return None,
    };
    if length > MAX_HEADER_BYTES { None } else { rest.get(..length as usize) }
}

/// The array's type must be one that [`can_hold`] accepts.
pub(super) fn write(path: &Path, array: &Array) -> Result<(), Error> {
    output::write_with(path, |sink| {
        let code =
            numpy::type_code(array.element()).and_then(|code| code.parse().ok()).ok_or(ErrorKind::InvalidInput)?;
        let shape: Vec<u64> = array.shape().iter().map(|&size| size as u64).collect();
        let options = WriteOptions::new_header_only().dtype(DType::new_scalar(code)).shape(&shape);
        options.writer(sink).write_header_only()?.write_all(array.to_array().bytes())
    })
}
