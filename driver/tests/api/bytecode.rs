//! Bytecode through the two commands.

use std::process::Command;

use crate::command::{SUMS, opt};

const WEIGHTS: &str = r#"
func.func @main() {
  %w = arith.constant dense_resource<w> : tensor<2xi32>
  %one = arith.constant 1 : index
  %x = tensor.extract %w[%one] : tensor<2xi32>
  vector.print %x : i32
  return
}
{-# dialect_resources: { builtin: { w: "0x04000000010000002A000000" } } #-}
"#;

fn bytecode_file(text: &str) -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    assert_eq!(opt(&["--emit-bytecode", "-o", path.to_str().unwrap()], text).output(), "");
    path
}

#[test]
fn bytecode_is_read_from_a_file_and_from_a_pipe() {
    let path = bytecode_file(WEIGHTS);
    let expected = opt(&[], WEIGHTS).output();
    assert_eq!(opt(&[path.to_str().unwrap()], "").output(), expected);
    assert_eq!(opt(&[], std::fs::read(&path).unwrap()).output(), expected);
}

#[test]
fn bytecode_can_be_replaced_by_its_text() {
    let path = bytecode_file(WEIGHTS);
    let name = path.to_str().unwrap();
    opt(&[name, "-o", name], "").output();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), opt(&[], WEIGHTS).output());
}

#[test]
fn bytecode_runs() {
    let path = bytecode_file(WEIGHTS);
    for backend in ["--backend=interpreter", "--backend=cranelift"] {
        let output = Command::new(env!("CARGO_BIN_EXE_tessir-run")).arg(backend).arg(&path).output().unwrap();
        assert_eq!(output.stdout, b"42\n", "{output:?}");
    }
}

#[test]
fn a_file_that_is_cut_short_is_named() {
    let bytes = std::fs::read(bytecode_file(SUMS)).unwrap();
    let complaint = opt(&[], &bytes[..bytes.len() / 2]).complaint();
    assert!(complaint.starts_with("<stdin>:0:0: error: cannot read the bytecode at byte "), "{complaint}");
    assert!(complaint.contains("the data ends too early"), "{complaint}");
}

#[test]
fn bytecode_holds_one_program_in_one_format() {
    assert!(opt(&["--emit-bytecode", "--split-input-file"], SUMS).complaint().contains("bytecode holds one"));
    assert!(opt(&["--emit-bytecode", "--emit=llvm-ir"], SUMS).complaint().contains("cannot be used with"));
}
