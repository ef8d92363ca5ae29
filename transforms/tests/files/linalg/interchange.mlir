// RUN: remarks convert-linalg-to-affine-loops,affine-loop-interchange{assume-distinct-arguments}
func.func @product(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}
// -----
// Each element comes from the column before and the row after.
func.func @skewed_dependence(%a: memref<64x64xf32>) {
  affine.for %j = 1 to 64 {
    affine.for %i = 0 to 63 {
      %0 = affine.load %a[%i + 1, %j - 1] : memref<64x64xf32>
      affine.store %0, %a[%i, %j] : memref<64x64xf32>
    }
  }
  return
}
// -----
// By rows, the sum would round differently.
func.func @sum_by_columns(%a: memref<64x64xf32>, %sum: memref<f32>) {
  affine.for %j = 0 to 64 {
    affine.for %i = 0 to 64 {
      %0 = affine.load %a[%i, %j] : memref<64x64xf32>
      %1 = affine.load %sum[] : memref<f32>
      %2 = arith.addf %0, %1 : f32
      affine.store %2, %sum[] : memref<f32>
    }
  }
  return
}
