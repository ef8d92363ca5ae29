//! How each op of the built-in dialects is written.

mod access;
mod allocation;
mod arith;
mod control;
mod copy;
mod math;
mod print;
mod transfer;
mod vector;
mod views;

use tessir_ir_core::{Op, OpDef, Registry, Result};

use super::{EmitLlvm, Emitter, LlvmType, Operand};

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
    let tables = [
        access::MODELS,
        allocation::MODELS,
        arith::MODELS,
        control::MODELS,
        copy::MODELS,
        math::MODELS,
        print::MODELS,
        transfer::MODELS,
        vector::MODELS,
        views::MODELS,
    ];
    tables.into_iter().flatten().for_each(|(def, model)| registry.attach::<dyn EmitLlvm>(def, model));
}

/// Writes an op with one result, which `compute` gives from the operands and the type of the result's lanes.
fn elementwise(
    e: &mut Emitter,
    op: Op,
    compute: impl FnOnce(&mut Emitter, &[Operand], &LlvmType) -> Operand,
) -> Result {
    let result = op.results(e.ir)[0];
    let (ty, operands) = (e.lower_type(result.ty(e.ir))?, e.values(op.operands(e.ir))?);
    let computed = compute(e, &operands, ty.lane());
    e.define(result, computed);
    Ok(())
}
