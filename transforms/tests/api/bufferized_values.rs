//! The values that irregular ops give once they are bufferized.

use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::pass::Log;
use xtask::filetest::{parse, print, render};

const BUFFERIZE: &str = "one-shot-bufferize{bufferize-function-boundaries}";

const SHOW: &str = "func.func private @show(%t: tensor<?xi32>) {
    %c0 = arith.constant 0 : index
    %n = tensor.dim %t, %c0 : tensor<?xi32>
    affine.for %i = 0 to %n {
      %x = tensor.extract %t[%i] : tensor<?xi32>
      vector.print %x : i32
    }
    return
}";

/// Asserts that `@f`, which takes `[1, 2, 3, 4]` and the number 0, returns `expected` after `passes` and after the
/// pipeline. Returns the text after `passes`.
fn check(passes: &str, functions: &str, expected: &[i32]) -> String {
    let size = expected.len();
    let text = format!(
        "{functions} {SHOW}
         func.func @main() {{
           %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
           %zero = arith.constant 0 : index
           %r = call @f(%t, %zero) : (tensor<4xi32>, index) -> tensor<{size}xi32>
           %any = tensor.cast %r : tensor<{size}xi32> to tensor<?xi32>
           call @show(%any) : (tensor<?xi32>) -> ()
           return
         }}"
    );
    let cx = crate::context();
    let [after, _] = [passes, "tensor-to-cfg-pipeline"].map(|passes| {
        let (mut ir, module) = parse(&cx, &text);
        let outcome = crate::transform(&mut ir, module, passes, &mut Log::default()).and_then(|()| ir.verify(module));
        outcome.unwrap_or_else(|error| panic!("{passes}: {}", render(&cx, &error)));
        let after = print(&ir, module);
        let run = Interpreter::new(&ir, module).run("main", &[]);
        let run = run.unwrap_or_else(|stop| panic!("{}{after}", render(&cx, stop.diagnostic())));
        let printed: Vec<i32> = run.printed.split_whitespace().map(|number| number.parse().unwrap()).collect();
        assert_eq!(printed, expected, "{passes}:\n{after}");
        after
    });
    after
}

/// `@f` with this body, which defines `%r` from `%t` and `%zero`.
fn function(size: usize, body: &str) -> String {
    format!(
        "func.func @f(%t: tensor<4xi32>, %zero: index) -> tensor<{size}xi32> {{\n{body}\nreturn %r : tensor<{size}xi32>\n}}"
    )
}

fn check_body(passes: &str, body: &str, expected: &[i32]) -> String {
    check(passes, &function(expected.len(), body), expected)
}

#[test]
fn the_body_of_a_pad_runs_only_for_the_padding() {
    let wrap_around = "%r = tensor.pad %t low[0] high[2] {
        ^bb0(%i: index):
          %c4 = arith.constant 4 : index
          %j = arith.subi %i, %c4 : index
          %x = tensor.extract %t[%j] : tensor<4xi32>
          tensor.yield %x : i32
        } : tensor<4xi32> to tensor<6xi32>";
    check_body(BUFFERIZE, wrap_around, &[1, 2, 3, 4, 1, 2]);
}

#[test]
fn pieces_without_elements_are_not_copied() {
    let body = "%none = tensor.empty() : tensor<0xi32>
        %unknown = tensor.empty(%zero) : tensor<?xi32>
        %nine = arith.constant 9 : i32
        %p = tensor.pad %none low[2] high[0] {
        ^bb0(%i: index):
          tensor.yield %nine : i32
        } : tensor<0xi32> to tensor<2xi32>
        %r = tensor.concat dim(0) %p, %t, %none, %unknown
            : (tensor<2xi32>, tensor<4xi32>, tensor<0xi32>, tensor<?xi32>) -> tensor<6xi32>";
    check_body(BUFFERIZE, body, &[9, 9, 1, 2, 3, 4]);
}

