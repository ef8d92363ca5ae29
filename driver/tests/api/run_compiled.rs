//! `tessir-run` with each back end: `.npy` files, timing and errors.

use std::fs;
use std::path::Path;

use expect_test::expect;

use crate::run::run;

const DOUBLE: &str = r#"func.func @main(%t: tensor<?x3xi16>) -> tensor<?x3xi16> {
  vector.print str "called\n"
  %sum = arith.addi %t, %t : tensor<?x3xi16>
  return %sum : tensor<?x3xi16>
}"#;

fn backends() -> Vec<&'static str> {
    let clang = xtask::tools::for_test("clang").map(|_| "--backend=clang");
    ["--backend=interpreter", "--backend=cranelift"].into_iter().chain(clang).collect()
}

/// Writes a file as NumPy would, and gives its path.
fn npy(folder: &Path, code: &str, is_fortran: &str, shape: &str, data: &[u8]) -> String {
    let header = format!("{{'descr': '{code}', 'fortran_order': {is_fortran}, 'shape': {shape}, }}\n");
    let path = folder.join("in.npy");
    fs::write(&path, [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), data].concat()).unwrap();
    path.to_str().unwrap().into()
}

#[test]
fn arrays_come_from_files_in_either_order_and_go_to_files() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.npy");
    let out = out.to_str().unwrap();
    for backend in backends() {
        let file = npy(folder.path(), ">i2", "True", "(2, 3)", &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6]);
        assert_eq!(run(&[backend, "--arg", &file, "--result", out], DOUBLE).output(), "called\n");
        assert!(fs::read(out).unwrap().ends_with(&[2, 0, 4, 0, 6, 0, 8, 0, 10, 0, 12, 0]));
        assert_eq!(run(&[backend, "--arg", out], DOUBLE).output(), "called\n( ( 4, 8, 12 ), ( 16, 20, 24 ) )\n");
    }
}

#[test]
fn a_file_that_does_not_fit_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let files: [(&str, &str, &[u8]); 5] = [
        ("<f4", "(1, 3)", &[0; 12]),
        ("<i2", "(1, 3)", &[0; 5]),
        ("<i2", "(4294967296, 4294967296, 3)", &[]),
        ("<U1", "(1,)", &[0; 4]),
        ("<i2", "oops", &[]),
    ];
    let complaints = files.map(|(code, shape, data)| {
        let file = npy(folder.path(), code, "False", shape, data);
        let complaint = run(&["--arg", &file], DOUBLE).complaint().replace(&file, "in.npy");
        format!("{}\n", complaint.lines().next().unwrap())
    });
    expect![[r#"
        <stdin>:1:1: error: @main takes 'tensor<?x3xi16>' as argument #0, but 'in.npy' is '1x3xf32'
        tessir-run: error: cannot read 'in.npy': it has 5 bytes of '<i2', which do not fit the shape [1, 3]
        tessir-run: error: cannot read 'in.npy': it has 0 bytes of '<i2', which do not fit the shape [4294967296, 4294967296, 3]
        tessir-run: error: cannot read 'in.npy': its elements are '<U1', and not numbers of MLIR
        tessir-run: error: cannot read 'in.npy': it is not a .npy file: could not parse Python expression: syntax error:  --> 1:51
    "#]].assert_eq(&complaints.concat());
}

#[test]
fn timed_calls_print_nothing_more() {
    for backend in backends() {
        let outcome = run(&[backend, "--arg=dense<1> : tensor<1x3xi16>", "--time=3"], DOUBLE);
        assert_eq!(outcome.stdout, "called\n( ( 2, 2, 2 ) )\n");
        assert!(outcome.messages().starts_with("calls: 3\nfastest: "));
    }
}

#[test]
fn a_failure_comes_after_what_was_printed() {
    let program = r#"func.func private @main(%holds: i1) {
        vector.print %holds : i1
        cf.assert %holds, "it does not hold"
        return }"#;
    for backend in backends() {
        let outcome = run(&[backend, "--arg=false"], program);
        assert_eq!(outcome.stdout, "0\n");
        assert!(outcome.complaint().contains("it does not hold"));
    }
}

#[test]
fn a_flag_of_another_back_end_is_refused() {
    assert!(run(&["--threads=2"], "").complaint().contains("--threads needs --backend=cranelift or clang"));
    assert!(run(&["--backend=cranelift", "--check-leaks"], "").complaint().contains("needs --backend=interpreter"));
}
