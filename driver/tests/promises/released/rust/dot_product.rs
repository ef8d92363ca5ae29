//! Builds a function with the typed builders, and prints it.

use tessir_dialects::{arith, func, memref, scf};
use tessir_ir_core::builtin::Module;
use tessir_ir_core::{Builder, Context, Extent, InsertPoint, Ir, Location, PrintOptions, Result, Type, Value};

#[test]
fn main() -> Result {
    let cx = Context::new(tessir_dialects::registry());
    let mut ir = Ir::new(&cx);
    let module = Module::new(&mut ir, Location::UNKNOWN);
    let end = InsertPoint::End(module.body(&ir));
    let mut builder = Builder::new(&mut ir, end, Location::UNKNOWN);

    let vector = cx.memref_type(&[Extent::DYNAMIC], Type::F32, None, None);
    let function = func::Func::build(&mut builder, "dot", cx.function_type(&[vector, vector], &[Type::F32]));
    let entry = function.add_entry(&mut builder);
    let (lhs, rhs) = (entry.arguments(&builder)[0], entry.arguments(&builder)[1]);
    let mut body = builder.inside(entry);
    let sum = dot_product(&mut body, lhs, rhs);
    func::Return::build(&mut body, &[sum]);

    ir.verify(module)?;
    print!("{}", ir.print(module, &PrintOptions::default()));
    Ok(())
}

fn dot_product(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    let bounds = [arith::index_constant(b, 0), memref::dim(b, lhs, 0).to_value(b), arith::index_constant(b, 1)];
    let zero = arith::float_constant(b, 0.0, Type::F32);
    let sum = scf::For::with_body(b, bounds, &[zero], |b, index, carried| {
        let [x, y] = [lhs, rhs].map(|vector| memref::Load::build(b, vector, &[index]).result(b));
        let product = arith::MulF::build(b, x, y).result(b);
        vec![arith::AddF::build(b, carried[0], product).result(b)]
    });
    sum.outputs(b)[0]
}
