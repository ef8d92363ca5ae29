//! The flags for machine code, and the steps that it adds before and after the passes.

use std::io::IsTerminal;

use clap::Args;
use regex_lite::{Captures, Regex};
use tessir_ir_core::pass::{Declared, PassDef, option_from_text};
use tessir_ir_core::{Diagnostic, Ir, Op, Result};
use tessir_native::{Artifact, ArtifactKind, Clang, Exports};
use tessir_transforms::pipeline::TensorToCfgPipeline;
use tessir_transforms::target::TargetName;

use super::emit::Format;
use super::flags::Flags;
use crate::error::Error;
use crate::input::is_standard_stream;
use crate::run::ClangFlag;

#[derive(Args)]
#[command(next_help_heading = "Machine code")]
pub(crate) struct MachineFlags {
    /// The processor to compile for: host, x86-64-v2, x86-64-v3, x86-64-v4 or aarch64 [default: the pipeline's
    /// target, or else host]
    #[arg(long, value_name = "NAME", value_parser = option_from_text::<TargetName>)]
    target: Option<TargetName>,
    /// Record the place of each op in LLVM IR and machine code, for debuggers and profilers
    #[arg(short = 'g', long)]
    pub(super) source_lines: bool,
    #[command(flatten)]
    clang: ClangFlag,
}

impl MachineFlags {
    pub(super) fn require_code_for_lines(&self, format: Format) -> Result<(), Error> {
        if self.source_lines && format != Format::LlvmIr && format.artifact_kind().is_none() {
            return Err(Error::Usage(
                "--source-lines needs --emit=llvm-ir, object or shared-library; MLIR text has --mlir-print-debuginfo",
            ));
        }
        Ok(())
    }
}

/// The target of passes that name none, and the last that one has named.
pub(super) struct Targets {
    default: TargetName,
    named: Option<TargetName>,
}

impl Targets {
    /// Text is the same on every machine, unless `--target` says otherwise.
    pub(super) fn new(flags: &Flags) -> Self {
        let usual = if flags.emit.artifact_kind().is_some() { TargetName::Host } else { TargetName::default() };
        Self { default: flags.machine.target.unwrap_or(usual), named: None }
    }

    /// The options of `pass`, or without one the text of a pipeline, with the default target wherever one is missing.
    pub(super) fn complete(&mut self, pass: Option<&PassDef>, text: &str) -> String {
        let flag = TensorToCfgPipeline::DEF.flag();
        match pass {
            Some(pass) if pass.flag() == flag => self.complete_options(text.trim_matches(['{', '}'])),
            Some(_) => text.into(),
            None => {
                let mention = Regex::new(&format!(r"{flag}(?:\s*\{{([^{{}}]*)\}})?")).expect("the pattern is valid");
                let completed = |mention: &Captures| {
                    format!(
                        "{flag}{{{}}}",
                        self.complete_options(mention.get(1).map_or("", |options| options.as_str()))
                    )
                };
                mention.replace_all(text, completed).into()
            }
        }
    }

    fn complete_options(&mut self, options: &str) -> String {
        let Some(name) = options.split_whitespace().find_map(|option| option.strip_prefix("target=")) else {
            return format!("target={} {options}", self.default);
        };
        self.named = option_from_text(name.trim_matches(['"', '\''])).ok();
        options.into()
    }
}

/// Makes the machine code that the flags ask for.
pub(super) struct Backend {
    clang: Clang,
    target: TargetName,
    kind: ArtifactKind,
}

impl Backend {
    /// `None` if the flags ask for text. Whatever stands in the way is told now, and not after a long pipeline.
    pub(super) fn new(flags: &Flags, targets: &Targets) -> Result<Option<Self>, Error> {
        let Some(kind) = flags.emit.artifact_kind() else { return Ok(None) };
        if flags.split_input_file.is_some() {
            return Err(Error::Usage("--split-input-file gives several programs, and machine code holds one"));
        }
        if is_standard_stream(&flags.output) && std::io::stdout().is_terminal() {
            return Err(Error::Usage("machine code is not written to a terminal; name a file with -o"));
        }
        let target = flags.machine.target.or(targets.named).unwrap_or(targets.default);
        Ok(Some(Self { clang: flags.machine.clang.find()?, target, kind }))
    }

    pub(super) fn compile(&self, ir: &mut Ir, module: Op, exports: &Exports) -> Result<Artifact> {
        let location = module.location(ir);
        self.clang.compile(ir, module, exports, self.target, self.kind).map_err(|error| match error {
            tessir_native::Error::Refused(diagnostic) => diagnostic,
            other => Diagnostic::error(location, other.to_string()),
        })
    }
}
