//! What a caller from outside sees of a function that the pipeline has compiled.

use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::pass::Log;
use xtask::filetest::{parse, print};

/// The type that an entry takes for a vector of `i32`.
const ANY: &str = "memref<?xi32, strided<[?], offset: ?>>";

/// A view of `%pool`, which holds 1 to 8 at first.
#[derive(Clone, Copy)]
struct View {
    offset: usize,
    size: usize,
    stride: isize,
}

fn view(offset: usize, size: usize, stride: isize) -> View {
    View { offset, size, stride }
}

/// What a call of `@f` through its entry comes to.
#[derive(Debug, PartialEq)]
struct Outcome {
    result: Vec<i32>,
    pool: Vec<i32>,
    /// Whether the result lies in the pool.
    is_in_place: bool,
}

const UNTOUCHED: [i32; 8] = [1, 2, 3, 4, 5, 6, 7, 8];

/// Compiles `function`, which returns a `tensor<?xi32>`, and calls it as C would. An error is the failure's message.
fn call(function: &str, views: &[View]) -> Result<Outcome, String> {
    call_after("tensor-to-cfg-pipeline", function, views)
}

fn call_after(passes: &str, function: &str, views: &[View]) -> Result<Outcome, String> {
    let cx = crate::context();
    let (mut ir, module) = parse(&cx, function);
    crate::transform(&mut ir, module, passes, &mut Log::default()).unwrap();
    let compiled = print(&ir, module);
    assert!(!compiled.contains("tessir.tensor_"), "{compiled}");

    let define = |(k, View { offset, size, stride }): (usize, &View)| {
        format!(
            "%o{k} = arith.constant {offset} : index
             %n{k} = arith.constant {size} : index
             %s{k} = arith.constant {stride} : index
             %v{k} = memref.reinterpret_cast %pool to offset: [%o{k}], sizes: [%n{k}], strides: [%s{k}]
                 : memref<8xi32> to {ANY}\n"
        )
    };
    let definitions: String = views.iter().enumerate().map(define).collect();
    let operands = (0..views.len()).map(|k| format!("%v{k}")).collect::<Vec<_>>().join(", ");
    let types = vec![ANY; views.len()].join(", ");
    let body = compiled.trim_end().strip_suffix('}').unwrap();
    let program = format!(
        "{body}
         memref.global @pool : memref<8xi32> = dense<{UNTOUCHED:?}>
         func.func @main() {{
           %pool = memref.get_global @pool : memref<8xi32>
           {definitions}
           %r = call @f.entry({operands}) : ({types}) -> memref<?xi32>
           %ours = memref.extract_aligned_pointer_as_index %pool : memref<8xi32> -> index
           %theirs = memref.extract_aligned_pointer_as_index %r : memref<?xi32> -> index
           %is_new = arith.cmpi ne, %ours, %theirs : index
           vector.print %is_new : i1
           affine.for %i = 0 to 8 {{
             %x = affine.load %pool[%i] : memref<8xi32>
             vector.print %x : i32
           }}
           %c0 = arith.constant 0 : index
           %n = memref.dim %r, %c0 : memref<?xi32>
           affine.for %i = 0 to %n {{
             %x = affine.load %r[%i] : memref<?xi32>
             vector.print %x : i32
           }}
           scf.if %is_new {{
             memref.dealloc %r : memref<?xi32>
           }}
           return
         }}
         }}"
    );
    let (ir, module) = parse(&cx, &program);
    let run = Interpreter::new(&ir, module).run("main", &[]).map_err(|stop| stop.diagnostic().message().to_owned())?;
    assert!(run.leaks.is_empty(), "{program}");
    let numbers: Vec<i32> = run.printed.split_whitespace().map(|number| number.parse().unwrap()).collect();
    Ok(Outcome { is_in_place: numbers[0] == 0, pool: numbers[1..9].to_vec(), result: numbers[9..].to_vec() })
}

