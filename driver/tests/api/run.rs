//! `tessir-run`.

use std::process::{Command, Stdio};

use expect_test::expect;

use crate::command::{Outcome, SUMS, finish};

pub fn run(flags: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tessir-run"));
    command.args(flags).env_remove("CLICOLOR_FORCE");
    finish(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), input)
}

const LEAKY: &str = "\
func.func @main() {
  %x = arith.constant 0.25 : f32
  vector.print %x : f32
  %kept = memref.alloc() : memref<4xf32>
  %freed = bufferization.clone %kept : memref<4xf32> to memref<4xf32>
  memref.dealloc %freed : memref<4xf32>
  return
}
";

#[test]
fn main_runs_and_a_leak_is_an_error_only_on_request() {
    assert_eq!(run(&[], LEAKY).output(), "0.25\n");
    expect![[r#"
        steps: 18
        allocations: 2
        bytes allocated: 32
        bytes copied: 16
        peak heap: 32
        <stdin>:4:11: error: 'memref.alloc' op leaks a buffer of 16 bytes
          %kept = memref.alloc() : memref<4xf32>
                  ^
    "#]]
    .assert_eq(&run(&["--check-leaks", "--stats", "-"], LEAKY).complaint());
}

#[test]
fn a_file_from_another_editor_runs_alike() {
    let text = format!("\u{feff}// café\r\n{}", LEAKY.replace("  ", "\t").replace('\n', "\r\n"));
    assert_eq!(run(&[], text).output(), "0.25\n");
}

#[test]
fn what_was_printed_before_a_fault_is_shown() {
    let outcome = run(&[], LEAKY.replace("  return", "  memref.dealloc %freed : memref<4xf32>\n  return"));
    assert_eq!(outcome.stdout, "0.25\n");
    expect![[r#"
        <stdin>:7:3: error: 'memref.dealloc' op frees a buffer twice
          memref.dealloc %freed : memref<4xf32>
          ^
        <stdin>:5:12: note: the buffer was allocated here
          %freed = bufferization.clone %kept : memref<4xf32> to memref<4xf32>
                   ^
        <stdin>:6:3: note: and freed here
          memref.dealloc %freed : memref<4xf32>
          ^
    "#]]
    .assert_eq(&outcome.complaint());
}

#[test]
fn arguments_are_attributes_and_results_are_printed() {
    assert_eq!(run(&["--entry", "sums", "--arg", "-7"], SUMS).output(), "-7\n-7\n");
    let twice = "func.func @main(%t: tensor<?xi32>) -> tensor<?xi32> {
        %sum = arith.addi %t, %t : tensor<?xi32>
        return %sum : tensor<?xi32> }";
    assert_eq!(run(&["--arg", "dense<[1, 2]> : tensor<2xi32>"], twice).output(), "( 2, 4 )\n");
}

#[test]
fn a_bad_entry_or_argument_is_refused() {
    for (flags, cause) in [
        (&[][..], "no function named @main"),
        (&["--entry=sums"], "takes 1 argument, but is given 0"),
        (&["--entry=sums", "--arg=1 : i8"], "takes 'i32' as argument #0, but '1 : i8' is 'i8'"),
        (&["--entry=sums", "--arg=[1"], "invalid --arg '[1'"),
    ] {
        let complaint = run(flags, SUMS).complaint();
        assert!(complaint.contains(cause), "{complaint}");
    }
}

#[test]
fn a_splat_is_held_against_the_limit_before_it_is_written_out() {
    let program = "func.func @main(%t: tensor<?xi8>) { return }";
    let complaint = run(&["--arg=dense<1> : tensor<100000000xi8>"], program).complaint();
    assert!(complaint.contains("invalid --arg") && complaint.contains("limit of 67108864 elements"), "{complaint}");
}

#[test]
fn a_npy_header_with_nested_lists_is_refused() {
    let header = format!("{{'descr': {}{}, 'fortran_order': False, 'shape': ()}}\n", "[".repeat(40), "]".repeat(40));
    let length = (header.len() as u16).to_le_bytes();
    let file = tempfile::Builder::new().suffix(".npy").tempfile().unwrap();
    std::fs::write(&file, [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes()].concat()).unwrap();
    let complaint = run(&["--entry=sums", "--arg", file.path().to_str().unwrap()], SUMS).complaint();
    assert!(complaint.contains("its elements are records"), "{complaint}");
}

#[test]
fn limits_can_be_moved() {
    let countdown = "func.func @main(%n: index) {
        affine.if affine_set<()[n] : (n - 1 >= 0)>()[%n] {
            %less = affine.apply affine_map<()[n] -> (n - 1)>()[%n]
            func.call @main(%less) : (index) -> ()
        }
        return }";
    assert!(run(&["--arg=20000"], countdown).complaint().contains("limit of 10000 nested calls"));
    assert_eq!(run(&["--arg=20000", "--max-call-depth=20001"], countdown).output(), "");
    assert!(run(&["--arg=9", "--max-steps=10"], countdown).complaint().contains("limit of 10 steps"));
    assert!(run(&["--max-elements=3"], LEAKY).complaint().contains("limit of 3 elements"));
}

#[test]
fn a_result_replaces_neither_the_program_nor_another_result() {
    let program = "func.func @main() -> (i32, i32) {
        %one = arith.constant 1 : i32
        return %one, %one : i32, i32 }";
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a.mlir", "b.npy"].map(|name| folder.path().join(name));
    let [input, other] = paths.each_ref().map(|path| path.to_str().unwrap());
    std::fs::write(input, program).unwrap();
    assert!(run(&[input, "--result", other, "--result", input], "").complaint().contains("which is the input"));
    assert!(run(&[input, "--result", other, "--result", other], "").complaint().contains("an earlier result"));
    assert_eq!(std::fs::read_to_string(input).unwrap(), program);
}
