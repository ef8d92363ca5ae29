//! Machine code that is ready to be called.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Arc;

use hashbrown::HashMap;
use libloading::Library;
use tessir_ir_core::Context;
use tessir_transforms::lower::core::HOOKS;

use super::allocations::LiveBlocks;
use super::hooks;
use super::host::{Host, HostFunctions};
use super::parallel::Pool;
use super::recovery::Recovery;
use crate::cranelift::Image;
use crate::interface::{Entry, Manifest, Signature};
use crate::{Error, Result};

/// An entry, which takes the address of each argument and then of each result.
pub(super) type Packed = unsafe extern "C" fn(slots: *const *mut c_void);

/// The machine code of a module. It is unloaded when the program, its clones and its functions are all dropped.
///
/// ```
/// let text = "func.func @start() { return }  func.func private @helper() { return }";
/// // SAFETY: the program does nothing.
/// let program = unsafe { tessir_native::Engine::new().compile_text("start.mlir", text) }?;
/// assert!(program.function_names().eq(["start"]));
/// assert!(program.function("helper").is_err());
/// # Ok::<(), tessir_native::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Program {
    /// Each public function, or the reason why it cannot be called.
    functions: Arc<BTreeMap<String, Result<Function, String>>>,
}

/// A public function of a [`Program`]. It keeps the code loaded, and any number of threads may call it at once.
///
/// ```
/// let text = r#"func.func @check(%holds: i1) {
///     cf.assert %holds, "it does not hold"
///     return
/// }"#;
/// // SAFETY: the program touches no memory.
/// let check = unsafe { tessir_native::Engine::new().compile_text("check.mlir", text) }?.function("check")?;
/// assert_eq!(check.signature().to_string(), "(i1) -> ()");
/// assert_eq!(check.call([false.into()]).unwrap_err().to_string(), "'check' failed: it does not hold");
/// assert!(check.call([true.into()])?.is_empty());
/// # Ok::<(), tessir_native::Error>(())
/// ```
#[derive(Clone)]
pub struct Function {
    pub(super) loaded: Arc<Loaded>,
    pub(super) entry: Packed,
    name: Arc<str>,
    signature: Arc<Signature>,
}

/// What the calls of one program share.
pub(super) struct Loaded {
    pub(super) hosts: HashMap<String, Host>,
    pub(super) pool: Pool,
    /// What all calls have allocated, if the module has a global that can keep a buffer beyond a call.
    pub(super) kept: Option<LiveBlocks>,
    pub(super) recovery: Recovery,
    code: Code,
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if let Some(kept) = &self.kept {
            // SAFETY: the blocks came from the hook, and the globals that point to them belong to this program alone.
            unsafe { kept.free_all() };
        }
    }
}

pub(super) enum Code {
    Image(Box<Image>),
    Library(Library),
}

impl Code {
    /// The entry of the function of this name.
    fn entry(&self, name: &str) -> Option<Packed> {
        let address = self.address_of(&format!("_tessir_packed_{name}"))?;
        // SAFETY: a symbol of this name is an entry.
        Some(unsafe { std::mem::transmute::<usize, Packed>(address) })
    }

    fn address_of(&self, name: &str) -> Option<usize> {
        match self {
            Self::Image(image) => image.address_of(name),
            // SAFETY: only the address is taken.
            Self::Library(library) => unsafe { library.get::<*const ()>(name) }.ok().map(|symbol| *symbol as usize),
        }
    }
}

impl Program {
    /// # Safety
    /// `code` must be trusted, and be what `manifest` describes. If it keeps buffers, no other program may have it.
    pub(super) unsafe fn new(code: Code, manifest: &Manifest, host_functions: &HostFunctions) -> Result<Self> {
        let cx = Context::default();
        let bind = |import: &Entry| Ok((import.name.clone(), host_functions.bind(&cx, import)?));
        let hosts = manifest.imports.iter().map(bind).collect::<Result<_>>()?;
        if let Some(address) = code.address_of(HOOKS) {
            // SAFETY: it is the module's own global.
            unsafe { hooks::install(address) };
        }
        if let Code::Image(image) = &code {
            for &address in image.constructors() {
                // SAFETY: a constructor takes and gives nothing.
                unsafe { std::mem::transmute::<usize, extern "C" fn()>(address)() };
            }
        }
        let kept = manifest.keeps_buffers.then(LiveBlocks::default);
        let recovery = Recovery::new(manifest.recoveries.iter().filter_map(|name| code.entry(name)).collect());
        let loaded = Arc::new(Loaded { hosts, pool: Pool::default(), kept, recovery, code });
        let functions = manifest.exports.iter().map(|entry| {
            let function = Signature::of_entry(&cx, entry).and_then(|signature| {
                Ok(Function {
                    loaded: loaded.clone(),
                    entry: loaded.code.entry(&entry.name).ok_or("its entry is missing")?,
                    name: entry.name.as_str().into(),
                    signature: signature.into(),
                })
            });
            (entry.name.clone(), function)
        });
        Ok(Self { functions: Arc::new(functions.collect()) })
    }

    /// The names of the public functions, in alphabetical order.
    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(String::as_str)
    }

    /// The public function of this name.
    ///
    /// # Errors
    /// If there is none, or it takes or gives something other than numbers, tensors and memrefs of numbers.
    pub fn function(&self, name: &str) -> Result<Function> {
        match self.functions.get(name) {
            Some(Ok(function)) => Ok(function.clone()),
            Some(Err(cause)) => Err(Error::NotCallable { function: name.into(), cause: cause.clone() }),
            None => Err(Error::UnknownFunction(name.into())),
        }
    }
}

impl Function {
    /// The name, without `@`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it takes and gives.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }
}

impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Function(@{}: {})", self.name, self.signature)
    }
}
