// RUN: one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map buffer-alignment=0}
func.func @fresh(%x: i32, %n: index) -> (tensor<?xi32>, tensor<2x1xi32>, tensor<?xindex>) {
  %splat = tensor.splat %x[%n] : tensor<?xi32>
  %listed = tensor.from_elements %x, %x : tensor<2x1xi32>
  %counted = tensor.generate %n {
  ^element(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  return %splat, %listed, %counted : tensor<?xi32>, tensor<2x1xi32>, tensor<?xindex>
}
// -----
func.func @widen(%t: tensor<?xi32>, %x: i32) -> tensor<?xi32> {
  %padded = tensor.pad %t low[1] high[2] {
  ^element(%i: index):
    tensor.yield %x : i32
  } : tensor<?xi32> to tensor<?xi32>
  %joined = tensor.concat dim(0) %t, %padded : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %joined : tensor<?xi32>
}
// -----
// The slice is updated where it lies, so nothing is stored back.
func.func @round_trip(%t: tensor<4x8xi32>, %x: i32, %i: index) -> tensor<4x8xi32> {
  %row = tensor.extract_slice %t[%i, 0] [1, 8] [1, 1] : tensor<4x8xi32> to tensor<8xi32>
  %filled = linalg.fill ins(%x : i32) outs(%row : tensor<8xi32>) -> tensor<8xi32>
  %r = tensor.insert_slice %filled into %t[%i, 0] [1, 8] [1, 1] : tensor<8xi32> into tensor<4x8xi32>
  return %r : tensor<4x8xi32>
}
// -----
// The rows of the slice are not contiguous, so it is copied before it is collapsed.
func.func @collapse_slice(%t: tensor<4x8xi32>, %i: index) -> i32 {
  %corner = tensor.extract_slice %t[0, 0] [2, 2] [1, 1] : tensor<4x8xi32> to tensor<2x2xi32>
  %flat = tensor.collapse_shape %corner [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %x = tensor.extract %flat[%i] : tensor<4xi32>
  return %x : i32
}
// -----
func.func @elementwise(%a: tensor<4xi32>, %b: tensor<4xf32>) -> tensor<4xi32> {
  %bits = tensor.bitcast %b : tensor<4xf32> to tensor<4xi32>
  %sum = arith.addi %a, %bits : tensor<4xi32>
  return %sum : tensor<4xi32>
}
// -----
// Both sums start from zeros: the second buffer is filled again, not copied.
func.func @shared_fill(%a: tensor<4xi32>, %b: tensor<4xi32>) -> (tensor<i32>, tensor<i32>) {
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<i32>
  %start = linalg.fill ins(%zero : i32) outs(%empty : tensor<i32>) -> tensor<i32>
  %aa = linalg.dot ins(%a, %a : tensor<4xi32>, tensor<4xi32>) outs(%start : tensor<i32>) -> tensor<i32>
  %bb = linalg.dot ins(%b, %b : tensor<4xi32>, tensor<4xi32>) outs(%start : tensor<i32>) -> tensor<i32>
  return %aa, %bb : tensor<i32>, tensor<i32>
}
// -----
func.func @equal_constants() -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) {
  %a = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %b = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %c = arith.constant dense<[4, 3, 2, 1]> : tensor<4xi32>
  return %a, %b, %c : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>
}
