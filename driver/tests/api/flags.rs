//! The command line.

use expect_test::expect;

use crate::command::{SUMS, opt};

#[test]
fn every_spelling_of_a_pipeline_gives_one_result() {
    let result = opt(&["--cse"], SUMS).output();
    assert_eq!(result.matches("arith.addi").count(), 1);
    for flags in [
        &["-cse", "-"][..],
        &["--cse", "--cse", "-verify-each", "-mlir-disable-threading"],
        &["--cse", "--verify-each=false", "-o", "-"],
        &["--pass-pipeline=builtin.module(func.func(cse))"],
        &["-pass-pipeline", "builtin.module(cse{})"],
        &["-p", "cse"],
    ] {
        assert_eq!(opt(flags, SUMS).output(), result, "{flags:?}");
    }
}

#[test]
fn passes_run_in_the_order_of_their_flags() {
    let dumps = opt(&["--cse", "-p", "canonicalize", "--cse", "--mlir-print-ir-after-all"], SUMS).messages();
    let passes: Vec<_> = dumps.lines().filter_map(|line| line.strip_prefix("// ")?.split(['(', ')']).nth(1)).collect();
    assert_eq!(passes, ["cse", "canonicalize", "cse"]);
}

#[test]
fn the_ir_is_shown_around_the_chosen_passes() {
    let flags =
        ["--cse", "--canonicalize", "--mlir-print-ir-before=canonicalize", "--mlir-print-ir-after=canonicalize"];
    expect![[r#"
        // -----// IR Dump Before Canonicalize (canonicalize) //----- //
        module {
          func.func @sums(%arg0: i32) -> (i32, i32) {
            %c0_i32 = arith.constant 0 : i32
            %0 = arith.addi %arg0, %c0_i32 : i32
            return %0, %0 : i32, i32
          }
        }

        // -----// IR Dump After Canonicalize (canonicalize) //----- //
        module {
          func.func @sums(%arg0: i32) -> (i32, i32) {
            return %arg0, %arg0 : i32, i32
          }
        }

    "#]]
    .assert_eq(&opt(&flags, SUMS).messages());
}

#[test]
fn an_unknown_name_gets_the_nearest_one() {
    for (flag, nearest) in [
        ("--canonicalise", "'--canonicalize'"),
        ("-split-input-fil", "'--split-input-file'"),
        ("--pass-pipeline=builtin.module(canonicalise)", "'canonicalize'"),
        ("--pass-pipeline=builtin.module(func.fun(cse))", "'func.func'"),
        ("--mlir-print-ir-after=cs", "'cse'"),
        ("--affine-loop-fusion=maximl", "'maximal'"),
    ] {
        let complaint = opt(&[flag], SUMS).complaint();
        assert!(complaint.contains(nearest), "{flag}: {complaint}");
    }
}

#[test]
fn printing_flags_take_effect() {
    let text = r#""x.y"() {map = affine_map<(i) -> (i)>, table = dense<[1, 2, 3]> : tensor<3xi8>} : () -> ()"#;
    let plain = opt(&["--allow-unregistered-dialect"], text).output();
    for (flag, sign) in [
        ("--mlir-print-op-generic", r#""builtin.module"()"#),
        ("--mlir-print-debuginfo", r#"loc("<stdin>":1:1)"#),
        ("--mlir-print-local-scope", "{map = affine_map<"),
        ("--mlir-elide-elementsattrs-if-larger=2", "dense_resource<__elided__>"),
    ] {
        assert!(
            !plain.contains(sign) && opt(&["--allow-unregistered-dialect", flag], text).output().contains(sign),
            "{flag}"
        );
    }
    assert!(opt(&[], text).complaint().contains("--allow-unregistered-dialect"));
}

#[test]
fn help_and_completions_know_every_pass() {
    let (help, script) = (opt(&["-help"], "").output(), opt(&["--completions=bash"], "").output());
    for pass in tessir_transforms::passes() {
        let flag = format!("--{}", pass.flag());
        assert!(help.contains(&flag) && script.contains(&flag), "{flag}");
        assert!(pass.options().iter().all(|option| help.contains(&option.name())), "{flag}");
    }
}

#[test]
fn the_tool_tells_its_version_and_dialects() {
    assert_eq!(opt(&["--version"], "").output(), format!("tessir-opt {}\n", env!("CARGO_PKG_VERSION")));
    assert!(opt(&["--show-dialects"], "").output().starts_with("Available Dialects: affine,arith,"));
}
