// RUN: statistics

func.func @matrix_times_vector(%a: memref<4x8xi32>, %v: memref<8xi32>, %out: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      %x = affine.load %a[%i, %j] : memref<4x8xi32>
      %y = affine.load %v[%j] : memref<8xi32>
      %product = arith.muli %x, %y : i32
      %old = affine.load %out[%i] : memref<4xi32>
      %new = arith.addi %old, %product : i32
      affine.store %new, %out[%i] : memref<4xi32>
    }
  }
  return
}

// -----

func.func @recurrence(%a: memref<64xi32>) {
  affine.for %i = 1 to 10 step 2 {
    %x = affine.load %a[%i - 1] : memref<64xi32>
    affine.store %x, %a[%i + 1] : memref<64xi32>
  }
  return
}

// -----

func.func @carried_sum(%a: memref<?xi32>, %n: index, %k: i32) -> i32 {
  %sum = affine.for %i = 0 to %n iter_args(%s = %k) -> i32 {
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.addi %s, %x : i32
    affine.yield %y : i32
  }
  return %sum : i32
}
