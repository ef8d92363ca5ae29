//! `--report`: all that the passes recorded, as versioned JSON.

use serde::Serialize;
use serde_json::Value;
use tessir_ir_core::pass::{Entry, Log, Record};
use tessir_ir_core::{Context, Location};

use super::statistics::{Counter, counters};
use crate::trace::StageTime;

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

/// The report on the work on the file called `input`.
pub(super) fn to_json(cx: &Context, input: &str, log: &Log, times: Vec<StageTime>) -> serde_json::Result<String> {
    serde_json::to_string_pretty(&Report {
        version: REPORT_VERSION,
        input,
        times,
        statistics: counters(log),
        remarks: log.entries().iter().filter_map(|entry| remark(cx, entry)).collect(),
        sections: log.entries().iter().filter_map(|entry| section(cx, entry)).collect::<Result<_, _>>()?,
    })
}

fn remark<'a>(cx: &Context, entry: &'a Entry) -> Option<Remark<'a>> {
    let (kind, remark) = match entry.record() {
        Record::Passed(remark) => ("passed", remark),
        Record::Missed(remark) => ("missed", remark),
        _ => return None,
    };
    let message = |location: Location, message| Message { location: location.to_place(cx), message };
    let notes = remark.notes().iter().map(|note| message(note.location(), note.message())).collect();
    Some(Remark { pass: entry.pass(), kind, message: message(remark.location(), remark.message()), notes })
}

fn section<'a>(cx: &'a Context, entry: &'a Entry) -> Option<serde_json::Result<Section<'a>>> {
    let Record::Section { name, json } = entry.record() else { return None };
    let function = entry.function().map(|function| function.as_str(cx));
    Some(serde_json::from_str(json).map(|contents| Section { pass: entry.pass(), function, name, contents }))
}
