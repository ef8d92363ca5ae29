//! Values as text, in the style of MLIR's runner.

use std::fmt::{self, Display};

use tessir_ir_core::{Context, Type};

use super::Datum;
use crate::array::ElementType;
use crate::array::text::{write_nested, write_number};

impl Datum {
    /// The value, which has type `ty`, as `vector.print` shows it. An undefined element is `?`.
    pub fn display<'a>(&'a self, cx: &Context, ty: Type) -> impl Display + use<'a> {
        let element = ElementType::of(cx, ty);
        fmt::from_fn(move |f| write_datum(f, self, element))
    }
}

fn write_datum(f: &mut fmt::Formatter, value: &Datum, element: Option<ElementType>) -> fmt::Result {
    match value {
        Datum::Tensor(tensor) => {
            let shape = if tensor.sizes().is_empty() { vec![1] } else { tensor.shape() };
            let mut elements = tensor.elements().iter();
            write_nested(f, &shape, &mut |f| elements.next().map_or(Ok(()), |next| write_datum(f, next, element)))
        }
        Datum::Function(_) => f.write_str("function"),
        Datum::MemRef(memref) => write!(f, "memref of size {:?}", memref.sizes()),
        _ => match value.to_number() {
            Some(number) => write_number(f, &number, element),
            None => f.write_str("?"),
        },
    }
}
