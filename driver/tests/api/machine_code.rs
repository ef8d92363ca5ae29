//! `--emit=object`, `shared-library` and `c-header`, and the search for clang.

use std::fs;
use std::path::Path;
use std::process::Command;

use expect_test::expect;

use crate::command::{finish, opt, opt_command};

const PIPELINE: &str = "--tensor-to-cfg-pipeline";
const WEIGHT_COUNT: usize = 100_000;

/// `@name` looks up one element in each of two equal tables that hold `first`, `first + 1` and so on.
fn tables(name: &str, first: i32) -> String {
    let digits: String = (first..).take(WEIGHT_COUNT).map(|it| format!("{:08X}", it.swap_bytes())).collect();
    let ty = format!("tensor<{WEIGHT_COUNT}xi32>");
    format!(
        r#"func.func @{name}(%i: index, %j: index) -> (i32, i32) {{
             %a = arith.constant dense_resource<a> : {ty}
             %b = arith.constant dense_resource<b> : {ty}
             %x = tensor.extract %a[%i] : {ty}
             %y = tensor.extract %b[%j] : {ty}
             return %x, %y : i32, i32
           }}
           {{-# dialect_resources: {{ builtin: {{ a: "0x04000000{digits}", b: "0x04000000{digits}" }} }} #-}}"#
    )
}

fn emit(folder: &Path, program: &str, format: &str, file: &str) {
    let path = folder.join(file);
    opt(&[PIPELINE, &format!("--emit={format}"), "-o", path.to_str().unwrap()], program).output();
}

#[test]
fn c_calls_two_modules_whose_weights_are_stored_once() {
    let Some(clang) = xtask::tools::for_test("clang") else { return };
    let main = r#"#include <stdio.h>
        #include "low.h"
        #include "high.h"
        int main(void) {
          tessir_results_low low;
          tessir_results_high high;
          _mlir_ciface_low(&low, 0, 99999);
          _mlir_ciface_high(&high, 7, 8);
          printf("%d %d %d %d", low.result0, low.result1, high.result0, high.result1);
        }"#;
    for (format, suffix) in [("object", "o"), ("shared-library", "so")] {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        fs::write(folder.join("main.c"), main).unwrap();
        let mut link = Command::new(&clang);
        link.current_dir(folder).args(["-Wall", "-Werror", "main.c", "-lm", "-pthread", "-o", "main"]);
        for (name, first) in [("low", 0), ("high", 500)] {
            let file = format!("{name}.{suffix}");
            emit(folder, &tables(name, first), format, &file);
            emit(folder, &tables(name, first), "c-header", &format!("{name}.h"));
            assert!(fs::metadata(folder.join(&file)).unwrap().len() < 5 * WEIGHT_COUNT as u64);
            link.arg(folder.join(file));
        }
        assert!(link.status().unwrap().success());
        assert_eq!(Command::new(folder.join("main")).output().unwrap().stdout, b"0 99999 507 508");
    }
}

#[test]
fn c_frees_an_aligned_buffer_by_its_bare_pointer() {
    let Some(clang) = xtask::tools::for_test("clang") else { return };
    let program = "func.func @filled(%x: i32) -> memref<50000xi32> attributes {llvm.bareptr} {
          %buffer = memref.alloc() {alignment = 64} : memref<50000xi32>
          linalg.fill ins(%x : i32) outs(%buffer : memref<50000xi32>)
          return %buffer : memref<50000xi32>
        }";
    let main = r#"#include <stdio.h>
        #include <stdlib.h>
        int *filled(int);
        int main(void) {
          int *buffer = filled(7);
          printf("%d %zu", buffer[49999], (size_t)buffer % 64);
          free(buffer);
        }"#;
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("main.c"), main).unwrap();
    emit(folder, program, "object", "filled.o");
    let linked = Command::new(clang).current_dir(folder).args(["main.c", "filled.o", "-lm", "-o", "main"]).status();
    assert!(linked.unwrap().success());
    let output = Command::new(folder.join("main")).output().unwrap();
    assert!(output.status.success());
    assert_eq!(output.stdout, b"7 0");
}

#[test]
fn an_object_file_is_for_the_pipelines_target() {
    const MACHINE_FIELD: usize = 18;
    if xtask::tools::for_test("clang").is_none() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.o");
    let choices = [
        (format!("{PIPELINE}=target=aarch64"), 183),
        (format!("{PIPELINE}=target=x86-64-v2"), 62),
        ("--pass-pipeline=tensor-to-cfg-pipeline{target=aarch64}".into(), 183),
    ];
    for (pipeline, machine) in choices {
        opt(&[&pipeline, "--emit=object", "-o", path.to_str().unwrap()], tables("f", 0)).output();
        assert_eq!(fs::read(&path).unwrap()[MACHINE_FIELD], machine, "{pipeline}");
    }
}

#[test]
fn a_header_keeps_names_as_text() {
    let program =
        r#"func.func @"a */ \22b"(%x: tensor<?x4xf32>, %n: ui8) -> tensor<?x4xf32> { return %x : tensor<?x4xf32> }"#;
    let header = opt(&["--emit=c-header"], program).output();
    let declaration = header.lines().find(|line| line.contains("_mlir_ciface_")).unwrap();
    expect![[r#"void _mlir_ciface_a_____b(tessir_memref_2d_f32 *result, const tessir_memref_2d_f32 *arg0, uint8_t arg1) __asm__("_mlir_ciface_a\040\052\057\040\042b");"#]].assert_eq(declaration);
}

#[test]
fn a_type_that_c_lacks_is_a_located_error() {
    let complaint = opt(&["--emit=c-header"], "\nfunc.func @f(%x: i7) { return }").complaint();
    assert!(complaint.starts_with("<stdin>:2:1: error: 'func.func' op cannot be declared in C"), "{complaint}");
}

#[test]
fn a_missing_clang_names_the_version_that_is_needed() {
    let outcome = finish(opt_command(&["--emit=object"]).env("PATH", "").env_remove("TESSIR_CLANG"), "");
    expect![[r#"
        tessir-opt: error: clang 19 or later is needed, and none is on the PATH; install one, or name it in TESSIR_CLANG
    "#]]
    .assert_eq(&outcome.complaint());
    assert!(opt(&["--emit=object", "--clang=no/such/clang"], "").complaint().contains("'no/such/clang' does not run"));
}

#[cfg(unix)]
#[test]
fn an_old_clang_is_refused() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("clang-14");
    fs::write(&old, "#!/bin/sh\necho 'Debian clang version 14.0.6'\n").unwrap();
    fs::set_permissions(&old, fs::Permissions::from_mode(0o755)).unwrap();
    let outcome = finish(opt_command(&["--emit=object"]).env("PATH", folder.path()).env_remove("TESSIR_CLANG"), "");
    let expected = format!("tessir-opt: error: clang 19 or later is needed, and '{}' is version 14\n", old.display());
    assert_eq!(outcome.complaint(), expected);
}
