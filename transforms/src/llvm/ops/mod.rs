//! How each op of the core is written.

mod arith;
mod control;
mod math;
mod memory;
mod vector;

use tessir_ir_core::{Op, OpDef, Registry, Result};

use super::{EmitLlvm, Emitter};

type Model = fn(&mut Emitter, Op) -> Result;

/// Ops, each with how it is written.
type Models = &'static [(&'static OpDef, Model)];

impl EmitLlvm for Model {
    fn emit(&self, emitter: &mut Emitter<'_>, op: Op) -> Result {
        self(emitter, op)
    }
}

/// Defines `MODELS` from `Handle => function`, where the function takes the handle or an `Op`.
macro_rules! models {
    ($($($handle:ty)|+ => $function:expr,)*) => {
        pub(super) const MODELS: super::Models = &[$($((<$handle>::DEF, |emitter, op| {
            let handle = <$handle>::cast(emitter.ir, op).expect("a model is attached to its own op");
            $function(emitter, handle.into())
        }),)+)*];
    };
}
use models;

pub(crate) fn attach(registry: &mut Registry) {
    let tables = [arith::MODELS, control::MODELS, math::MODELS, memory::MODELS, vector::MODELS];
    tables.into_iter().flatten().for_each(|(def, model)| registry.attach::<dyn EmitLlvm>(def, model));
}
