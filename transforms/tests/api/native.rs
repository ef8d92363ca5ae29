//! Programs that clang compiles from our LLVM IR do what the interpreter does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tessir_ir_core::pass::Log;
use tessir_transforms::llvm::to_llvm_ir;
use xtask::filetest::{files_under, parse, render};
use xtask::programs::{Family, seeds};

use crate::linalg::interpret;

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// What the pipeline makes of `program`, as LLVM IR.
fn compile(program: &str) -> String {
    let (mut ir, module) = parse(&crate::context(), program);
    let lowered = crate::transform(&mut ir, module, "tensor-to-cfg-pipeline", &mut Log::default());
    lowered.and_then(|()| to_llvm_ir(&ir, module)).unwrap_or_else(|error| panic!("{}", render(&ir, &error)))
}

fn save(llvm_ir: &str, folder: &Path) -> PathBuf {
    let source = folder.join("program.ll");
    fs::write(&source, llvm_ir).unwrap();
    source
}

/// Makes `output` with clang, if there is one.
fn link(inputs: &[PathBuf], flags: &[&str], output: &Path) -> Option<()> {
    let mut command = Command::new(xtask::tools::for_test("clang")?);
    let compiled =
        command.args(["-O2", "-w"]).args(flags).args(inputs).args(["-lm", "-o"]).arg(output).output().unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
    Some(())
}

fn run_natively(program: &str, sources: &[&str]) -> Option<Output> {
    run_llvm_ir(&compile(program), sources)
}

/// Links `llvm_ir` with the C `sources` and runs it, if there is a clang.
pub(crate) fn run_llvm_ir(llvm_ir: &str, sources: &[&str]) -> Option<Output> {
    let folder = tempfile::tempdir().unwrap();
    let mut inputs = vec![save(llvm_ir, folder.path())];
    inputs.extend(sources.iter().map(|source| in_crate(source)));
    let binary = folder.path().join("program");
    link(&inputs, &[], &binary)?;
    Some(Command::new(binary).output().unwrap())
}

#[track_caller]
fn assert_prints(program: &str, sources: &[&str], expected: &str, name: &str) {
    let Some(output) = run_natively(program, sources) else { return };
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stdout)), (Some(0), expected), "{name}");
}

#[track_caller]
fn assert_agrees_with_interpreter(program: &str, name: &str) {
    let (ir, module) = parse(&crate::context(), program);
    assert_prints(program, &[], &interpret(&ir, module), name);
}

#[test]
fn each_kind_of_op_agrees_with_the_interpreter() {
    let files = files_under(&in_crate("tests/native/programs"));
    assert!(!files.is_empty());
    for file in files {
        assert_agrees_with_interpreter(&fs::read_to_string(&file).unwrap(), &file.to_string_lossy());
    }
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    for (seed, family) in seeds(6).zip(Family::ALL.into_iter().cycle()) {
        assert_agrees_with_interpreter(&family.program(seed), &format!("{family:?} program {seed}"));
    }
}

#[test]
fn random_models_agree_with_the_interpreter() {
    for seed in seeds(4) {
        assert_agrees_with_interpreter(&Family::Model.program(seed), &format!("model {seed}"));
    }
}

#[test]
fn c_calls_the_example_kernel() {
    let kernel = fs::read_to_string(in_crate("../examples/call-from-c/kernel.mlir")).unwrap();
    assert_prints(&kernel, &["../examples/call-from-c/main.c"], "7.5 0\n16.5 0\n0 4\n", "the example");
}

#[test]
fn c_and_mlir_call_each_other_in_both_conventions() {
    let program = fs::read_to_string(in_crate("tests/native/conventions.mlir")).unwrap();
    assert_prints(&program, &["tests/native/conventions.c"], "sum 21\nrow 3 2 2 30\nrank 2\nechoed 3\n", "conventions");
}

#[test]
fn main_gives_the_exit_status() {
    let program = "func.func @main() -> i32 {\n %status = arith.constant 7 : i32\n return %status : i32\n}";
    if let Some(output) = run_natively(program, &[]) {
        assert_eq!(output.status.code(), Some(7));
    }
}

#[test]
fn a_failed_assertion_prints_its_message_as_text_and_aborts() {
    let program = r#"func.func @main() {
      %no = arith.constant false
      cf.assert %no, "100%s \"sûr\"\\n"
      return
    }"#;
    if let Some(output) = run_natively(program, &[]) {
        assert!(!output.status.success());
        assert_eq!(String::from_utf8_lossy(&output.stdout), "100%s \"sûr\"\\n\n");
    }
}

#[test]
fn a_library_with_threads_is_called_twice_at_once_hooked_and_unloaded() {
    let folder = tempfile::tempdir().unwrap();
    let source = save(&compile(&fs::read_to_string(in_crate("tests/native/library.mlir")).unwrap()), folder.path());
    let [library, host] = ["library.so", "host"].map(|name| folder.path().join(name));
    let Some(()) = link(&[source], &["-shared", "-fPIC"], &library) else { return };
    link(&[in_crate("tests/native/host.c")], &[], &host);
    let output = Command::new(host).arg(library).output().unwrap();
    let each_load = "callers 37 37\nchild 37, after a pause 37\n";
    let expected = format!("{each_load}{each_load}hooked 37 in 300 loops\nthere is nothing to count\n");
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stdout)), (Some(0), &*expected));
}
