// RUN: remarks affine-loop-fusion{keep-vectorizable assume-distinct-arguments}

func.func @only_in_lockstep(%a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %b[%i] : memref<8xi32>
    affine.store %x, %c[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 7 {
    %x = affine.load %c[%i + 1] : memref<8xi32>
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}
