//! One checked call: from arguments to descriptors, and from descriptors to results.

use std::ffi::c_void;
use std::io::{self, Write};

use tessir_analysis::array::{Array, ArrayError, Buffer};

use super::descriptor::{self, Words};
use super::hooks::{Allocation, Call};
use super::{Access, Argument, Function};
use crate::error::Mismatch;
use crate::interface::{Form, Layout, Parameter};
use crate::{Error, Result};

impl Function {
    /// Calls the function, and gives its results, scalars as arrays of rank 0. What it prints goes to standard output.
    ///
    /// An argument is copied only if the compiled code cannot take its strides, or would write to a tensor that is not
    /// lent mutably.
    ///
    /// # Errors
    /// If an argument does not fit the signature, an assertion or an allocation fails, or a host function does. The
    /// call then leaves no memory behind, and the function may be called again.
    pub fn call<'a>(&self, arguments: impl IntoIterator<Item = Argument<'a>>) -> Result<Vec<Array>> {
        self.call_with_output(arguments, &mut io::stdout())
    }

    /// As [`call`](Self::call), with what the function prints going to `output`.
    ///
    /// # Errors
    /// Also if `output` fails, which ends the call.
    pub fn call_with_output<'a>(
        &self,
        arguments: impl IntoIterator<Item = Argument<'a>>,
        output: &mut (dyn Write + Send),
    ) -> Result<Vec<Array>> {
        let mut inputs = self.inputs(arguments.into_iter().collect())?;
        let mut outputs = self.signature().results().iter().map(Output::new).collect::<Result<Vec<_>, _>>()?;
        let slots: Vec<_> = inputs.iter_mut().map(Input::slot).chain(outputs.iter_mut().map(Output::slot)).collect();

        let call = Call::new(&self.loaded, output);
        // SAFETY: the slots are what the signature asks for, and whoever made the program vouches for its code.
        unsafe { call.guard(|| (self.entry)(slots.as_ptr())) };
        let results = call.outcome(self.name()).and_then(|()| {
            let described = outputs.into_iter().zip(self.signature().results());
            // SAFETY: the call has succeeded, and so has filled the outputs.
            Ok(described
                .map(|(output, result)| unsafe { output.into_array(result, &call) })
                .collect::<Result<_, _>>()?)
        });
        inputs.into_iter().for_each(Input::write_back);
        if results.is_err() {
            call.release_all();
        }
        results
    }

    fn inputs<'a>(&self, arguments: Vec<Argument<'a>>) -> Result<Vec<Input<'a>>> {
        let parameters = self.signature().arguments();
        if arguments.len() != parameters.len() {
            let function = self.name().into();
            return Err(Error::ArgumentCount { function, wanted: parameters.len(), given: arguments.len() });
        }
        let pairs = arguments.into_iter().zip(parameters).enumerate();
        pairs.map(|(position, (argument, parameter))| self.input(position, argument, parameter)).collect()
    }

    fn input<'a>(&self, position: usize, lent: Argument<'a>, parameter: &Parameter) -> Result<Input<'a>> {
        let refuse = |mismatch| Error::Argument {
            function: self.name().into(),
            position,
            wanted: parameter.to_string(),
            given: lent.type_name(),
            mismatch,
        };
        descriptor::check_type(parameter, &lent).map_err(refuse)?;
        let would_be_harmed = parameter.is_written() && lent.access() == Access::Shared;
        if would_be_harmed && parameter.form() == Form::MemRef {
            return Err(refuse(Mismatch::ReadOnly));
        }
        let layout = parameter.layout.clone();
        if !would_be_harmed && let Some(ranked) = descriptor::describe(&lent, &layout) {
            return Ok(Input {
                lent,
                copy: None,
                layout,
                ranked,
                unranked: [0; 2],
                is_written: parameter.is_written(),
            });
        }
        let mut copy = lent.to_array()?;
        let ranked = descriptor::describe(&(&mut copy).into(), &layout).ok_or_else(|| refuse(Mismatch::Strides))?;
        Ok(Input { lent, copy: Some(copy), layout, ranked, unranked: [0; 2], is_written: parameter.is_written() })
    }
}

