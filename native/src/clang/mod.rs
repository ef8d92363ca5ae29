//! The back end that gives the fastest code: LLVM IR text, compiled by the user's clang.

mod search;
mod sections;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use tessir_ir_core::{Ir, Op};
use tessir_transforms::llvm::{Weights, write_llvm_ir};
use tessir_transforms::lower::core::{Support, lower_to_core};
use tessir_transforms::target::TargetName;

use self::sections::Sections;
use crate::interface::Manifest;
use crate::{Error, Exports, Result, phase};

/// A clang that is new enough.
///
/// ```no_run
/// use tessir_native::{Backend, Clang, Engine};
///
/// let engine = Engine::new().with_backend(Backend::Clang(Clang::find()?));
/// # Ok::<(), tessir_native::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Clang {
    program: PathBuf,
}

/// What [`Clang::compile`] makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArtifactKind {
    /// An ELF object file of position-independent code.
    Object,
    /// An ELF shared library, which needs only libc, libm and the system's threads.
    SharedLibrary,
}

/// A file of machine code. It is deleted when this is dropped.
#[derive(Debug)]
pub struct Artifact {
    path: PathBuf,
    _folder: TempDir,
}

impl Artifact {
    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Clang {
    /// Compiles a module that has no tensors or linalg ops left. The module is used up.
    ///
    /// # Errors
    /// At the first op that cannot become machine code, or if clang fails.
    pub fn compile(
        &self,
        ir: &mut Ir,
        module: Op,
        exports: &Exports,
        target: TargetName,
        kind: ArtifactKind,
    ) -> Result<Artifact> {
        let manifest = exports.describe(ir, module, target);
        lower_to_core(ir, module, &Support::LLVM)?;
        self.compile_core(ir, module, &manifest, target, kind)
    }

    pub(crate) fn compile_core(
        &self,
        ir: &Ir,
        module: Op,
        manifest: &Manifest,
        target: TargetName,
        kind: ArtifactKind,
    ) -> Result<Artifact> {
        let folder = tempfile::Builder::new().prefix("tessir").tempdir()?;
        let source = folder.path().join("module.ll");
        let object = folder.path().join("module.o");
        let sections = Sections::new(ir, module, manifest, target);

        let mut text = BufWriter::new(File::create(&source)?);
        // The module comes first, as LLVM reads its target only at the start of the text.
        write_llvm_ir(ir, module, Weights::Declared, &mut text)?;
        sections.reserve(&mut text)?;
        text.flush()?;
        phase("clang", || self.run(self.compiler(target, &sections).arg(&source).arg("-o").arg(&object)))?;
        phase("weights", || sections.fill(&object))?;
        if kind == ArtifactKind::Object {
            return Ok(Artifact { path: object, _folder: folder });
        }

        let library = folder.path().join("module.so");
        phase("link", || self.run(self.linker(target).arg(&object).args(["-lm", "-o"]).arg(&library)))?;
        Ok(Artifact { path: library, _folder: folder })
    }

    fn compiler(&self, target: TargetName, sections: &Sections) -> Command {
        let mut command = self.command(target);
        command.args(["-c", "-O2", "-fPIC", "-ffp-contract=off", "-w"]);
        match target {
            TargetName::Host | TargetName::Cranelift if cfg!(target_arch = "aarch64") => command.arg("-mcpu=native"),
            TargetName::Host | TargetName::Cranelift => command.arg("-march=native"),
            TargetName::Aarch64 => command.arg("-march=armv8-a"),
            level => command.arg(format!("-march={level}")),
        };
        if sections.are_far() {
            command.args(["-mcmodel=medium", "-mlarge-data-threshold=0"]);
        }
        command
    }

    fn linker(&self, target: TargetName) -> Command {
        let mut command = self.command(target);
        // A call of the module's own `@div` must not be bound to libc's.
        command.args(["-shared", "-pthread", "-Wl,-Bsymbolic-functions"]);
        command
    }

    fn command(&self, target: TargetName) -> Command {
        let mut command = Command::new(&self.program);
        let architecture = architecture(target);
        if architecture != std::env::consts::ARCH {
            command.arg(format!("--target={architecture}-linux-gnu"));
        }
        command
    }

    fn run(&self, command: &mut Command) -> Result {
        let program = self.program.clone();
        let output = match command.output() {
            Ok(outcome) if outcome.status.success() => return Ok(()),
            Ok(outcome) => format!("{}({})", String::from_utf8_lossy(&outcome.stderr), outcome.status),
            Err(cause) => cause.to_string(),
        };
        Err(Error::ClangFailed { program, output })
    }
}

/// The first part of the target's triple.
pub(crate) fn architecture(target: TargetName) -> &'static str {
    match target {
        TargetName::Host | TargetName::Cranelift => std::env::consts::ARCH,
        TargetName::Aarch64 => "aarch64",
        _ => "x86_64",
    }
}
