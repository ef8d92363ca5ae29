// RUN: empty-tensor-to-alloc-tensor
func.func @dynamic(%n: index) -> tensor<2x?xi32> {
  %empty = tensor.empty(%n) : tensor<2x?xi32>
  return %empty : tensor<2x?xi32>
}
