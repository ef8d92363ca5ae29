module {
  func.func @all(%arg0: tensor<4x?xf32>, %arg1: f32, %arg2: index, %arg3: tensor<1xi32>, %arg4: tensor<3x1xindex>) {
    %0 = tensor.empty(%arg2) : tensor<4x?xf32>
    %cast = tensor.cast %arg0 : tensor<4x?xf32> to tensor<*xf32>
    %1 = tensor.bitcast %arg0 : tensor<4x?xf32> to tensor<4x?xui32>
    %rank = tensor.rank %cast : tensor<*xf32>
    %dim = tensor.dim %arg0, %arg2 : tensor<4x?xf32>
    %extracted = tensor.extract %arg0[%arg2, %arg2] : tensor<4x?xf32>
    %inserted = tensor.insert %arg1 into %arg0[%arg2, %arg2] : tensor<4x?xf32>
    %from_elements = tensor.from_elements %arg1, %extracted : tensor<2xf32>
    %splat = tensor.splat %arg1[%arg2] : tensor<?xf32>
    %generated = tensor.generate %arg2 {
    ^bb0(%arg5: index):
      tensor.yield %arg1 : f32
    } : tensor<?xf32>
    %extracted_slice = tensor.extract_slice %arg0[1, 0] [1, %arg2] [1, 2] : tensor<4x?xf32> to tensor<?xf32>
    %inserted_slice = tensor.insert_slice %extracted_slice into %arg0[2, 0] [1, %arg2] [1, 1] : tensor<?xf32> into tensor<4x?xf32>
    %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<4x?xf32> into tensor<?xf32>
    %expanded = tensor.expand_shape %collapsed [[0, 1]] output_shape [%arg2, 2] : tensor<?xf32> into tensor<?x2xf32>
    %reshape = tensor.reshape %arg0(%arg3) : (tensor<4x?xf32>, tensor<1xi32>) -> tensor<?xf32>
    %concat = tensor.concat dim(0) %arg0, %arg0 : (tensor<4x?xf32>, tensor<4x?xf32>) -> tensor<8x?xf32>
    %padded = tensor.pad %from_elements nofold low[1] high[%arg2] {
    ^bb0(%arg5: index):
      tensor.yield %arg1 : f32
    } : tensor<2xf32> to tensor<?xf32>
    %gather = tensor.gather %arg0[%arg4] gather_dims([0]) : (tensor<4x?xf32>, tensor<3x1xindex>) -> tensor<3x?xf32>
    %scatter = tensor.scatter %gather into %arg0[%arg4] scatter_dims([0]) unique : (tensor<3x?xf32>, tensor<4x?xf32>, tensor<3x1xindex>) -> tensor<4x?xf32>
    return
  }
}
