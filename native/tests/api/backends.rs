//! Machine code prints what the interpreter prints.

use std::num::NonZeroU16;
use std::path::Path;

use expect_test::expect;
use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::Context;
use tessir_native::Engine;
use xtask::filetest::{files_under, parse};
use xtask::programs::{Family, seeds};

use crate::{compile, engines};

#[track_caller]
pub fn assert_agrees_with_interpreter(engine: &Engine, text: &str, name: &str) {
    let (ir, module) = parse(&Context::new(tessir_transforms::registry()), text);
    let expected =
        Interpreter::new(&ir, module).run("main", &[]).unwrap_or_else(|stop| panic!("{name}: {stop}")).printed;
    let mut printed = Vec::new();
    compile(engine, text).function("main").unwrap().call_with_output([], &mut printed).unwrap();
    let printed = String::from_utf8(printed).unwrap();
    for (number, (line, expected)) in printed.lines().zip(expected.lines()).enumerate() {
        assert_eq!(line, expected, "line {number} that {name} prints:\n{text}");
    }
    assert_eq!(printed.len(), expected.len(), "{name}");
}

#[test]
fn the_programs_in_files() {
    let files = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs"));
    assert!(!files.is_empty());
    for engine in engines() {
        let engine = engine.with_threads(NonZeroU16::new(3).unwrap());
        for file in &files {
            assert_agrees_with_interpreter(&engine, &std::fs::read_to_string(file).unwrap(), &file.to_string_lossy());
        }
    }
}

#[test]
fn random_programs() {
    for seed in seeds(40) {
        assert_agrees_with_interpreter(&Engine::new(), &Family::for_seed(seed).program(seed), &format!("seed {seed}"));
    }
}

#[test]
fn bytecode_is_compiled() {
    let text = "func.func @main() {\n  %x = arith.constant 7 : i32\n  vector.print %x : i32\n  return\n}";
    let (ir, module) = parse(&Context::new(tessir_transforms::registry()), text);
    let mut bytes = Vec::new();
    ir.to_bytecode(module).unwrap().write_to(&mut bytes).unwrap();
    // SAFETY: the program has no undefined behaviour.
    let program = unsafe { Engine::new().compile_bytes("test.mlirbc", bytes) }.unwrap();
    let mut printed = Vec::new();
    program.function("main").unwrap().call_with_output([], &mut printed).unwrap();
    assert_eq!(printed, b"7\n");
}

#[test]
fn what_cranelift_cannot_compile_is_located() {
    let refusal = |text| {
        // SAFETY: nothing runs.
        unsafe { Engine::new().compile_text("test.mlir", text) }.unwrap_err().to_string()
    };
    expect![[r#"
        test.mlir:3:3: error: 'func.call' op needs 'absent', which neither the module nor the host defines
          call @absent() : () -> ()
          ^"#]]
    .assert_eq(&refusal("func.func private @absent()\nfunc.func @f() {\n  call @absent() : () -> ()\n  return\n}"));
    expect![[r#"
        test.mlir:1:1: error: 'func.func' op needs integers of more than 128 bits, which only clang compiles
        func.func @f(%x: i200) -> i200 { return %x : i200 }
        ^"#]]
    .assert_eq(&refusal("func.func @f(%x: i200) -> i200 { return %x : i200 }"));
}
