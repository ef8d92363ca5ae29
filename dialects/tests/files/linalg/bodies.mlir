// A named op's body may differ from the builder's only in the order of commutative operands.
func.func @commuted(%a: tensor<4xf32>, %out: tensor<f32>) {
  %0 = "linalg.dot"(%a, %a, %out) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %product = arith.mulf %y, %x : f32
    %new = arith.addf %product, %sum : f32
    linalg.yield %new : f32
  }) : (tensor<4xf32>, tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

// Unlike MLIR, which prints this as a sum.
func.func @wrong(%a: tensor<4xf32>) {
  %0 = "linalg.add"(%a, %a, %a) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%x: f32, %y: f32, %old: f32):
    %difference = arith.subf %x, %y : f32
    linalg.yield %difference : f32
  }) : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

// Unlike MLIR, which drops the print.
func.func @effect(%a: tensor<4xf32>) {
  %0 = "linalg.transpose"(%a, %a) <{permutation = array<i64: 0>}> ({
  ^bb0(%x: f32, %old: f32):
    vector.print %x : f32
    linalg.yield %x : f32
  }) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @properties_and_transposed_output(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<4x2xf32>) {
  %0 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (n, m)>]
      ins(%a, %b : tensor<2x3xf32>, tensor<3x4xf32>) outs(%c : tensor<4x2xf32>) -> tensor<4x2xf32>
  %1 = linalg.exp <{operandSegmentSizes = array<i32: 1, 1>}> ins(%c : tensor<4x2xf32>) outs(%c : tensor<4x2xf32>) -> tensor<4x2xf32>
  return
}