fn outcome(result: &[i32], pool: [i32; 8], is_in_place: bool) -> Result<Outcome, String> {
    Ok(Outcome { result: result.to_vec(), pool: pool.to_vec(), is_in_place })
}

/// `@f`, which adds `%b` to `%a` with `%a` as the destination.
fn sum(attributes_of_a: &str) -> String {
    format!(
        "func.func @f(%a: tensor<?xi32> {attributes_of_a}, %b: tensor<?xi32>) -> tensor<?xi32>
             attributes {{llvm.emit_c_interface}} {{
           %r = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
               iterator_types = [\"parallel\"]}} ins(%b : tensor<?xi32>) outs(%a : tensor<?xi32>) {{
           ^bb0(%y: i32, %x: i32):
             %z = arith.addi %x, %y : i32
             linalg.yield %z : i32
           }} -> tensor<?xi32>
           return %r : tensor<?xi32>
         }}"
    )
}

#[test]
fn tensor_arguments_stay_as_they_are_in_any_layout() {
    let f = sum("");
    assert_eq!(call(&f, &[view(0, 3, 1), view(0, 3, 1)]), outcome(&[2, 4, 6], UNTOUCHED, false));
    assert_eq!(call(&f, &[view(1, 3, 2), view(7, 3, -1)]), outcome(&[10, 11, 12], UNTOUCHED, false));
    assert_eq!(call(&f, &[view(0, 3, 0), view(5, 3, 1)]), outcome(&[7, 8, 9], UNTOUCHED, false));
    assert_eq!(call(&f, &[view(0, 0, 1), view(3, 0, 5)]), outcome(&[], UNTOUCHED, false));
}

#[test]
fn a_donated_argument_comes_back_without_a_copy() {
    let f = sum("{bufferization.writable = true}");
    assert_eq!(call(&f, &[view(0, 3, 1), view(4, 3, 1)]), outcome(&[6, 8, 10], [6, 8, 10, 4, 5, 6, 7, 8], true));
    // One that has to be copied comes back as that copy.
    assert_eq!(call(&f, &[view(0, 2, 2), view(4, 2, 1)]), outcome(&[6, 9], UNTOUCHED, false));
}

#[test]
fn sizes_that_do_not_fit_name_their_arguments() {
    let message = call(&sum(""), &[view(0, 3, 1), view(0, 4, 1)]).unwrap_err();
    assert!(message.contains("dimension 0 of argument #1 and dimension 0 of argument #0"), "{message}");

    let fixed = "func.func @f(%a: tensor<3xi32>) -> tensor<?xi32> attributes {llvm.emit_c_interface} {
        %r = tensor.cast %a : tensor<3xi32> to tensor<?xi32>
        return %r : tensor<?xi32>
    }";
    assert_eq!(call(fixed, &[view(0, 3, 1)]), outcome(&[1, 2, 3], UNTOUCHED, false));
    let message = call(fixed, &[view(0, 2, 1)]).unwrap_err();
    assert!(message.contains("size of dimension 0 of argument #0 of @f"), "{message}");
}

#[test]
fn a_slice_must_lie_within_its_argument() {
    let f = "func.func @f(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> attributes {llvm.emit_c_interface} {
        %c0 = arith.constant 0 : index
        %n = tensor.dim %b, %c0 : tensor<?xi32>
        %r = tensor.insert_slice %b into %a[2] [%n] [1] : tensor<?xi32> into tensor<?xi32>
        return %r : tensor<?xi32>
    }";
    assert_eq!(call(f, &[view(0, 4, 1), view(6, 2, 1)]), outcome(&[1, 2, 7, 8], UNTOUCHED, false));
    assert_eq!(call(f, &[view(0, 2, 1), view(6, 0, 1)]), outcome(&[1, 2], UNTOUCHED, false));
    assert!(call(f, &[view(0, 3, 1), view(6, 2, 1)]).unwrap_err().contains("do not fit"));
}

