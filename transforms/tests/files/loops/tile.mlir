// RUN: remarks affine-loop-tile{tile-sizes=4,3 assume-distinct-arguments}

// A triangle with a step, up to a symbol.
func.func @triangle(%m: memref<8x8xi32>, %n: index) {
  affine.for %i = 0 to min affine_map<()[n] -> (n, 8)>()[%n] step 2 {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      %x = affine.load %m[%i, %j] : memref<8x8xi32>
      %y = arith.addi %x, %x : i32
      affine.store %y, %m[%i, %j] : memref<8x8xi32>
    }
  }
  return
}

// -----

// The distance (1, -1) forbids tiles, so each loop is only cut into strips.
func.func @anti_diagonal(%m: memref<9x7xi32>) {
  affine.for %i = 0 to 8 {
    affine.for %j = 1 to 7 {
      %x = affine.load %m[%i + 1, %j - 1] : memref<9x7xi32>
      affine.store %x, %m[%i, %j] : memref<9x7xi32>
    }
  }
  return
}

// -----

func.func @sum(%m: memref<10xf32>, %first: f32) -> f32 {
  %sum = affine.for %i = 0 to 10 iter_args(%old = %first) -> f32 {
    %x = affine.load %m[%i] : memref<10xf32>
    %new = arith.addf %old, %x : f32
    affine.yield %new : f32
  }
  return %sum : f32
}

// -----

// Both bounds may lie just below the greatest index, where the end of a tile would wrap around.
func.func @any_bounds(%first: index, %end: index, %count: memref<i64>, %step: i64) {
  affine.for %i = %first to %end {
    %old = affine.load %count[] : memref<i64>
    %new = arith.addi %old, %step : i64
    affine.store %new, %count[] : memref<i64>
  }
  return
}

// -----

// The second loop reads through a result of the first.
func.func @carried_memrefs(%a: memref<4x4xi32>, %b: memref<4x4xi32>) {
  %r:2 = affine.for %t = 0 to 6 iter_args(%p = %a, %q = %b) -> (memref<4x4xi32>, memref<4x4xi32>) {
    affine.yield %q, %p : memref<4x4xi32>, memref<4x4xi32>
  }
  affine.for %i = 1 to 4 {
    affine.for %j = 0 to 3 {
      %x = affine.load %r#0[%i - 1, %j + 1] : memref<4x4xi32>
      affine.store %x, %a[%i, %j] : memref<4x4xi32>
    }
  }
  return
}
