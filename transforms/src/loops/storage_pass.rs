//! The plumbing of a pass that relies on memrefs being apart.

/// Implements `Pass` and [`StoragePass`](crate::boundary::StoragePass) for a pass that has the option
/// `assume_distinct_arguments` and a method `apply` with the signature of `transform`.
macro_rules! storage_pass {
    ($pass:ty) => {
        const _: () = {
            use tessir_analysis::storage::Callers;
            use tessir_ir_core::pass::{Log, Pass};
            use tessir_ir_core::{Ir, Op, Result};
            use $crate::boundary::{StoragePass, Versioned};

            impl Pass for $pass {
                fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
                    Versioned::new(ir, root, self).run(ir, root, log)
                }

                fn survey(&self, ir: &Ir, module: Op) -> Option<Box<dyn Pass>> {
                    Some(Box::new(Versioned::new(ir, module, self)))
                }
            }

            impl StoragePass for $pass {
                fn assumes_distinct_arguments(&self) -> bool {
                    self.assume_distinct_arguments
                }

                fn transform(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
                    self.apply(ir, root, callers, log)
                }
            }
        };
    };
}

pub(crate) use storage_pass;
