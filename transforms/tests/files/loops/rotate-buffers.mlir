// RUN: remarks rotate-loop-buffers

// Three buffers take turns, and the loop's result stands for the state afterwards.
func.func @fibonacci(%x: i32) -> i32 {
  %u = memref.alloc() : memref<i32>
  %old = memref.alloc() : memref<i32>
  affine.store %x, %u[] : memref<i32>
  affine.store %x, %old[] : memref<i32>
  affine.for %step = 0 to 5 {
    %new = memref.alloc() : memref<i32>
    %a = affine.load %u[] : memref<i32>
    %b = affine.load %old[] : memref<i32>
    %sum = arith.addi %a, %b : i32
    affine.store %sum, %new[] : memref<i32>
    memref.copy %u, %old : memref<i32> to memref<i32>
    memref.copy %new, %u : memref<i32> to memref<i32>
  }
  %last = affine.load %u[] : memref<i32>
  return %last : i32
}

// -----

// The source is read again in the next iteration, so the copy stays.
func.func @snapshot(%x: i32) -> i32 {
  %u = memref.alloc() : memref<i32>
  %old = memref.alloc() : memref<i32>
  affine.store %x, %u[] : memref<i32>
  affine.for %step = 0 to 5 {
    %a = affine.load %u[] : memref<i32>
    %sum = arith.addi %a, %a : i32
    affine.store %sum, %u[] : memref<i32>
    memref.copy %u, %old : memref<i32> to memref<i32>
  }
  %last = affine.load %old[] : memref<i32>
  return %last : i32
}

// -----

// A view from before the loop would go on showing the first buffer.
func.func @viewed(%x: i32) -> i32 {
  %u = memref.alloc() : memref<1xi32>
  %view = memref.cast %u : memref<1xi32> to memref<?xi32>
  affine.store %x, %u[0] : memref<1xi32>
  affine.for %step = 0 to 5 {
    %new = memref.alloc() : memref<1xi32>
    %a = affine.load %view[0] : memref<?xi32>
    %sum = arith.addi %a, %a : i32
    affine.store %sum, %new[0] : memref<1xi32>
    memref.copy %new, %u : memref<1xi32> to memref<1xi32>
  }
  %last = affine.load %u[0] : memref<1xi32>
  return %last : i32
}
