// RUN: remarks affine-loop-unroll{unroll-factor=2}

// The range may be empty, and then the remainder must not run either.
func.func @sum(%m: memref<16xf32>, %n: index, %first: f32) -> f32 {
  %sum = affine.for %i = 3 to %n iter_args(%old = %first) -> f32 {
    %x = affine.load %m[%i] : memref<16xf32>
    %new = arith.addf %old, %x : f32
    affine.yield %new : f32
  }
  return %sum : f32
}

// -----

func.func @several_bounds(%m: memref<9xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to min affine_map<()[n] -> (n, 9)>()[%n] step 2 {
    affine.store %x, %m[%i] : memref<9xi32>
  }
  return
}

// -----

// A doubled step would wrap around.
func.func @long_steps(%x: i32) -> i32 {
  %sum = affine.for %i = 0 to 9000000000000000000 step 4000000000000000000 iter_args(%old = %x) -> i32 {
    %new = arith.addi %old, %x : i32
    affine.yield %new : i32
  }
  return %sum : i32
}
