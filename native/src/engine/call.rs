//! One checked call: from arguments to descriptors, and from descriptors to results.

use std::ffi::c_void;
use std::io::{self, Write};

use tessir_analysis::array::{Array, ArrayError, Buffer};

use super::allocations::Allocation;
use super::descriptor::{self, Words};
use super::hooks::Call;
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
        self.loaded.recovery.start_call();
        // SAFETY: the slots are what the signature asks for, and whoever made the program vouches for its code.
        unsafe { call.guard(|| (self.entry)(slots.as_ptr())) };
        self.loaded.recovery.end_call(&call);
        let results = call.outcome(self.name()).and_then(|()| {
            let mut arrays = Vec::new();
            for (output, result) in outputs.into_iter().zip(self.signature().results()) {
                // SAFETY: the call has succeeded, and so has filled the outputs.
                arrays.push(unsafe { output.into_array(result, &call) }?);
            }
            Ok(arrays)
        });
        inputs.into_iter().for_each(Input::write_back);
        if results.is_err() {
            call.release_all();
        }
        results
    }

    fn inputs<'a>(&'a self, arguments: Vec<Argument<'a>>) -> Result<Vec<Input<'a>>> {
        let parameters = self.signature().arguments();
        if arguments.len() != parameters.len() {
            let function = self.name().into();
            return Err(Error::ArgumentCount { function, wanted: parameters.len(), given: arguments.len() });
        }
        let inputs = arguments.into_iter().enumerate().map(|(position, argument)| self.input(position, argument));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        match (0..inputs.len()).find(|&position| copy_would_show(&inputs, position)) {
            Some(position) => Err(self.mismatch(position, &inputs[position].lent, Mismatch::Overlap)),
            None => Ok(inputs),
        }
    }

    fn input<'a>(&'a self, position: usize, lent: Argument<'a>) -> Result<Input<'a>> {
        let parameter = &self.signature().arguments()[position];
        let refuse = |mismatch| self.mismatch(position, &lent, mismatch);
        descriptor::check_type(parameter, &lent).map_err(refuse)?;
        let must_be_protected = parameter.is_written() && lent.access() == Access::Shared;
        if must_be_protected && parameter.form() == Form::MemRef {
            return Err(refuse(Mismatch::ReadOnly));
        }
        if !must_be_protected && let Some(ranked) = descriptor::describe(&lent, &parameter.layout) {
            return Ok(Input { parameter, lent, copy: None, ranked, unranked: [0; 2] });
        }
        let mut copy = lent.to_array()?;
        let ranked = descriptor::describe(&(&mut copy).into(), &parameter.layout);
        let ranked = ranked.ok_or_else(|| refuse(Mismatch::Strides))?;
        Ok(Input { parameter, lent, copy: Some(copy), ranked, unranked: [0; 2] })
    }

    fn mismatch(&self, position: usize, given: &Argument, mismatch: Mismatch) -> Error {
        let wanted = self.signature().arguments()[position].to_string();
        Error::Argument { function: self.name().into(), position, wanted, given: given.type_name(), mismatch }
    }
}

/// Whether the input at `position` is the copy of a memref, and the function or its caller could tell.
fn copy_would_show(inputs: &[Input], position: usize) -> bool {
    let is_memref = |input: &Input| input.parameter.form() == Form::MemRef;
    let input = &inputs[position];
    if input.copy.is_none() || !is_memref(input) {
        return false;
    }
    let is_written = input.parameter.is_written();
    if is_written && input.lent.repeats_elements() {
        return true;
    }
    let others = inputs[..position].iter().chain(&inputs[position + 1..]);
    let mut conflicting = others.filter(|other| is_memref(other) && (is_written || other.parameter.is_written()));
    conflicting.any(|other| input.lent.shares_elements_with(&other.lent))
}

/// An argument as the code gets it.
struct Input<'a> {
    parameter: &'a Parameter,
    lent: Argument<'a>,
    /// What the code gets in place of what is lent.
    copy: Option<Array>,
    /// The descriptor.
    ranked: Words,
    /// For an unranked parameter, the rank and the address of the descriptor.
    unranked: [i64; 2],
}

impl Input<'_> {
    /// The address of the value, which holds while the input stays where it is.
    fn slot(&mut self) -> *mut c_void {
        match self.parameter.layout {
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
            && self.parameter.is_written()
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
    let bytes = returned.byte_range();
    let offset = (returned.as_ptr() as usize - bytes.start) / returned.element().size();
    array(Buffer::new(Span { start: bytes.start, length: bytes.len(), _allocation: allocation }), offset)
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
