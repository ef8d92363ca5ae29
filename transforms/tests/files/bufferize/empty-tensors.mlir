// RUN: eliminate-empty-tensors
// The second half is taken from the first version of the destination, as its own does not exist yet.
func.func @halves(%t: tensor<8xi32>, %x: i32, %y: i32) -> tensor<8xi32> {
  %empty = tensor.empty() : tensor<4xi32>
  %low = linalg.fill ins(%x : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %high = linalg.fill ins(%y : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %half = tensor.insert_slice %low into %t[0] [4] [1] : tensor<4xi32> into tensor<8xi32>
  %whole = tensor.insert_slice %high into %half[4] [4] [1] : tensor<4xi32> into tensor<8xi32>
  return %whole : tensor<8xi32>
}
// -----
func.func @offset_comes_too_late(%t: tensor<8xi32>, %x: i32, %i: index) -> tensor<8xi32> {
  %empty = tensor.empty() : tensor<4xi32>
  %filled = linalg.fill ins(%x : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %offset = arith.addi %i, %i : index
  %r = tensor.insert_slice %filled into %t[%offset] [4] [1] : tensor<4xi32> into tensor<8xi32>
  return %r : tensor<8xi32>
}
// -----
func.func @into_memref(%out: memref<4xi32>, %x: i32) {
  %empty = tensor.empty() : tensor<4xi32>
  %filled = linalg.fill ins(%x : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  bufferization.materialize_in_destination %filled in restrict writable %out : (tensor<4xi32>, memref<4xi32>) -> ()
  return
}
// -----
func.func @memref_is_read_meanwhile(%out: memref<4xi32>, %x: i32, %i: index) -> i32 {
  %empty = tensor.empty() : tensor<4xi32>
  %filled = linalg.fill ins(%x : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %old = memref.load %out[%i] : memref<4xi32>
  bufferization.materialize_in_destination %filled in restrict writable %out : (tensor<4xi32>, memref<4xi32>) -> ()
  return %old : i32
}
// -----
func.func @tensor_is_updated_afterwards(%out: memref<4xi32>, %x: i32, %y: i32, %i: index) -> tensor<4xi32> {
  %empty = tensor.empty() : tensor<4xi32>
  %filled = linalg.fill ins(%x : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  bufferization.materialize_in_destination %filled in restrict writable %out : (tensor<4xi32>, memref<4xi32>) -> ()
  %new = tensor.insert %y into %filled[%i] : tensor<4xi32>
  return %new : tensor<4xi32>
}
