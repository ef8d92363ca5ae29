// RUN: canonicalize{test-convergence},cse
func.func @chain(%a: tensor<?x4xf32>, %b: tensor<?x4xf32>, %x: f32) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %negated = arith.negf %a : tensor<?x4xf32>
  %filled = linalg.fill ins(%x : f32) outs(%negated : tensor<?x4xf32>) -> tensor<?x4xf32>
  %joined = tensor.concat dim(0) %filled, %b : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %flat = tensor.collapse_shape %joined [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %0 = tensor.dim %filled, %c0 : tensor<?x4xf32>
  %1 = tensor.dim %joined, %c0 : tensor<?x4xf32>
  %2 = tensor.dim %flat, %c0 : tensor<?xf32>
  return %0, %1, %2 : index, index, index
}
// -----
func.func private @chosen(%first: i1, %a: tensor<?xi32>, %b: tensor<?xi32>) -> index {
  %c0 = arith.constant 0 : index
  %t = arith.select %first, %a, %b : tensor<?xi32>
  %n = tensor.dim %t, %c0 : tensor<?xi32>
  return %n : index
}
func.func @main() -> (index, index) {
  %true = arith.constant true
  %false = arith.constant false
  %two = arith.constant dense<1> : tensor<2xi32>
  %five = arith.constant dense<1> : tensor<5xi32>
  %a = tensor.cast %two : tensor<2xi32> to tensor<?xi32>
  %b = tensor.cast %five : tensor<5xi32> to tensor<?xi32>
  %0 = call @chosen(%true, %a, %b) : (i1, tensor<?xi32>, tensor<?xi32>) -> index
  %1 = call @chosen(%false, %a, %b) : (i1, tensor<?xi32>, tensor<?xi32>) -> index
  return %0, %1 : index, index
}
// -----
// The first tensor keeps its size from one iteration to the next, and the second doubles.
func.func @carried(%t: tensor<?xi32>, %x: i32) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%kept = %t, %grown = %t) -> (tensor<?xi32>, tensor<?xi32>) {
    %filled = linalg.fill ins(%x : i32) outs(%kept : tensor<?xi32>) -> tensor<?xi32>
    %doubled = tensor.concat dim(0) %grown, %grown : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %filled, %doubled : tensor<?xi32>, tensor<?xi32>
  }
  %0 = tensor.dim %r#0, %c0 : tensor<?xi32>
  %1 = tensor.dim %r#1, %c0 : tensor<?xi32>
  return %0, %1 : index, index
}
// -----
// A front end's test for a negative size folds, and the tensor of sizes goes.
func.func @split_heads(%t: tensor<1x?x6xf32>) -> tensor<1x?x2x3xf32> {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %three = arith.constant 3 : i64
  %dim = tensor.dim %t, %c1 : tensor<1x?x6xf32>
  %n = arith.index_cast %dim : index to i64
  %is_size = arith.cmpi sge, %n, %zero : i64
  cf.assert %is_size, "negative size"
  %sizes = tensor.from_elements %one, %n, %two, %three : tensor<4xi64>
  %r = tensor.reshape %t(%sizes) : (tensor<1x?x6xf32>, tensor<4xi64>) -> tensor<1x?x2x3xf32>
  return %r : tensor<1x?x2x3xf32>
}
// -----
func.func @narrowed_size_may_be_negative(%t: tensor<?xf32>) -> i1 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i2
  %dim = tensor.dim %t, %c0 : tensor<?xf32>
  %n = arith.index_cast %dim : index to i2
  %is_negative = arith.cmpi slt, %n, %zero : i2
  return %is_negative : i1
}
// -----
func.func @regrouped(%t: tensor<?x?x3xi32>) -> (tensor<?x1x?x3xi32>, tensor<?x3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %t, %c0 : tensor<?x?x3xi32>
  %n = tensor.dim %t, %c1 : tensor<?x?x3xi32>
  %wide = tensor.expand_shape %t [[0, 1], [2, 3], [4, 5]] output_shape [%m, 1, %n, 1, 1, 3]
    : tensor<?x?x3xi32> into tensor<?x1x?x1x1x3xi32>
  %finer = tensor.collapse_shape %wide [[0], [1], [2, 3, 4], [5]] : tensor<?x1x?x1x1x3xi32> into tensor<?x1x?x3xi32>
  %coarser = tensor.collapse_shape %wide [[0, 1, 2], [3, 4, 5]] : tensor<?x1x?x1x1x3xi32> into tensor<?x3xi32>
  return %finer, %coarser : tensor<?x1x?x3xi32>, tensor<?x3xi32>
}
// -----
// Unlike MLIR, we print the generic form: the custom one would lose the size that one tensor does not state.
func.func @compatible_shapes(%a: tensor<2xf32>, %b: tensor<?xf32>) -> tensor<2xf32> {
  %r = "arith.addf"(%a, %b) : (tensor<2xf32>, tensor<?xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
