// RUN: remarks linalg-compute-in-parts{min-outputs=1}
// The wide layer between two narrow ones exists for some rows at a time.
func.func @rows(%x: tensor<64x1xf32>, %up: tensor<1x8xf32>) -> tensor<64xf32> {
  %zero = arith.constant 0.0 : f32
  %0 = tensor.empty() : tensor<64x8xf32>
  %1 = linalg.fill ins(%zero : f32) outs(%0 : tensor<64x8xf32>) -> tensor<64x8xf32>
  %2 = linalg.matmul ins(%x, %up : tensor<64x1xf32>, tensor<1x8xf32>) outs(%1 : tensor<64x8xf32>) -> tensor<64x8xf32>
  %3 = tensor.empty() : tensor<64xf32>
  %4 = linalg.fill ins(%zero : f32) outs(%3 : tensor<64xf32>) -> tensor<64xf32>
  %5 = linalg.reduce { arith.maximumf } ins(%2 : tensor<64x8xf32>) outs(%4 : tensor<64xf32>) dimensions = [1]
  %6 = linalg.reduce { arith.minimumf } ins(%2 : tensor<64x8xf32>) outs(%5 : tensor<64xf32>) dimensions = [1]
  return %6 : tensor<64xf32>
}