#[test]
fn a_destination_gets_just_what_is_materialized() {
    let f = "func.func @f(%a: tensor<3xi32>, %out: tensor<3xi32>) -> tensor<?xi32> attributes {llvm.emit_c_interface} {
        %back = tensor.extract_slice %a[2] [3] [-1] : tensor<3xi32> to tensor<3xi32>
        %twice = linalg.add ins(%back, %back : tensor<3xi32>, tensor<3xi32>) outs(%out : tensor<3xi32>) -> tensor<3xi32>
        %stored = bufferization.materialize_in_destination %twice in %out : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
        %c0 = arith.constant 0 : index
        %nought = arith.constant 0 : i32
        %later = tensor.insert %nought into %stored[%c0] : tensor<3xi32>
        %r = tensor.cast %later : tensor<3xi32> to tensor<?xi32>
        return %r : tensor<?xi32>
    }";
    assert_eq!(call(f, &[view(5, 3, 1), view(0, 3, 1)]), outcome(&[0, 14, 12], [16, 14, 12, 4, 5, 6, 7, 8], false));
    assert_eq!(call(f, &[view(0, 3, 1), view(3, 3, 2)]), outcome(&[0, 4, 2], [1, 2, 3, 6, 5, 4, 7, 2], false));
    // The input is read as it was, though it is the destination too.
    assert_eq!(call(f, &[view(0, 3, 1), view(0, 3, 1)]), outcome(&[0, 4, 2], [6, 4, 2, 4, 5, 6, 7, 8], false));
}

#[test]
fn a_memref_must_have_the_layout_of_its_type() {
    let f = "func.func @f(%m: memref<?xi32>) -> tensor<?xi32> attributes {llvm.emit_c_interface} {
        %r = bufferization.to_tensor %m : memref<?xi32> to tensor<?xi32>
        return %r : tensor<?xi32>
    }";
    assert_eq!(call(f, &[view(0, 2, 1)]), outcome(&[1, 2], UNTOUCHED, false));
    assert_eq!(call(f, &[view(0, 1, 5)]), outcome(&[1], UNTOUCHED, false));
    assert!(call(f, &[view(0, 2, 2)]).unwrap_err().contains("stride of dimension 0 of argument #0"));
    assert!(call(f, &[view(1, 2, 1)]).unwrap_err().contains("offset of argument #0"));
}

/// `@f` with this body, which defines `%r` from `%a`, `%b` and the size `%n` of `%a`.
fn function(body: &str) -> String {
    format!(
        "func.func @f(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> attributes {{llvm.emit_c_interface}} {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %c2 = arith.constant 2 : index
           %n = tensor.dim %a, %c0 : tensor<?xi32>
           {body}
           return %r : tensor<?xi32>
         }}"
    )
}

/// Calls `f` with the first `a` elements of the pool, and with `b` elements from 5 on.
fn result_for_sizes(f: &str, a: usize, b: usize) -> Result<Vec<i32>, String> {
    call(f, &[view(0, a, 1), view(4, b, 1)]).map(|outcome| outcome.result)
}

#[test]
fn a_size_is_checked_before_a_fold_relies_on_it() {
    let f = function(
        "%three = tensor.cast %b : tensor<?xi32> to tensor<3xi32>
         %x = tensor.extract %three[%c2] : tensor<3xi32>
         %r = tensor.splat %x[%c1] : tensor<?xi32>",
    );
    assert_eq!(result_for_sizes(&f, 1, 3), Ok(vec![7]));
    assert!(result_for_sizes(&f, 1, 2).unwrap_err().contains("dimension 0 of argument #1 and a fixed size"));
}

