//! Runs programs at every level, from tensors to a CFG, and checks their use of memory.
//!
//! A function is compiled on its first call: each op becomes a [`Step`], a closure that holds the [`Slot`]s of its
//! operands and results. An op takes part through the [`Interpret`] interface, which
//! [`registry`](crate::registry) attaches to the standard dialects, or through
//! [`Evaluate`](tessir_dialects::interfaces::Evaluate) if it maps numbers to numbers.

mod arrays;
mod calls;
mod code;
mod compare;
mod compiler;
mod datum;
mod dialects;
mod inputs;
mod last_uses;
mod layout;
mod limits;
mod machine;
mod memory;
mod observe;
mod run;
mod runner;
mod runner_function;
mod stop;
mod text;

pub use code::{Code, Step};
pub use compare::{Difference, Tolerance};
pub use compiler::{Compiler, Slot};
pub use datum::{Datum, MemRef, Tensor};
pub(crate) use dialects::register;
pub use limits::Limits;
pub use machine::Machine;
pub use memory::Statistics;
pub use observe::Behavior;
pub use run::{Interpreter, Run};
#[doc(hidden)]
pub use runner_function::RunnerFunction;
pub use stop::{Cause, Stop};
use tessir_ir_core::Op;

/// The result of anything that can end a run.
pub type Outcome<T = ()> = Result<T, Stop>;

/// How to run an op. Attach it with `registry.attach::<dyn Interpret>(def, &model)`.
pub trait Interpret: Sync {
    /// Turns `op`, which has passed the verifier, into a step. An error is raised only if the op is reached.
    fn compile<'ir>(&self, compiler: &mut Compiler<'ir>, op: Op) -> Outcome<Step<'ir>>;
}
