// RUN: canonicalize
func.func @sizes_spread_from_one_operand(%a: tensor<2x3xf32>, %b: tensor<?x?xf32>, %c: tensor<?x5xf32>) -> tensor<?x5xf32> {
  %vague = tensor.cast %a : tensor<2x3xf32> to tensor<?x?xf32>
  %0 = linalg.matmul ins(%vague, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x5xf32>) -> tensor<?x5xf32>
  return %0 : tensor<?x5xf32>
}
// -----
func.func @contradicting_sizes_stay(%a: tensor<2xf32>, %b: tensor<3xf32>) -> tensor<3xf32> {
  %vague = tensor.cast %a : tensor<2xf32> to tensor<?xf32>
  %0 = linalg.exp ins(%vague : tensor<?xf32>) outs(%b : tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
// -----
func.func @transposes_cancel(%a: tensor<2x3xf32>, %t: tensor<3x2xf32>) -> tensor<2x3xf32> {
  %0 = linalg.transpose ins(%a : tensor<2x3xf32>) outs(%t : tensor<3x2xf32>) permutation = [1, 0]
  %1 = linalg.transpose ins(%0 : tensor<3x2xf32>) outs(%a : tensor<2x3xf32>) permutation = [1, 0]
  return %1 : tensor<2x3xf32>
}
// -----
func.func @broadcast_of_fill(%x: f32, %v: tensor<2xf32>, %a: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = linalg.fill ins(%x : f32) outs(%v : tensor<2xf32>) -> tensor<2xf32>
  %1 = linalg.broadcast ins(%0 : tensor<2xf32>) outs(%a : tensor<2x3xf32>) dimensions = [1]
  return %1 : tensor<2x3xf32>
}
// -----
func.func @idle_ops(%x: f32, %m: memref<4xf32>, %none: memref<0xf32>) {
  linalg.copy ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)
  linalg.fill ins(%x : f32) outs(%none : memref<0xf32>)
  return
}
// -----
func.func @cast_of_buffer(%x: f32, %m: memref<4xf32>) {
  %vague = memref.cast %m : memref<4xf32> to memref<?xf32>
  linalg.fill ins(%x : f32) outs(%vague : memref<?xf32>)
  return
}
// -----
// The assertion may be what keeps other sizes from the cast, so the op before it must not assume the cast's size.
func.func @guarded_cast(%t: tensor<?xf32>, %has_four: i1) -> tensor<4xf32> {
  %0 = linalg.exp ins(%t : tensor<?xf32>) outs(%t : tensor<?xf32>) -> tensor<?xf32>
  cf.assert %has_four, "needs four elements"
  %1 = tensor.cast %0 : tensor<?xf32> to tensor<4xf32>
  return %1 : tensor<4xf32>
}
