// RUN: convert-elementwise-to-linalg
// The two tensors may differ in size, so no loop can run over both.
func.func @choose(%which: i1, %a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %chosen = arith.select %which, %a, %b : tensor<?xi32>
  return %chosen : tensor<?xi32>
}
// -----
func.func @choose_of_one_size(%which: i1, %a: tensor<2xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %chosen = arith.select %which, %a, %b : tensor<2xi32>
  return %chosen : tensor<2xi32>
}
