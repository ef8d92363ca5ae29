// RUN: one-shot-bufferize{bufferize-function-boundaries test-analysis-only print-conflicts dump-alias-sets}
func.func @conflict(%t: tensor<4xi32>, %x: i32, %i: index) -> (tensor<4xi32>, tensor<4xi32>) {
  %new = tensor.insert %x into %t[%i] : tensor<4xi32>
  return %new, %t : tensor<4xi32>, tensor<4xi32>
}
