//! Passes, and the pipelines that run them.
//!
//! A pass is a struct of options, declared with [`pass!`](macro@crate::pass), that implements [`Pass`]. A [`Pipeline`]
//! runs passes in order, and they record their remarks, counters and reports in a [`Log`].

mod batch;
mod brackets;
mod define;
mod log;
mod options;
mod pipeline;
mod run;
mod spec;
mod suggest;

pub use define::{Declared, OptionDef, PassDef, Scope};
pub use log::{Entry, Log, Record, Topic};
pub use options::Only;
#[doc(hidden)]
pub use options::{option_from_text, option_from_texts, option_to_text};
pub use pipeline::{Composition, Pipeline};
pub use run::{Observer, STACK_SIZE};
pub use spec::{PassSpec, SpecError};

use crate::{Ir, Op, Result};

/// A transformation or analysis of the IR.
pub trait Pass: Send + Sync {
    /// Works on what `root` holds. The pass's [`Scope`] says what `root` is, and what else the pass may read.
    ///
    /// After an error the IR may be invalid.
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result;

    /// For [`Scope::SurveyedFunction`]: reads the whole module, and gives the pass to run on each function in place
    /// of this one. Functions may be copied in between, so facts are keyed by symbol name and never by id.
    fn survey(&self, _ir: &Ir, _module: Op) -> Option<Box<dyn Pass>> {
        None
    }
}
