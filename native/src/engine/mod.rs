//! Compiles a module or loads a library, and calls its functions.

mod allocations;
mod argument;
mod call;
mod descriptor;
mod hooks;
mod host;
mod library;
#[cfg(feature = "ndarray")]
mod ndarray;
mod overlap;
mod parallel;
mod program;
mod recovery;

use std::num::NonZeroU16;
use std::path::Path;
use std::sync::Arc;

pub use argument::{Access, Argument};
pub use host::HostError;
pub use program::{Function, Program};
use tessir_analysis::array::Array;
use tessir_ir_core::pass::{Log, Pipeline, STACK_SIZE};
use tessir_ir_core::{Context, Ir, Op, ParseOptions, ReadError, Source};
use tessir_transforms::lower::core::{Support, lower_to_core};
use tessir_transforms::pipeline::TensorToCfgPipeline;
use tessir_transforms::target::TargetName;

use self::host::HostFunctions;
use self::program::Code;
use crate::cranelift::{self, Image};
use crate::interface::Manifest;
use crate::{ArtifactKind, Clang, Error, Exports, Result, phase};

/// What makes the machine code.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Backend {
    /// Compiles quickly, in this process, and needs nothing installed.
    #[default]
    Cranelift,
    /// Gives the fastest code.
    Clang(Clang),
}

impl Backend {
    /// clang if this system has one that can be used, and else Cranelift.
    ///
    /// # Errors
    /// If `TESSIR_CLANG` names a clang that cannot be used.
    pub fn fastest() -> Result<Self> {
        match Clang::find() {
            Ok(clang) if cfg!(target_os = "linux") => Ok(Self::Clang(clang)),
            Err(error) if Clang::named().is_some() => Err(error),
            _ => Ok(Self::Cranelift),
        }
    }
}

/// The settings with which modules are compiled for this process.
///
/// ```
/// use tessir_native::Engine;
///
/// let text = "func.func @twice(%x: f32) -> f32 {
///     %sum = arith.addf %x, %x : f32
///     return %sum : f32
/// }";
/// // SAFETY: the program touches no memory.
/// let program = unsafe { Engine::new().compile_text("twice.mlir", text) }?;
/// let results = program.function("twice")?.call([21.0_f32.into()])?;
/// assert_eq!(results[0].to_scalar::<f32>()?, 42.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Engine {
    backend: Backend,
    pipeline: TensorToCfgPipeline,
    host_functions: HostFunctions,
}

impl Engine {
    /// An engine on Cranelift, whose code runs on one thread and rounds as the program says.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses the back end.
    #[must_use]
    pub fn with_backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// Lets this many threads share the work of a large op. No result depends on their number.
    #[must_use]
    pub fn with_threads(mut self, threads: NonZeroU16) -> Self {
        self.pipeline.threads = threads.get();
        self
    }

    /// Whether floating-point results may differ in their last bits, for speed.
    #[must_use]
    pub fn with_fast_math(mut self, fast_math: bool) -> Self {
        self.pipeline.fast_math = fast_math;
        self
    }

    /// Supplies the function that modules declare as `@name`. It may be called from several threads at once.
    ///
    /// An error that it returns ends the call of the compiled function with [`Error::Host`], and a panic passes on
    /// to the caller.
    #[must_use]
    pub fn with_host_function(
        mut self,
        name: impl Into<String>,
        function: impl Fn(&mut [Argument]) -> Result<Vec<Array>, HostError> + Send + Sync + 'static,
    ) -> Self {
        self.host_functions.0.insert(name.into(), Arc::new(function));
        self
    }

    /// Runs the pipeline on `module`, which may be at any level, and compiles it.
    ///
    /// The context of `ir` must have the registry of [`tessir_transforms::registry`], or one that adds to it.
    ///
    /// # Errors
    /// If the module is invalid or has an op that cannot be compiled, or if the back end fails.
    ///
    /// # Safety
    /// Compiled code is trusted like any native code. Calls check the types and sizes of their arguments. Beyond that,
    /// the module must have no undefined behaviour, such as an access out of bounds, in any call that is made. Nor may
    /// calls on several threads race for its globals.
    pub unsafe fn compile(&self, mut ir: Ir, module: impl Into<Op>) -> Result<Program> {
        let module = module.into();
        // SAFETY: the caller vouches for the module.
        on_deep_stack(move || unsafe { self.compile_here(&mut ir, module) })
    }

