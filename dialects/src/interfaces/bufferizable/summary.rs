//! What a call needs to know of its callee.

use tessir_ir_core::{Ir, Op};

/// The answers of the analysis on which those of a [`Bufferizable`](super::Bufferizable) op may depend.
pub trait BufferFacts {
    /// The summary of the function that `call` calls, if that function is bufferized.
    fn callee_summary(&self, ir: &Ir, call: Op) -> Option<&FunctionSummary>;

    /// Whether the tensor arguments of `function` are only lent to it, unless an attribute donates them.
    fn borrows_arguments(&self, function: Op) -> bool;
}

/// What a function does with the buffers of its tensors. Other arguments and results have the default entries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionSummary {
    /// One entry for each argument.
    pub arguments: Vec<ArgumentSummary>,
    /// One entry for each result.
    pub results: Vec<ResultSummary>,
}

/// What a function does with one argument.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArgumentSummary {
    /// Whether the contents that the caller passes may be needed.
    pub is_read: bool,
    /// Whether the buffer may be changed.
    pub is_written: bool,
    /// Whether the program asks for such a change, with `bufferization.materialize_in_destination`.
    pub is_destination: bool,
    /// The positions of the results that may share the buffer, in ascending order.
    pub aliasing_results: Vec<usize>,
}

/// Where the buffer of one result comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResultSummary {
    /// The position of the argument whose buffer it always is.
    pub equivalent_argument: Option<usize>,
    /// The position of the first result whose buffer it may share, if that is an earlier one.
    pub aliasing_result: Option<usize>,
    /// Whether it may be a buffer that the caller must not write, such as a constant's.
    pub is_read_only: bool,
}

impl FunctionSummary {
    /// The summary of a function that touches no argument and returns new buffers.
    pub fn new(argument_count: usize, result_count: usize) -> Self {
        Self {
            arguments: vec![ArgumentSummary::default(); argument_count],
            results: vec![ResultSummary::default(); result_count],
        }
    }
}

impl ArgumentSummary {
    /// The argument attribute that states an access.
    pub const ATTRIBUTE: &'static str = "bufferization.access";

    /// The access that [`Self::ATTRIBUTE`] states with `text`.
    pub fn from_text(text: &str) -> Option<Self> {
        let all = [(false, false), (true, false), (false, true), (true, true)].into_iter();
        all.map(|(is_read, is_written)| Self { is_read, is_written, ..Self::default() }).find(|it| it.text() == text)
    }

    /// How [`Self::ATTRIBUTE`] states this access.
    pub fn text(&self) -> &'static str {
        match (self.is_read, self.is_written) {
            (false, false) => "none",
            (true, false) => "read",
            (false, true) => "write",
            (true, true) => "read-write",
        }
    }
}
