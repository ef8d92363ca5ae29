func.func @all(%t: tensor<4x?xf32>, %x: f32, %i: index, %sizes: tensor<1xi32>, %at: tensor<3x1xindex>) {
  %empty = tensor.empty(%i) : tensor<4x?xf32>
  %cast = tensor.cast %t : tensor<4x?xf32> to tensor<*xf32>
  %bits = tensor.bitcast %t : tensor<4x?xf32> to tensor<4x?xui32>
  %rank = tensor.rank %cast : tensor<*xf32>
  %dim = tensor.dim %t, %i : tensor<4x?xf32>
  %read = tensor.extract %t[%i, %i] : tensor<4x?xf32>
  %written = tensor.insert %x into %t[%i, %i] : tensor<4x?xf32>
  %pair = tensor.from_elements %x, %read : tensor<2xf32>
  %splat = tensor.splat %x[%i] : tensor<?xf32>
  %made = tensor.generate %i {
  ^bb0(%j: index):
    tensor.yield %x : f32
  } : tensor<?xf32>
  %row = tensor.extract_slice %t[1, 0] [1, %i] [1, 2] : tensor<4x?xf32> to tensor<?xf32>
  %back = tensor.insert_slice %row into %t[2, 0] [1, %i] [1, 1] : tensor<?xf32> into tensor<4x?xf32>
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<4x?xf32> into tensor<?xf32>
  %wide = tensor.expand_shape %flat [[0, 1]] output_shape [%i, 2] : tensor<?xf32> into tensor<?x2xf32>
  %any = tensor.reshape %t(%sizes) : (tensor<4x?xf32>, tensor<1xi32>) -> tensor<?xf32>
  %both = tensor.concat dim(0) %t, %t : (tensor<4x?xf32>, tensor<4x?xf32>) -> tensor<8x?xf32>
  %padded = tensor.pad %pair nofold low[1] high[%i] {
  ^bb0(%j: index):
    tensor.yield %x : f32
  } : tensor<2xf32> to tensor<?xf32>
  %rows = tensor.gather %t[%at] gather_dims([0]) : (tensor<4x?xf32>, tensor<3x1xindex>) -> tensor<3x?xf32>
  %put = tensor.scatter %rows into %t[%at] scatter_dims([0]) unique : (tensor<3x?xf32>, tensor<4x?xf32>, tensor<3x1xindex>) -> tensor<4x?xf32>
  return
}
// -----
// It has no meaning, but MLIR reads it.
func.func @scatter_converts(%s: tensor<1x1xf32>, %t: tensor<4xf32>, %i: tensor<1x1xindex>) {
  %0 = tensor.scatter %s into %t[%i] scatter_dims([0]) unique : (tensor<1x1xf32>, tensor<4xf32>, tensor<1x1xindex>) -> tensor<4xi8>
  return
}
