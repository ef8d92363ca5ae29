//! Gives the accounts of the passes' work that the flags ask for.

use tessir_ir_core::Context;
use tessir_ir_core::pass::Log;

use super::flags::Flags;
use super::{graphs, report, statistics};
use crate::diagnostics::show;
use crate::error::Error;
use crate::output;
use crate::trace::Clock;

pub(super) fn give(flags: &Flags, cx: &Context, input_name: &str, log: &Log, clock: &Clock) -> Result<(), Error> {
    let Flags { input, accounts: flags, .. } = flags;
    if flags.mlir_pass_statistics {
        show_table("Pass statistics report", &statistics::table(log));
    }
    if flags.mlir_timing {
        show_table("Execution time report", &clock.table());
    }
    if let Some(folder) = &flags.graphs {
        graphs::write(folder, input, cx, log)?;
    }
    let Some(path) = &flags.report else { return Ok(()) };
    let json = report::to_json(cx, input_name, log, clock.times());
    output::write(path, &[&json.map_err(|cause| Error::Write { path: path.clone(), cause: cause.into() })?, "\n"])
}

fn show_table(title: &str, rows: &str) {
    let rule = format!("==={}===", "-".repeat(73));
    show(format_args!("{rule}\n{:25}... {title} ...\n{rule}\n{rows}\n", ""));
}