struct Input<'a> {
    lent: Argument<'a>,
    /// What the code gets in its place.
    copy: Option<Array>,
    layout: Layout,
    ranked: Words,
    unranked: [i64; 2],
    is_written: bool,
}

impl Input<'_> {
    /// The address of the value, which holds while the input stays where it is.
    fn slot(&mut self) -> *mut c_void {
        match self.layout {
            Layout::Number => self.lent.as_ptr().cast(),
            Layout::Unranked => {
                self.unranked = [self.lent.shape().len() as i64, self.ranked.as_mut_ptr() as i64];
                self.unranked.as_mut_ptr().cast()
            }
            _ => self.ranked.as_mut_ptr().cast(),
        }
    }

    fn write_back(mut self) {
        if let Some(copy) = &self.copy
            && self.is_written
            && self.lent.access() == Access::Mutable
        {
            self.lent.assign(&copy.view()).expect("the copy has the argument's type");
        }
    }
}

/// Room for a result.
enum Output {
    Number(Array),
    Descriptor(Words),
}

impl Output {
    fn new(result: &Parameter) -> Result<Self, ArrayError> {
        match result.layout {
            Layout::Number => Array::zeros(result.element(), &[]).map(Self::Number),
            _ => Ok(Self::Descriptor(Words::from_elem(0, result.layout.word_count()))),
        }
    }

    fn slot(&mut self) -> *mut c_void {
        match self {
            Self::Number(number) => number.bytes_mut().as_mut_ptr().cast(),
            Self::Descriptor(words) => words.as_mut_ptr().cast(),
        }
    }

    /// Takes over a buffer that `call` has allocated. Any other, such as a global, is copied.
    ///
    /// # Safety
    /// `call` must have filled this output, and the results before this one must still be alive.
    unsafe fn into_array(self, result: &Parameter, call: &Call) -> Result<Array, ArrayError> {
        let words = match self {
            Self::Number(number) => return Ok(number),
            Self::Descriptor(words) => words,
        };
        // SAFETY: a function returns valid memrefs.
        let (returned, allocated) =
            unsafe { descriptor::read(&words, &result.layout, result.element(), Access::Shared) };
        if result.layout == Layout::Unranked {
            drop(call.take(words[1] as usize));
        }
        match call.take(allocated) {
            Some(allocation) => own(&returned, allocation),
            None => returned.to_array(),
        }
    }
}

/// The array that owns `allocation`, in which all elements of `returned` lie.
///
/// Even one without elements keeps it, as a later result may be copied from the same allocation.
fn own(returned: &Argument, allocation: Allocation) -> Result<Array, ArrayError> {
    let array = |span, offset| {
        Array::from_strided_bytes(returned.element(), returned.shape(), returned.strides(), offset, span)
    };
    if returned.shape().contains(&0) {
        return array(Buffer::new(Span { start: allocation.address(), length: 0, _allocation: allocation }), 0);
    }
    let size = returned.element().size();
    let reaches =
        || returned.shape().iter().zip(returned.strides()).map(|(&count, &stride)| (count as isize - 1) * stride);
    let before: usize = reaches().map(|reach| reach.min(0).unsigned_abs()).sum();
    let after: usize = reaches().map(|reach| reach.max(0).unsigned_abs()).sum();
    let start = returned.as_ptr() as usize - before * size;
    array(Buffer::new(Span { start, length: (before + 1 + after) * size, _allocation: allocation }), before)
}

/// Bytes within an allocation.
struct Span {
    start: usize,
    length: usize,
    _allocation: Allocation,
}

impl AsRef<[u8]> for Span {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the bytes lie within the allocation, which this alone owns.
        unsafe { std::slice::from_raw_parts(self.start as *const u8, self.length) }
    }
}

impl AsMut<[u8]> for Span {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `as_ref`.
        unsafe { std::slice::from_raw_parts_mut(self.start as *mut u8, self.length) }
    }
}
