//! `vector.print`, with the output of MLIR's runner.

use tessir_dialects::vector::Print;
use tessir_ir_core::{FloatFormat, Result, Signedness, Type, TypeKind};

use super::models;
use super::vector::{lane_indices, sizes_of};
use crate::llvm::instructions::Extension;
use crate::llvm::types::{I32, commas};
use crate::llvm::{Emitter, LlvmType, Operand};

models! {
    Print => print,
}

fn print(e: &mut Emitter, op: Print) -> Result {
    if let Some(source) = op.source(e.ir) {
        let (value, ty) = (e.value(source)?, source.ty(e.ir).element_or_self(e.ir));
        match (value.ty.lanes(), sizes_of(e.ir, source)) {
            (None, _) => print_number(e, "", &value, ty, "")?,
            (Some(_), sizes) if sizes.is_empty() => print_vector(e, &value, &[1], ty)?,
            (Some(_), sizes) => print_vector(e, &value, &sizes, ty)?,
        }
    }
    let ending = op.string(e.ir).unwrap_or(op.punctuation(e.ir).text().as_bytes());
    if !ending.is_empty() {
        let text = e.module.string(ending);
        printf(e, "%s", text);
    }
    Ok(())
}

/// Each dimension is in parentheses, as in `( ( 1, 2 ), ( 3, 4 ) )`.
fn print_vector(e: &mut Emitter, vector: &Operand, sizes: &[i64], element: Type) -> Result {
    for (lane, indices) in (0..).zip(lane_indices(sizes)) {
        let opened = indices.iter().rev().take_while(|&&index| index == 0).count();
        let closed = indices.iter().zip(sizes).rev().take_while(|&(index, size)| index + 1 == *size).count();
        let before = if lane == 0 { "" } else { ", " }.to_owned() + &"( ".repeat(opened);
        let number = e.extract_lane(vector, &Operand::index(lane));
        print_number(e, &before, &number, element, &" )".repeat(closed))?;
    }
    Ok(())
}

fn print_number(e: &mut Emitter, before: &str, number: &Operand, ty: Type, after: &str) -> Result {
    let (conversion, argument) = match *ty.kind(e.ir) {
        TypeKind::Float(_) => ("%g", e.resize_float(number, &LlvmType::Float(FloatFormat::F64))),
        TypeKind::Integer { width: 65.., .. } => return Err(e.refuse("an integer that is printed has 64 bits at most")),
        TypeKind::Integer { width: 2.., signedness } if signedness != Signedness::Unsigned => {
            ("%lld", e.resize_int(number, 64, Extension::Sign))
        }
        _ => ("%llu", e.resize_int(number, 64, Extension::Zero)),
    };
    printf(e, &format!("{before}{conversion}{after}"), argument);
    Ok(())
}

fn printf(e: &mut Emitter, format: &str, argument: Operand) {
    let printf = e.module.require("printf", |name| format!("declare i32 {name}(ptr, ...)")).text;
    let arguments = commas([e.module.string(format.as_bytes()), argument]);
    e.instruction(I32, format_args!("call i32 (ptr, ...) {printf}({arguments})"));
}
