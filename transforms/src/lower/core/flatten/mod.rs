//! Replaces the values that the core lacks with their [parts](super::layout::part_types): a memref with the fields of
//! its descriptor, a vector of any rank with its rows, and a complex number with its real and its imaginary part.

mod access;
mod allocation;
mod calls;
mod complex;
mod copy;
mod descriptor;
mod frame;
mod positions;
mod rows;
mod stagger;
mod transfer;
mod views;

pub(super) use frame::FramePlan;
pub(super) use rows::retyped_constant;
use tessir_dialects::memref::{Alloc, Realloc};
use tessir_ir_core::{Builder, Ir, Op, Result, Type, Value};

use super::convert::{Conversion, Converter, Outcome, Parts, cast, convert_module};
use super::entries::Signature;
use super::layout::part_types;
use allocation::Placement;
use frame::Frames;
use stagger::Stagger;

pub(super) fn flatten_values(ir: &mut Ir, module: Op, plan: FramePlan, signatures: &[Signature]) -> Result {
    let hands_out_bare_pointers = signatures.iter().any(|signature| signature.returns_bare_pointer(ir));
    let placement = if hands_out_bare_pointers { Placement::AtStart } else { Placement::Staggered(Stagger::default()) };
    let mut flatten = Flatten { frames: Frames::new(plan), placement };
    convert_module(ir, module, &part_types, &mut flatten)?;
    flatten.frames.release_on_return(ir);
    Ok(())
}

type Family = fn(&mut Converter, Op, &mut Frames) -> Result<Outcome>;

const FAMILIES: [Family; 7] = [
    |c, op, _| access::convert(c, op),
    |c, op, _| transfer::convert(c, op),
    views::convert,
    allocation::convert,
    calls::convert,
    |c, op, _| complex::convert(c, op),
    |c, op, _| rows::convert(c, op),
];

struct Flatten {
    frames: Frames,
    placement: Placement,
}

/// Tries the functions that follow on `op`, each for the ops that it is listed with, and returns if one applies.
macro_rules! rules {
    ($c:ident, $op:ident; $($($handle:ty)|+ => $rule:expr,)*) => {
        $($(if let Some(handle) = <$handle>::cast($c, $op) {
            super::apply($c, handle.into(), $rule)?;
            return Ok(Outcome::Replaced);
        })+)*
    };
}
use rules;

/// Gives a rule that is a closure the types of its parameters.
fn apply<H>(c: &mut Converter, handle: H, rule: impl FnOnce(&mut Converter, H) -> Result) -> Result {
    rule(c, handle)
}

impl Conversion for Flatten {
    fn convert(&mut self, c: &mut Converter, op: Op) -> Result<Outcome> {
        if let Some(alloc) = Alloc::cast(c, op) {
            allocation::alloc(c, alloc, &mut self.placement)?;
            return Ok(Outcome::Replaced);
        }
        if let Some(realloc) = Realloc::cast(c, op) {
            allocation::realloc(c, realloc, &mut self.placement)?;
            return Ok(Outcome::Replaced);
        }
        for family in FAMILIES {
            if family(c, op, &mut self.frames)? == Outcome::Replaced {
                return Ok(Outcome::Replaced);
            }
        }
        Ok(Outcome::Unknown)
    }

    fn join(&self, b: &mut Builder, parts: &[Value], ty: Type) -> Value {
        let parts = if ty.is_vector(b) { &[rows::concatenate(b, parts)] } else { parts };
        cast(b, parts, &[ty])[0]
    }

    fn take_apart(&self, b: &mut Builder, value: Value, types: &[Type]) -> Parts {
        if !value.ty(b).is_vector(b) {
            return cast(b, &[value], types);
        }
        let lanes = value.ty(b).element_count(b).unwrap_or(1);
        let flat = super::layout::row_type(b, lanes, types[0].element_or_self(b));
        let flat = cast(b, &[value], &[flat]);
        rows::regroup(b, &flat, types[0])
    }
}
