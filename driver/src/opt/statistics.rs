//! Adds up the counters of the passes.

use std::fmt::Write;

use serde::Serialize;
use tessir_ir_core::pass::{Log, Record};

#[derive(Serialize)]
pub(super) struct Counter {
    pass: &'static str,
    name: &'static str,
    count: usize,
}

/// The totals, pass by pass in the order in which the passes first counted.
pub(super) fn counters(log: &Log) -> Vec<Counter> {
    let mut counters: Vec<Counter> = Vec::new();
    for entry in log.entries() {
        let &Record::Count { name, amount } = entry.record() else { continue };
        let pass = entry.pass();
        if let Some(counter) = counters.iter_mut().find(|counter| counter.pass == pass && counter.name == name) {
            counter.count += amount;
        } else {
            let place = counters.iter().rposition(|other| other.pass == pass).map_or(counters.len(), |last| last + 1);
            counters.insert(place, Counter { pass, name, count: amount });
        }
    }
    counters
}

/// The rows of `--mlir-pass-statistics`.
pub(super) fn table(log: &Log) -> String {
    let mut table = String::new();
    for of_pass in counters(log).chunk_by(|a, b| a.pass == b.pass) {
        _ = writeln!(table, "{}", of_pass[0].pass);
        for Counter { name, count, .. } in of_pass {
            _ = writeln!(table, "  (S) {count} {name}");
        }
    }
    table
}
