// RUN: resolve-carried-sizes,pin-carried-tensors

// The two tensors change places, and so keep the size that both start with. Each gets a buffer of its own.
func.func @swapped(%a: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %r:2 = affine.for %step = 0 to 3 iter_args(%u = %a, %old = %a) -> (tensor<?xi32>, tensor<?xi32>) {
    %size = tensor.dim %old, %c0 : tensor<?xi32>
    %empty = tensor.empty(%size) : tensor<?xi32>
    %new = linalg.add ins(%u, %old : tensor<?xi32>, tensor<?xi32>) outs(%empty : tensor<?xi32>) -> tensor<?xi32>
    affine.yield %new, %u : tensor<?xi32>, tensor<?xi32>
  }
  return %r#0 : tensor<?xi32>
}

// -----

// This one grows.
func.func @growing(%a: tensor<?xi32>, %x: i32) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = affine.for %step = 0 to 3 iter_args(%u = %a) -> tensor<?xi32> {
    %size = tensor.dim %u, %c0 : tensor<?xi32>
    %more = arith.addi %size, %c1 : index
    %new = tensor.splat %x[%more] : tensor<?xi32>
    affine.yield %new : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}
