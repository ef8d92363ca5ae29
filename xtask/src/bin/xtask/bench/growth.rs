//! Shows that every pass takes time in proportion to its input.
//!
//! The input is one long function, into which a random program of each family is inlined many times. Each pass runs
//! on the first level of that function that it changes.
//!
//! Passes for tests are left out. They print every answer of an analysis, such as the dependence of each pair of
//! accesses, so their output alone grows faster than their input.

use std::fmt::Write;
use std::path::Path;

use xtask::fuzz::{DESCENT, Pass};
use xtask::process::{Ending, pipe};
use xtask::programs::Family;

use super::seconds;
use crate::Result;

/// How often the programs are repeated in the smaller input. The larger has ten times as many.
const COPIES: usize = 3;

/// Linear growth is 10x, and quadratic growth 100x.
const MOST_GROWTH: f64 = 20.0;

pub(super) fn run(opt: &Path) -> Result {
    let small = levels(opt, COPIES)?;
    let large = levels(opt, 10 * COPIES)?;
    println!("{:<44} {:>8} {:>9} {:>16}", "pass", "lines", "time", "10x input takes");
    let mut steep = Vec::new();
    for Pass { flag, .. } in Pass::all(opt)?.into_iter().filter(|pass| !pass.is_for_tests()) {
        let flags = [&*format!("--{flag}")];
        let Some(level) = first_level_changed(opt, &flags, &small)? else {
            println!("{flag:<44} (accepts no level)");
            continue;
        };
        let time = seconds(opt, &flags, &large[level.position])?;
        let growth = time / seconds(opt, &flags, &small[level.position])?;
        let lines = large[level.position].lines().count();
        let remark = if level.is_changed { "" } else { "   (changes nothing)" };
        println!("{flag:<44} {lines:>8} {time:>7.2} s {growth:>15.1}x{remark}");
        if growth > MOST_GROWTH {
            steep.push(flag);
        }
    }
    if steep.is_empty() { Ok(()) } else { Err(format!("these grow too fast: {}", steep.join(", ")).into()) }
}

struct Level {
    position: usize,
    is_changed: bool,
}

/// The first level that the pass changes, or else the first that it accepts.
fn first_level_changed(opt: &Path, flags: &[&str], levels: &[String]) -> Result<Option<Level>> {
    let mut accepted = None;
    for (position, text) in levels.iter().enumerate() {
        let finished = pipe(opt, flags, text)?;
        if finished.ending == Ending::Refusal {
            continue;
        }
        if finished.into_output()? != *text {
            return Ok(Some(Level { position, is_changed: true }));
        }
        accepted.get_or_insert(Level { position, is_changed: false });
    }
    Ok(accepted)
}

/// The inlined program at each level of [`DESCENT`], and last the program before it is inlined.
fn levels(opt: &Path, copies: usize) -> Result<Vec<String>> {
    let separate = pipe(opt, &[], &program(copies))?.into_output()?;
    let mut text = pipe(opt, &["--inline=default-pipeline= growth-limit=100"], &separate)?.into_output()?;
    let mut levels = Vec::new();
    for flag in DESCENT {
        let lower = pipe(opt, &[flag], &text)?.into_output()?;
        levels.push(std::mem::replace(&mut text, lower));
    }
    levels.extend([text, separate]);
    Ok(levels)
}

/// Copies of the programs, with private functions under names of their own, and a `@main` that calls each.
fn program(copies: usize) -> String {
    let programs = Family::ALL.map(|family| {
        let text = family.program(1).replace("func.func public", "func.func private");
        text.replace("func.func @", "func.func private @")
    });
    let mut text = String::new();
    let mut calls = String::new();
    for (number, program) in programs.iter().cycle().take(copies * programs.len()).enumerate() {
        text += &program.replace('@', &format!("@p{number}_"));
        _ = writeln!(calls, "call @p{number}_main() : () -> ()");
    }
    format!("{text}func.func @main() {{\n{calls}return\n}}\n")
}
