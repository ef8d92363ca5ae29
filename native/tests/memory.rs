//! Memory stays flat. This is a program of its own, as it measures the whole process.
#![cfg(target_os = "linux")]

use tessir_native::{Array, Engine, Function};

/// Allocates 64 KB, and then fails in a task unless told otherwise.
const SOURCE: &str = r#"
func.func @f(%holds: i1, %length: index, %tasks: index) -> memref<?xi8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i8
  %buffer = memref.alloc(%length) : memref<?xi8>
  memref.store %one, %buffer[%c0] : memref<?xi8>
  scf.parallel (%i) = (%c0) to (%tasks) step (%c1) {
    cf.assert %holds, "it does not hold"
    scf.reduce
  } {tessir.threads = 2 : i64}
  return %buffer : memref<?xi8>
}"#;

/// Fills a buffer of 64 KB, and keeps it in a global.
const KEEPER: &str = r#"
memref.global "private" @kept : memref<memref<65536xi8>> = uninitialized
func.func @f() {
  %one = arith.constant 1 : i8
  %buffer = memref.alloc() : memref<65536xi8>
  linalg.fill ins(%one : i8) outs(%buffer : memref<65536xi8>)
  %kept = memref.get_global @kept : memref<memref<65536xi8>>
  memref.store %buffer, %kept[] : memref<memref<65536xi8>>
  return
}
func.func @keep_and_check(%holds: i1) {
  func.call @f() : () -> ()
  %kept = memref.get_global @kept : memref<memref<65536xi8>>
  %buffer = memref.load %kept[] : memref<memref<65536xi8>>
  cf.assert %holds, "it does not hold"
  %one = arith.constant 1 : i8
  affine.store %one, %buffer[0] : memref<65536xi8>
  return
}
func.func @first() -> i8 {
  %kept = memref.get_global @kept : memref<memref<65536xi8>>
  %buffer = memref.load %kept[] : memref<memref<65536xi8>>
  %first = affine.load %buffer[0] : memref<65536xi8>
  return %first : i8
}"#;

/// A leak of a page in each round of a thousand is twice this.
const SLACK_BYTES: usize = 2 << 20;

fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS:")).unwrap();
    1024 * line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap()
}

#[track_caller]
fn assert_flat(rounds: usize, round: impl Fn()) {
    (0..rounds / 10).for_each(|_| round());
    let before = resident_bytes();
    (0..rounds).for_each(|_| round());
    let growth = resident_bytes().saturating_sub(before);
    assert!(growth < SLACK_BYTES, "{rounds} rounds took {growth} bytes");
}

fn compile(text: &str, name: &str) -> Function {
    // SAFETY: each buffer has the elements that are written.
    unsafe { Engine::new().compile_text("test.mlir", text) }.unwrap().function(name).unwrap()
}

fn call(function: &Function, holds: bool, tasks: i64) -> tessir_native::Result<Vec<Array>> {
    function.call([holds.into(), 65_536_i64.into(), tasks.into()])
}

#[test]
fn calls_failures_and_programs_leave_nothing_behind() {
    let function = compile(SOURCE, "f");
    assert_flat(100_000, || assert!(call(&function, true, 1).is_ok()));
    assert_flat(10_000, || assert!(call(&function, false, 2).is_err()));
    assert_flat(1_000, || assert!(call(&compile(SOURCE, "f"), true, 2).is_ok()));
    assert_flat(100, || assert!(compile(KEEPER, "f").call([]).is_ok()));

    let keeper = compile(KEEPER, "keep_and_check");
    assert_flat(1_000, || {
        assert!(keeper.call([false.into()]).is_err());
        assert!(keeper.call([true.into()]).is_ok());
    });
}