    /// Parses MLIR text and compiles it. Errors point into the text, and call it `file_name`.
    ///
    /// # Errors
    /// As for [`compile`](Self::compile), except that a refusal is an [`Error::Source`].
    ///
    /// # Safety
    /// As for [`compile`](Self::compile).
    pub unsafe fn compile_text(&self, file_name: &str, text: &str) -> Result<Program> {
        // SAFETY: the caller vouches for the module.
        unsafe { self.compile_source(Source::read(file_name, text.as_bytes())) }
    }

    /// As [`compile_text`](Self::compile_text), for the contents of a file of MLIR bytecode or text.
    ///
    /// # Errors
    /// As for [`compile_text`](Self::compile_text).
    ///
    /// # Safety
    /// As for [`compile`](Self::compile).
    pub unsafe fn compile_bytes(
        &self,
        file_name: &str,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Program> {
        // SAFETY: the caller vouches for the module.
        unsafe { self.compile_source(Source::from_bytes(file_name, bytes)) }
    }

    /// # Safety
    /// As for [`compile`](Self::compile).
    unsafe fn compile_source(&self, source: Result<Source, ReadError>) -> Result<Program> {
        let source = source.map_err(|cause| Error::Source(cause.to_string()))?;
        on_deep_stack(|| {
            let mut ir = Ir::new(&Context::new(tessir_transforms::registry()));
            let module = phase("parse", || ir.parse_source(&source, &ParseOptions::default()));
            // SAFETY: the caller vouches for the module.
            let compiled = module.map_err(Error::from).and_then(|module| unsafe { self.compile_here(&mut ir, module) });
            compiled.map_err(|error| match error {
                Error::Refused(diagnostic) => Error::Source(source.render(&ir, &diagnostic).trim_end().into()),
                other => other,
            })
        })
    }

    /// Loads a library that `tessir-opt --emit=shared-library` wrote. Of the settings, only host functions count.
    ///
    /// # Errors
    /// If the file is no such library, has a format that this version does not read, or is for another processor.
    ///
    /// # Safety
    /// The library is trusted, as a module is by [`compile`](Self::compile).
    pub unsafe fn load(&self, path: impl AsRef<Path>) -> Result<Program> {
        let path = path.as_ref();
        let manifest = Manifest::read(path).map_err(|cause| Error::Load { path: path.into(), cause })?;
        // A program frees the buffers that its globals keep, so it cannot share those globals.
        let open = if manifest.keeps_buffers { library::open_copy } else { library::open };
        // SAFETY: the caller vouches for the library, and so for its manifest.
        unsafe { Program::new(Code::Library(open(path)?), &manifest, &self.host_functions) }
    }

    /// # Safety
    /// As for [`compile`](Self::compile).
    unsafe fn compile_here(&self, ir: &mut Ir, module: Op) -> Result<Program> {
        let (target, support) = match self.backend {
            Backend::Cranelift => (TargetName::Cranelift, &cranelift::SUPPORT),
            Backend::Clang(_) => (TargetName::Host, &Support::LLVM),
        };
        ir.verify_if_changed(module)?;
        self.host_functions.claim_declarations(ir, module)?;
        let exports = Exports::request(ir, module);
        let mut passes = self.pipeline.clone();
        passes.target = target;
        Pipeline::new().add(passes).run(ir, module, &mut Log::default())?;

        let manifest = exports.describe(ir, module, target);
        lower_to_core(ir, module, support)?;
        let code = match &self.backend {
            Backend::Cranelift => Code::Image(Image::compile(ir, module)?.into()),
            Backend::Clang(clang) => {
                let library = clang.compile_core(ir, module, &manifest, target, ArtifactKind::SharedLibrary)?;
                // SAFETY: the caller vouches for the module.
                Code::Library(unsafe { library::open(library.path()) }?)
            }
        };
        // SAFETY: the manifest describes this very code.
        unsafe { Program::new(code, &manifest, &self.host_functions) }
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine")
            .field("backend", &self.backend)
            .field("pipeline", &self.pipeline)
            .finish_non_exhaustive()
    }
}

/// Passes recurse on the nesting of regions, more deeply than the stack of a host's thread may allow.
fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
        thread.map_err(Error::Thread)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
