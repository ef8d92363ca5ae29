//! Remarks, counters, times, graphs, the report and the log.

use crate::command::{SUMS, finish, opt, opt_command};

#[test]
fn statistics_and_times_are_listed_by_pass() {
    let statistics = opt(&["--cse", "--mlir-pass-statistics"], SUMS).messages();
    assert!(statistics.contains("\ncse\n") && statistics.contains("  (S) 1 "), "{statistics}");
    let times = opt(&["--cse", "--mlir-timing"], SUMS).messages();
    let stages: Vec<_> = times.lines().filter_map(|line| Some(line.split_once("%)  ")?.1)).collect();
    assert_eq!(stages, ["parse", "cse", "verify", "print", "Total"]);
}

#[test]
fn the_log_filter_comes_from_the_environment() {
    let logged = |filter| finish(opt_command(&["--cse"]).env("TESSIR_LOG", filter), SUMS);
    assert!(logged("debug").messages().contains(r#"pass{name=cse}:function{name="sums"}"#));
    assert_eq!(logged("tessir_analysis=trace").messages(), "");
    assert!(logged("a=loud").complaint().contains("invalid TESSIR_LOG"));
}
