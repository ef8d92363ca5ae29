//! A program that would be undefined stops at the check that `--generate-runtime-verification` has put before the op.

use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::pass::Log;
use xtask::filetest::parse;

const VALUES: &str = "
  %minus = arith.constant -1 : index
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %x = arith.constant 1.0 : f32
  %m = memref.alloca(%c4) : memref<?x4xf32>
  %two = tensor.splat %x[%c2] : tensor<?xf32>
  %four = tensor.splat %x[%c4] : tensor<?xf32>";

/// Ops on those values, and a part of the message with which they stop.
const FAULTS: &[(&str, &str)] = &[
    (
        "memref.store %x, %m[%c0, %c4] : memref<?x4xf32>",
        "'memref.store' on memref<?x4xf32> is out of bounds in dimension 1",
    ),
    ("%r = tensor.extract %two[%minus] : tensor<?xf32>", "out of bounds in dimension 0"),
    ("affine.for %i = 0 to 4 { affine.store %x, %m[%i + 1, 0] : memref<?x4xf32> }", "out of bounds in dimension 0"),
    ("%r = vector.load %m[%c0, %c2] : memref<?x4xf32>, vector<3xf32>", "out of bounds in dimension 1"),
    (
        "%r = vector.transfer_read %two[%c0], %x {in_bounds = [true]} : tensor<?xf32>, vector<3xf32>",
        "out of bounds in dimension 0",
    ),
    ("%r = memref.dim %m, %c2 : memref<?x4xf32>", "the dimension and the rank"),
    ("%r = tensor.empty(%minus) : tensor<?xf32>", "has a negative size"),
    ("%r = arith.addf %two, %four : tensor<?xf32>", "has sizes that differ"),
    (
        "%r = linalg.copy ins(%two : tensor<?xf32>) outs(%four : tensor<?xf32>) -> tensor<?xf32>",
        "has sizes that differ",
    ),
    (
        r#"%r = linalg.generic {indexing_maps = [affine_map<(i) -> (1 - i)>, affine_map<(i) -> (i)>],
                                iterator_types = ["parallel"]} ins(%two : tensor<?xf32>) outs(%four : tensor<?xf32>) {
           ^bb0(%a: f32, %b: f32):
             linalg.yield %a : f32
           } -> tensor<?xf32>"#,
        "reaches a negative index",
    ),
    ("%r = tensor.extract_slice %four[%c2] [2] [2] : tensor<?xf32> to tensor<2xf32>", "has sizes that do not fit"),
    ("%r = tensor.extract_slice %four[%minus] [2] [1] : tensor<?xf32> to tensor<2xf32>", "reaches a negative index"),
    ("%r = tensor.extract_slice %four[0] [2] [%minus] : tensor<?xf32> to tensor<2xf32>", "reaches a negative index"),
    ("%r = tensor.cast %two : tensor<?xf32> to tensor<3xf32>", "has sizes that differ"),
    (
        "%u = tensor.cast %two : tensor<?xf32> to tensor<*xf32>
         %r = tensor.cast %u : tensor<*xf32> to tensor<?x?xf32>",
        "has ranks that differ",
    ),
    (
        "%u = memref.cast %m : memref<?x4xf32> to memref<*xf32>
         %r = memref.cast %u : memref<*xf32> to memref<3x4xf32>",
        "has sizes that differ",
    ),
    (
        "%v = memref.subview %m[0, 0] [2, %c2] [1, 1] : memref<?x4xf32> to memref<2x?xf32, strided<[4, 1]>>
         %r = memref.cast %v : memref<2x?xf32, strided<[4, 1]>> to memref<2x?xf32>",
        "has strides that differ in dimension 0",
    ),
    (
        "%v = memref.subview %m[%c2, 0] [2, 4] [1, 1] : memref<?x4xf32> to memref<2x4xf32, strided<[4, 1], offset: ?>>
         %r = memref.cast %v : memref<2x4xf32, strided<[4, 1], offset: ?>> to memref<2x4xf32>",
        "has offsets that differ",
    ),
    ("%r = arith.remui %c4, %c0 : index", "divides by zero"),
];

/// The message with which `ops` stop after `passes`.
fn failure(ops: &str, passes: &str) -> String {
    let (mut ir, module) = parse(&crate::context(), &format!("func.func @main() {{{VALUES}\n{ops}\nreturn\n}}"));
    crate::transform(&mut ir, module, passes, &mut Log::default()).unwrap();
    let Err(stop) = Interpreter::new(&ir, module).run("main", &[]) else { panic!("`{ops}` does not stop") };
    stop.diagnostic().message().into()
}

#[test]
fn each_kind_of_fault_is_caught_before_its_op() {
    for (ops, cause) in FAULTS {
        let message = failure(ops, "generate-runtime-verification");
        assert!(message.contains("'cf.assert' op failed") && message.contains(cause), "`{ops}`: {message}");
    }
}

#[test]
fn the_checks_outlast_the_pipeline() {
    for (ops, cause) in FAULTS {
        let message = failure(ops, "tensor-to-cfg-pipeline{runtime-verification}");
        assert!(message.contains(cause), "`{ops}`: {message}");
    }
}

#[test]
fn a_brief_message_has_no_types() {
    let message = failure(FAULTS[0].0, "generate-runtime-verification{verbose-level=0}");
    assert!(message.contains(":10:1: 'memref.store' is out of bounds"), "{message}");
}
