#same = affine_map<(i, j) -> (i, j)>
#rows = affine_map<(i, j) -> (i)>
#traits = {indexing_maps = [#same, #rows, #rows], iterator_types = ["parallel", "reduction"], doc = "largest"}
func.func @generic(%a: tensor<2x?xf32>, %best: tensor<2xf32>, %at: tensor<2xindex>) {
  %0:2 = linalg.generic #traits ins(%a : tensor<2x?xf32>) outs(%best, %at : tensor<2xf32>, tensor<2xindex>) attrs = {tag} {
  ^bb0(%x: f32, %b: f32, %i: index):
    %j = linalg.index 1 : index
    linalg.yield %x, %j : f32, index
  } -> (tensor<2xf32>, tensor<2xindex>)
  return
}
// -----
func.func @short_forms(%a: tensor<2x3xf32>, %v: tensor<2xf32>, %t: tensor<3x2xf32>) {
  %0 = linalg.map {arith.addf {fastmath = #arith.fastmath<nnan>}} ins(%a, %a : tensor<2x3xf32>, tensor<2x3xf32>) outs(%a : tensor<2x3xf32>)
  %1 = linalg.map ins(%a : tensor<2x3xf32>) outs(%a : tensor<2x3xf32>) (%x: f32, %y: f32) {
    linalg.yield %x : f32
  }
  %2 = linalg.reduce {arith.subf} ins(%a : tensor<2x3xf32>) outs(%v : tensor<2xf32>) dimensions = [1]
  %3 = linalg.reduce ins(%a : tensor<2x3xf32>) outs(%v : tensor<2xf32>) dimensions = [1] {tag} (%x: f32, %sum: f32) {
    %new = arith.subf %x, %sum : f32
    linalg.yield %new : f32
  }
  %4 = linalg.transpose ins(%a : tensor<2x3xf32>) outs(%t : tensor<3x2xf32>) permutation = [1, 0]
  %5 = linalg.broadcast ins(%v : tensor<2xf32>) outs(%a : tensor<2x3xf32>) dimensions = [1]
  return
}
// -----
#lhs = affine_map<(m, n, k) -> (k, m)>
#rhs = affine_map<(m, n, k) -> (k, n)>
#out = affine_map<(m, n, k) -> (m, n)>
func.func @named(%a: memref<4x4xi8>, %c: memref<4x4xi32>, %x: i32, %image: memref<1x7x2xf32>, %window: memref<3xf32>, %pooled: memref<1x3x2xf32>) {
  linalg.fill ins(%x : i32) outs(%c : memref<4x4xi32>)
  linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%a : memref<4x4xi8>) outs(%c : memref<4x4xi32>)
  linalg.matmul ins(%a, %a : memref<4x4xi8>, memref<4x4xi8>) outs(%c : memref<4x4xi32>)
  linalg.matmul indexing_maps = [#lhs, #rhs, #out] ins(%a, %a : memref<4x4xi8>, memref<4x4xi8>) outs(%c : memref<4x4xi32>)
  linalg.contract indexing_maps = [#lhs, #rhs, #out] ins(%a, %a : memref<4x4xi8>, memref<4x4xi8>) outs(%c : memref<4x4xi32>)
  linalg.elementwise kind=#linalg.elementwise_kind<max_unsigned> ins(%a, %a : memref<4x4xi8>, memref<4x4xi8>) outs(%a : memref<4x4xi8>)
  linalg.pooling_nwc_max {strides = dense<2> : tensor<1xi64>} ins(%image, %window : memref<1x7x2xf32>, memref<3xf32>) outs(%pooled : memref<1x3x2xf32>)
  return
}
