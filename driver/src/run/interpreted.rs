//! Runs the entry in the interpreter.

use std::io::{self, Write};

use tessir_analysis::array::Array;
use tessir_analysis::interpret::{Cause, Interpreter, Run, Statistics, Stop};
use tessir_ir_core::{Ir, Op, Type};

use super::{Invocation, standard_output, timing, write_error};
use crate::diagnostics::show;
use crate::error::Error;
use crate::flags::LIMIT_ADVICE;

impl Invocation {
    pub(super) fn interpret(&self, ir: &Ir, module: Op, arguments: &[Array]) -> Result<(), Error> {
        let entry = &self.flags.entry;
        let stopped = |stop| self.stopped(stop);
        let interpreter = Interpreter::new(ir, module).with_limits(self.flags.limits.limits());
        let (_, result_types) = interpreter.signature(entry).map_err(stopped)?;
        let arguments: Vec<_> = arguments.iter().map(Array::view).collect();

        let mut output = standard_output();
        let run = interpreter.run_with_output(entry, &arguments, &mut output);
        let shown = run.as_ref().map_or(Ok(()), |run| self.show_results(&mut output, run, result_types));
        let shown = shown.and_then(|()| output.flush());
        let run = run.map_err(stopped)?;
        shown.map_err(write_error)?;
        if self.flags.stats {
            show_statistics(run.statistics);
        }
        if self.flags.check_leaks && !run.leaks.is_empty() {
            return Err(self.refuse(&run.leaks));
        }
        if !self.flags.results.is_empty() {
            self.save(&run.result_arrays().map_err(stopped)?)?;
        }
        let call = |()| interpreter.run_with_output(entry, &arguments, &mut io::sink()).map_err(stopped);
        self.flags.time.map_or(Ok(()), |count| timing::show_times(count, || (), call))
    }

    fn show_results(&self, output: &mut impl Write, run: &Run, types: &[Type]) -> io::Result<()> {
        let mut unsaved = run.results.iter().zip(types).skip(self.flags.results.len());
        unsaved.try_for_each(|(value, &ty)| writeln!(output, "{}", value.display(&self.cx, ty)))
    }

    fn stopped(&self, stop: Stop) -> Error {
        match stop.cause() {
            Cause::Output(kind) => write_error(kind.into()),
            Cause::Limit => self.refuse(&[stop.clone().with_note(stop.diagnostic().location(), LIMIT_ADVICE).into()]),
            _ => self.refuse(&[stop.into()]),
        }
    }
}

fn show_statistics(statistics: Statistics) {
    let Statistics { steps, allocations, bytes_allocated, bytes_copied, peak_heap, .. } = statistics;
    show(format_args!(
        "steps: {steps}\nallocations: {allocations}\nbytes allocated: {bytes_allocated}\n\
         bytes copied: {bytes_copied}\npeak heap: {peak_heap}\n"
    ));
}
