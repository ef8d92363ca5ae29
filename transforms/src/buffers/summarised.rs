//! Runs a function pass that needs to know what callees do with their buffers.

use tessir_analysis::escape::Summaries;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Op, Result};

/// A pass of the scope `SurveyedFunction`, for which `escape_pass!` implements [`Pass`].
pub(crate) trait EscapePass: Clone + Send + Sync + 'static {
    fn transform(&self, ir: &mut Ir, root: Op, summaries: &Summaries, log: &mut Log) -> Result;
}

/// A pass, with the summaries of its module.
pub(crate) struct Summarised<P> {
    pass: P,
    summaries: Summaries,
}

impl<P: EscapePass> Summarised<P> {
    pub(crate) fn new(ir: &Ir, op: Op, pass: &P) -> Self {
        Self { pass: pass.clone(), summaries: Summaries::new(ir, op) }
    }
}

impl<P: EscapePass> Pass for Summarised<P> {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        self.pass.transform(ir, root, &self.summaries, log)
    }
}

macro_rules! escape_pass {
    ($pass:ty) => {
        impl tessir_ir_core::pass::Pass for $pass {
            fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
                $crate::buffers::Summarised::new(ir, root, self).run(ir, root, log)
            }

            fn survey(&self, ir: &Ir, module: Op) -> Option<Box<dyn tessir_ir_core::pass::Pass>> {
                Some(Box::new($crate::buffers::Summarised::new(ir, module, self)))
            }
        }
    };
}
pub(crate) use escape_pass;
