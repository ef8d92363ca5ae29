//! The ops of `core` that compute addresses, and that read and write through them.

use tessir_dialects::core::*;
use tessir_ir_core::{Op, Result, Value};

use super::arith::convert;
use super::models;
use crate::llvm::module::global;
use crate::llvm::types::{I1, I32, I64};
use crate::llvm::{Emitter, LlvmType, Operand};

models! {
    Null => null,
    AddressOf => address_of,
    CString => string,
    Slot => slot,
    Offset => offset,
    AlignDown => align_down,
    AssumeAligned => assume_aligned,
    ToInt => convert("ptrtoint"),
    SpaceCast => convert("addrspacecast"),
    Load => load,
    Store => store,
    CompareExchange => compare_exchange,
    MaskedLoad => masked_load,
    MaskedStore => masked_store,
    Gather => gather,
    Scatter => scatter,
    Prefetch => prefetch,
}

fn null(e: &mut Emitter, op: Null) -> Result {
    define_pointer(e, op.result(e.ir), "null".into())
}

fn address_of(e: &mut Emitter, op: AddressOf) -> Result {
    let symbol = global(op.symbol(e.ir).as_str(e.ir));
    define_pointer(e, op.result(e.ir), symbol.text)
}

fn slot(e: &mut Emitter, op: Slot) -> Result {
    e.compute(format_args!("alloca [{} x i8], align {}", op.size(e.ir), op.alignment(e.ir)))
}

fn define_pointer(e: &mut Emitter, result: Value, text: String) -> Result {
    let ty = e.lower_type(result.ty(e.ir))?;
    e.define(result, Operand::new(ty, text));
    Ok(())
}

fn string(e: &mut Emitter, op: CString) -> Result {
    let address = e.module.string(op.text(e.ir));
    e.define(op.result(e.ir), address);
    Ok(())
}

fn offset(e: &mut Emitter, op: Offset) -> Result {
    let base = e.value(op.operands(e.ir)[0])?;
    let index = e.value(op.index(e.ir))?;
    let flag = if op.is_in_bounds(e.ir) { " inbounds" } else { "" };
    e.compute(format_args!("getelementptr{flag} [{} x i8], {base}, {index}", op.scale(e.ir)))
}

/// Unlike a detour through an integer, the mask lets LLVM see both the allocation and the alignment.
fn align_down(e: &mut Emitter, op: AlignDown) -> Result {
    let address = e.value(op.address(e.ir))?;
    let name = format!("llvm.ptrmask.{}.i64", address.ty.mangled());
    let aligned = e.call_external(&name, address.ty.clone(), &[address, Operand::new(I64, -op.alignment(e.ir))]);
    e.define(op.result(e.ir), aligned);
    Ok(())
}

fn assume_aligned(e: &mut Emitter, op: AssumeAligned) -> Result {
    let address = e.value(op.address(e.ir))?;
    let assume = e.declare("llvm.assume", "", &LlvmType::Void, &[Operand::new(I1, true)]).text;
    e.statement(format_args!("call void {assume}(i1 true) [ \"align\"({address}, i64 {}) ]", op.alignment(e.ir)));
    Ok(())
}

/// What follows the address of an atomic load or store of a `ty`.
fn atomic_suffix(ty: &LlvmType) -> String {
    format!(" seq_cst, align {}", ty.lane_bits() / 8)
}

/// What follows the address of any other load or store.
fn plain_suffix(e: &Emitter, op: Op, alignment: i64) -> String {
    let hint = if op.attr(e.ir, "nontemporal").is_some() { ", !nontemporal !{i32 1}" } else { "" };
    format!(", align {alignment}{hint}")
}

fn load(e: &mut Emitter, op: Load) -> Result {
    let ty = e.lower_type(op.result(e.ir).ty(e.ir))?;
    let address = e.value(op.address(e.ir))?;
    if op.is_atomic(e.ir) {
        e.compute(format_args!("load atomic {ty}, {address}{}", atomic_suffix(&ty)))
    } else {
        e.compute(format_args!("load {ty}, {address}{}", plain_suffix(e, *op, op.alignment(e.ir))))
    }
}

