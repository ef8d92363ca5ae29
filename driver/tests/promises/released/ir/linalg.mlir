#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0)>
module {
  func.func @generic(%arg0: tensor<2x?xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2xindex>) {
    %0:2 = linalg.generic {doc = "largest", indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel", "reduction"]} ins(%arg0 : tensor<2x?xf32>) outs(%arg1, %arg2 : tensor<2xf32>, tensor<2xindex>) attrs =  {tag} {
    ^bb0(%in: f32, %out: f32, %out_0: index):
      %1 = linalg.index 1 : index
      linalg.yield %in, %1 : f32, index
    } -> (tensor<2xf32>, tensor<2xindex>)
    return
  }
}
// -----
module {
  func.func @short_forms(%arg0: tensor<2x3xf32>, %arg1: tensor<2xf32>, %arg2: tensor<3x2xf32>) {
    %mapped = linalg.map { arith.addf {fastmath = #arith.fastmath<nnan>} } ins(%arg0, %arg0 : tensor<2x3xf32>, tensor<2x3xf32>) outs(%arg0 : tensor<2x3xf32>)
    %mapped_0 = linalg.map ins(%arg0 : tensor<2x3xf32>) outs(%arg0 : tensor<2x3xf32>)
      (%in: f32, %init: f32) {
        linalg.yield %in : f32
      }
    %reduced = linalg.reduce { arith.subf } ins(%arg0 : tensor<2x3xf32>) outs(%arg1 : tensor<2xf32>) dimensions = [1] 
    %reduced_1 = linalg.reduce ins(%arg0 : tensor<2x3xf32>) outs(%arg1 : tensor<2xf32>) dimensions = [1]  {tag}
      (%in: f32, %init: f32) {
        %0 = arith.subf %in, %init : f32
        linalg.yield %0 : f32
      }
    %transposed = linalg.transpose ins(%arg0 : tensor<2x3xf32>) outs(%arg2 : tensor<3x2xf32>) permutation = [1, 0] 
    %broadcasted = linalg.broadcast ins(%arg1 : tensor<2xf32>) outs(%arg0 : tensor<2x3xf32>) dimensions = [1] 
    return
  }
}
// -----
#map = affine_map<(d0, d1, d2) -> (d2, d0)>
#map1 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
module {
  func.func @named(%arg0: memref<4x4xi8>, %arg1: memref<4x4xi32>, %arg2: i32, %arg3: memref<1x7x2xf32>, %arg4: memref<3xf32>, %arg5: memref<1x3x2xf32>) {
    linalg.fill ins(%arg2 : i32) outs(%arg1 : memref<4x4xi32>)
    linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%arg0 : memref<4x4xi8>) outs(%arg1 : memref<4x4xi32>)
    linalg.matmul ins(%arg0, %arg0 : memref<4x4xi8>, memref<4x4xi8>) outs(%arg1 : memref<4x4xi32>)
    linalg.matmul indexing_maps = [#map, #map1, #map2] ins(%arg0, %arg0 : memref<4x4xi8>, memref<4x4xi8>) outs(%arg1 : memref<4x4xi32>)
    linalg.contract indexing_maps = [#map, #map1, #map2] ins(%arg0, %arg0 : memref<4x4xi8>, memref<4x4xi8>) outs(%arg1 : memref<4x4xi32>)
    linalg.elementwise kind=#linalg.elementwise_kind<max_unsigned> ins(%arg0, %arg0 : memref<4x4xi8>, memref<4x4xi8>) outs(%arg0 : memref<4x4xi8>)
    linalg.pooling_nwc_max {strides = dense<2> : tensor<1xi64>} ins(%arg3, %arg4 : memref<1x7x2xf32>, memref<3xf32>) outs(%arg5 : memref<1x3x2xf32>)
    return
  }
}
