// RUN: one-shot-bufferize{bufferize-function-boundaries}
func.func private @declared(tensor<4xi32>) -> tensor<4xi32>
func.func @inferred(%t: tensor<8xi32> {bufferization.buffer_layout = strided<[2]>}, %u: tensor<4xi32> {bufferization.writable = false}) -> (tensor<4xi32>, tensor<4xi32>) {
  %half = tensor.extract_slice %t[4] [4] [1] : tensor<8xi32> to tensor<4xi32>
  %r = call @declared(%u) : (tensor<4xi32>) -> tensor<4xi32>
  return %half, %r : tensor<4xi32>, tensor<4xi32>
}
// -----
func.func @wrong_layout(%t: tensor<8xi32> {bufferization.buffer_layout = strided<[2, 1]>}) {
  return
}
