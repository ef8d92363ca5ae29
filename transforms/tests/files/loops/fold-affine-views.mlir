// RUN: affine-fold-memref-alias-ops

func.func @only_affine(%m: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %part = memref.subview %m[2] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 2>>
  %x = memref.load %part[%c0] : memref<4xf32, strided<[1], offset: 2>>
  affine.for %i = 0 to 4 {
    affine.store %x, %part[%i] : memref<4xf32, strided<[1], offset: 2>>
  }
  return
}
