// RUN: remarks affine-loop-unroll-jam{unroll-jam-factor=2 assume-distinct-arguments}

// Both loops carry a sum, and each keeps its order.
func.func @total(%m: memref<4x3xf32>, %zero: f32) -> f32 {
  %total = affine.for %i = 0 to 4 iter_args(%rows = %zero) -> f32 {
    %row = affine.for %j = 0 to 3 iter_args(%old = %zero) -> f32 {
      %x = affine.load %m[%i, %j] : memref<4x3xf32>
      %new = arith.addf %old, %x : f32
      affine.yield %new : f32
    }
    %next = arith.addf %rows, %row : f32
    affine.yield %next : f32
  }
  return %total : f32
}

// -----

// The copies share the columns that both have.
func.func @forward_substitution(%x: memref<6xi32>) {
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %known = affine.load %x[%j] : memref<6xi32>
      %old = affine.load %x[%i] : memref<6xi32>
      %new = arith.subi %known, %old : i32
      affine.store %new, %x[%i] : memref<6xi32>
    }
  }
  return
}

// -----

func.func @anti_diagonal(%m: memref<5x5xi32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 1 to 5 {
      %x = affine.load %m[%i + 1, %j - 1] : memref<5x5xi32>
      affine.store %x, %m[%i, %j] : memref<5x5xi32>
    }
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
