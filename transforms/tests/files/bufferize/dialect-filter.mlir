// RUN: one-shot-bufferize{dialect-filter=tensor}
func.func @filtered(%x: i32, %i: index) -> i32 {
  %empty = tensor.empty() : tensor<4xi32>
  %filled = linalg.fill ins(%x : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %element = tensor.extract %filled[%i] : tensor<4xi32>
  return %element : i32
}
