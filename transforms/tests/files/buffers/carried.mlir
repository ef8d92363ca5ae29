// RUN: reuse-carried-tensors
// The first tensor is updated in place. The second is still read after its next value is known.
func.func @f(%a: tensor<4xi32>, %b: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %r:2 = affine.for %step = 0 to 3 iter_args(%x = %a, %y = %b) -> (tensor<4xi32>, tensor<4xi32>) {
    %empty = tensor.empty() : tensor<4xi32>
    %next_y = linalg.mul ins(%y, %y : tensor<4xi32>, tensor<4xi32>) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
    %next_x = linalg.add ins(%x, %y : tensor<4xi32>, tensor<4xi32>) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
    affine.yield %next_x, %next_y : tensor<4xi32>, tensor<4xi32>
  }
  return %r#0, %r#1 : tensor<4xi32>, tensor<4xi32>
}
