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
    let help = opt(&["-help"], "").output();
    let script = opt(&["--completions=bash"], "").output();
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

#[test]
fn a_pass_that_only_mlir_has_gets_advice() {
    assert!(opt(&["--convert-func-to-llvm=index-bitwidth=32"], SUMS).complaint().contains("--emit=llvm-ir"));
    let complaint = opt(&["-p", "func.func(cse,tosa-to-linalg)"], SUMS).complaint();
    assert!(complaint.contains("'tosa-to-linalg' is a pass of MLIR that tessir does not have"), "{complaint}");
}

#[test]
fn a_flag_that_only_mlir_has_gets_advice() {
    let complaint = opt(&["--mlir-output-format=json"], SUMS).complaint();
    assert!(complaint.contains("is a flag of mlir-opt") && complaint.contains("--report"), "{complaint}");
}

#[test]
fn the_defaults_that_mlir_spells_out_are_accepted() {
    let canonicalize = "canonicalize{max-iterations=-1 max-num-rewrites=-1 region-simplify=normal}";
    let spelled = format!("{canonicalize},convert-scf-to-cf{{allow-pattern-rollback=true}}");
    assert_eq!(opt(&["-p", &spelled], SUMS).output(), opt(&["--canonicalize"], SUMS).output());
    let complaint = opt(&["--convert-scf-to-cf=allow-pattern-rollback=0"], SUMS).complaint();
    assert!(complaint.contains("only true is supported"), "{complaint}");
}

#[test]
fn only_the_pass_that_fails_is_dumped() {
    let unknown = r#"func.func @f(%t: tensor<f32>) { "a.b"(%t) : (tensor<f32>) -> () return }"#;
    let flags = ["--allow-unregistered-dialect", "--cse", "--one-shot-bufferize", "--mlir-print-ir-after-failure"];
    let dumps = opt(&flags, unknown).complaint();
    let titles: Vec<_> = dumps.lines().filter(|line| line.contains("IR Dump")).collect();
    assert_eq!(titles, ["// -----// IR Dump After OneShotBufferize Failed (one-shot-bufferize) //----- //"]);
    assert!(dumps.contains("func.func @f"), "{dumps}");
}

#[test]
fn the_passes_can_be_listed() {
    assert_eq!(opt(&["--list-passes"], "").output().lines().count(), tessir_transforms::passes().len());
}

#[test]
fn a_remarks_filter_must_match_a_pass() {
    assert!(opt(&["--cse", "--remarks-filter=bufferise"], SUMS).complaint().contains("'bufferise' matches no pass"));
}

#[test]
fn only_the_passes_that_change_something_are_dumped() {
    let dumps = opt(&["--symbol-dce", "--cse", "--cse", "--mlir-print-ir-after-change"], SUMS).messages();
    let titles: Vec<_> = dumps.lines().filter(|line| line.contains("IR Dump")).collect();
    assert_eq!(titles, ["// -----// IR Dump After Cse (cse) //----- //"]);
}

#[test]
fn the_pipeline_can_be_dumped() {
    let dump = opt(&["--cse", "--canonicalize=top-down=0", "--dump-pass-pipeline"], SUMS).messages();
    assert_eq!(dump, "Pass Manager with 2 passes:\nbuiltin.module(cse,canonicalize{top-down=false})\n");
}

#[test]
fn long_resources_can_be_left_out() {
    let text = r#"module attributes {a.b = [dense_resource<a> : tensor<1xi8>, dense_resource<b> : tensor<2xi8>]} {}
        {-# dialect_resources: { builtin: { a: "0x01000000AA", b: "0x01000000BBBB" } } #-}"#;
    let output = opt(&["--mlir-elide-resource-strings-if-larger=14"], text).output();
    assert!(output.contains("0x01000000AA") && !output.contains("BBBB"), "{output}");
}

#[test]
fn debug_information_can_be_stripped() {
    let printed = |flags: &[&str]| opt(&[flags, &["--mlir-print-debuginfo"]].concat(), SUMS).output();
    assert!(printed(&[]).contains("<stdin>"));
    assert!(!printed(&["--strip-debuginfo"]).contains("<stdin>"));
}

#[test]
fn the_manual_says_which_of_mlirs_passes_are_here() {
    let table = include_str!("../../../docs/mlir-opt.md");
    let (present, missing) = table.split_once("**missing**").unwrap();
    let missing_flags: String = missing.lines().filter_map(|row| row.rsplit(" | ").nth(1)).collect();
    for pass in tessir_transforms::passes() {
        let flag = format!("`--{}`", pass.flag());
        let is_mlirs = include_str!("../../src/opt/mlir_passes.txt").lines().any(|known| known == pass.flag());
        assert!(!is_mlirs || present.contains(&flag), "{flag} is not listed");
        assert!(!missing_flags.contains(&flag), "{flag} is listed as missing");
    }
}

#[test]
fn the_target_reaches_every_pass_that_names_none() {
    let dumped = |flags: &[&str]| opt(&[flags, &["--dump-pass-pipeline"]].concat(), "").messages();
    assert!(dumped(&["--target=aarch64", "--relax-float-math"]).contains("relax-float-math{target=aarch64}"));
    let expected = dumped(&["--tensor-to-cfg-pipeline=threads=2 target=aarch64"]);
    assert_eq!(dumped(&["--target=aarch64", "--tensor-to-cfg-pipeline=threads={2}"]), expected);
    assert_eq!(dumped(&["--target=aarch64", "-p", "tensor-to-cfg-pipeline{threads={2}}"]), expected);
}

#[test]
fn a_flag_that_would_have_no_effect_is_refused() {
    for (flag, needed) in [
        ("--target=aarch64", "--target needs --emit=object"),
        ("--clang=clang", "--clang needs --emit=object"),
        ("--max-steps=1", "--max-steps needs --verify-semantics"),
    ] {
        let complaint = opt(&["--cse", flag], SUMS).complaint();
        assert!(complaint.contains(needed), "{complaint}");
    }
}

#[test]
fn an_empty_split_marker_is_the_usual_one() {
    let text = "func.func private @f()\n\nfunc.func private @g()\n// -----\nfunc.func private @f()\n";
    assert_eq!(opt(&["--split-input-file="], text).output(), opt(&["--split-input-file"], text).output());
}
