// RUN: remarks linalg-pack-constants{vector-bits=64 accumulators=2}
// The transposed weights become two panels of two columns, the last with a mask.
func.func @dense(%x: tensor<2x2xf32>) -> tensor<2x3xf32> {
  %zero = arith.constant 0.0 : f32
  %weights = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf32>
  %0 = tensor.empty() : tensor<2x3xf32>
  %1 = linalg.transpose ins(%weights : tensor<3x2xf32>) outs(%0 : tensor<2x3xf32>) permutation = [1, 0]
  %2 = linalg.fill ins(%zero : f32) outs(%0 : tensor<2x3xf32>) -> tensor<2x3xf32>
  %3 = linalg.matmul ins(%x, %1 : tensor<2x2xf32>, tensor<2x3xf32>) outs(%2 : tensor<2x3xf32>) -> tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}
