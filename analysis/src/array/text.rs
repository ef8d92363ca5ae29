//! Numbers and arrays as text, in the style of MLIR's runner.

use std::fmt::{self, Debug, Display};

use tessir_ir_core::{ApFloat, Scalar};

use super::{ArrayBase, ElementType, Number};

/// The elements as `vector.print` shows them, such as `( ( 1, 2 ), ( 3, 4 ) )`.
impl<S: AsRef<[u8]>> Display for ArrayBase<S> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut numbers = self.numbers();
        write_nested(f, self.shape(), &mut |f| {
            numbers.next().map_or(Ok(()), |number| write_number(f, &number, Some(self.element)))
        })
    }
}

impl<S: AsRef<[u8]>> Debug for ArrayBase<S> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self} : {}", self.type_name())
    }
}

/// Writes a list of lists of this shape, with `write_next` for each element in turn.
pub(crate) fn write_nested(
    f: &mut fmt::Formatter,
    shape: &[usize],
    write_next: &mut dyn FnMut(&mut fmt::Formatter) -> fmt::Result,
) -> fmt::Result {
    let Some((&length, inner)) = shape.split_first() else { return write_next(f) };
    if shape.contains(&0) {
        return f.write_str("(  )");
    }
    for position in 0..length {
        f.write_str(if position == 0 { "( " } else { ", " })?;
        write_nested(f, inner, write_next)?;
    }
    f.write_str(" )")
}

/// An integer is signed, unless `element` says otherwise.
pub(crate) fn write_number(f: &mut fmt::Formatter, number: &Number, element: Option<ElementType>) -> fmt::Result {
    let is_unsigned = element.is_some_and(ElementType::prints_unsigned);
    match *number {
        Number::Real(Scalar::Int(ref int)) if is_unsigned => f.write_str(&int.to_unsigned_string()),
        Number::Real(Scalar::Int(ref int)) => f.write_str(&int.to_signed_string()),
        Number::Real(Scalar::Float(float)) => f.write_str(&general_notation(float)),
        Number::Complex([real, imaginary]) => write!(f, "({},{})", general_notation(real), general_notation(imaginary)),
    }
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