#[test]
fn a_slice_whose_step_may_be_zero_is_not_written_in_place() {
    for step in ["0", "%zero"] {
        let body = format!(
            "%own = arith.addi %t, %t : tensor<4xi32>
             %s = tensor.extract_slice %own[1] [3] [{step}] : tensor<4xi32> to tensor<3xi32>
             %nine = arith.constant 9 : i32
             %r = tensor.insert %nine into %s[%zero] : tensor<3xi32>"
        );
        check_body(BUFFERIZE, &body, &[9, 4, 4]);
    }
}

#[test]
fn a_slice_that_keeps_some_unit_dimensions_is_spelled_unambiguously() {
    let body =
        "%cube = tensor.expand_shape %t [[0, 1, 2]] output_shape [2, 2, 1] : tensor<4xi32> into tensor<2x2x1xi32>
        %row = tensor.extract_slice %cube[1, 0, 0] [1, 2, 1] [1, 1, 1] : tensor<2x2x1xi32> to tensor<1x2xi32>
        %r = tensor.collapse_shape %row [[0, 1]] : tensor<1x2xi32> into tensor<2xi32>";
    // With all strides dynamic, a subview of this shape would be read as one that drops the first dimension.
    let after = check_body(BUFFERIZE, body, &[3, 4]);
    assert!(!after.lines().any(|line| line.contains("memref.subview") && line.contains("to memref<1x2x")), "{after}");
}

#[test]
fn an_unranked_tensor_may_have_gaps() {
    let flatten = "func.func @flatten(%any: tensor<*xi32>) -> tensor<2xi32> {
        %shape = arith.constant dense<2> : tensor<1xindex>
        %flat = tensor.reshape %any(%shape) : (tensor<*xi32>, tensor<1xindex>) -> tensor<2xi32>
        return %flat : tensor<2xi32>
    }";
    let body = "%s = tensor.extract_slice %t[1] [2] [2] : tensor<4xi32> to tensor<2xi32>
        %any = tensor.cast %s : tensor<2xi32> to tensor<*xi32>
        %r = func.call @flatten(%any) : (tensor<*xi32>) -> tensor<2xi32>";
    check(BUFFERIZE, &(function(2, body) + flatten), &[2, 4]);
}

#[test]
fn elementwise_ops_take_unranked_tensors() {
    let square = "func.func @square(%x: tensor<*xi32>) -> tensor<*xi32> {
        %y = arith.muli %x, %x : tensor<*xi32>
        return %y : tensor<*xi32>
    }";
    let body = "%m = tensor.expand_shape %t [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
        %any = tensor.cast %m : tensor<2x2xi32> to tensor<*xi32>
        %squares = func.call @square(%any) : (tensor<*xi32>) -> tensor<*xi32>
        %ranked = tensor.cast %squares : tensor<*xi32> to tensor<2x2xi32>
        %r = tensor.extract_slice %ranked[1, 0] [1, 2] [1, 1] : tensor<2x2xi32> to tensor<2xi32>";
    check(BUFFERIZE, &(function(2, body) + square), &[9, 16]);
}

#[test]
fn a_parallel_loop_reduces_tensors() {
    let body = "%c1 = arith.constant 1 : index
        %c3 = arith.constant 3 : index
        %r = scf.parallel (%i) = (%zero) to (%c3) step (%c1) init (%t) -> tensor<4xi32> {
          %ten = arith.constant 10 : i32
          %part = tensor.insert %ten into %t[%i] : tensor<4xi32>
          scf.reduce(%part : tensor<4xi32>) {
          ^bb0(%a: tensor<4xi32>, %b: tensor<4xi32>):
            %sum = arith.addi %a, %b : tensor<4xi32>
            scf.reduce.return %sum : tensor<4xi32>
          }
        }";
    check_body(BUFFERIZE, body, &[13, 16, 19, 16]);
}

