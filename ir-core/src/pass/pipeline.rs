//! Sequences of passes.

use std::fmt;
use std::sync::Arc;

use super::spec::FUNCTION;
use super::{Declared, Pass, PassDef};

/// A named sequence of passes, declared by [`pass!`](macro@crate::pass) with the scope `Pipeline`.
pub trait Composition {
    /// Appends the passes.
    fn compose(&self, pipeline: &mut Pipeline);
}

/// Passes to run in order. It displays as the text that [`Pipeline::add_text`] reads.
///
/// ```
/// use tessir_ir_core::pass::{Declared, Log, Pass, Pipeline};
/// use tessir_ir_core::{Context, Ir, Op, ParseOptions, Result, pass};
///
/// pass! {
///     /// Names the module.
///     pub struct Name("name", Module) {
///         /// The name.
///         text: String = "main".into(),
///     }
/// }
///
/// impl Pass for Name {
///     fn run(&self, ir: &mut Ir, root: Op, _: &mut Log) -> Result {
///         ir.set_attr(root, "sym_name", ir.string_attr(&self.text));
///         Ok(())
///     }
/// }
///
/// let mut pipeline = Pipeline::new();
/// pipeline.add(Name::default()).add_text("name{text=model}", &[Name::DEF])?;
/// assert_eq!(pipeline.to_string(), "builtin.module(name,name{text=model})");
///
/// let mut ir = Ir::new(&Context::default());
/// let module = ir.parse("module {}", &ParseOptions::default())?;
/// pipeline.run(&mut ir, module, &mut Log::default())?;
/// assert_eq!(module.symbol_name(&ir), Some("model"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Pipeline {
    pub(super) steps: Vec<Step>,
}

#[derive(Clone)]
pub(super) struct Step {
    pub(super) def: &'static PassDef,
    pub(super) pass: Arc<dyn Pass>,
    /// The options that differ from their defaults, as `name=value`.
    settings: Vec<String>,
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
            if anchor != FUNCTION || !step.def.nests_in_functions {
                step.anchors.insert(0, anchor.into());
            }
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
        let values = P::DEF.options().iter().zip(pass.option_texts());
        let changed = values.filter(|(option, value)| *value != option.default_text());
        let settings = changed.map(|(option, value)| setting(&option.name(), &value)).collect();
        self.steps.push(Step { def: P::DEF, pass: Arc::new(pass), settings, anchors: Vec::new() });
    }
}

fn setting(name: &str, value: &str) -> String {
    if value.contains(char::is_whitespace) { format!("{name}={{{value}}}") } else { format!("{name}={value}") }
}

/// Writes `steps`, whose first `depth` anchors are the same.
fn write_steps(f: &mut fmt::Formatter<'_>, steps: &[Step], depth: usize) -> fmt::Result {
    let share_anchor = |a: &Step, b: &Step| a.anchors.len() > depth && a.anchors.get(depth) == b.anchors.get(depth);
    for (position, run) in steps.chunk_by(share_anchor).enumerate() {
        f.write_str(if position > 0 { "," } else { "" })?;
        let first = &run[0];
        match first.anchors.get(depth) {
            Some(anchor) => {
                write!(f, "{anchor}(")?;
                write_steps(f, run, depth + 1)?;
                f.write_str(")")?;
            }
            None if first.settings.is_empty() => f.write_str(first.def.flag())?,
            None => write!(f, "{}{{{}}}", first.def.flag(), first.settings.join(" "))?,
        }
    }
    Ok(())
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("builtin.module(")?;
        write_steps(f, &self.steps, 0)?;
        f.write_str(")")
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.passes().map(PassDef::flag)).finish()
    }
}
