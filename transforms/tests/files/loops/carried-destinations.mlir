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

// -----

// A leapfrog step overwrites the state before the last, whose interior it reads in step. The boundary is copied.
func.func @leapfrog(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r:2 = affine.for %step = 0 to 3 iter_args(%u = %a, %old = %b) -> (tensor<8xi32>, tensor<8xi32>) {
    %west = tensor.extract_slice %u[0] [6] [1] : tensor<8xi32> to tensor<6xi32>
    %inner = tensor.extract_slice %old[1] [6] [1] : tensor<8xi32> to tensor<6xi32>
    %empty = tensor.empty() : tensor<6xi32>
    %part = linalg.sub ins(%west, %inner : tensor<6xi32>, tensor<6xi32>) outs(%empty : tensor<6xi32>) -> tensor<6xi32>
    %new = tensor.insert_slice %part into %u[1] [6] [1] : tensor<6xi32> into tensor<8xi32>
    affine.yield %new, %u : tensor<8xi32>, tensor<8xi32>
  }
  return %r#0 : tensor<8xi32>
}
