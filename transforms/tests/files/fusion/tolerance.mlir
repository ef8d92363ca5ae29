// RUN: remarks affine-loop-fusion{compute-tolerance=0 assume-distinct-arguments}

// The guard costs more than the loop that it saves.
func.func @shorter_consumer(%a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 6 {
    %x = affine.load %b[%i] : memref<8xi32>
    affine.store %x, %c[%i] : memref<8xi32>
  }
  return
}
