// RUN: remarks affine-loop-schedule{min-iterations=0 assume-distinct-arguments},canonicalize

// Four rows are summed side by side, each from left to right.
func.func @row_sums(%m: memref<8x16xf64>, %sums: memref<8xf64>) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 16 {
      %x = affine.load %m[%i, %j] : memref<8x16xf64>
      %old = affine.load %sums[%i] : memref<8xf64>
      %new = arith.addf %old, %x : f64
      affine.store %new, %sums[%i] : memref<8xf64>
    }
  }
  return
}

// -----

// The variable in memory becomes a vector that the inner loop carries.
func.func @running_sums(%m: memref<5x8xf64>, %zero: f64) {
  %sum = memref.alloca() : memref<f64>
  affine.for %j = 0 to 8 {
    affine.store %zero, %sum[] : memref<f64>
    affine.for %i = 0 to 5 {
      %x = affine.load %m[%i, %j] : memref<5x8xf64>
      %old = affine.load %sum[] : memref<f64>
      %new = arith.addf %old, %x : f64
      affine.store %new, %sum[] : memref<f64>
      affine.store %new, %m[%i, %j] : memref<5x8xf64>
    }
  }
  return
}

// -----

// All iterations read the element that one of them writes, so the loop is split behind that one.
func.func @pivot(%m: memref<8xf64>) {
  affine.for %i = 0 to 8 {
    %pivot = affine.load %m[2] : memref<8xf64>
    %x = affine.load %m[%i] : memref<8xf64>
    %y = arith.mulf %x, %pivot : f64
    affine.store %y, %m[%i] : memref<8xf64>
  }
  return
}
