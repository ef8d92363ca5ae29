//! Functions that the host supplies for a module's declarations.
//!
//! A declaration with `tessir.packed_interface` calls a hook with its name, and with the address of each argument and
//! then of each result.

use std::ffi::c_void;
use std::sync::Arc;

use hashbrown::HashMap;
use tessir_analysis::array::Array;
use tessir_ir_core::{Attr, Context, Ir, Op};
use tessir_transforms::lower::core::PACKED_INTERFACE;

use super::descriptor;
use super::hooks::Call;
use super::{Access, Argument};
use crate::interface::{Entry, Form, Layout, Parameter, Signature};
use crate::{Error, Mismatch, Result, functions};

/// Whatever goes wrong in a host function.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

pub(super) type HostFunction = Arc<dyn Fn(&mut [Argument]) -> Result<Vec<Array>, HostError> + Send + Sync>;

/// The functions that an engine has been given, by name. It serves many modules, so some may go unused.
#[derive(Clone, Default)]
pub(super) struct HostFunctions(pub(super) HashMap<String, HostFunction>);

/// A host function, and how one module calls it.
pub(super) struct Host {
    signature: Signature,
    function: HostFunction,
}

impl HostFunctions {
    /// Routes the calls of the declarations that have a host function through the hook.
    pub(super) fn claim_declarations(&self, ir: &mut Ir, module: Op) -> Result {
        let supplied = functions(ir, module).filter(|function| self.0.contains_key(function.sym_name(ir)));
        for declaration in supplied.collect::<Vec<_>>() {
            declaration.require(ir, declaration.entry(ir).is_none(), "has a body, so the host cannot supply it")?;
            ir.set_attr(declaration, PACKED_INTERFACE, Attr::UNIT);
        }
        Ok(())
    }

    pub(super) fn bind(&self, cx: &Context, import: &Entry) -> Result<Host> {
        let refuse = |cause: String| Error::NotCallable { function: import.name.clone(), cause };
        let function = self.0.get(&import.name).ok_or_else(|| refuse("the engine has no such host function".into()))?;
        Ok(Host { signature: Signature::of_entry(cx, import).map_err(refuse)?, function: function.clone() })
    }
}

impl Host {
    /// # Safety
    /// `slots` must be what the declaration of this function passes during `call`.
    pub(super) unsafe fn invoke(&self, call: &Call, slots: *const *mut c_void) -> Result<(), HostError> {
        let inputs = self.signature.arguments();
        let outputs = self.signature.results();
        // SAFETY: there is a slot for each argument and each result.
        let mut slots = (0..inputs.len() + outputs.len()).map(|position| unsafe { slots.add(position).read() });
        // SAFETY: each slot holds a value of its parameter's type, which is valid until the host returns.
        let mut arguments: Vec<_> =
            inputs.iter().zip(&mut slots).map(|(input, slot)| unsafe { lend(input, slot) }).collect();

        let results = (self.function)(&mut arguments)?;
        if results.len() != outputs.len() {
            return Err(format!("it gives {} results, and its type is '{}'", results.len(), self.signature).into());
        }
        for (position, ((result, output), slot)) in results.iter().zip(outputs).zip(slots).enumerate() {
            // SAFETY: the slot has room for a value of that type.
            unsafe { hand_over(result, output, slot, call) }.map_err(|cause| {
                format!("its result #{position} is '{}', and must be '{output}': {cause}", result.type_name())
            })?;
        }
        Ok(())
    }
}

/// # Safety
/// `slot` must hold a value of the type `parameter`, which stays valid during `'a`.
unsafe fn lend<'a>(parameter: &Parameter, slot: *mut c_void) -> Argument<'a> {
    let access = if parameter.form() == Form::MemRef { Access::Mutable } else { Access::Shared };
    // SAFETY: the caller vouches for the value.
    unsafe {
        if parameter.layout == Layout::Number {
            return Argument::from_raw_parts(parameter.element(), slot.cast(), &[], &[], access);
        }
        let words = std::slice::from_raw_parts(slot.cast(), parameter.layout.word_count());
        descriptor::read(words, &parameter.layout, parameter.element(), access).0
    }
}

/// Writes `result` to `slot`. An array is copied to memory that the compiled code can release.
///
/// # Safety
/// `slot` must have room for a value of the type `parameter`.
unsafe fn hand_over(result: &Array, parameter: &Parameter, slot: *mut c_void, call: &Call) -> Result<(), HostError> {
    descriptor::check_type(parameter, &result.into())?;
    let mut packed = result.to_array();
    let value = if parameter.layout == Layout::Number {
        packed.bytes().to_vec()
    } else {
        let mut ranked = descriptor::describe(&(&mut packed).into(), &parameter.layout).ok_or(Mismatch::Strides)?;
        descriptor::relocate(&mut ranked, packed.bytes().as_ptr() as i64, copy_to_heap(packed.bytes(), call)?);
        match parameter.layout {
            Layout::Unranked => bytes_of(&[packed.shape().len() as i64, copy_to_heap(&bytes_of(&ranked), call)?]),
            _ => bytes_of(&ranked),
        }
    };
    // SAFETY: the caller vouches for the room.
    unsafe { slot.cast::<u8>().copy_from_nonoverlapping(value.as_ptr(), value.len()) };
    Ok(())
}

fn bytes_of(words: &[i64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

/// The address of a copy of `bytes` that `call` owns.
fn copy_to_heap(bytes: &[u8], call: &Call) -> Result<i64, HostError> {
    let copy = call.allocate(bytes.len());
    if copy.is_null() {
        return Err("there is no memory for it".into());
    }
    // SAFETY: the allocation is new, and has this size.
    unsafe { copy.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    Ok(copy as i64)
}
