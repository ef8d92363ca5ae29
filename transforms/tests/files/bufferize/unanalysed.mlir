// RUN: remarks one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map no-analysis-func-filter=skipped buffer-alignment=16}
func.func @update(%t: tensor<4xi32>, %x: i32, %i: index) -> tensor<4xi32> {
  %new = tensor.insert %x into %t[%i] : tensor<4xi32>
  return %new : tensor<4xi32>
}
func.func @skipped(%t: tensor<4xi32>, %x: i32, %i: index) -> tensor<4xi32> {
  %new = tensor.insert %x into %t[%i] : tensor<4xi32>
  return %new : tensor<4xi32>
}
