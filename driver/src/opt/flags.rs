//! The command line of an opt tool.

use std::fmt::Write;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, ValueEnum, ValueHint};
use clap_complete::Shell;
use regex_lite::Regex;
use tessir_ir_core::PrintOptions;
use tessir_ir_core::pass::{PassDef, Pipeline, Scope, Topic};

use super::emit::Format;
use super::machine::{MachineFlags, Targets};
use crate::error::Error;
use crate::output::{require_apart, require_not_input};
use crate::run::LimitFlags;
use crate::semantics::DEFAULT_STEPS;

pub(super) const SPLIT_MARKER: &str = "// -----";
const PASS_PIPELINE: &str = "pass-pipeline";

#[derive(Args)]
pub(super) struct Flags {
    /// The MLIR text or bytecode to read, or - for standard input
    #[arg(default_value = "-", value_hint = ValueHint::FilePath)]
    pub(super) input: PathBuf,
    /// Where to write the result, or - for standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    pub(super) output: PathBuf,
    /// What to write
    #[arg(long, value_name = "FORMAT", default_value = "mlir", default_value_if("emit_bytecode", "true", "bytecode"))]
    pub(super) emit: Format,
    /// The same as --emit=bytecode
    #[arg(long, conflicts_with = "emit")]
    emit_bytecode: bool,
    /// Let the ops, types and attributes of unknown dialects pass through
    #[arg(long)]
    pub(super) allow_unregistered_dialect: bool,
    /// Treat the parts between marker lines as separate programs
    #[arg(long, value_name = "MARKER", num_args = 0..=1, require_equals = true, default_missing_value = SPLIT_MARKER)]
    pub(super) split_input_file: Option<String>,
    /// Use just one thread
    #[arg(long)]
    pub(super) mlir_disable_threading: bool,
    /// List the known dialects
    #[arg(long)]
    pub(super) show_dialects: bool,
    /// List the passes
    #[arg(long)]
    pub(super) list_passes: bool,
    /// Write a completion script for a shell
    #[arg(long, value_name = "SHELL")]
    pub(super) completions: Option<Shell>,
    #[command(flatten)]
    pub(super) machine: MachineFlags,
    #[command(flatten)]
    pub(super) checks: CheckFlags,
    #[command(flatten)]
    pub(super) limits: LimitFlags,
    #[command(flatten)]
    pub(super) printing: PrintFlags,
    #[command(flatten)]
    pub(super) dumps: DumpFlags,
    #[command(flatten)]
    pub(super) accounts: AccountFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Checking")]
pub(super) struct CheckFlags {
    /// Verify the IR after each pass, not only before the first and after the last
    #[arg(long)]
    pub(super) verify_each: bool,
    /// Run each public function on seeded inputs before and after each pass, and fail if a pass changes a result
    #[arg(long)]
    pub(super) verify_semantics: bool,
    /// Match diagnostics against the input's expected-error comments and the like; only-expected lets others through
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    pub(super) verify_diagnostics: Option<Strictness>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Strictness {
    All,
    OnlyExpected,
}

#[derive(Args)]
#[command(next_help_heading = "Printing")]
pub(super) struct PrintFlags {
    /// Print every op in generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print locations
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print attributes in place rather than through aliases
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Leave out constants that have more elements than this
    #[arg(long, value_name = "COUNT")]
    mlir_elide_elementsattrs_if_larger: Option<u64>,
    /// Leave out resources whose text has more characters than this
    #[arg(long, value_name = "COUNT")]
    mlir_elide_resource_strings_if_larger: Option<u64>,
}

#[derive(Args)]
#[command(next_help_heading = "IR between passes, on standard error")]
pub(super) struct DumpFlags {
    /// Print the module before these passes
    #[arg(long = "mlir-print-ir-before", value_name = "PASSES", value_delimiter = ',')]
    pub(super) before: Vec<String>,
    /// Print the module after these passes
    #[arg(long = "mlir-print-ir-after", value_name = "PASSES", value_delimiter = ',')]
    pub(super) after: Vec<String>,
    /// Print the module before each pass
    #[arg(long = "mlir-print-ir-before-all")]
    pub(super) before_all: bool,
    /// Print the module after each pass
    #[arg(long = "mlir-print-ir-after-all")]
    pub(super) after_all: bool,
    /// Print the module after a pass only if the pass has changed it; alone, after each such pass
    #[arg(long = "mlir-print-ir-after-change")]
    pub(super) after_change: bool,
    /// Print the module after a pass only if the pass has failed
    #[arg(long = "mlir-print-ir-after-failure")]
    pub(super) after_failure: bool,
    /// Print the whole module, not only a function. Every dump does so, with or without this flag
    #[arg(long = "mlir-print-ir-module-scope")]
    module_scope: bool,
    /// Print the passes that are about to run, as --pass-pipeline takes them
    #[arg(long)]
    pub(super) dump_pass_pipeline: bool,
}

#[derive(Args)]
#[command(next_help_heading = "What the passes did")]
pub(super) struct AccountFlags {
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
    pub(super) mlir_pass_statistics: bool,
    /// Write the analyses, decisions, counters and times as JSON
    #[arg(long, value_name = "FILE")]
    pub(super) report: Option<PathBuf>,
    /// Write the graphs that passes work on, such as fusion's dependences, as DOT files
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    pub(super) graphs: Option<PathBuf>,
}

/// The passes in the order of their flags.
pub(super) fn pipeline(
    matches: &ArgMatches,
    known: &[&'static PassDef],
    targets: &mut Targets,
) -> Result<Pipeline, Error> {
    let occurrences =
        |id| matches.indices_of(id).into_iter().flatten().zip(matches.get_many::<String>(id).into_iter().flatten());
    let mut requests: Vec<_> = occurrences(PASS_PIPELINE).map(|(position, text)| (position, None, text)).collect();
    for &pass in known {
        requests.extend(occurrences(pass.flag()).map(|(position, options)| (position, Some(pass), options)));
    }
    requests.sort_by_key(|&(position, ..)| position);

    let mut pipeline = Pipeline::new();
    for (_, pass, text) in requests {
        let text = &targets.complete(pass, text);
        match pass {
            Some(pass) => pipeline.add_with_options(pass, text)?,
            None => pipeline.add_text(text, known)?,
        };
    }
    Ok(pipeline)
}

impl Flags {
    /// Only the program itself may take the place of the input, and nothing that of another result.
    pub(super) fn require_separate_files(&self) -> Result<(), Error> {
        if self.emit != Format::Mlir {
            require_not_input("-o", &self.output, &self.input)?;
        }
        let Some(report) = &self.accounts.report else { return Ok(()) };
        require_not_input("--report", report, &self.input)?;
        require_apart("--report", report, &self.output, "also the file of -o")
    }
}

impl PrintFlags {
    pub(super) fn options(&self) -> PrintOptions {
        let mut options = PrintOptions::default();
        options.generic = self.mlir_print_op_generic;
        options.debug_info = self.mlir_print_debuginfo;
        options.local_scope = self.mlir_print_local_scope;
        options.elide_resources_larger_than = self.mlir_elide_resource_strings_if_larger;
        options.elide_larger_than = self.mlir_elide_elementsattrs_if_larger;
        options
    }
}

impl DumpFlags {
    pub(super) fn are_wanted(&self) -> bool {
        self.before_all
            || self.after_all
            || self.after_change
            || self.after_failure
            || !self.before.is_empty()
            || !self.after.is_empty()
    }

    pub(super) fn are_wanted_before(&self, pass: &PassDef) -> bool {
        self.before_all || self.before.iter().any(|flag| flag == pass.flag())
    }

    pub(super) fn are_wanted_after(&self, pass: &PassDef) -> bool {
        !self.after_failure && self.selects(pass)
    }

    pub(super) fn are_wanted_after_failure(&self, pass: &PassDef) -> bool {
        self.selects(pass)
    }

    /// A flag that narrows the dumps after passes stands for all passes, unless some are named.
    fn selects(&self, pass: &PassDef) -> bool {
        self.after_all
            || ((self.after_change || self.after_failure) && self.after.is_empty())
            || self.after.iter().any(|flag| flag == pass.flag())
    }
}

impl AccountFlags {
    /// What passes need to tell.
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
        let speakers: Vec<_> = passes.filter(|pass| pass.scope() != Scope::Pipeline).map(PassDef::flag).collect();
        let filters = [
            ("remarks-filter", &self.remarks_filter),
            ("remarks-filter-passed", &self.remarks_filter_passed),
            ("remarks-filter-missed", &self.remarks_filter_missed),
        ];
        for (flag, filter) in filters {
            if let Some(filter) = filter
                && !speakers.iter().any(|pass| filter.is_match(pass))
            {
                return Err(Error::IdleFilter { flag, pattern: filter.as_str().into() });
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

/// The flags above, and one for each pass.
pub(super) fn command(name: &'static str, version: &'static str, passes: &[&'static PassDef]) -> Command {
    let pipeline = Arg::new(PASS_PIPELINE)
        .long(PASS_PIPELINE)
        .short('p')
        .value_name("PIPELINE")
        .action(ArgAction::Append)
        .help("Run a pipeline such as 'builtin.module(inline,func.func(cse))'");
    Flags::augment_args(Command::new(name))
        .version(version)
        .about("Reads MLIR text, runs passes on it and prints it")
        .args_override_self(true)
        .mut_args(accept_truth_value)
        .mut_arg("max_steps", |flag| flag.default_value(DEFAULT_STEPS))
        .disable_help_flag(true)
        .arg(
            Arg::new("help").short('h').long("help").help("Print help").action(ArgAction::HelpShort).help_heading(None),
        )
        .next_help_heading("Passes, which run in the order given")
        .arg(pipeline)
        .args(passes.iter().map(|pass| pass_flag(pass)))
}

/// LLVM's switches also take a value, as in `--verify-each=false`.
fn accept_truth_value(flag: Arg) -> Arg {
    if !matches!(flag.get_action(), ArgAction::SetTrue) {
        return flag;
    }
    let flag = flag.num_args(0..=1).require_equals(true).value_name("BOOL").hide_possible_values(true);
    flag.hide_default_value(true).value_parser(BoolishValueParser::new())
}

fn pass_flag(pass: &PassDef) -> Arg {
    let mut help = pass.summary();
    for option in pass.options() {
        _ = write!(help, "\n  {}={}\n      {}", option.name(), option.default_text(), option.summary());
    }
    let flag = Arg::new(pass.flag()).long(pass.flag()).help(help).action(ArgAction::Append);
    flag.value_name("OPTIONS").num_args(0..=1).require_equals(true).default_missing_value("")
}
