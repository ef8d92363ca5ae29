//! Remarks, counters, times, graphs, the report and the log.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::command::{SUMS, finish, opt, opt_command};

/// The first two nests fuse. The third reads all that the second writes, backwards and in place.
const NESTS: &str = r#"
func.func @"../nests"(%a: memref<8xf32>, %b: memref<8xf32>) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    affine.store %x, %t[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %t[%i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %b[7 - %i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  return
}"#;

const FUSE: &str = "--affine-loop-fusion";

#[test]
fn filters_select_among_the_remarks() {
    let count = |flag| opt(&[FUSE, flag], NESTS).messages().matches(": remark: ").count();
    let passed = count("--remarks-filter-passed=.*");
    let missed = count("--remarks-filter-missed=fusion");
    assert!(passed > 0 && missed > 0, "{passed} {missed}");
    let listed = count("--remarks-filter=list-copies");
    assert_eq!(count("--remarks-filter=^affine"), passed + missed);
    assert_eq!(count("--remarks"), passed + missed + listed);
    assert_eq!((count("--remarks-filter=bufferize"), count("--remarks=false")), (0, 0));
    assert!(opt(&["--remarks-filter=("], "").complaint().contains("--remarks-filter"));
}

#[test]
fn the_remarks_end_with_what_the_output_allocates() {
    let remarks = opt(&["--remarks"], NESTS).messages();
    let expected =
        "<stdin>:3:8: remark: an allocation on the heap of 'memref<8xf32>' is left in @../nests, at loop depth 0";
    assert!(remarks.starts_with(expected), "{remarks}");
}

#[test]
fn statistics_and_times_are_listed_by_pass() {
    let statistics = opt(&["--cse", "--mlir-pass-statistics"], SUMS).messages();
    assert!(statistics.contains("\ncse\n") && statistics.contains("  (S) 1 "), "{statistics}");
    let times = opt(&["--cse", "--mlir-timing"], SUMS).messages();
    let stages: Vec<_> = times.lines().filter_map(|line| Some(line.split_once("%)  ")?.1)).collect();
    assert_eq!(stages, ["parse", "cse", "verify", "print", "Total"]);
}

#[test]
fn the_report_is_versioned_json() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.json");
    opt(&[FUSE, "--report", file.to_str().unwrap()], NESTS).output();
    let report: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    assert_eq!((&report["version"], &report["input"]), (&1.into(), &"<stdin>".into()));
    assert_eq!(report["times"][1]["name"], "affine-loop-fusion");
    assert_eq!(report["sections"][0]["function"], "../nests");
    assert!(report["remarks"][0]["location"].as_str().unwrap().starts_with("<stdin>:"));
}

/// The path and type of each value. The items of a list share a path, except that a section goes by its name.
fn fields(path: &str, value: &Value) -> BTreeSet<String> {
    match value {
        Value::Object(entries) => {
            let section = match entries.get("name") {
                Some(name) if path == ".sections" => name.to_string(),
                _ => String::new(),
            };
            entries.iter().flat_map(|(key, entry)| fields(&format!("{path}{section}.{key}"), entry)).collect()
        }
        Value::Array(items) => items.iter().flat_map(|item| fields(path, item)).collect(),
        Value::Null => BTreeSet::new(),
        Value::Bool(_) => [format!("{path}: boolean")].into(),
        Value::Number(_) => [format!("{path}: number")].into(),
        Value::String(_) => [format!("{path}: string")].into(),
    }
}

/// The stored report is never blessed: users' scripts read its fields.
#[test]
fn the_report_keeps_the_fields_of_version_1() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.json");
    let flags = ["--one-shot-bufferize=bufferize-function-boundaries", FUSE, "--report", file.to_str().unwrap()];
    opt(&flags, include_str!("../reports/input.mlir")).output();
    let stored: Value = serde_json::from_str(include_str!("../reports/version-1.json")).unwrap();
    let fresh: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let stored = fields("", &stored);
    let fresh = fields("", &fresh);
    assert!(stored.contains(".remarks.notes.location: string"));
    assert_eq!(stored.difference(&fresh).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn graphs_stay_in_their_folder() {
    let folder = tempfile::tempdir().unwrap();
    let graphs = folder.path().join("graphs");
    let fuse = "--affine-loop-fusion=assume-distinct-arguments";
    opt(&[fuse, fuse, "--graphs", graphs.to_str().unwrap()], NESTS).output();
    for name in ["___nests.dependences.dot", "___nests.dependences.2.dot"] {
        assert!(fs::read_to_string(graphs.join(name)).unwrap().starts_with("digraph"));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn the_log_filter_comes_from_the_environment() {
    let logged = |filter| finish(opt_command(&["--cse"]).env("TESSIR_LOG", filter), SUMS);
    assert!(logged("debug").messages().contains(r#"pass{name=cse}:function{name="sums"}"#));
    assert_eq!(logged("tessir_analysis=trace").messages(), "");
    assert!(logged("a=loud").complaint().contains("invalid TESSIR_LOG"));
}
