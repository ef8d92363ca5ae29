//! From typed builders to a result from machine code.

use tessir_dialects::{arith, func, linalg, tensor};
use tessir_ir_core::builtin::Module;
use tessir_ir_core::{Builder, Context, Extent, InsertPoint, Ir, Location, Type};
use tessir_native::{ArrayView, Engine};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cx = Context::new(tessir_transforms::registry());
    let mut ir = Ir::new(&cx);
    let module = Module::new(&mut ir, Location::UNKNOWN);
    let end = InsertPoint::End(module.body(&ir));
    let mut builder = Builder::new(&mut ir, end, Location::UNKNOWN);

    let matrix = cx.tensor_type(&[Extent::new(2); 2], Type::F32);
    let function = func::Func::build(&mut builder, "square", cx.function_type(&[matrix], &[matrix]));
    let entry = function.add_entry(&mut builder);
    let b = &mut builder.inside(entry);
    let x = entry.arguments(b)[0];
    let empty = tensor::Empty::build(b, &[], matrix).result(b);
    let zero = arith::float_constant(b, 0.0, Type::F32);
    let zeros = linalg::fill(b, zero, empty).results(b)[0];
    let product = linalg::named_op(b, linalg::Matmul::DEF, &[x, x], zeros).results(b)[0];
    func::Return::build(b, &[product]);

    // SAFETY: a product of tensors of static size has no undefined behaviour.
    let program = unsafe { Engine::new().compile(ir, module) }?;
    let x = ArrayView::new(&[2, 2], &[1.0_f32, 2.0, 3.0, 4.0])?;
    let results = program.function("square")?.call([x.into()])?;
    println!("{}", results[0]);
    Ok(())
}
