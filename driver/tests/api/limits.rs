//! Nesting has a limit; length has none.

use crate::command::opt;

const DEEP: usize = 1_000;
/// Far more than a stack would hold if each item took a frame of the parser, and still quick in a debug build.
const LONG: usize = 20_000;

fn nested_ifs(depth: usize) -> String {
    let open = "scf.if %c {\n".repeat(depth);
    let close = "}\n".repeat(depth);
    format!("func.func @f(%c: i1, %m: memref<i1>) {{\n{open}memref.store %c, %m[] : memref<i1>\n{close}return\n}}")
}

#[test]
fn the_whole_pipeline_works_at_the_deepest_nesting() {
    let lowered = opt(&["--inline", "--cse", "--symbol-dce", "--tensor-to-cfg-pipeline"], nested_ifs(DEEP)).output();
    assert!(lowered.contains("memref.store") && !lowered.contains("scf."));
}

#[test]
fn deeper_nesting_is_refused() {
    let parentheses = format!("#m = affine_map<(i) -> ({}i{})>", "(".repeat(LONG), ")".repeat(LONG));
    let aliases: String = (0..LONG).map(|level| format!("#a{} = [#a{level}]\n", level + 1)).collect();
    for text in [nested_ifs(LONG), parentheses, format!("#a0 = 1\n{aliases}"), format!("!t = {}", "(".repeat(LONG))] {
        assert!(opt(&[], text).complaint().contains("nesting is deeper than the limit of 1024"));
    }
}

#[test]
fn aliases_that_double_each_other_are_refused() {
    let aliases: String = (0..100).map(|level| format!("#a{} = [#a{level}, #a{level}]\n", level + 1)).collect();
    assert!(opt(&[], format!("#a0 = 1\n{aliases}")).complaint().contains("expands by more than the limit"));
}

#[test]
fn a_long_chain_of_blocks_collapses() {
    let blocks: String = (0..LONG).map(|at| format!("cf.br ^b{at}\n^b{at}:\n")).collect();
    let result = opt(&["--canonicalize"], format!("func.func @f() {{\n{blocks}return\n}}")).output();
    assert_eq!(result, "module {\n  func.func @f() {\n    return\n  }\n}\n\n");
}

#[test]
fn a_long_affine_sum_is_printed_whole() {
    let sum = vec!["i + n"; LONG].join(" + ");
    let result = opt(&[], format!("module attributes {{a.map = affine_map<(i, n) -> ({sum})>}} {{}}")).output();
    assert_eq!(result.matches("d0 + d1").count(), LONG);
}

#[test]
fn a_huge_splat_stays_a_splat() {
    let text = "func.func @f() -> tensor<1000000x1000000xi32> {
      %one = arith.constant dense<1> : tensor<1000000x1000000xi32>
      %two = arith.addi %one, %one : tensor<1000000x1000000xi32>
      return %two : tensor<1000000x1000000xi32>
    }";
    assert!(opt(&["--canonicalize"], text).output().contains("dense<2>"));
}
