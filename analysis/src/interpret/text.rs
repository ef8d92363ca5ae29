//! Values as text, in the style of MLIR's runner.

use std::fmt::{self, Display};

use tessir_ir_core::{ApFloat, Context, Scalar, Signedness, Type, TypeKind};

use super::Datum;

impl Datum {
    /// The value, which has type `ty`, as `vector.print` shows it. An undefined element is `?`.
    pub fn display<'a>(&'a self, cx: &Context, ty: Type) -> impl Display + use<'a> {
        let is_unsigned = matches!(
            ty.element_or_self(cx).kind(cx),
            TypeKind::Index
                | TypeKind::Integer { signedness: Signedness::Unsigned, .. }
                | TypeKind::Integer { width: 1, .. }
        );
        fmt::from_fn(move |f| write_datum(f, self, is_unsigned))
    }
}

fn write_datum(f: &mut fmt::Formatter, value: &Datum, is_unsigned: bool) -> fmt::Result {
    match value {
        Datum::Scalar(Scalar::Int(int)) if is_unsigned => f.write_str(&int.to_unsigned_string()),
        Datum::Scalar(Scalar::Int(int)) => f.write_str(&int.to_signed_string()),
        Datum::Scalar(Scalar::Float(float)) => f.write_str(&general_notation(*float)),
        Datum::Undefined(_) => f.write_str("?"),
        Datum::Tensor(tensor) if tensor.sizes().is_empty() => write_list(f, &[1], tensor.elements(), is_unsigned),
        Datum::Tensor(tensor) if tensor.elements().is_empty() => f.write_str("(  )"),
        Datum::Tensor(tensor) => write_list(f, tensor.sizes(), tensor.elements(), is_unsigned),
        Datum::Function(_) => f.write_str("function"),
        Datum::MemRef(memref) => write!(f, "memref of size {:?}", memref.sizes()),
    }
}

fn write_list(f: &mut fmt::Formatter, sizes: &[i64], elements: &[Datum], is_unsigned: bool) -> fmt::Result {
    let Some((&length, inner)) = sizes.split_first() else { return write_datum(f, &elements[0], is_unsigned) };
    for (position, row) in elements.chunks(elements.len() / length as usize).enumerate() {
        f.write_str(if position == 0 { "( " } else { ", " })?;
        write_list(f, inner, row, is_unsigned)?;
    }
    f.write_str(" )")
}

/// C's `%g`: six significant digits without trailing zeros, with an exponent only for large and small numbers.
fn general_notation(value: ApFloat) -> String {
    let sign = if value.is_negative() { "-" } else { "" };
    let magnitude = value.to_f64().abs();
    let scientific = format!("{magnitude:.5e}");
    let Some((digits, Ok(exponent))) = scientific.split_once('e').map(|(digits, it)| (digits, it.parse::<i32>()))
    else {
        return format!("{sign}{}", if value.is_nan() { "nan" } else { "inf" });
    };
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    match exponent {
        -4..6 => format!("{sign}{}", trimmed(&format!("{magnitude:.0$}", (5 - exponent) as usize))),
        _ => format!("{sign}{}e{exponent:+03}", trimmed(digits)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_print_as_in_c() {
        let values = [0.0, -0.0, 100.0, 0.000_1, 0.000_012_5, 123_456.7, 999_999.5, -1.5e100, f64::NEG_INFINITY];
        let printed = ["0", "-0", "100", "0.0001", "1.25e-05", "123457", "1e+06", "-1.5e+100", "-inf"];
        assert_eq!(values.map(|value| general_notation(value.into())), printed);
    }
}
