//! Sequences of passes.

use super::{Declared, Pass, PassDef};

/// A named sequence of passes, declared by [`pass!`](macro@crate::pass) with the scope `Pipeline`.
pub trait Composition {
    /// Appends the passes.
    fn compose(&self, pipeline: &mut Pipeline);
}

/// Passes to run in order.
#[derive(Default)]
pub struct Pipeline {
    pub(super) steps: Vec<Step>,
}

pub(super) struct Step {
    pub(super) def: &'static PassDef,
    pub(super) pass: Box<dyn Pass>,
    /// The names of the ops that lead from the root to where the pass runs; `any` matches every isolated op.
    pub(super) anchors: Vec<Box<str>>,
}

impl Pipeline {
    /// A pipeline with no passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a pass, or the passes of a [`Composition`].
    pub fn add(&mut self, pass: impl Declared) -> &mut Self {
        pass.append_to(self);
        self
    }

    /// Appends the passes of `nested`, to run only on those ops of the module that are called `anchor`.
    pub fn add_nested(&mut self, anchor: &str, nested: Pipeline) -> &mut Self {
        for mut step in nested.steps {
            step.anchors.insert(0, anchor.into());
            self.steps.push(step);
        }
        self
    }

    /// The passes in order, with compositions written out.
    pub fn passes(&self) -> impl ExactSizeIterator<Item = &'static PassDef> {
        self.steps.iter().map(|step| step.def)
    }

    #[doc(hidden)]
    pub fn push_step<P: Pass + Declared>(&mut self, pass: P) {
        self.steps.push(Step { def: P::DEF, pass: Box::new(pass), anchors: Vec::new() });
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.passes().map(PassDef::flag)).finish()
    }
}
