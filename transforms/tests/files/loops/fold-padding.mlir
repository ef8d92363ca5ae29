// RUN: remarks affine-fold-padding

// The stencil overwrites the source of the copy, so it gets a new buffer.
func.func @in_place(%x: i32) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %u = memref.alloc() : memref<4xi32>
  affine.for %i = 0 to 4 {
    affine.store %x, %u[%i] : memref<4xi32>
  }
  %padded = memref.alloc() : memref<6xi32>
  affine.for %i = 0 to 6 {
    affine.store %zero, %padded[%i] : memref<6xi32>
  }
  %interior = memref.subview %padded[1] [4] [1] : memref<6xi32> to memref<4xi32, strided<[1], offset: 1>>
  memref.copy %u, %interior : memref<4xi32> to memref<4xi32, strided<[1], offset: 1>>
  affine.for %i = 0 to 4 {
    %west = affine.load %padded[%i] : memref<6xi32>
    %east = affine.load %padded[%i + 2] : memref<6xi32>
    %sum = arith.addi %west, %east : i32
    affine.store %sum, %u[%i] : memref<4xi32>
  }
  %first = affine.load %u[0] : memref<4xi32>
  %second = affine.load %u[1] : memref<4xi32>
  memref.dealloc %padded : memref<6xi32>
  memref.dealloc %u : memref<4xi32>
  return %first, %second : i32, i32
}
