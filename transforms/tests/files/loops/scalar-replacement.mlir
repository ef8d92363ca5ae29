// RUN: affine-scalrep{assume-distinct-arguments}

func.func @forwards_and_drops(%a: memref<8xi32>, %k: i32) {
  %t = memref.alloc() : memref<8xi32>
  affine.for %i = 0 to 8 {
    affine.store %k, %t[%i] : memref<8xi32>
    affine.store %k, %a[%i] : memref<8xi32>
    %x = affine.load %t[%i] : memref<8xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %a[%i] : memref<8xi32>
  }
  memref.dealloc %t : memref<8xi32>
  return
}

// -----

// The store through the view is to the same element, and the one in the loop may be.
func.func @views_and_loops(%a: memref<2x4xi32>, %k: i32, %l: i32) -> (i32, i32) {
  %flat = memref.collapse_shape %a [[0, 1]] : memref<2x4xi32> into memref<8xi32>
  affine.store %k, %a[1, 1] : memref<2x4xi32>
  affine.store %l, %flat[5] : memref<8xi32>
  %x = affine.load %a[1, 1] : memref<2x4xi32>
  affine.for %i = 0 to 8 {
    affine.store %k, %flat[%i] : memref<8xi32>
  }
  %y = affine.load %a[1, 1] : memref<2x4xi32>
  return %x, %y : i32, i32
}

// -----

// The second loop overwrites all that the first stores, and the third only a part of what the second does.
func.func @overwritten_nest(%m: memref<6xi32>, %x: i32, %y: i32) {
  affine.for %i = 1 to 6 {
    affine.store %x, %m[%i] : memref<6xi32>
  }
  affine.for %i = 0 to 6 {
    affine.store %y, %m[5 - %i] : memref<6xi32>
  }
  affine.for %i = 0 to 6 step 2 {
    affine.store %x, %m[%i] : memref<6xi32>
  }
  return
}
