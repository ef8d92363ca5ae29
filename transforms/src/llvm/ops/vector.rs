//! The ops of `vector` that are in the core.

use tessir_dialects::shaped::Mixed;
use tessir_dialects::vector::{BitCast, Broadcast, Extract, Insert, Shuffle};
use tessir_ir_core::{Result, Value};

use super::arith::convert;
use super::models;
use crate::llvm::types::{I32, I64};
use crate::llvm::{Emitter, LlvmType, Operand};

models! {
    Broadcast => broadcast,
    Extract => extract,
    Insert => insert,
    Shuffle => shuffle,
    BitCast => convert("bitcast"),
}

fn broadcast(e: &mut Emitter, op: Broadcast) -> Result {
    let number = e.value(op.source(e.ir))?;
    let mask = e.lower_type(op.result(e.ir).ty(e.ir))?.with_lane(I32);
    let ty = LlvmType::Vector(1, number.ty.clone().into());
    let single = e.instruction(ty.clone(), format_args!("insertelement {ty} poison, {number}, i64 0"));
    e.compute(format_args!("shufflevector {single}, {ty} poison, {mask} zeroinitializer"))
}

fn lane(e: &Emitter, fixed: &[i64], dynamic: &[Value]) -> Result<Operand> {
    match Mixed::join(fixed, dynamic)[..] {
        [Mixed::Static(lane)] => Ok(Operand::new(I64, lane)),
        [Mixed::Dynamic(lane)] => e.value(lane),
        _ => Err(e.refuse("its position is not that of a lane")),
    }
}

fn extract(e: &mut Emitter, op: Extract) -> Result {
    let lane = lane(e, op.static_position(e.ir), op.dynamic_position(e.ir))?;
    e.compute(format_args!("extractelement {}, {lane}", e.value(op.source(e.ir))?))
}

fn insert(e: &mut Emitter, op: Insert) -> Result {
    let lane = lane(e, op.static_position(e.ir), op.dynamic_position(e.ir))?;
    e.compute(format_args!("insertelement {}, {}, {lane}", e.value(op.dest(e.ir))?, e.value(op.value(e.ir))?))
}

fn shuffle(e: &mut Emitter, op: Shuffle) -> Result {
    let pair = e.values(op.operands(e.ir))?;
    let shuffled = e.shuffle(&pair[0], &pair[1], op.mask(e.ir));
    e.define(op.result(e.ir), shuffled);
    Ok(())
}
