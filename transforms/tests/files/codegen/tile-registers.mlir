// RUN: remarks linalg-tile-registers{vector-bits=128 accumulators=2 assume-distinct-arguments},outline-kernels
// Equal products share one function.
func.func @twice(%a: memref<4x3xf32>, %b: memref<3x4xf32>, %c: memref<4x4xf32>, %d: memref<4x4xf32>) {
  linalg.matmul ins(%a, %b : memref<4x3xf32>, memref<3x4xf32>) outs(%c : memref<4x4xf32>)
  linalg.matmul ins(%a, %b : memref<4x3xf32>, memref<3x4xf32>) outs(%d : memref<4x4xf32>)
  return
}
// -----
func.func @refused(%square: memref<4x4xf32>, %row: memref<4xf32>, %sum: memref<f32>, %strided: memref<4x4xf32, strided<[8, 2]>>) {
  linalg.matmul ins(%square, %square : memref<4x4xf32>, memref<4x4xf32>) outs(%square : memref<4x4xf32>)
  linalg.dot ins(%row, %row : memref<4xf32>, memref<4xf32>) outs(%sum : memref<f32>)
  linalg.reduce { arith.addf } ins(%strided : memref<4x4xf32, strided<[8, 2]>>) outs(%row : memref<4xf32>) dimensions = [1]
  return
}
