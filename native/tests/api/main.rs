//! Tests of the back ends and the engine, through the public API.

mod allocation;
mod backends;
mod calls;
mod failures;
mod host;
mod libraries;
mod linking;
mod numbers;
mod table;

use tessir_native::{Array, Backend, Clang, Engine, Program};

/// Cranelift, and clang if it is there.
fn engines() -> Vec<Engine> {
    let clang = xtask::tools::for_test("clang").map(|path| Backend::Clang(Clang::at(path).unwrap()));
    [Backend::Cranelift].into_iter().chain(clang).map(|backend| Engine::new().with_backend(backend)).collect()
}

#[track_caller]
fn compile(engine: &Engine, text: &str) -> Program {
    // SAFETY: the tests' programs have no undefined behaviour.
    unsafe { engine.compile_text("test.mlir", text) }.unwrap_or_else(|error| panic!("{error}\nin\n{text}"))
}

/// An `i32` array of 0, 1, 2 and so on.
fn counting(shape: &[usize]) -> Array {
    Array::new(shape, (0..).take(shape.iter().product()).collect::<Vec<i32>>()).unwrap()
}