#[test]
fn a_carried_tensor_must_fit_only_if_its_loop_runs() {
    let f = function(
        "%r = scf.for %i = %c1 to %n step %c1 iter_args(%u = %a) -> tensor<?xi32> {
           %v = arith.addi %u, %b : tensor<?xi32>
           scf.yield %v : tensor<?xi32>
         }",
    );
    assert_eq!(result_for_sizes(&f, 3, 3), Ok(vec![11, 14, 17]));
    assert_eq!(result_for_sizes(&f, 1, 3), Ok(vec![1]));
    let message = result_for_sizes(&f, 3, 2).unwrap_err();
    assert!(message.contains("dimension 0 of argument #0 and dimension 0 of argument #1"), "{message}");
}

#[test]
fn the_last_subscript_of_a_loop_must_fit() {
    let f = function(
        "%r = scf.for %i = %c0 to %n step %c2 iter_args(%u = %a) -> tensor<?xi32> {
           %x = tensor.extract %b[%i] : tensor<?xi32>
           %v = tensor.insert %x into %u[%i] : tensor<?xi32>
           scf.yield %v : tensor<?xi32>
         }",
    );
    assert_eq!(result_for_sizes(&f, 4, 3), Ok(vec![5, 2, 7, 4]));
    assert_eq!(result_for_sizes(&f, 0, 0), Ok(vec![]));
    assert!(result_for_sizes(&f, 4, 2).unwrap_err().contains("a subscript and dimension 0 of argument #1"));
}

#[test]
fn a_subscript_that_the_program_guards_may_be_too_great() {
    let f = function(
        "%m = tensor.dim %b, %c0 : tensor<?xi32>
         %r = affine.for %i = 0 to %n iter_args(%u = %a) -> tensor<?xi32> {
           %is_inside = arith.cmpi slt, %i, %m : index
           %w = scf.if %is_inside -> tensor<?xi32> {
             %x = tensor.extract %b[%i] : tensor<?xi32>
             %v = tensor.insert %x into %u[%i] : tensor<?xi32>
             scf.yield %v : tensor<?xi32>
           } else {
             scf.yield %u : tensor<?xi32>
           }
           affine.yield %w : tensor<?xi32>
         }",
    );
    assert_eq!(result_for_sizes(&f, 4, 2), Ok(vec![5, 6, 3, 4]));
}

#[test]
fn the_result_of_a_call_must_fit() {
    let same = "func.func private @same(%t: tensor<?xi32>) -> tensor<?xi32> { return %t : tensor<?xi32> }";
    let body = "%t = call @same(%a) : (tensor<?xi32>) -> tensor<?xi32>
        %r = arith.addi %t, %b : tensor<?xi32>";
    let f = function(body) + same;
    assert_eq!(result_for_sizes(&f, 2, 2), Ok(vec![6, 8]));
    assert!(result_for_sizes(&f, 3, 2).unwrap_err().contains("differ"));
}

#[test]
fn an_unranked_tensor_must_have_the_sizes_that_it_is_cast_to() {
    let pair = "func.func private @pair(%t: tensor<*xi32>) -> tensor<?xi32> {
        %two = tensor.cast %t : tensor<*xi32> to tensor<2xi32>
        %r = tensor.cast %two : tensor<2xi32> to tensor<?xi32>
        return %r : tensor<?xi32>
    }";
    let body = "%any = tensor.cast %a : tensor<?xi32> to tensor<*xi32>
        %r = call @pair(%any) : (tensor<*xi32>) -> tensor<?xi32>";
    let f = function(body) + pair;
    assert_eq!(result_for_sizes(&f, 2, 0), Ok(vec![1, 2]));
    assert!(result_for_sizes(&f, 1, 0).unwrap_err().contains("the sizes for 'cast' in @pair differ"));
}

#[test]
fn an_interface_that_is_requested_late_still_reads_by_strides() {
    let f = sum("").replace("attributes {llvm.emit_c_interface}", "");
    let passes = "tensor-to-cfg-pipeline,llvm-request-c-wrappers,add-c-entries";
    assert_eq!(call_after(passes, &f, &[view(1, 3, 2), view(7, 3, -1)]), outcome(&[10, 11, 12], UNTOUCHED, false));
}
