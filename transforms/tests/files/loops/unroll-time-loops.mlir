// RUN: remarks unroll-time-loops{min-iterations=0}

// The interior goes to a second grid, which gets the boundary once. An odd step is left as it was.
func.func @interior(%x: i32, %count: i3) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %steps = arith.index_cast %count : i3 to index
  %u = memref.alloc() : memref<4xi32>
  affine.for %i = 0 to 4 {
    affine.store %x, %u[%i] : memref<4xi32>
  }
  scf.for %step = %c0 to %steps step %c1 {
    %new = memref.alloc() : memref<2xi32>
    affine.for %i = 0 to 2 {
      %left = affine.load %u[%i] : memref<4xi32>
      %right = affine.load %u[%i + 2] : memref<4xi32>
      %sum = arith.addi %left, %right : i32
      affine.store %sum, %new[%i] : memref<2xi32>
    }
    %inside = memref.subview %u[1] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 1>>
    memref.copy %new, %inside : memref<2xi32> to memref<2xi32, strided<[1], offset: 1>>
  }
  %edge = affine.load %u[0] : memref<4xi32>
  %middle = affine.load %u[1] : memref<4xi32>
  return %edge, %middle : i32, i32
}

// -----

// Three buffers take turns.
func.func @leapfrog(%x: i32) -> (i32, i32) {
  %u = memref.alloc() : memref<2xi32>
  %old = memref.alloc() : memref<2xi32>
  affine.for %i = 0 to 2 {
    affine.store %x, %u[%i] : memref<2xi32>
    affine.store %x, %old[%i] : memref<2xi32>
  }
  affine.for %step = 1 to 9 {
    %new = memref.alloc() : memref<2xi32>
    affine.for %i = 0 to 2 {
      %a = affine.load %u[1 - %i] : memref<2xi32>
      %b = affine.load %old[%i] : memref<2xi32>
      %sum = arith.addi %a, %b : i32
      affine.store %sum, %new[%i] : memref<2xi32>
    }
    memref.copy %u, %old : memref<2xi32> to memref<2xi32>
    memref.copy %new, %u : memref<2xi32> to memref<2xi32>
  }
  %last = affine.load %u[0] : memref<2xi32>
  %before = affine.load %old[0] : memref<2xi32>
  return %last, %before : i32, i32
}

// -----

// A view from before the loop would not follow the swaps, so the loop stays.
func.func @earlier_view(%x: i32) -> i32 {
  %u = memref.alloc() : memref<2xi32>
  %view = memref.cast %u : memref<2xi32> to memref<?xi32>
  affine.for %i = 0 to 2 {
    affine.store %x, %u[%i] : memref<2xi32>
  }
  affine.for %step = 0 to 4 {
    %new = memref.alloc() : memref<2xi32>
    affine.for %i = 0 to 2 {
      %a = affine.load %view[1 - %i] : memref<?xi32>
      %sum = arith.addi %a, %a : i32
      affine.store %sum, %new[%i] : memref<2xi32>
    }
    memref.copy %new, %u : memref<2xi32> to memref<2xi32>
  }
  %last = affine.load %u[0] : memref<2xi32>
  return %last : i32
}

// -----

// A sweep also writes the boundary, which a second grid would miss. So the loop stays.
func.func @written_boundary(%x: i32) -> i32 {
  %u = memref.alloc() : memref<4xi32>
  affine.for %i = 0 to 4 {
    affine.store %x, %u[%i] : memref<4xi32>
  }
  affine.for %step = 0 to 4 {
    %new = memref.alloc() : memref<2xi32>
    affine.for %i = 0 to 2 {
      %edge = affine.load %u[%i * 3] : memref<4xi32>
      %sum = arith.addi %edge, %edge : i32
      affine.store %sum, %u[%i * 3] : memref<4xi32>
      affine.store %edge, %new[%i] : memref<2xi32>
    }
    %inside = memref.subview %u[1] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 1>>
    memref.copy %new, %inside : memref<2xi32> to memref<2xi32, strided<[1], offset: 1>>
  }
  %last = affine.load %u[1] : memref<4xi32>
  return %last : i32
}
