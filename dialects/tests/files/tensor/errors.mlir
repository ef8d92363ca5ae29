func.func @cast_resizes(%t: tensor<4xf32>) {
  %0 = tensor.cast %t : tensor<4xf32> to tensor<5xf32>
  return
}
// -----
func.func @bitcast_widens(%t: tensor<4xf32>) {
  %0 = tensor.bitcast %t : tensor<4xf32> to tensor<4xi64>
  return
}
// -----
func.func @size_missing() {
  %0 = tensor.empty() : tensor<?xf32>
  return
}
// -----
func.func @index_missing(%t: tensor<4xf32>) {
  %0 = tensor.extract %t[] : tensor<4xf32>
  return
}
// -----
func.func @element_missing(%x: f32) {
  %0 = tensor.from_elements %x : tensor<2xf32>
  return
}
// -----
func.func @generates_other_type() {
  %0 = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<2xf32>
  return
}
// -----
func.func @slice_overruns(%t: tensor<4xf32>) {
  %0 = tensor.extract_slice %t[2] [3] [1] : tensor<4xf32> to tensor<3xf32>
  return
}
// -----
func.func @slice_of_other_size(%t: tensor<4xf32>) {
  %0 = tensor.insert_slice %t into %t[0] [3] [1] : tensor<4xf32> into tensor<4xf32>
  return
}
// -----
func.func @expand_resizes(%t: tensor<4xf32>) {
  %0 = tensor.expand_shape %t [[0, 1]] output_shape [2, 3] : tensor<4xf32> into tensor<2x3xf32>
  return
}
// -----
func.func @reshape_resizes(%t: tensor<4xf32>, %s: tensor<1xi32>) {
  %0 = tensor.reshape %t(%s) : (tensor<4xf32>, tensor<1xi32>) -> tensor<5xf32>
  return
}
// -----
func.func @concat_miscounts(%t: tensor<4xf32>) {
  %0 = tensor.concat dim(0) %t, %t : (tensor<4xf32>, tensor<4xf32>) -> tensor<9xf32>
  return
}
// -----
func.func @pad_miscounts(%t: tensor<4xf32>, %x: f32) {
  %0 = tensor.pad %t low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<5xf32>
  return
}
// -----
func.func @gather_beyond_rank(%t: tensor<4xf32>, %at: tensor<3x1xindex>) {
  %0 = tensor.gather %t[%at] gather_dims([1]) : (tensor<4xf32>, tensor<3x1xindex>) -> tensor<3xf32>
  return
}
// -----
func.func @scatter_may_collide(%t: tensor<4xf32>, %s: tensor<3xf32>, %at: tensor<3x1xindex>) {
  %0 = tensor.scatter %s into %t[%at] scatter_dims([0]) : (tensor<3xf32>, tensor<4xf32>, tensor<3x1xindex>) -> tensor<4xf32>
  return
}
