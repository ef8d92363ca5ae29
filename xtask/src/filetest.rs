//! Tests that are `.mlir` files, each with its output beside it in a `.out` file.
//!
//! A file may start with `// RUN: words`, which the crate's test interprets, and `// -----` divides it into cases.
//! Each file is a test that is named after its path, so cargo's filters apply. `UPDATE_EXPECT=1` writes the outputs anew.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use tessir_ir_core::{Context, Diagnostic, Ir, Location, Op, ParseOptions, PrintOptions, Result};

const SEPARATOR: &str = "// -----\n";

/// The `.mlir` files under `folder`, in order.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    files_with_extension(folder, "mlir")
}

/// The files under `folder` that have this extension, in order.
pub fn files_with_extension(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            files.extend(files_with_extension(&path, extension));
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// The words of a file's `// RUN:` line.
pub fn run_line(text: &str) -> &str {
    text.lines().next().and_then(|line| line.strip_prefix("// RUN:")).unwrap_or_default().trim()
}

/// The cases of a file, each with the line on which it starts.
pub fn cases(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let mut next_line = 1;
    text.split(SEPARATOR).map(move |case| {
        let first_line = next_line;
        next_line += case.lines().count() as u32 + 1;
        (first_line, case)
    })
}

/// Gives the output of a case, from its module and the words of the `RUN` line.
pub type Run = fn(&mut Ir, Op, &str) -> Result<String>;

/// The `main` of the tests in `tests/files` of the crate at `manifest_dir`.
///
/// `run` gets each case that parses. The case must also survive being printed and read again, before and after.
pub fn main(manifest_dir: &str, cx: &Context, run: Run) -> ExitCode {
    let tests = Path::new(manifest_dir).join("tests");
    let trial = |file: PathBuf| {
        let name = file.strip_prefix(&tests).unwrap_or(&file).display().to_string();
        let cx = cx.clone();
        Trial::test(name, move || {
            check_file(&file, &cx, run);
            Ok(())
        })
    };
    let trials: Vec<_> = files_under(&tests.join("files")).into_iter().map(trial).collect();
    assert!(!trials.is_empty(), "there are no file tests");
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn check_file(file: &Path, cx: &Context, run: Run) {
    let text = fs::read_to_string(file).expect("a test file is UTF-8");
    let outputs = cases(&text).map(|(first_line, case)| {
        let mut ir = Ir::new(cx);
        let output = ir.parse(case, &parse_options(first_line)).and_then(|module| {
            assert_round_trips(&ir, module);
            run(&mut ir, module, run_line(&text)).inspect(|_| assert_round_trips(&ir, module))
        });
        output.unwrap_or_else(|error| render(cx, &error))
    });
    expect_test::expect_file![file.with_extension("out")].assert_eq(&outputs.collect::<Vec<_>>().join(SEPARATOR));
}

fn parse_options(first_line: u32) -> ParseOptions {
    let mut options = ParseOptions::default();
    options.first_line = first_line;
    options.allow_unregistered = true;
    options
}

/// Reads a text that must be valid.
pub fn parse(cx: &Context, text: &str) -> (Ir, Op) {
    let mut ir = Ir::new(cx);
    let module = ir.parse(text, &parse_options(1)).unwrap_or_else(|error| panic!("{}in\n{text}", render(cx, &error)));
    (ir, module)
}

/// `op` in custom form.
pub fn print(ir: &Ir, op: Op) -> String {
    ir.print(op, &PrintOptions::default())
}

fn print_generic(ir: &Ir, op: Op) -> String {
    let mut options = PrintOptions::default();
    options.generic = true;
    ir.print(op, &options)
}

/// Asserts that `module` passes the verifier.
pub fn assert_valid(ir: &Ir, module: Op) {
    if let Err(error) = ir.verify(module) {
        panic!("{}in\n{}", render(ir, &error), print_generic(ir, module));
    }
}

/// Asserts that `module` is valid, and that its custom and its generic form both read back to the same custom form.
pub fn assert_round_trips(ir: &Ir, module: Op) {
    assert_valid(ir, module);
    let [from_custom, from_generic] = [print(ir, module), print_generic(ir, module)].map(|text| {
        let (ir, module) = parse(ir, &text);
        print(&ir, module)
    });
    assert_eq!(from_custom, from_generic, "the two forms read back differently");
}

/// A diagnostic and its notes, as a line each.
pub fn render(cx: &Context, diagnostic: &Diagnostic) -> String {
    let place = |location: Location| {
        location
            .position(cx)
            .map_or_else(|| "?".into(), |position| format!("{}:{}", position.line(), position.column()))
    };
    let severity = diagnostic.severity().word();
    let mut text = format!("{}: {severity}: {}\n", place(diagnostic.location()), diagnostic.message());
    for note in diagnostic.notes() {
        _ = writeln!(text, "  {}: note: {}", place(note.location()), note.message());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::{cases, run_line};

    #[test]
    fn cases_know_their_first_lines() {
        let text = "// RUN: cse\nfirst\n// -----\nsecond\n\n// -----\nthird\n";
        assert_eq!(run_line(text), "cse");
        assert_eq!(cases(text).collect::<Vec<_>>(), [(1, "// RUN: cse\nfirst\n"), (4, "second\n\n"), (7, "third\n")]);
    }
}
