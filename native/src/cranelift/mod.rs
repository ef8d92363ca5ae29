//! The back end that needs nothing installed: Cranelift, in this process.
//!
//! It only translates. Whatever Cranelift lacks has been expanded on the IR before.

mod arithmetic;
mod data;
mod function;
mod imports;
mod lanes;
mod symbols;
mod types;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, ir as clif};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, ModuleReloc, default_libcall_names};
use hashbrown::HashMap;
use tessir_dialects::core::CONSTRUCTOR;
use tessir_dialects::func::Func;
use tessir_ir_core::{Ir, Op};
use tessir_transforms::lower::core::{Floats, Support, machine};

use self::data::Data;
use self::symbols::Symbols;
use crate::{Error, Result, members, phase};

/// What `lower_to_core` may leave.
pub(crate) const SUPPORT: Support = Support { floats: Floats::SingleAndDouble, is_legal: |_, _| false };

/// A thread is started for about this many ops, which take a millisecond to compile.
const OPS_PER_THREAD: usize = 500;

const SETTINGS: &[(&str, &str)] = &[
    ("opt_level", "none"),
    ("enable_verifier", "false"),
    ("unwind_info", "false"),
    // Functions take 128-bit integers, and give more results than there are registers.
    ("enable_llvm_abi_extensions", "true"),
    ("enable_multi_ret_implicit_sret", "true"),
    // A large frame must not leap over the stack's guard page.
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
];

/// The code and data of a module, in this process's memory.
pub(crate) struct Image {
    /// The lock only makes this `Sync`.
    code: Mutex<Option<JITModule>>,
    _data: Data,
    addresses: HashMap<String, usize>,
    constructors: Vec<usize>,
}

/// The machine code of a function, before it is placed in memory.
struct Compiled {
    id: FuncId,
    alignment: u64,
    bytes: Vec<u8>,
    relocations: Vec<ModuleReloc>,
}

impl Image {
    /// Compiles a module that holds only the core.
    pub(crate) fn compile(ir: &mut Ir, module: Op) -> Result<Self> {
        phase("legalize", || machine::legalize(ir, module))?;
        phase("cranelift", || Self::translate(ir, module))
    }

    fn translate(ir: &Ir, module: Op) -> Result<Self> {
        let isa = host_isa()?;
        let mut builder = JITBuilder::with_isa(isa.clone(), default_libcall_names());
        builder.symbol_lookup_fn(Box::new(|name| imports::address_of(name).map(|address| address as *const u8)));
        let mut jit = JITModule::new(builder);

        let functions: Vec<Func> = members(ir, module).filter_map(|op| Func::cast(ir, op)).collect();
        let mut defined = Vec::new();
        for &function in functions.iter().filter(|function| function.entry(ir).is_some()) {
            let id = jit.declare_anonymous_function(&clif::Signature::new(isa.default_call_conv())).map_err(failed)?;
            defined.push((function, id));
        }
        let data = Data::new(ir, module)?;
        let compiled = compile_all(ir, &*isa, &Symbols::new(ir, module, &defined, &data), &defined)?;

        let mut addresses = data.addresses().clone();
        let mut image =
            Self { code: Mutex::default(), _data: data, addresses: HashMap::new(), constructors: Vec::new() };
        // From here on, dropping the image frees the code.
        let jit = image.code.get_mut().expect("nothing has locked it").insert(jit);
        for Compiled { id, alignment, bytes, relocations } in compiled {
            jit.define_function_bytes(id, alignment, &bytes, &relocations).map_err(failed)?;
        }
        jit.finalize_definitions().map_err(failed)?;
        for (function, id) in defined {
            let address = jit.get_finalized_function(id) as usize;
            addresses.insert(function.sym_name(ir).into(), address);
            if function.attr(ir, CONSTRUCTOR).is_some() {
                image.constructors.push(address);
            }
        }
        image.addresses = addresses;
        Ok(image)
    }

    /// The address of a function or global of the module.
    pub(crate) fn address_of(&self, name: &str) -> Option<usize> {
        self.addresses.get(name).copied()
    }

    /// The functions that must run before any other.
    pub(crate) fn constructors(&self) -> &[usize] {
        &self.constructors
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        if let Ok(Some(jit)) = self.code.get_mut().map(Option::take) {
            // SAFETY: whoever runs the code keeps the image alive meanwhile.
            unsafe { jit.free_memory() };
        }
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Cranelift(cause.to_string())
}

fn host_isa() -> Result<OwnedTargetIsa> {
    let mut flags = settings::builder();
    for (name, value) in SETTINGS {
        flags.set(name, value).map_err(failed)?;
    }
    cranelift_native::builder().map_err(failed)?.finish(settings::Flags::new(flags)).map_err(failed)
}

/// Compiles the functions on as many threads as pay, the largest first. An error is that of the earliest function.
fn compile_all(ir: &Ir, isa: &dyn TargetIsa, symbols: &Symbols, defined: &[(Func, FuncId)]) -> Result<Vec<Compiled>> {
    let mut queue: Vec<_> = defined.iter().map(|&(function, id)| (function.walk(ir).count(), function, id)).collect();
    queue.sort_by_key(|&(size, ..)| std::cmp::Reverse(size));
    let total_size: usize = queue.iter().map(|(size, ..)| size).sum();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = cores.min(queue.len()).min(total_size.div_ceil(OPS_PER_THREAD));

    let next = AtomicUsize::new(0);
    let work = || {
        let mut context = Context::new();
        let jobs = std::iter::from_fn(|| queue.get(next.fetch_add(1, Ordering::Relaxed)));
        jobs.map(|&(_, function, id)| (id, compile(ir, isa, symbols, function, id, &mut context))).collect::<Vec<_>>()
    };
    let mut outcomes = std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads).filter_map(start).collect();
        let mut outcomes = work();
        for helper in helpers {
            outcomes.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        outcomes
    });
    outcomes.sort_by_key(|&(id, _)| id);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

fn compile(
    ir: &Ir,
    isa: &dyn TargetIsa,
    symbols: &Symbols,
    function: Func,
    id: FuncId,
    context: &mut Context,
) -> Result<Compiled> {
    context.clear();
    function::translate(ir, isa, symbols, function, &mut context.func)?;
    if let Err(error) = context.compile(isa, &mut Default::default()) {
        return Err(function.error(ir, format_args!("cannot be compiled by Cranelift: {}", error.inner)).into());
    }
    let code = context.compiled_code().expect("it has just been compiled");
    let relocations = code.buffer.relocs().iter().map(|it| ModuleReloc::from_mach_reloc(it, &context.func, id));
    Ok(Compiled {
        id,
        alignment: code.buffer.alignment.into(),
        bytes: code.code_buffer().to_vec(),
        relocations: relocations.collect(),
    })
}
