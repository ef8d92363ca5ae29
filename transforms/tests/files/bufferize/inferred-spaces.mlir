// RUN: one-shot-bufferize{must-infer-memory-space}
func.func @stated() -> tensor<4xi32> {
  %t = bufferization.alloc_tensor() {memory_space = 1} : tensor<4xi32>
  %copy = bufferization.alloc_tensor() copy(%t) : tensor<4xi32>
  return %copy : tensor<4xi32>
}
// -----
func.func @unstated() -> tensor<4xi32> {
  %t = tensor.empty() : tensor<4xi32>
  return %t : tensor<4xi32>
}
