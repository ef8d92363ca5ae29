//! The models of the standard dialects, a file for each. `arith`, `math` and `index` share one.

mod affine;
mod aggregates;
mod bufferization;
mod builtin;
mod cf;
mod complex;
mod core;
mod func;
mod linalg;
mod memref;
mod ml_program;
mod scalar;
mod scf;
mod shaped;
mod tensor;
mod vector;

use tessir_dialects::linalg::Structured;
use tessir_ir_core::{Op, OpDef, Registry, Trait};

use super::{Compiler, Interpret, Outcome, Step};

type Compiled<'ir> = Outcome<Step<'ir>>;

/// An op and the function that compiles it.
struct Model(&'static OpDef, for<'ir> fn(&mut Compiler<'ir>, Op) -> Compiled<'ir>);

impl Interpret for Model {
    fn compile<'ir>(&self, compiler: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
        self.1(compiler, op)
    }
}

/// Declares a dialect's `MODELS`. Each function takes the compiler, and the op as its handle or as an `Op`.
macro_rules! models {
    ($($($handle:ident)|+ => $compile:expr,)*) => {
        pub(super) static MODELS: &[super::Model] = &[$($(super::Model($handle::DEF, |compiler, op| {
            let handle = $handle::cast(compiler.ir(), op).expect("a model is attached to its own op");
            $compile(compiler, handle.into())
        }),)+)*];
    };
}
use models;

pub(crate) fn register(registry: &mut Registry) {
    let dialects = [
        affine::MODELS,
        aggregates::MODELS,
        bufferization::MODELS,
        builtin::MODELS,
        cf::MODELS,
        core::MODELS,
        complex::MODELS,
        func::MODELS,
        linalg::MODELS,
        memref::MODELS,
        ml_program::MODELS,
        scalar::MODELS,
        scf::MODELS,
        tensor::MODELS,
        vector::MODELS,
    ];
    dialects.into_iter().flatten().for_each(|model| registry.attach::<dyn Interpret>(model.0, model));
}

/// An op that changes nothing that a program can see.
fn nothing<'ir>(_: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    Ok(Step::new(|_| Ok(())))
}

/// An op whose results are its operands.
fn forward<'ir>(c: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    let operands = c.operands();
    let results = c.results();
    Ok(Step::new(move |m| {
        operands.iter().zip(&results).for_each(|(&operand, &result)| m.set(result, m.get(operand).clone()));
        Ok(())
    }))
}

/// A terminator that hands its operands to its parent.
fn yielding<'ir>(c: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    Ok(Step::yielding(c.operands()))
}

/// Compiles an op that has no model of its own from what its traits and interfaces say.
pub(super) fn compile_by_traits<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let ir = c.ir();
    if op.has(ir, Trait::ReturnLike) {
        yielding(c, op)
    } else if let Some(value) = op.results(ir).first().and_then(|result| result.constant(ir)) {
        Ok(scalar::constant(c.result(), value))
    } else if let Some(structured) = Structured::cast(ir, op) {
        linalg::structured(c, structured)
    } else {
        scalar::elementwise(c, op)
    }
}
