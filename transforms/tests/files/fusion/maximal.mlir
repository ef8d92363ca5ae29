// RUN: remarks affine-loop-fusion{maximal assume-distinct-arguments}

// Fusing both loops computes each element of `%t` eight times.
func.func @broadcast(%a: memref<4xi32>, %b: memref<8x4xi32>) {
  %t = memref.alloca() : memref<4xi32>
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : memref<4xi32>
    affine.store %x, %t[%i] : memref<4xi32>
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      %x = affine.load %t[%j] : memref<4xi32>
      affine.store %x, %b[%i, %j] : memref<8x4xi32>
    }
  }
  return
}
