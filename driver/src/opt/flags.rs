//! The command line of an opt tool.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueEnum, ValueHint};
use clap_complete::Shell;
use tessir_ir_core::PrintOptions;
use tessir_ir_core::pass::PassDef;

use super::emit::Format;
use super::machine::MachineFlags;
use super::passes;
use super::records::RecordFlags;
use crate::error::Error;
use crate::flags::{LimitFlags, require_absent};
use crate::output::{require_apart, require_not_input};
use crate::semantics::DEFAULT_STEPS;

pub(super) const SPLIT_MARKER: &str = "// -----";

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
    pub(super) records: RecordFlags,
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

impl Flags {
    /// Refuses flags that contradict each other, or that would have no effect.
    pub(super) fn new(matches: &ArgMatches) -> Result<Self, Error> {
        let mut flags = Self::from_arg_matches(matches)?;
        if !flags.checks.verify_semantics {
            require_absent(matches, LimitFlags::IDS, "--verify-semantics")?;
        }
        if let Some(marker) = &mut flags.split_input_file {
            if flags.emit == Format::Bytecode {
                return Err(Error::Usage("--split-input-file gives several programs, and bytecode holds one"));
            }
            // As in MLIR, an empty marker stands for the usual one.
            if marker.is_empty() {
                *marker = SPLIT_MARKER.into();
            }
        }
        flags.machine.require_effect_on(flags.emit)?;
        flags.require_separate_files()?;
        Ok(flags)
    }

    /// Only MLIR text may replace the input, and no two outputs may be one file.
    fn require_separate_files(&self) -> Result<(), Error> {
        if self.emit != Format::Mlir {
            require_not_input("-o", &self.output, &self.input)?;
        }
        let Some(report) = &self.records.report else { return Ok(()) };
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

/// The flags above, and one for each pass.
pub(super) fn command(name: &'static str, version: &'static str, passes: &[&'static PassDef]) -> Command {
    Flags::augment_args(Command::new(name))
        .version(version)
        .about("Reads MLIR, runs passes on it and prints it")
        .args_override_self(true)
        .mut_args(accept_truth_value)
        .mut_arg("max_steps", |flag| flag.default_value(DEFAULT_STEPS))
        .disable_help_flag(true)
        .arg(
            Arg::new("help").short('h').long("help").help("Print help").action(ArgAction::HelpShort).help_heading(None),
        )
        .next_help_heading("Passes, which run in the order given")
        .args(passes::flags(passes))
}

/// LLVM's switches also take a value, as in `--verify-each=false`.
fn accept_truth_value(flag: Arg) -> Arg {
    if !matches!(flag.get_action(), ArgAction::SetTrue) {
        return flag;
    }
    let flag = flag.num_args(0..=1).require_equals(true).value_name("BOOL").hide_possible_values(true);
    flag.hide_default_value(true).value_parser(BoolishValueParser::new())
}
