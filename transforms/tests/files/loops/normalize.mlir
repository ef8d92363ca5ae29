// RUN: remarks affine-loop-normalize{promote-single-iter}

func.func @ranges(%a: memref<16xi32>, %b: memref<16xi32>, %n: index) {
  affine.for %i = 3 to 14 step 4 {
    %x = affine.load %a[%i] : memref<16xi32>
    affine.store %x, %b[%i] : memref<16xi32>
  }
  affine.for %i = 5 to 6 {
    %x = affine.load %a[%i] : memref<16xi32>
    affine.store %x, %b[%i] : memref<16xi32>
  }
  affine.for %i = max affine_map<()[n] -> (n, 2)>()[%n] to 16 {
    %x = affine.load %a[%i] : memref<16xi32>
    affine.store %x, %b[%i] : memref<16xi32>
  }
  affine.parallel (%i) = (2) to (10) step (2) {
    %x = affine.load %b[%i] : memref<16xi32>
    affine.store %x, %a[%i] : memref<16xi32>
  }
  return
}