#[test]
fn an_indirect_callee_may_write_and_return_its_argument() {
    let functions = "func.func private @clear(%t: tensor<4xi32>) -> tensor<4xi32> {
        %c0 = arith.constant 0 : index
        %nought = arith.constant 0 : i32
        %r = tensor.insert %nought into %t[%c0] : tensor<4xi32>
        return %r : tensor<4xi32>
    }
    func.func @apply(%g: (tensor<4xi32>) -> tensor<4xi32>, %t: tensor<4xi32>) -> tensor<4xi32> {
        %r = func.call_indirect %g(%t) : (tensor<4xi32>) -> tensor<4xi32>
        return %r : tensor<4xi32>
    }";
    let body = "%own = arith.addi %t, %t : tensor<4xi32>
        %g = func.constant @clear : (tensor<4xi32>) -> tensor<4xi32>
        %cleared = func.call @apply(%g, %own) : ((tensor<4xi32>) -> tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
        %r = arith.addi %cleared, %own : tensor<4xi32>";
    check(BUFFERIZE, &(function(4, body) + functions), &[2, 8, 12, 16]);
}

#[test]
fn the_pieces_of_a_concatenation_are_computed_in_place() {
    let body = "%c4 = arith.constant 4 : index
        %n = arith.addi %zero, %c4 : index
        %any = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
        %e = tensor.empty(%n) : tensor<?xi32>
        %twice = linalg.add ins(%any, %any : tensor<?xi32>, tensor<?xi32>) outs(%e : tensor<?xi32>) -> tensor<?xi32>
        %m = tensor.expand_shape %t [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
        %e2 = tensor.empty() : tensor<2x2xi32>
        %turned = linalg.transpose ins(%m : tensor<2x2xi32>) outs(%e2 : tensor<2x2xi32>) permutation = [1, 0]
        %flat = tensor.collapse_shape %turned [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
        %r = tensor.concat dim(0) %twice, %flat : (tensor<?xi32>, tensor<4xi32>) -> tensor<8xi32>";
    let passes = format!("eliminate-empty-tensors,{BUFFERIZE},cse,canonicalize");
    let after = check_body(&passes, body, &[2, 4, 6, 8, 1, 3, 2, 4]);
    assert_eq!(after.matches("memref.alloc").count(), 1, "{after}");
    assert!(!after.contains("memref.copy"), "{after}");
}

#[test]
fn a_parallel_loop_with_one_trip_writes_its_whole_output_in_place() {
    let body = "%e = tensor.empty() : tensor<4xi32>
        %r = scf.forall (%i) = (0) to (4) step (4) shared_outs(%shared = %e) -> (tensor<4xi32>) {
          %p = linalg.mul ins(%t, %t : tensor<4xi32>, tensor<4xi32>) outs(%shared : tensor<4xi32>) -> tensor<4xi32>
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %p into %shared[%i] [4] [1] : tensor<4xi32> into tensor<4xi32>
          }
        }";
    let after = check_body(BUFFERIZE, body, &[1, 4, 9, 16]);
    assert!(!after.contains("memref.copy"), "{after}");
}

#[test]
fn negative_padding_cuts_elements_off() {
    for (low, high, expected) in
        [(-1, 2, &[2, 3, 4, 9, 9][..]), (1, -2, &[9, 1, 2]), (-5, 3, &[9, 9]), (3, -5, &[9, 9])]
    {
        for sizes in [format!("low[{low}] high[{high}]"), "low[%low] high[%high]".into()] {
            let body = format!(
                "%nine = arith.constant 9 : i32
                 %low = affine.apply affine_map<()[z] -> (z + {low})>()[%zero]
                 %high = affine.apply affine_map<()[z] -> (z + {high})>()[%zero]
                 %r = tensor.pad %t {sizes} {{
                 ^bb0(%i: index):
                   tensor.yield %nine : i32
                 }} : tensor<4xi32> to tensor<{}xi32>",
                expected.len()
            );
            check_body(BUFFERIZE, &body, expected);
            check_body("convert-tensor-to-linalg", &body, expected);
        }
    }
}

#[test]
fn the_source_of_a_pad_is_computed_in_place() {
    let body = "%nine = arith.constant 9 : i32
        %e = tensor.empty() : tensor<4xi32>
        %twice = linalg.add ins(%t, %t : tensor<4xi32>, tensor<4xi32>) outs(%e : tensor<4xi32>) -> tensor<4xi32>
        %r = tensor.pad %twice low[1] high[1] {
        ^bb0(%i: index):
          tensor.yield %nine : i32
        } : tensor<4xi32> to tensor<6xi32>";
    let after = check_body(&format!("eliminate-empty-tensors,{BUFFERIZE}"), body, &[9, 2, 4, 6, 8, 9]);
    assert!(!after.contains("memref.copy"), "{after}");
}

#[test]
fn a_step_in_a_unit_dimension_leaves_no_doubt_which_is_dropped() {
    let body =
        "%cube = tensor.expand_shape %t [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xi32> into tensor<4x1x1xi32>
        %one = arith.constant 1 : index
        %part = tensor.extract_slice %cube[2, 0, 0] [1, 1, %one] [3, 2, 1] : tensor<4x1x1xi32> to tensor<1x?xi32>
        %flat = tensor.collapse_shape %part [[0, 1]] : tensor<1x?xi32> into tensor<?xi32>
        %r = tensor.cast %flat : tensor<?xi32> to tensor<1xi32>";
    let passes =
        "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map}";
    let after = check_body(&format!("{passes},canonicalize"), body, &[3]);
    assert!(
        !after.lines().any(|line| line.contains("memref.subview") && line.contains("to memref<1x1xi32")),
        "{after}"
    );
}

#[test]
fn an_expansion_may_have_an_operand_for_a_static_size() {
    let body = "%two = affine.apply affine_map<()[z] -> (z + 2)>()[%zero]
        %m = tensor.expand_shape %t [[0, 1]] output_shape [%two, 2] : tensor<4xi32> into tensor<2x2xi32>
        %r = tensor.extract_slice %m[0, 1] [2, 1] [1, 1] : tensor<2x2xi32> to tensor<2xi32>";
    check_body(BUFFERIZE, body, &[2, 4]);
}

#[test]
fn elementwise_ops_fuse_across_reshapes() {
    let add_counter = |result: &str, input: &str, ty: &str, loops: &[&str], factor: i32| {
        let map = format!("affine_map<({0}) -> ({0})>", loops.join(", "));
        format!(
            "{result}_init = tensor.empty() : {ty}
             {result} = linalg.generic {{indexing_maps = [{map}, {map}], iterator_types = {:?}}}
                 ins({input} : {ty}) outs({result}_init : {ty}) {{
             ^bb0(%x: i32, %unused: i32):
               %i = linalg.index 0 : index
               %n = arith.index_cast %i : index to i32
               %factor = arith.constant {factor} : i32
               %tag = arith.muli %n, %factor : i32
               %y = arith.addi %x, %tag : i32
               linalg.yield %y : i32
             }} -> {ty}\n",
            vec!["parallel"; loops.len()]
        )
    };
    let body = [
        &add_counter("%a", "%t", "tensor<4xi32>", &["i"], 10),
        "%square = tensor.expand_shape %a [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>\n",
        &add_counter("%b", "%square", "tensor<2x2xi32>", &["i", "j"], 100),
        "%flat = tensor.collapse_shape %b [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>\n",
        &add_counter("%r", "%flat", "tensor<4xi32>", &["i"], 1000),
    ];
    let after = check_body("linalg-fuse-elementwise-ops", &body.concat(), &[1, 1012, 2123, 3134]);
    assert_eq!(after.matches("linalg.generic").count(), 1, "{after}");
}

#[test]
fn named_ops_multiply_complex_numbers() {
    let body = "%z = arith.constant dense<[(1.0, 2.0), (0.0, 1.0)]> : tensor<2xcomplex<f32>>
        %start = arith.constant dense<(0.0, 0.0)> : tensor<complex<f32>>
        %dot = linalg.dot ins(%z, %z : tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>)
            outs(%start : tensor<complex<f32>>) -> tensor<complex<f32>>
        %sum = tensor.extract %dot[] : tensor<complex<f32>>
        %re = complex.re %sum : complex<f32>
        %im = complex.im %sum : complex<f32>
        %parts = tensor.from_elements %re, %im : tensor<2xf32>
        %r = arith.fptosi %parts : tensor<2xf32> to tensor<2xi32>";
    check_body(BUFFERIZE, body, &[-4, 4]);
}
