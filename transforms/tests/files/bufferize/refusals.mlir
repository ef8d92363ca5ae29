// RUN: one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops=false}
func.func @unknown_op(%t: tensor<4xi32>) {
  "other.use"(%t) : (tensor<4xi32>) -> ()
  return
}
// -----
func.func private @callee(tensor<4xi32> {bufferization.buffer_layout = affine_map<(i) -> (i * 2)>})
func.func @address() {
  %f = func.constant @callee : (tensor<4xi32>) -> ()
  return
}
// -----
func.func @new_carry(%t: tensor<4xi32>, %x: i32, %n: index) -> tensor<4xi32> {
  %r = scf.for %i = %n to %n step %n iter_args(%carried = %t) -> tensor<4xi32> {
    %new = tensor.splat %x : tensor<4xi32>
    scf.yield %new : tensor<4xi32>
  }
  return %r : tensor<4xi32>
}
// -----
func.func @memory_spaces(%c: i1) -> tensor<4xi32> {
  %a = bufferization.alloc_tensor() {memory_space = 1} : tensor<4xi32>
  %b = bufferization.alloc_tensor() {memory_space = 2} : tensor<4xi32>
  %r = arith.select %c, %a, %b : tensor<4xi32>
  return %r : tensor<4xi32>
}
// -----
func.func @scatter_converts(%s: tensor<1x1xf32>, %t: tensor<4xf32>, %i: tensor<1x1xindex>) -> tensor<4xi8> {
  %0 = tensor.scatter %s into %t[%i] scatter_dims([0]) unique : (tensor<1x1xf32>, tensor<4xf32>, tensor<1x1xindex>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}
