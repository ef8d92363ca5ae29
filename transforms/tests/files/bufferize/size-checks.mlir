// RUN: check-argument-sizes

// One check serves both ops, and the slice fits whatever the size.
func.func @chain(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %n = tensor.dim %a, %c0 : tensor<?xi32>
  %sum = arith.addi %a, %b : tensor<?xi32>
  %padded = tensor.pad %sum low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : tensor<?xi32> to tensor<?xi32>
  %shifted = tensor.extract_slice %padded[2] [%n] [1] : tensor<?xi32> to tensor<?xi32>
  %r = arith.muli %shifted, %b : tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// A loop over one argument checks the other, once.
func.func @copy(%from: memref<?xi32>, %to: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %from, %c0 : memref<?xi32>
  affine.for %i = 0 to %n {
    %x = affine.load %from[%i] : memref<?xi32>
    affine.store %x, %to[%i] : memref<?xi32>
  }
  return
}
