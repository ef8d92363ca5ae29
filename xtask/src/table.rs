//! The table of ops: a file for each dialect, whose rows are a few ops and what they give.
//!
//! ```text
//! // Above `@main`: functions and globals. Below it, up to the first empty line: values for all rows.
//! @main
//! %a = arith.constant 7 : i32
//!
//! arith.addi %a, %a : i32 => 14
//! %zero = arith.constant 0 : i32
//! arith.divui %a, %zero : i32 => fault: divides by zero
//! arith.addf %a, %a : i32 => error: 'arith.addf' op operand #0 must be floating-point
//! ```
//!
//! A row ends with the line that has ` => `. After that stands what the row prints and then the results of its last
//! op, joined by `;`; or a part of the fault that ends its run; or a part of the error with which it is refused.

use std::fs;
use std::ops::Range;
use std::path::Path;

use tessir_ir_core::{Ir, Op};

use crate::filetest::files_with_extension;

/// A row of the table.
#[derive(Clone, Debug)]
pub struct Row {
    /// The file and the line on which the row ends.
    pub place: String,
    /// A module whose `@main` holds the row's ops.
    pub program: String,
    /// The lines of `program`, counted from 1, on which the row's own ops stand.
    pub own_lines: Range<u32>,
    /// The lines that hold the file's functions and globals.
    pub module_lines: Range<u32>,
    /// What the row must do.
    pub expected: Expected,
}

/// What stands after a row's ` => `.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expected {
    /// It runs, and prints and gives these values.
    Values(String),
    /// It is valid, and its run ends with an error that has this text.
    Fault(String),
    /// It is refused with an error that has this text.
    Error(String),
}

impl Expected {
    fn parse(text: &str) -> Self {
        match text.split_once(": ") {
            Some(("fault", message)) => Self::Fault(message.into()),
            Some(("error", message)) => Self::Error(message.into()),
            _ => Self::Values(text.into()),
        }
    }
}

/// Makes the `@main` of a row return the results of its last op, and gives the op that returns them.
pub fn return_last_results(ir: &mut Ir, module: Op) -> Op {
    let main = module.walk(ir).find(|op| op.symbol_name(ir) == Some("main")).expect("a row has a @main");
    let exit = main.regions(ir)[0].last_block(ir).and_then(|block| block.last_op(ir)).expect("@main returns");
    let results = exit.previous(ir).map_or(Vec::new(), |last| last.results(ir).to_vec());
    ir.set_operands(exit, &results);
    update_signature(ir, exit);
    exit
}

/// Gives the function that ends in `exit` the types of the values that it takes and returns.
pub fn update_signature(ir: &mut Ir, exit: Op) {
    let function = exit.parent(ir).expect("a function holds its exit");
    let entry = function.regions(ir)[0].entry(ir).expect("the function has a body");
    let signature = ir.function_type(&ir.types_of(entry.arguments(ir)), &ir.types_of(exit.operands(ir)));
    ir.set_attr(function, "function_type", ir.type_attr(signature));
}

/// The rows of every file of the table.
pub fn all_rows() -> Vec<Row> {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../analysis/tests/ops"));
    let rows_of = |file: &Path| {
        let text = fs::read_to_string(file).expect("a table is UTF-8");
        rows(&file.file_name().unwrap_or_default().to_string_lossy(), &text)
    };
    files_with_extension(folder, "txt").iter().flat_map(|file| rows_of(file)).collect()
}

fn rows(file: &str, text: &str) -> Vec<Row> {
    let lines: Vec<_> = text.lines().collect();
    let main = lines.iter().position(|&line| line == "@main").unwrap_or_else(|| panic!("{file} has no line `@main`"));
    let first_row = (main..lines.len()).find(|&line| lines[line].is_empty()).unwrap_or(lines.len());
    let prelude = [&lines[..main], &["func.func @main() {"], &lines[main + 1..first_row]].concat().join("\n");

    let mut rows = Vec::new();
    let mut ops = Vec::new();
    for (number, &line) in (1..).zip(&lines).skip(first_row) {
        let Some((last, expected)) = line.split_once(" =>") else {
            ops.push(line);
            continue;
        };
        ops.push(last);
        let start = first_row as u32 + 1;
        rows.push(Row {
            place: format!("{file}:{number}"),
            program: format!("{prelude}\n{}\nreturn\n}}\n", ops.join("\n")),
            own_lines: start..start + ops.len() as u32,
            module_lines: 1..main as u32 + 1,
            expected: Expected::parse(expected.trim()),
        });
        ops.clear();
    }
    assert!(ops.iter().all(|line| line.is_empty() || line.starts_with("//")), "the last row of {file} has no ` => `");
    rows
}

#[cfg(test)]
mod tests {
    use super::{Expected, rows};

    #[test]
    fn each_row_is_a_program_with_the_shared_values() {
        let rows = rows("t.txt", "global\n@main\nshared\n\nfirst => 1; 2\nsecond\nthird => error: no\n");
        assert_eq!(rows[0].expected, Expected::Values("1; 2".into()));
        assert_eq!(rows[1].expected, Expected::Error("no".into()));
        assert_eq!(rows[1].place, "t.txt:7");
        assert_eq!(rows[1].program, "global\nfunc.func @main() {\nshared\nsecond\nthird\nreturn\n}\n");
        assert_eq!(rows[1].own_lines, 4..6);
    }
}
