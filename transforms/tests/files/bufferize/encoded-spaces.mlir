// RUN: one-shot-bufferize{bufferize-function-boundaries use-encoding-for-memory-space}
func.func @encoded(%t: tensor<4xi32, 2>) -> tensor<4xi32, 3> {
  %empty = tensor.empty() : tensor<4xi32, 3>
  %copy = linalg.copy ins(%t : tensor<4xi32, 2>) outs(%empty : tensor<4xi32, 3>) -> tensor<4xi32, 3>
  return %copy : tensor<4xi32, 3>
}
