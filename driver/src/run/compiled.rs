//! Runs the entry as machine code.

use std::io::{self, Write};

use tessir_analysis::array::Array;
use tessir_dialects::func::Func;
use tessir_ir_core::{Ir, Op};
use tessir_native::{Argument, Engine, Function};

use super::flags::Backend;
use super::{Invocation, standard_output, timing, write_error};
use crate::diagnostics::show;
use crate::error::Error;
use crate::trace;

impl Invocation {
    pub(super) fn compile_and_call(&self, ir: Ir, module: Op, arguments: &[Array]) -> Result<(), Error> {
        let failed = |error| self.failed(error);
        let compile = || self.compile(ir, module);
        let function = if self.shows_progress { trace::with_progress(&self.clock, compile) } else { compile() };
        let function = function.map_err(failed)?;
        if self.flags.compiling.mlir_timing {
            show(self.clock.table());
        }

        // Each call gets copies of its own, as it may write to them.
        let copies = || arguments.iter().map(|array| Argument::from(array.to_array())).collect::<Vec<_>>();
        let mut output = standard_output();
        let results = function.call_with_output(copies(), &mut output);
        // What the program has printed comes before an error too.
        let mut unsaved = results.iter().flatten().skip(self.flags.results.len());
        let shown = unsaved.try_for_each(|result| writeln!(output, "{result}")).and_then(|()| output.flush());
        let results = results.map_err(failed)?;
        shown.map_err(write_error)?;
        self.save(&results)?;
        let call = |copies| function.call_with_output(copies, &mut io::sink()).map_err(failed);
        self.flags.time.map_or(Ok(()), |count| timing::show_times(count, copies, call))
    }

    fn compile(&self, mut ir: Ir, module: Op) -> tessir_native::Result<Function> {
        let flags = &self.flags.compiling;
        let backend = match self.flags.backend {
            Backend::Clang => tessir_native::Backend::Clang(flags.clang.find()?),
            _ => tessir_native::Backend::Cranelift,
        };
        let engine = Engine::new().with_backend(backend).with_threads(flags.threads).with_fast_math(flags.fast_math);
        export_only(&mut ir, module, &self.flags.entry);
        #[expect(unsafe_code, reason = "the user has asked to run the program as machine code, and so trusts it")]
        let program = unsafe { engine.compile(ir, module) }?;
        program.function(&self.flags.entry)
    }

    fn failed(&self, error: tessir_native::Error) -> Error {
        match error {
            tessir_native::Error::Refused(diagnostic) => self.refuse(&[diagnostic]),
            tessir_native::Error::Output(cause) => write_error(cause),
            other => other.into(),
        }
    }
}

/// Makes every function but `entry` private, so that only what it needs is compiled.
fn export_only(ir: &mut Ir, module: Op, entry: &str) {
    let private = ir.string_attr("private");
    let functions: Vec<Func> = module.regions(ir)[0].ops(ir).filter_map(|op| Func::cast(ir, op)).collect();
    for function in functions {
        let is_exported = function.sym_name(ir) == entry && function.entry(ir).is_some();
        ir.set_attr(function, "sym_visibility", (!is_exported).then_some(private));
    }
}
