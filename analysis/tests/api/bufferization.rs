//! What holds of the in-place analysis's findings on random programs.

use tessir_analysis::bufferization::{Heuristic, InPlaceAnalysis, InPlaceOptions, Reason};
use tessir_dialects::interfaces::returns;
use tessir_ir_core::{Context, Ir, Op, Result, Value};
use xtask::filetest::parse;
use xtask::programs::{Family, seeds};

fn analyse(ir: &Ir, module: Op, heuristic: Heuristic) -> Result<InPlaceAnalysis> {
    let mut options = InPlaceOptions::default();
    options.function_boundaries = true;
    options.heuristic = heuristic;
    InPlaceAnalysis::new(ir, module, &options)
}

fn for_random_programs(check: impl Fn(&Ir, Op, &InPlaceAnalysis, &str)) {
    let cx = Context::new(tessir_analysis::registry());
    for seed in seeds(20) {
        let (ir, module) = parse(&cx, &Family::Tensor.program(seed));
        for heuristic in [Heuristic::BottomUp, Heuristic::TopDown, Heuristic::Fuzzer] {
            check(&ir, module, &analyse(&ir, module, heuristic).unwrap(), &format!("seed {seed}, {heuristic:?}"));
        }
    }
}

#[test]
fn equivalent_tensors_alias() {
    for_random_programs(|_, _, analysis, case| {
        let sets = analysis.alias_sets();
        for class in sets.equivalence_classes() {
            assert!(
                class.iter().all(|&it| sets.are_equivalent(class[0], it) && sets.may_alias(class[0], it)),
                "{case}"
            );
        }
    });
}

#[test]
fn an_operand_in_place_shares_its_buffer_with_its_aliases() {
    for_random_programs(|ir, module, analysis, case| {
        for operand in module.walk(ir).flat_map(|op| op.operand_uses(ir)) {
            let tensor = operand.value(ir);
            if tensor.ty(ir).is_tensor(ir) && analysis.copy(operand).is_none() {
                let access = analysis.model(ir, operand.user()).unwrap().access(ir, operand, analysis);
                assert!(access.aliases().iter().all(|&it| analysis.alias_sets().may_alias(tensor, it)), "{case}");
            }
        }
    });
}

#[test]
fn each_copy_is_blamed_on_a_write() {
    for_random_programs(|ir, _, analysis, case| {
        for copy in analysis.copies() {
            assert_eq!(analysis.copy(copy.operand()), Some(copy), "{case}");
            assert!(!matches!(copy.reason(), Reason::Undecided { .. }), "{case}");
            let write = copy.reason().write().unwrap();
            assert!(analysis.model(ir, write.user()).unwrap().access(ir, write, analysis).is_write(), "{case}");
        }
    });
}

#[test]
fn summaries_agree_with_the_sets_of_their_bodies() {
    for_random_programs(|ir, _, analysis, case| {
        for &function in analysis.call_graph().functions() {
            let summary = analysis.summary(function).unwrap();
            let body = function.regions(ir)[0];
            let sets = analysis.alias_sets();
            let exits: Vec<&[Value]> = returns(ir, body).map(|exit| exit.operands(ir)).collect();
            for (position, &argument) in body.arguments(ir).iter().enumerate() {
                for (result, facts) in summary.results.iter().enumerate() {
                    let is_listed = summary.arguments[position].aliasing_results.contains(&result);
                    let is_same = exits.iter().all(|exit| sets.are_equivalent(argument, exit[result]));
                    assert_eq!(facts.equivalent_argument == Some(position), is_same, "{case}");
                    assert!(is_listed || !is_same, "{case}");
                    assert!(!is_listed || exits.iter().any(|exit| sets.may_alias(argument, exit[result])), "{case}");
                }
            }
        }
    });
}

#[test]
fn any_tensor_can_be_asked_whether_it_is_read_or_written() {
    let text = "func.func @f(%read: tensor<4xi32>, %filled: tensor<4xi32>, %measured: tensor<?xi32>) -> (i32, index) {
        %c0 = arith.constant 0 : index
        %x = tensor.extract %read[%c0] : tensor<4xi32>
        %part = tensor.extract_slice %filled[0] [2] [1] : tensor<4xi32> to tensor<2xi32>
        %full = linalg.fill ins(%x : i32) outs(%part : tensor<2xi32>) -> tensor<2xi32>
        %y = tensor.extract %full[%c0] : tensor<2xi32>
        %n = tensor.dim %measured, %c0 : tensor<?xi32>
        return %y, %n : i32, index
    }";
    let (ir, module) = parse(&Context::new(tessir_dialects::registry()), text);
    let analysis = analyse(&ir, module, Heuristic::default()).unwrap();
    let arguments = analysis.call_graph().functions()[0].regions(&ir)[0].arguments(&ir);
    let uses: Vec<_> =
        arguments.iter().map(|&it| (analysis.is_value_read(it), analysis.is_value_written(it))).collect();
    assert_eq!(uses, [(true, false), (false, true), (false, false)]);
}

#[test]
fn a_result_names_the_first_that_it_may_share_a_buffer_with() {
    let text = "!row = tensor<4xi32>
    func.func @f(%a: !row, %b: !row, %c: !row, %flag: i1) -> (!row, !row, !row, !row, !row) {
        cf.cond_br %flag, ^one, ^other
    ^one:
        return %c, %a, %b, %b, %b : !row, !row, !row, !row, !row
    ^other:
        return %c, %a, %b, %a, %b : !row, !row, !row, !row, !row
    }";
    let (ir, module) = parse(&Context::new(tessir_dialects::registry()), text);
    let analysis = analyse(&ir, module, Heuristic::default()).unwrap();
    let summary = analysis.summary(analysis.call_graph().functions()[0]).unwrap();
    let firsts: Vec<_> = summary.results.iter().map(|result| result.aliasing_result).collect();
    assert_eq!(firsts, [None, None, Some(1), Some(1), Some(1)]);
}
