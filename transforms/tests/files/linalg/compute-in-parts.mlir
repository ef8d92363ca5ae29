// RUN: remarks linalg-compute-in-parts
// The wide layer between two narrow ones exists for some rows at a time.
func.func @rows(%x: tensor<128x8xf32>, %up: tensor<8x64xf32>, %down: tensor<64x8xf32>, %zero: f32) -> tensor<128x8xf32> {
  %0 = tensor.empty() : tensor<128x64xf32>
  %1 = linalg.fill ins(%zero : f32) outs(%0 : tensor<128x64xf32>) -> tensor<128x64xf32>
  %2 = linalg.matmul ins(%x, %up : tensor<128x8xf32>, tensor<8x64xf32>) outs(%1 : tensor<128x64xf32>) -> tensor<128x64xf32>
  %3 = tensor.empty() : tensor<128x8xf32>
  %4 = linalg.fill ins(%zero : f32) outs(%3 : tensor<128x8xf32>) -> tensor<128x8xf32>
  %5 = linalg.matmul ins(%2, %down : tensor<128x64xf32>, tensor<64x8xf32>) outs(%4 : tensor<128x8xf32>) -> tensor<128x8xf32>
  return %5 : tensor<128x8xf32>
}
// -----
func.func @dynamic_batch(%x: tensor<?x1000xf32>, %sums: tensor<?x2xf32>, %zero: f32, %n: index) -> tensor<?x2xf32> {
  %0 = tensor.pad %x low[0, 12] high[0, 12] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<?x1000xf32> to tensor<?x1024xf32>
  %1 = tensor.expand_shape %0 [[0], [1, 2]] output_shape [%n, 2, 512] : tensor<?x1024xf32> into tensor<?x2x512xf32>
  %2 = linalg.reduce { arith.addf } ins(%1 : tensor<?x2x512xf32>) outs(%sums : tensor<?x2xf32>) dimensions = [2]
  return %2 : tensor<?x2xf32>
}
// -----
// The caller needs all of the wide tensor.
func.func @returned(%x: tensor<64x64xf32>, %sums: tensor<64x2xf32>) -> (tensor<64x2x32xf32>, tensor<64x2xf32>) {
  %0 = tensor.empty() : tensor<64x64xf32>
  %1 = linalg.exp ins(%x : tensor<64x64xf32>) outs(%0 : tensor<64x64xf32>) -> tensor<64x64xf32>
  %2 = tensor.expand_shape %1 [[0], [1, 2]] output_shape [64, 2, 32] : tensor<64x64xf32> into tensor<64x2x32xf32>
  %3 = linalg.reduce { arith.addf } ins(%2 : tensor<64x2x32xf32>) outs(%sums : tensor<64x2xf32>) dimensions = [2]
  return %2, %3 : tensor<64x2x32xf32>, tensor<64x2xf32>
}
