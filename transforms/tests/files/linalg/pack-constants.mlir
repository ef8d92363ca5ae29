// RUN: linalg-pack-constants{vector-bits=128},canonicalize
// The lanes of a vector are rows of the weights, so those come to lie side by side.
func.func @weights(%x: tensor<3xi32>, %out: tensor<4xi32>) -> tensor<4xi32> {
  %weights = arith.constant dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9], [10, 11, 12]]> : tensor<4x3xi32>
  %y = linalg.matvec ins(%weights, %x : tensor<4x3xi32>, tensor<3xi32>) outs(%out : tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}
