//! A vector is printed by loops over its lanes.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::scf;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::vector::{self, Print, Punctuation};
use tessir_ir_core::define::Property;
use tessir_ir_core::{Builder, Value};

use super::lanes::flatten;
use super::transfer::row;

pub(super) fn by_lanes(b: &mut Builder, op: Print) {
    let vector = op.source(b).expect("the op prints a vector");
    let mut sizes = vector::sizes(b, vector.ty(b));
    sizes.resize(sizes.len().max(1), 1);
    let flat = flatten(b, vector);
    print_part(b, flat, &sizes, 0.into());
    match op.punctuation(b) {
        // MLIR prints that punctuation as a bare `vector.print`, and then reads the next op's result as its operand.
        Punctuation::NewLine => {
            let line_end = Print::build(b, None);
            let text = b.string_attr("\n");
            b.set_attr(line_end, "stringLiteral", text);
        }
        ending => print(b, None, ending),
    }
}

/// Prints the part of the flat `vector` that has these sizes and is the `number`th of its kind.
fn print_part(b: &mut Builder, vector: Value, sizes: &[i64], number: Mixed) {
    let Some((&length, inner)) = sizes.split_first() else {
        let lane = row(b, vector, number);
        return print(b, Some(lane), Punctuation::None);
    };
    print(b, None, Punctuation::Open);
    let first = number.mul(b, length.into());
    let bounds = [0, length, 1].map(|bound| arith::index_constant(b, bound));
    scf::For::with_body(b, bounds, &[], |b, position, _| {
        let follows_another = arith::CmpI::build(b, position, bounds[0], IntPredicate::Ne).result(b);
        scf::If::with_then(b, follows_another, |b| print(b, None, Punctuation::Comma));
        let number = first.add(b, position.into());
        print_part(b, vector, inner, number);
        Vec::new()
    });
    print(b, None, Punctuation::Close);
}

fn print(b: &mut Builder, number: Option<Value>, punctuation: Punctuation) {
    let op = Print::build(b, number);
    let punctuation = Punctuation::encode(b, punctuation);
    b.set_attr(op, "punctuation", punctuation);
}
