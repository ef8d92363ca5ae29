// RUN: remarks linalg-tile-registers{vector-bits=128 accumulators=2}
func.func @filled_product(%a: memref<2x16xf32>, %b: memref<16x4xf32>, %c: memref<2x4xf32>, %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%c : memref<2x4xf32>)
  linalg.matmul ins(%a, %b : memref<2x16xf32>, memref<16x4xf32>) outs(%c : memref<2x4xf32>)
  return
}
// -----
func.func @dynamic_width(%x: memref<16xf32>, %b: memref<16x?xf32>, %y: memref<?xf32>) {
  linalg.vecmat ins(%x, %b : memref<16xf32>, memref<16x?xf32>) outs(%y : memref<?xf32>)
  return
}
// -----
// The last vector of a window ends with the last element of the row.
func.func @strided_window(%x: memref<1x1x9xf32>, %window: memref<3xf32>, %y: memref<1x1x4xf32>) {
  linalg.pooling_ncw_max {strides = dense<2> : tensor<1xi64>}
      ins(%x, %window : memref<1x1x9xf32>, memref<3xf32>) outs(%y : memref<1x1x4xf32>)
  return
}
// -----
func.func private @opaque(f32) -> f32

func.func @refused(%a: memref<4x4xf32>, %x: memref<4xf32>, %sum: memref<f32>) {
  linalg.matmul ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%a : memref<4x4xf32>)
  linalg.dot ins(%x, %x : memref<4xf32>, memref<4xf32>) outs(%sum : memref<f32>)
  linalg.reduce ins(%a : memref<4x4xf32>) outs(%x : memref<4xf32>) dimensions = [1] (%in: f32, %out: f32) {
    %0 = func.call @opaque(%in) : (f32) -> f32
    linalg.yield %0 : f32
  }
  return
}
