// Unlike MLIR, which lacks the dialect.
func.func @keys_too_short(%q: tensor<1x2x4xf32>, %k: tensor<1x2x3xf32>) {
  %0 = tm_tensor.attention ins(%q, %k, %q : tensor<1x2x4xf32>, tensor<1x2x3xf32>, tensor<1x2x4xf32>) outs(%q : tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  return
}

// -----

// Unlike MLIR, which lacks the dialect.
func.func @no_such_dimension(%x: memref<4xi32>) {
  tm_tensor.sort dimension(1) outs(%x : memref<4xi32>) {
  ^bb0(%a: i32, %b: i32):
    %stay = arith.cmpi sle, %a, %b : i32
    tm_tensor.yield %stay : i1
  }
  return
}

// -----

// Unlike MLIR, which lacks the dialect.
func.func @uncovered_dimension(%updates: memref<2xi32>, %at: memref<2x1xi32>, %x: memref<4x4xi32>) {
  tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(true) ins(%updates, %at : memref<2xi32>, memref<2x1xi32>) outs(%x : memref<4x4xi32>) {
  ^bb0(%update: i32, %old: i32):
    tm_tensor.yield %update : i32
  }
  return
}