fn store(e: &mut Emitter, op: Store) -> Result {
    let value = e.value(op.value(e.ir))?;
    let address = e.value(op.address(e.ir))?;
    if op.is_atomic(e.ir) {
        e.statement(format_args!("store atomic {value}, {address}{}", atomic_suffix(&value.ty)));
    } else {
        e.statement(format_args!("store {value}, {address}{}", plain_suffix(e, *op, op.alignment(e.ir))));
    }
    Ok(())
}

fn compare_exchange(e: &mut Emitter, op: CompareExchange) -> Result {
    let operands = e.values(op.operands(e.ir))?;
    let ty = LlvmType::Struct(vec![operands[1].ty.clone(), I1]);
    let outcome =
        e.instruction(ty, format_args!("cmpxchg {}, {}, {} seq_cst seq_cst", operands[0], operands[1], operands[2]));
    e.compute(format_args!("extractvalue {outcome}, 0"))
}

/// The address of each lane of a vector of type `ty`.
fn lane_addresses(e: &mut Emitter, base: Value, indices: Value, ty: &LlvmType) -> Result<Operand> {
    let base = e.value(base)?;
    let indices = e.value(indices)?;
    Ok(e.instruction(ty.with_lane(base.ty.clone()), format_args!("getelementptr {}, {base}, {indices}", ty.lane())))
}

/// Calls `llvm.masked.VERB` to read, for an op whose last two operands are the mask and the values of its clear lanes.
fn read_masked(e: &mut Emitter, op: Op, verb: &str, address: Operand, alignment: i64) -> Result {
    let operands = op.operands(e.ir);
    let last_two = e.values(&operands[operands.len() - 2..])?;
    let ty = last_two[1].ty.clone();
    let name = format!("llvm.masked.{verb}.{}.{}", ty.mangled(), address.ty.mangled());
    let loaded = e.call_external(&name, ty, &[vec![address, Operand::new(I32, alignment)], last_two].concat());
    e.define(op.results(e.ir)[0], loaded);
    Ok(())
}

/// Calls `llvm.masked.VERB` to write, for an op whose first operand is the value and whose last is the mask.
fn write_masked(e: &mut Emitter, op: Op, verb: &str, address: Operand, alignment: i64) -> Result {
    let operands = op.operands(e.ir);
    let value = e.value(operands[0])?;
    let mask = e.value(operands[operands.len() - 1])?;
    let name = format!("llvm.masked.{verb}.{}.{}", value.ty.mangled(), address.ty.mangled());
    e.call_external(&name, LlvmType::Void, &[value, address, Operand::new(I32, alignment), mask]);
    Ok(())
}

fn masked_load(e: &mut Emitter, op: MaskedLoad) -> Result {
    read_masked(e, *op, "load", e.value(op.address(e.ir))?, op.alignment(e.ir))
}

fn masked_store(e: &mut Emitter, op: MaskedStore) -> Result {
    write_masked(e, *op, "store", e.value(op.address(e.ir))?, op.alignment(e.ir))
}

fn gather(e: &mut Emitter, op: Gather) -> Result {
    let ty = e.lower_type(op.result(e.ir).ty(e.ir))?;
    let addresses = lane_addresses(e, op.base(e.ir), op.indices(e.ir), &ty)?;
    read_masked(e, *op, "gather", addresses, op.alignment(e.ir))
}

fn scatter(e: &mut Emitter, op: Scatter) -> Result {
    let ty = e.lower_type(op.value(e.ir).ty(e.ir))?;
    let addresses = lane_addresses(e, op.base(e.ir), op.indices(e.ir), &ty)?;
    write_masked(e, *op, "scatter", addresses, op.alignment(e.ir))
}

fn prefetch(e: &mut Emitter, op: Prefetch) -> Result {
    let address = e.value(op.address(e.ir))?;
    let name = format!("llvm.prefetch.{}", address.ty.mangled());
    let hints = [op.is_write(e.ir).into(), op.locality(e.ir), op.is_data_cache(e.ir).into()];
    let arguments: Vec<_> = [address].into_iter().chain(hints.map(|hint| Operand::new(I32, hint))).collect();
    e.call_external(&name, LlvmType::Void, &arguments);
    Ok(())
}
