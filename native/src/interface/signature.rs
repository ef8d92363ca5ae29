//! The types of a compiled function, apart from any `Context`.

use std::fmt;

use tessir_analysis::array::ElementType;
use tessir_ir_core::{Context, Extent, ParseOptions, Type};

use super::Entry;

/// What a function takes and gives. It displays as the function's type in MLIR.
#[derive(Clone, Debug)]
pub struct Signature {
    text: String,
    arguments: Vec<Parameter>,
    results: Vec<Parameter>,
}

/// An argument or a result of a function. It displays as its type in MLIR.
#[derive(Clone, Debug)]
pub struct Parameter {
    text: String,
    form: Form,
    element: ElementType,
    shape: Option<Vec<Extent>>,
    pub(crate) layout: Layout,
    is_written: bool,
}

/// The kind of a [`Parameter`]'s type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// One number, which is an array of rank 0.
    Scalar,
    /// A value, which may be copied on its way.
    Tensor,
    /// A buffer, whose changes the caller sees.
    MemRef,
}

/// How the compiled code takes or gives a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// The number itself.
    Number,
    /// A descriptor without gaps and with an offset of 0.
    RowMajor { rank: usize },
    /// A descriptor, of which the code reads only the strides and the offset that are dynamic here.
    Strided { strides: Vec<Extent>, offset: Extent },
    /// A rank, and a pointer to a descriptor.
    Unranked,
}

impl Signature {
    /// An error gives the reason why the engine cannot call the function.
    pub(crate) fn of_entry(cx: &Context, entry: &Entry) -> Result<Self, String> {
        let mut options = ParseOptions::default();
        options.allow_unregistered = true;
        let parse = |text| cx.parse_type(text, &options).map_err(|fault| fault.message().to_owned());
        let mut signature = Self::new(cx, parse(&entry.declared)?, parse(&entry.lowered)?)?;
        for &position in &entry.written {
            signature.arguments.get_mut(position).ok_or("its description is damaged")?.is_written = true;
        }
        Ok(signature)
    }

    /// The signature of a function that had the type `declared`, and has the type `lowered` after the passes.
    fn new(cx: &Context, declared: Type, lowered: Type) -> Result<Self, String> {
        let (inputs, results) = lowered.signature(cx).unwrap_or_default();
        let (old_inputs, old_results) = declared.signature(cx).unwrap_or_default();
        if old_inputs.len() != inputs.len() || old_results.len() != results.len() {
            // A pass has changed the lists, so the old types say nothing of the new.
            return Self::new(cx, lowered, lowered);
        }
        let parameters = |old: &[Type], new: &[Type]| {
            let unsupported = |ty: Type| format!("no array stands for its type '{}'", ty.to_text(cx));
            let pairs = old.iter().zip(new);
            pairs
                .map(|(&old, &new)| Parameter::new(cx, old, new).ok_or_else(|| unsupported(old)))
                .collect::<Result<_, _>>()
        };
        Ok(Self {
            text: declared.to_text(cx),
            arguments: parameters(old_inputs, inputs)?,
            results: parameters(old_results, results)?,
        })
    }

    /// The arguments, in order.
    pub fn arguments(&self) -> &[Parameter] {
        &self.arguments
    }

    /// The results, in order.
    pub fn results(&self) -> &[Parameter] {
        &self.results
    }
}

impl Parameter {
    fn new(cx: &Context, declared: Type, lowered: Type) -> Option<Self> {
        let form = match declared {
            _ if declared.is_vector(cx) => return None,
            _ if declared.is_tensor(cx) => Form::Tensor,
            _ if declared.is_memref(cx) => Form::MemRef,
            _ => Form::Scalar,
        };
        // An entry's own types take any strides. It copies a tensor that lies otherwise, but fails on such a memref.
        let passed = if form == Form::MemRef { declared } else { lowered };
        let layout = match passed.rank(cx) {
            _ if form == Form::Scalar => Layout::Number,
            None => Layout::Unranked,
            Some(rank) if passed.layout(cx).is_none() => Layout::RowMajor { rank },
            Some(_) => passed.strides_and_offset(cx).map(|(strides, offset)| Layout::Strided { strides, offset })?,
        };
        let shape = if form == Form::Scalar { Some(Vec::new()) } else { declared.shape(cx).map(<[_]>::to_vec) };
        let element = ElementType::of(cx, declared)?;
        Some(Self { text: declared.to_text(cx), form, element, shape, layout, is_written: false })
    }

    /// Whether it is a scalar, a tensor or a memref.
    pub fn form(&self) -> Form {
        self.form
    }

    /// The type of its numbers.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// Its sizes, unless even the rank is unknown.
    pub fn shape(&self) -> Option<&[Extent]> {
        self.shape.as_deref()
    }

    /// Whether the function may write to this argument.
    pub fn is_written(&self) -> bool {
        self.is_written
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
