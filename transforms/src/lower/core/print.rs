//! `vector.print`, with the output of MLIR's runner, as calls of the runtime.

use tessir_dialects::vector::{self, Extract, Print, points};
use tessir_ir_core::{Builder, Ir, Op, Result, Signedness, Type, TypeKind, Value};

use super::convert::cast;
use super::{refusal, runtime};
use crate::lower::arithmetic::{Arithmetic, Extension, lane_bits};

pub(super) fn lower_prints(ir: &mut Ir, module: Op) -> Result {
    for print in module.walk(ir).filter_map(|op| Print::cast(ir, op)).collect::<Vec<_>>() {
        let b = &mut Builder::before(ir, print);
        if let Some(source) = print.source(b) {
            let element = source.ty(b).element_or_self(b);
            if !element.is_float(b) && lane_bits(b, element) > 64 {
                return Err(refusal(b, print, "an integer that is printed has 64 bits at most"));
            }
            if source.ty(b).is_vector(b) { print_vector(b, source) } else { print_number(b, source) }
        }
        let ending = print.string(b).unwrap_or(print.punctuation(b).text().as_bytes()).to_vec();
        runtime::print_text(b, &ending);
        ir.erase(print);
    }
    Ok(())
}

/// Each dimension is in parentheses, as in `( ( 1, 2 ), ( 3, 4 ) )`. A vector of rank 0 has one pair.
fn print_vector(b: &mut Builder, vector: Value) {
    let sizes = vector::sizes(b, vector.ty(b));
    let element = vector.ty(b).element_or_self(b);
    let depth = sizes.len().max(1);
    for (lane, position) in points(&sizes).enumerate() {
        let restarted = position.iter().rev().take_while(|&&index| index == 0).count();
        let before = match lane {
            0 => "( ".repeat(depth),
            _ => " )".repeat(restarted) + ", " + &"( ".repeat(restarted),
        };
        runtime::print_text(b, before.as_bytes());
        let number = Extract::build(b, vector, &[], &position, element).result(b);
        print_number(b, number);
    }
    runtime::print_text(b, " )".repeat(depth).as_bytes());
}

pub(super) fn print_number(b: &mut Builder, mut number: Value) {
    let extension = match *number.ty(b).kind(b) {
        TypeKind::Float(_) => {
            let double = b.resize_float(number, Type::F64);
            return runtime::print_float(b, double);
        }
        TypeKind::Integer { width, signedness } => {
            if signedness != Signedness::Signless {
                let signless = b.int_type(width);
                number = cast(b, &[number], &[signless])[0];
            }
            if width > 1 && signedness != Signedness::Unsigned { Extension::Sign } else { Extension::Zero }
        }
        _ => Extension::Zero,
    };
    let wide = b.resize_int(number, Type::I64, extension);
    runtime::print_integer(b, wide, extension);
}
