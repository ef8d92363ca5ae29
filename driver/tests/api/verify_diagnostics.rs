//! `--verify-diagnostics`.

use expect_test::expect;

use crate::command::opt;

const FLAGS: &[&str] = &["--split-input-file", "--verify-diagnostics"];

#[test]
fn each_way_to_name_a_line_is_understood() {
    let cases = [
        "#a = 256 : i8 // expected-error {{out of range}}",
        "// expected-error@+2 {{out of range}}\n\n#a = 256 : i8",
        "#a = 256 : i8\r\n// expected-error @-1 {{}}\r",
        "// expected-error @below {{decimal integer}}\n// expected-note @below {{trailing dot}}\n#a = 1 : f32",
        "#a = 1 : f32\n// expected-note @above {{trailing dot}}\n// expected-error @above {{decimal integer}}",
        "#a = {b, b} // expected-error-re {{key '{{[a-c]+}}' in}}",
        "module attributes {a} {} loc(unknown) // expected-error @unknown {{dialect-prefixed}}",
    ];
    assert_eq!(opt(FLAGS, cases.join("\n// -----\n")).output(), "// -----\n".repeat(cases.len() - 1));
}

#[test]
fn each_mismatch_is_an_error() {
    let cases = [
        "module {} // expected-remark {{absent}}",
        "#a = 256 : i8",
        "#a = 256 : i8 // expected-warning {{out of range}}",
        "// expected-error-re {{a {{(}} b}}",
    ];
    let complaint = opt(FLAGS, cases.join("\n// -----\n")).complaint();
    let errors: String = complaint.split_inclusive('\n').filter(|line| line.starts_with("<stdin>")).collect();
    expect![[r#"
        <stdin>:1:14: error: expected remark "absent" was not produced
        <stdin>:3:6: error: unexpected error: integer constant out of range for attribute
        <stdin>:5:6: error: unexpected error: integer constant out of range for attribute
        <stdin>:5:18: error: expected warning "out of range" was not produced
        <stdin>:7:4: error: invalid regex: found open group without closing ')'
    "#]]
    .assert_eq(&errors);
}

#[test]
fn only_expected_lets_other_diagnostics_through() {
    let flags = ["--verify-diagnostics=only-expected"];
    assert_eq!(opt(&flags, "#a = 256 : i8").output(), "");
    assert!(opt(&flags, "// expected-error {{absent}}").complaint().contains("was not produced"));
}
