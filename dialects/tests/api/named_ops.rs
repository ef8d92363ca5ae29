//! The builders of named linalg ops make their bodies.

use tessir_dialects::linalg::{self, Copy, Matmul, Structured, TypeFn};
use tessir_ir_core::define::Property;
use tessir_ir_core::{Builder, Context, Ir, Op, Result, Value};
use xtask::filetest::parse;

/// Lets `build` add ops that use two matrices of these element types, and gives the module.
fn module_with(elements: [&str; 2], build: impl FnOnce(&mut Builder, &[Value])) -> (Ir, Op) {
    let text = format!("func.func @f(%a: memref<2x2x{}>, %b: memref<2x2x{}>) {{ return }}", elements[0], elements[1]);
    let (mut ir, module) = parse(&Context::new(tessir_dialects::registry()), &text);
    let end = module.walk(&ir).last().unwrap();
    let arguments = end.block(&ir).unwrap().arguments(&ir).to_vec();
    build(&mut Builder::before(&mut ir, end), &arguments);
    (ir, module)
}

fn body_of(ir: &Ir, module: Op) -> Result<Vec<&str>> {
    ir.verify(module)?;
    let op = module.walk(ir).find_map(|op| Structured::cast(ir, op)).unwrap();
    Ok(op.body(ir).ops_before_terminator(ir).map(|op| op.name(ir)).collect())
}

#[test]
fn a_builder_makes_the_body() {
    let (ir, module) = module_with(["i8", "i32"], |b, m| _ = Matmul::build(b, &[m[0], m[0]], &[m[1]], &[]));
    assert_eq!(body_of(&ir, module).unwrap(), ["arith.extsi", "arith.extsi", "arith.muli", "arith.addi"]);
}

#[test]
fn the_verifier_says_why_operands_fit_no_body() {
    let (ir, module) = module_with(["f16", "bf16"], |b, m| _ = Copy::build(b, &[m[0]], &[m[1]], &[]));
    assert_eq!(body_of(&ir, module).unwrap_err().message(), "'linalg.copy' op cannot convert 'f16' to 'bf16'");
}

#[test]
fn a_changed_attribute_needs_a_new_body() {
    let (mut ir, module) = module_with(["i8", "i32"], |b, m| _ = Copy::build(b, &[m[0]], &[m[1]], &[]));
    let copy = module.walk(&ir).find_map(|op| Copy::cast(&ir, op)).unwrap();
    let unsigned = TypeFn::encode(&ir, TypeFn::Unsigned);
    ir.set_attr(copy, "cast", unsigned);
    assert!(body_of(&ir, module).unwrap_err().message().contains("has a body that computes something else"));
    linalg::make_body(&mut ir, copy);
    assert_eq!(body_of(&ir, module).unwrap(), ["arith.extui"]);
}
