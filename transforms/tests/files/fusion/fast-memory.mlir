// RUN: affine-loop-fusion{local-buf-threshold=1 fast-mem-space=3 assume-distinct-arguments}

// A row of 1 KiB goes to the fast memory, and a longer one does not.
func.func @rows_of_256(%a: memref<2x256xi32>, %b: memref<2x256xi32>) {
  %t = memref.alloc() : memref<2x256xi32>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 256 {
      %x = affine.load %a[%i, %j] : memref<2x256xi32>
      affine.store %x, %t[%i, %j] : memref<2x256xi32>
    }
  }
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 256 {
      %x = affine.load %t[%i, %j] : memref<2x256xi32>
      %y = affine.load %t[%i, 255 - %j] : memref<2x256xi32>
      %z = arith.subi %x, %y : i32
      affine.store %z, %b[%i, %j] : memref<2x256xi32>
    }
  }
  memref.dealloc %t : memref<2x256xi32>
  return
}
func.func @rows_of_257(%a: memref<2x257xi32>, %b: memref<2x257xi32>) {
  %t = memref.alloc() : memref<2x257xi32>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 257 {
      %x = affine.load %a[%i, %j] : memref<2x257xi32>
      affine.store %x, %t[%i, %j] : memref<2x257xi32>
    }
  }
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 257 {
      %x = affine.load %t[%i, %j] : memref<2x257xi32>
      %y = affine.load %t[%i, 256 - %j] : memref<2x257xi32>
      %z = arith.subi %x, %y : i32
      affine.store %z, %b[%i, %j] : memref<2x257xi32>
    }
  }
  memref.dealloc %t : memref<2x257xi32>
  return
}
