// RUN: linalg-fuse-elementwise-ops
func.func @chain_with_a_broadcast(%x: tensor<4x8xf32>, %bias: tensor<8xf32>, %out: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %wide = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%out : tensor<4x8xf32>) dimensions = [0]
  %sum = linalg.add ins(%x, %wide : tensor<4x8xf32>, tensor<4x8xf32>) outs(%out : tensor<4x8xf32>) -> tensor<4x8xf32>
  %y = linalg.exp ins(%sum : tensor<4x8xf32>) outs(%out : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}
// -----
// The product reads each element of %e many times, so `exp` would run as often.
func.func @work_is_not_repeated(%x: tensor<4x4xf32>, %out: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %e = linalg.exp ins(%x : tensor<4x4xf32>) outs(%out : tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = linalg.matmul ins(%e, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%out : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}
// -----
func.func @unused_result(%x: tensor<8xf32>, %best: tensor<f32>, %at: tensor<index>) -> tensor<f32> {
  %0:2 = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<8xf32>) outs(%best, %at : tensor<f32>, tensor<index>) {
  ^bb0(%value: f32, %greatest: f32, %position: index):
    %i = linalg.index 0 : index
    %is_greater = arith.cmpf ogt, %value, %greatest : f32
    %next_position = arith.select %is_greater, %i, %position : index
    %next = arith.maximumf %value, %greatest : f32
    linalg.yield %next, %next_position : f32, index
  } -> (tensor<f32>, tensor<index>)
  return %0#0 : tensor<f32>
}

// -----

func.func @reshaped_scalars(%a: i32, %b: i32) -> tensor<4xi32> {
  %square = tensor.from_elements %a, %b, %b, %b : tensor<2x2xi32>
  %flat = tensor.collapse_shape %square [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  return %flat : tensor<4xi32>
}
// -----
// A reshape would lose the encoding, so the collapse stays.
func.func @encoded_operand(%x: tensor<2x3xf32>, %other: tensor<6xf32, "code">) -> tensor<6xf32, "code"> {
  %fine = tensor.empty() : tensor<2x3xf32>
  %e = linalg.exp ins(%x : tensor<2x3xf32>) outs(%fine : tensor<2x3xf32>) -> tensor<2x3xf32>
  %flat = tensor.collapse_shape %e [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %out = tensor.empty() : tensor<6xf32, "code">
  %y = linalg.add ins(%flat, %other : tensor<6xf32>, tensor<6xf32, "code">) outs(%out : tensor<6xf32, "code">) -> tensor<6xf32, "code">
  return %y : tensor<6xf32, "code">
}
