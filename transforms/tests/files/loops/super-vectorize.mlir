// RUN: remarks affine-super-vectorize{virtual-vector-size=4 vectorize-reductions assume-distinct-arguments}

// The loop ends before the buffer does, and the last two elements stay.
func.func @part(%m: memref<8xf32>, %scale: f32) {
  affine.for %i = 0 to 6 {
    %x = affine.load %m[%i] : memref<8xf32>
    %y = arith.mulf %x, %scale : f32
    affine.store %y, %m[%i] : memref<8xf32>
  }
  return
}

// -----

// The outer loop is the contiguous one, and its lanes share the recurrence.
func.func @columns(%m: memref<3x4xf32>) {
  affine.for %j = 0 to 4 {
    affine.for %i = 1 to 3 {
      %x = affine.load %m[%i - 1, %j] : memref<3x4xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %m[%i, %j] : memref<3x4xf32>
    }
  }
  return
}

// -----

func.func @sum(%m: memref<4xf32>, %first: f32) -> f32 {
  %sum = affine.for %i = 0 to 4 iter_args(%old = %first) -> f32 {
    %x = affine.load %m[%i] : memref<4xf32>
    %new = arith.addf %old, %x : f32
    affine.yield %new : f32
  }
  return %sum : f32
}

// -----

func.func @recurrence(%m: memref<9xi32>) {
  affine.for %i = 1 to 9 {
    %x = affine.load %m[%i - 1] : memref<9xi32>
    affine.store %x, %m[%i] : memref<9xi32>
  }
  return
}

// -----

// Each lane keeps its own product and maximum until the loop ends. The sum of floats keeps its order.
func.func @three_reductions(%m: memref<10xi32>, %f: memref<10xf32>, %k: i32, %first: f32) -> (i32, f32, f32) {
  %r:3 = affine.for %i = 0 to 10 iter_args(%product = %k, %most = %first, %sum = %first) -> (i32, f32, f32) {
    %n = affine.load %m[%i] : memref<10xi32>
    %x = affine.load %f[%i] : memref<10xf32>
    %0 = arith.muli %product, %n : i32
    %1 = arith.maximumf %most, %x : f32
    %2 = arith.addf %sum, %x : f32
    affine.yield %0, %1, %2 : i32, f32, f32
  }
  return %r#0, %r#1, %r#2 : i32, f32, f32
}

// -----

func.func @sum_of_vectors(%m: memref<8xf32>, %v: vector<2xf32>, %x: f32) -> vector<2xf32> {
  %sum = affine.for %i = 0 to 8 iter_args(%old = %v) -> vector<2xf32> {
    affine.store %x, %m[%i] : memref<8xf32>
    %new = arith.addf %old, %v : vector<2xf32>
    affine.yield %new : vector<2xf32>
  }
  return %sum : vector<2xf32>
}
