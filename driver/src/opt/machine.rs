//! The flags for machine code, and the steps that it adds before and after the passes.

use std::io::IsTerminal;

use clap::Args;
use tessir_ir_core::pass::{PassDef, PassSpec, option_from_text};
use tessir_ir_core::{Diagnostic, Ir, Op, Result};
use tessir_native::{Artifact, ArtifactKind, Clang, Exports};
use tessir_transforms::target::TargetName;

use super::emit::Format;
use super::flags::Flags;
use crate::error::Error;
use crate::flags::ClangFlag;
use crate::input::is_standard_stream;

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
    /// Refuses the flags that would have no effect on this format.
    pub(super) fn require_effect_on(&self, format: Format) -> Result<(), Error> {
        if format.artifact_kind().is_some() {
            return Ok(());
        }
        if self.source_lines && format != Format::LlvmIr {
            return Err(Error::Usage(
                "--source-lines needs --emit=llvm-ir, object or shared-library; MLIR text has --mlir-print-debuginfo",
            ));
        }
        if self.clang.is_given() {
            return Err(Error::Usage("--clang needs --emit=object or shared-library"));
        }
        Ok(())
    }
}

/// The option through which a pass takes a [`TargetName`].
const TARGET_OPTION: &str = "target";

/// Gives a target to each pass that takes one and names none. Returns the target of the machine code.
pub(super) fn choose_targets(flags: &Flags, specs: &mut [PassSpec]) -> Result<TargetName, Error> {
    let makes_machine_code = flags.emit.artifact_kind().is_some();
    let chosen = flags.machine.target;
    // Text is the same on every machine, unless `--target` says otherwise.
    let default = chosen.unwrap_or(if makes_machine_code { TargetName::Host } else { TargetName::default() });
    let mut last_named = None;
    let mut is_default_used = makes_machine_code;
    for spec in specs.iter_mut().filter(|spec| takes_target(spec.def())) {
        match spec.option(TARGET_OPTION) {
            // An invalid name is reported when the pass is made.
            Some(name) => last_named = option_from_text(name).ok(),
            None => {
                spec.set_option(TARGET_OPTION, &default.to_string())?;
                is_default_used = true;
            }
        }
    }
    if chosen.is_some() && !is_default_used {
        return Err(Error::Usage(
            "--target needs --emit=object or shared-library, or a pass that is left without a target",
        ));
    }
    Ok(chosen.or(last_named).unwrap_or(default))
}

/// A downstream pass may mean something else by `target`, but then its default is no processor.
fn takes_target(pass: &PassDef) -> bool {
    let is_target_name = |text: &str| option_from_text::<TargetName>(text).is_ok();
    pass.options().iter().any(|option| option.name() == TARGET_OPTION && is_target_name(&option.default_text()))
}

/// Makes the machine code that the flags ask for.
pub(super) struct Backend {
    clang: Clang,
    target: TargetName,
    kind: ArtifactKind,
}

impl Backend {
    /// `None` if the flags ask for text. It fails now, and not after a long pipeline, if clang cannot be used.
    pub(super) fn new(flags: &Flags, target: TargetName) -> Result<Option<Self>, Error> {
        let Some(kind) = flags.emit.artifact_kind() else { return Ok(None) };
        if flags.split_input_file.is_some() {
            return Err(Error::Usage("--split-input-file gives several programs, and machine code holds one"));
        }
        if is_standard_stream(&flags.output) && std::io::stdout().is_terminal() {
            return Err(Error::Usage("machine code is not written to a terminal; name a file with -o"));
        }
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
