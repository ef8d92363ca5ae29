//! A tiny array language, from its syntax tree to a call. `docs/array-language.md` walks through it.

mod lower;
mod syntax;
#[cfg(test)]
mod tests;

use tessir_ir_core::builtin::Module;
use tessir_ir_core::{Builder, Context, InsertPoint, Ir, Location};
use tessir_native::{ArrayView, Engine};

use crate::syntax::{Expr, Function, Operator};

/// `score(x: 2, weights: 2, bias: 1) = sum(max(x @ weights + bias, 0))`
fn score() -> Function {
    let product = Expr::Product(Expr::Variable("x").into(), Expr::Variable("weights").into());
    let layer = product.binary(Operator::Add, Expr::Variable("bias")).binary(Operator::Max, Expr::Number(0.0));
    Function { name: "score", parameters: vec![("x", 2), ("weights", 2), ("bias", 1)], body: Expr::Sum(layer.into()) }
}

fn compile(function: &Function) -> tessir_native::Result<tessir_native::Function> {
    let mut ir = Ir::new(&Context::new(tessir_transforms::registry()));
    let module = Module::new(&mut ir, Location::UNKNOWN);
    let end = InsertPoint::End(module.body(&ir));
    lower::function(&mut Builder::new(&mut ir, end, Location::UNKNOWN), function)?;
    // SAFETY: the language has no subscripts, and a call checks that the sizes of its arguments agree.
    let program = unsafe { Engine::new().compile(ir, module) }?;
    program.function(function.name)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let score = compile(&score())?;
    let x = ArrayView::new(&[2, 3], &[1.0_f32, 2.0, 3.0, -1.0, 0.0, -1.0])?;
    let weights = ArrayView::new(&[2, 3], &[2.0_f32, 1.0, 1.0, -1.0, 0.0, -2.0])?.transposed();
    let bias = ArrayView::new(&[2], &[0.5_f32, 1.0])?;
    let results = score.call([x.into(), weights.into(), bias.into()])?;
    println!("{}", results[0]);
    Ok(())
}
