// RUN: remarks affine-parallelize{parallel-reductions assume-distinct-arguments}

// Each iteration has a scratch buffer of its own, and the inner loop is a recurrence.
func.func @rows(%m: memref<3x4xi32>) {
  affine.for %i = 0 to 3 {
    %cell = memref.alloca() : memref<i32>
    affine.for %j = 1 to 4 {
      %x = affine.load %m[%i, %j - 1] : memref<3x4xi32>
      affine.store %x, %cell[] : memref<i32>
      %y = affine.load %cell[] : memref<i32>
      affine.store %y, %m[%i, %j] : memref<3x4xi32>
    }
  }
  return
}

// -----

// Only the sum of integers may change its order.
func.func @sums(%m: memref<4xi32>, %f: memref<4xf32>, %a: i32, %b: f32) -> (i32, f32) {
  %integers = affine.for %i = 0 to 4 iter_args(%old = %a) -> i32 {
    %x = affine.load %m[%i] : memref<4xi32>
    %new = arith.addi %old, %x : i32
    affine.yield %new : i32
  }
  %floats = affine.for %i = 0 to 4 iter_args(%old = %b) -> f32 {
    %x = affine.load %f[%i] : memref<4xf32>
    %new = arith.addf %old, %x : f32
    affine.yield %new : f32
  }
  return %integers, %floats : i32, f32
}

// -----

// All subscripts of the view are one element.
func.func @stride_zero(%cell: memref<1xi32>) {
  %m = memref.reinterpret_cast %cell to offset: [0], sizes: [4], strides: [0] : memref<1xi32> to memref<4xi32, strided<[0]>>
  affine.for %i = 0 to 4 {
    %x = arith.index_cast %i : index to i32
    affine.store %x, %m[%i] : memref<4xi32, strided<[0]>>
  }
  return
}
