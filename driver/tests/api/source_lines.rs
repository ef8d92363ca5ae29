//! `--source-lines`.

use std::fs;

use crate::command::opt;

/// It needs the runtime, calls a function, and has ops from another file and from nowhere.
const PROGRAM: &str = r#"func.func private @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32 loc("the \"model\".py":70:9)
  return %y : i32
}
func.func @show(%x: i32) {
  %y = call @twice(%x) : (i32) -> i32 loc(unknown)
  vector.print %y : i32
  return
}"#;

#[test]
fn instructions_tell_the_places_of_their_ops() {
    let text = opt(&["--emit=llvm-ir", "-g"], PROGRAM).output();
    let sum = text.lines().find(|line| line.contains("= add i32")).unwrap();
    assert!(sum.contains("!dbg !DILocation(line: 70, column: 9,"), "{sum}");
    assert!(text.contains(r#"filename: "the \22model\22.py""#), "{text}");
    assert_eq!(text.matches("!DISubprogram(").count(), 2, "the runtime has no lines");
    assert!(!opt(&["--emit=llvm-ir"], PROGRAM).output().contains("!dbg"));
}

/// LLVM drops debug information that is invalid, with only a warning.
#[test]
fn an_object_file_gets_a_line_table() {
    if xtask::tools::for_test("clang").is_none() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("show.o");
    opt(&["--emit=object", "--source-lines", "-o", file.to_str().unwrap()], PROGRAM).output();
    let object = fs::read(file).unwrap();
    let object = String::from_utf8_lossy(&object);
    assert!(object.contains(".debug_line") && object.contains("the \"model\".py"));
}

#[test]
fn other_formats_are_refused() {
    assert!(opt(&["-g"], PROGRAM).complaint().contains("--source-lines needs --emit=llvm-ir"));
}
