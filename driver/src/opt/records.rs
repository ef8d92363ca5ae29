//! The flags that ask what the passes did: remarks, counters, times, graphs and the report.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use regex_lite::Regex;
use tessir_ir_core::Context;
use tessir_ir_core::pass::{Log, PassDef, Scope, Topic};

use super::{graphs, report, statistics};
use crate::diagnostics::show;
use crate::error::Error;
use crate::output;
use crate::trace::Clock;

#[derive(Args)]
#[command(next_help_heading = "What the passes did")]
pub(super) struct RecordFlags {
    /// Explain each optimisation, made or missed
    #[arg(long)]
    remarks: bool,
    /// Show the remarks of the passes whose flag matches
    #[arg(long, value_name = "REGEX")]
    remarks_filter: Option<Regex>,
    /// The same, for optimisations that were made
    #[arg(long, value_name = "REGEX")]
    remarks_filter_passed: Option<Regex>,
    /// The same, for optimisations that were missed
    #[arg(long, value_name = "REGEX")]
    remarks_filter_missed: Option<Regex>,
    /// Show the time of each pass
    #[arg(long)]
    pub(super) mlir_timing: bool,
    /// Show the counters of each pass
    #[arg(long)]
    mlir_pass_statistics: bool,
    /// Write the analyses, decisions, counters and times as JSON
    #[arg(long, value_name = "FILE")]
    pub(super) report: Option<PathBuf>,
    /// Write the graphs that passes work on, such as fusion's dependences, as DOT files
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    graphs: Option<PathBuf>,
}

impl RecordFlags {
    /// What the passes need to record.
    pub(super) fn topics(&self) -> impl Iterator<Item = Topic> {
        let filters = [&self.remarks_filter, &self.remarks_filter_passed, &self.remarks_filter_missed];
        let is_reporting = self.report.is_some();
        let wanted = [
            (Topic::Remarks, is_reporting || self.remarks || filters.into_iter().any(Option::is_some)),
            (Topic::Statistics, is_reporting || self.mlir_pass_statistics),
            (Topic::Report, is_reporting),
            (Topic::Graphs, self.graphs.is_some()),
        ];
        wanted.into_iter().filter_map(|(topic, is_wanted)| is_wanted.then_some(topic))
    }

    /// A filter that matches no pass would show nothing, as if there were nothing to say.
    pub(super) fn require_matching_filters(&self, passes: impl Iterator<Item = &'static PassDef>) -> Result<(), Error> {
        let pass_flags: Vec<_> = passes.filter(|pass| pass.scope() != Scope::Pipeline).map(PassDef::flag).collect();
        let filters = [
            ("remarks-filter", &self.remarks_filter),
            ("remarks-filter-passed", &self.remarks_filter_passed),
            ("remarks-filter-missed", &self.remarks_filter_missed),
        ];
        for (flag, filter) in filters {
            if let Some(filter) = filter
                && !pass_flags.iter().any(|pass| filter.is_match(pass))
            {
                return Err(Error::UnmatchedFilter { flag, pattern: filter.as_str().into() });
            }
        }
        Ok(())
    }

    pub(super) fn shows_passed(&self, pass: &str) -> bool {
        self.shows_remark(pass, self.remarks_filter_passed.as_ref())
    }

    pub(super) fn shows_missed(&self, pass: &str) -> bool {
        self.shows_remark(pass, self.remarks_filter_missed.as_ref())
    }

    fn shows_remark(&self, pass: &str, filter_of_its_kind: Option<&Regex>) -> bool {
        self.remarks || self.remarks_filter.iter().chain(filter_of_its_kind).any(|filter| filter.is_match(pass))
    }
}

/// Shows and writes what `flags` ask for, apart from the remarks, which are shown with the other diagnostics.
pub(super) fn write(
    flags: &RecordFlags,
    cx: &Context,
    input: &Path,
    input_name: &str,
    log: &Log,
    clock: &Clock,
) -> Result<(), Error> {
    if flags.mlir_pass_statistics {
        show_table("Pass statistics report", &statistics::table(log));
    }
    if flags.mlir_timing {
        show_table("Execution time report", &clock.table());
    }
    if let Some(folder) = &flags.graphs {
        graphs::write(folder, input, cx, log)?;
    }
    if let Some(path) = &flags.report {
        let json = report::to_json(cx, input_name, log, clock.times());
        let json = json.map_err(|cause| Error::Write { path: path.clone(), cause: cause.into() })?;
        output::write(path, &[&json, "\n"])?;
    }
    Ok(())
}

fn show_table(title: &str, rows: &str) {
    let rule = format!("==={}===", "-".repeat(73));
    show(format_args!("{rule}\n{:25}... {title} ...\n{rule}\n{rows}\n", ""));
}
