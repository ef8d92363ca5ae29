//! Tells what the passes did: counters, times, graphs and the JSON report.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use tessir_ir_core::pass::{Entry, Log, Record};
use tessir_ir_core::{Context, Diagnostic};

use super::flags::AccountFlags;
use crate::diagnostics::{place, show};
use crate::error::Error;
use crate::output;
use crate::trace::{Clock, StageTime};

/// Raised whenever a field of the report is removed or changes its meaning.
const REPORT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    input: &'a str,
    times: Vec<StageTime>,
    statistics: Vec<Counter>,
    remarks: Vec<Remark<'a>>,
    sections: Vec<Section<'a>>,
}

#[derive(Serialize)]
struct Counter {
    pass: &'static str,
    name: &'static str,
    count: usize,
}

#[derive(Serialize)]
struct Remark<'a> {
    pass: &'a str,
    kind: &'a str,
    #[serde(flatten)]
    message: Message<'a>,
    notes: Vec<Message<'a>>,
}

#[derive(Serialize)]
struct Message<'a> {
    location: String,
    message: &'a str,
}

#[derive(Serialize)]
struct Section<'a> {
    pass: &'a str,
    function: Option<&'a str>,
    name: &'a str,
    contents: Value,
}

/// Gives each account that `flags` ask for.
pub(super) fn give(flags: &AccountFlags, cx: &Context, input: &str, log: &Log, clock: &Clock) -> Result<(), Error> {
    if flags.mlir_pass_statistics {
        show_table("Pass statistics report", &statistics_table(log));
    }
    if flags.mlir_timing {
        show_table("Execution time report", &clock.table());
    }
    if let Some(folder) = &flags.graphs {
        write_graphs(folder, cx, log)?;
    }
    let Some(path) = &flags.report else { return Ok(()) };
    let report = Report {
        version: REPORT_VERSION,
        input,
        times: clock.times(),
        statistics: counters(log),
        remarks: log.entries().iter().filter_map(|entry| remark(cx, entry)).collect(),
        sections: log.entries().iter().filter_map(|entry| section(cx, entry)).collect(),
    };
    let json = serde_json::to_string_pretty(&report);
    output::write(path, &[&json.map_err(|cause| Error::Write { path: path.clone(), cause: cause.into() })?, "\n"])
}

fn show_table(title: &str, rows: &str) {
    let rule = format!("==={}===", "-".repeat(73));
    show(format_args!("{rule}\n{:25}... {title} ...\n{rule}\n{rows}\n", ""));
}

/// The totals, pass by pass in the order in which the passes first counted.
fn counters(log: &Log) -> Vec<Counter> {
    let mut counters: Vec<Counter> = Vec::new();
    for entry in log.entries() {
        let (pass, &Record::Count { name, amount }) = (entry.pass(), entry.record()) else { continue };
        match counters.iter_mut().find(|counter| (counter.pass, counter.name) == (pass, name)) {
            Some(counter) => counter.count += amount,
            None => {
                let last_of_pass = counters.iter().rposition(|counter| counter.pass == pass);
                counters
                    .insert(last_of_pass.map_or(counters.len(), |at| at + 1), Counter { pass, name, count: amount });
            }
        }
    }
    counters
}

fn statistics_table(log: &Log) -> String {
    let mut table = String::new();
    for of_pass in counters(log).chunk_by(|a, b| a.pass == b.pass) {
        _ = writeln!(table, "{}", of_pass[0].pass);
        for Counter { name, count, .. } in of_pass {
            _ = writeln!(table, "  (S) {count} {name}");
        }
    }
    table
}

fn remark<'a>(cx: &Context, entry: &'a Entry) -> Option<Remark<'a>> {
    let (kind, remark): (_, &Diagnostic) = match entry.record() {
        Record::Passed(remark) => ("passed", remark),
        Record::Missed(remark) => ("missed", remark),
        _ => return None,
    };
    let message = |location, message| Message { location: place(cx, location), message };
    let notes = remark.notes().iter().map(|note| message(note.location(), note.message())).collect();
    Some(Remark { pass: entry.pass(), kind, message: message(remark.location(), remark.message()), notes })
}

fn section<'a>(cx: &'a Context, entry: &'a Entry) -> Option<Section<'a>> {
    let Record::Section { name, json } = entry.record() else { return None };
    let function = entry.function().map(|function| function.as_str(cx));
    Some(Section { pass: entry.pass(), function, name, contents: serde_json::from_str(json).ok()? })
}

/// Writes `FUNCTION.NAME.dot`, with a number before `.dot` from the second such file on.
fn write_graphs(folder: &Path, cx: &Context, log: &Log) -> Result<(), Error> {
    const LONGEST_PART: usize = 100;
    // A symbol's name may hold anything, such as `../`.
    let harmless = |part: &str| -> String {
        part.chars().take(LONGEST_PART).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
    };
    std::fs::create_dir_all(folder).map_err(|cause| Error::Write { path: folder.into(), cause })?;
    let mut uses = HashMap::new();
    for entry in log.entries() {
        let Record::Graph { name, dot } = entry.record() else { continue };
        let function = entry.function().map_or("module", |function| function.as_str(cx));
        let stem = format!("{}.{}", harmless(function), harmless(name));
        let file = match *uses.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => format!("{stem}.dot"),
            count => format!("{stem}.{count}.dot"),
        };
        output::write(&folder.join(file), &[dot])?;
    }
    Ok(())
}
