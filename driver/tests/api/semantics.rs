//! `tessir-opt --verify-semantics`.

use expect_test::expect;

use crate::command::opt;

const SOUND: &str = "func.func @sound(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  %1 = arith.addi %x, %x : i32
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
}";

const EXTERNAL: &str =
    "func.func private @elsewhere()\nfunc.func @f() {\n  call @elsewhere() : () -> ()\n  return\n}\n";

#[test]
fn sound_passes_pass_the_check() {
    let checked = opt(&["--cse", "--canonicalize", "--verify-semantics"], SOUND).output();
    assert_eq!(checked, opt(&["--cse", "--canonicalize"], SOUND).output());
}

#[test]
fn the_check_says_what_it_could_not_run() {
    expect![[r#"
        <stdin>:2:1: warning: @f is not checked: it could not be run
        func.func @f() {
        ^
        <stdin>:3:3: note: 'func.call' op cannot be run: the function has no body
          call @elsewhere() : () -> ()
          ^
    "#]]
    .assert_eq(&opt(&["--verify-semantics", "--cse"], format!("{EXTERNAL}{SOUND}")).messages());
}

#[test]
fn a_check_that_can_run_nothing_fails_and_names_the_cause() {
    let complaint = |pass, text| opt(&["--verify-semantics", "--max-steps=1000", pass], text).complaint();
    assert!(complaint("--cse", "func.func private @f()").contains("can check nothing: there is no public function"));
    assert!(complaint("--cse", EXTERNAL).contains("can check nothing: no public function can be run"));

    let endless = complaint("--cse", "func.func @f(%x: i8) {\n  cf.br ^again\n^again:\n  cf.br ^again\n}");
    assert!(endless.contains("@f is not checked: it reached a limit; --max-steps"), "{endless}");
    assert!(endless.contains("exceeds the limit of 1000 steps"), "{endless}");

    let identity = "func.func @f(%m: memref<2xi8>) -> memref<2xi8> { return %m : memref<2xi8> }";
    let changed = complaint("--buffer-results-to-out-params=modify-public-functions", identity);
    assert!(changed.contains("no function can be compared after 'buffer-results-to-out-params'"), "{changed}");
}

#[test]
fn a_function_that_fits_the_steps_is_still_checked_once_it_is_lowered() {
    let text = "func.func @f(%m: memref<100xi8>) {
      %zero = arith.constant 0 : i8
      linalg.fill ins(%zero : i8) outs(%m : memref<100xi8>)
      return }";
    let flags = ["--verify-semantics", "--max-steps=500", "--convert-linalg-to-loops", "--convert-scf-to-cf"];
    assert!(opt(&flags, text).output().contains("cf.cond_br"));
}
