//! `tessir-opt` with a dialect and a pass from outside tessir. `docs/tutorial.md` walks through it.

mod bufferize;
mod interpret;
mod lower;
mod ops;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use tessir_driver::OptTool;
use tessir_ir_core::Registry;
use tessir_ir_core::pass::Declared;

fn main() -> ExitCode {
    let mut passes = tessir_transforms::passes();
    passes.push(lower::LowerTally::DEF);
    OptTool::new("my-opt", "1.0.0", registry(), passes).main()
}

fn registry() -> Registry {
    let mut registry = tessir_driver::registry();
    registry.add(ops::dialect());
    bufferize::attach(&mut registry);
    interpret::attach(&mut registry);
    registry
}
