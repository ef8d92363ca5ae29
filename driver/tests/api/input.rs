//! Files as users save them, and bad input.

use expect_test::expect;

use crate::command::{SUMS, finish, opt, opt_command};

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let text = format!("// café\n{SUMS}// -----\nfunc.func private @g()\n");
    let marked = format!("\u{FEFF}{text}");
    let variants: [Vec<u8>; 7] = [
        text.replace('\n', "\r\n").into(),
        text.replace("  ", "\t").into(),
        text.trim_end().into(),
        text.chars().map(|latin1| latin1 as u8).collect(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
    ];
    let clean = opt(&["--split-input-file"], &text).output();
    for variant in variants {
        assert_eq!(opt(&["--split-input-file"], variant).output(), clean);
    }
}

#[test]
fn a_string_that_cannot_be_decoded_is_not_guessed() {
    let complaint = opt(&[], b"\nmodule attributes {a.b = \"http://caf\xE9\"} {}").complaint();
    assert!(complaint.starts_with("<stdin>:2:37: error: the text is not valid UTF-8"), "{complaint}");
}

#[test]
fn a_missing_file_is_named() {
    assert!(opt(&["no/such.mlir"], "").complaint().starts_with("tessir-opt: error: cannot read 'no/such.mlir'"));
}

#[test]
fn an_error_shows_its_line_and_its_notes() {
    let text = "func.func @f(%x: i32) {\r\n\t%y = arith.addi %x, %x : i64\r\n}";
    expect![[r#"
        <stdin>:2:18: error: use of value '%x' expects different type than prior uses: 'i64' vs 'i32'
        	%y = arith.addi %x, %x : i64
        	                ^
        <stdin>:1:14: note: prior use here
        func.func @f(%x: i32) {
                     ^
    "#]]
    .assert_eq(&opt(&[], text).complaint());
}

#[test]
fn a_long_line_is_cut_around_the_error() {
    let complaint = opt(&[], format!("#a = [{0}?, {0}]", "\"é\", ".repeat(10_000))).complaint();
    let [_, line, caret] = complaint.lines().collect::<Vec<_>>()[..] else { panic!("{complaint}") };
    assert!(line.starts_with("...") && line.ends_with("...") && line.len() < 500, "{line}");
    assert_eq!(line.chars().skip(caret.len() - 1).take(2).collect::<String>(), " ?");
}

#[test]
fn colour_follows_the_environment() {
    let mut command = opt_command(&[]);
    assert!(!finish(&mut command, "?").complaint().contains('\x1b'));
    assert!(finish(command.env("CLICOLOR_FORCE", "1"), "?").complaint().contains('\x1b'));
    assert!(!finish(command.env("NO_COLOR", "1"), "?").complaint().contains('\x1b'));
}

#[test]
fn a_bad_part_of_a_split_file_leaves_the_others() {
    let outcome = opt(&["--split-input-file=// cut"], "module @a {}\n// cut\nmodule @b {\n?}\n// cut\nmodule @c {}");
    assert_eq!(outcome.stdout, "module @a {\n}\n\n// -----\n// -----\nmodule @c {\n}\n\n");
    assert!(outcome.complaint().starts_with("<stdin>:3:12: error: "));
}
