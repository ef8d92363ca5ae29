//! The flags for machine code, and the steps that it adds before and after the passes.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use tessir_dialects::func::Func;
use tessir_ir_core::pass::{PassDef, option_from_text};
use tessir_ir_core::{Attr, Diagnostic, Ir, Op, Result, Visibility};
use tessir_native::{Artifact, ArtifactKind, Clang};
use tessir_transforms::target::TargetName;

use super::flags::Flags;
use crate::error::Error;
use crate::input::is_standard_stream;

#[derive(Args)]
#[command(next_help_heading = "Machine code")]
pub(crate) struct MachineFlags {
    /// The processor to compile for: host, x86-64-v2, x86-64-v3, x86-64-v4 or aarch64 [default: the pipeline's
    /// target, or else host]
    #[arg(long, value_name = "NAME", value_parser = option_from_text::<TargetName>)]
    target: Option<TargetName>,
    /// The clang to run [default: $TESSIR_CLANG, or else one on the PATH]
    #[arg(long, value_name = "PROGRAM", value_hint = ValueHint::ExecutablePath)]
    clang: Option<PathBuf>,
}

impl MachineFlags {
    pub(crate) fn clang(&self) -> tessir_native::Result<Clang> {
        self.clang.as_ref().map_or_else(Clang::find, Clang::at)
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

    /// The options of `pass`, with the default target if it takes one and they name none.
    pub(super) fn complete(&mut self, pass: Option<&PassDef>, options: &str) -> String {
        let mut words = options.split([' ', '{', '}']);
        let takes_target = pass.is_some_and(|pass| pass.options().iter().any(|option| option.name() == "target"));
        match words.find_map(|word| word.strip_prefix("target=")) {
            Some(name) => self.named = option_from_text(name).ok(),
            None if takes_target && !options.starts_with('{') => return format!("target={} {options}", self.default),
            None => {}
        }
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
        Ok(Some(Self { clang: flags.machine.clang()?, target, kind }))
    }

    pub(super) fn compile(&self, ir: &mut Ir, module: Op) -> Result<Artifact> {
        let location = module.location(ir);
        self.clang.compile(ir, module, self.target, self.kind).map_err(|error| match error {
            tessir_native::Error::Refused(diagnostic) => diagnostic,
            other => Diagnostic::error(location, other.to_string()),
        })
    }
}

/// Asks for a C interface to each public function.
pub(super) fn request_c_wrappers(ir: &mut Ir, module: Op) {
    let functions: Vec<Func> = module.regions(ir)[0].ops(ir).filter_map(|op| Func::cast(ir, op)).collect();
    for function in functions {
        if function.visibility(ir) == Visibility::Public && function.entry(ir).is_some() {
            ir.set_attr(function, "llvm.emit_c_interface", Attr::UNIT);
        }
    }
}
