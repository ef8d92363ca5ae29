// RUN: remarks affine-loop-fusion{assume-distinct-arguments}

// Each bound is the size of `%a`, however it is spelled.
func.func @computed_sizes(%a: memref<?x4xi32>) -> memref<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %rows = memref.dim %a, %c0 : memref<?x4xi32>
  %wide = arith.index_cast %rows : index to i64
  %is_negative = arith.cmpi slt, %wide, %zero : i64
  %count = arith.select %is_negative, %c1, %rows : index
  %t = memref.alloc(%count) : memref<?x4xi32>
  affine.for %i = 0 to %count {
    affine.for %j = 0 to 4 {
      %x = affine.load %a[%i, %j] : memref<?x4xi32>
      affine.store %x, %t[%i, %j] : memref<?x4xi32>
    }
  }
  %flat = memref.collapse_shape %t [[0, 1]] : memref<?x4xi32> into memref<?xi32>
  %length = memref.dim %flat, %c0 : memref<?xi32>
  %b = memref.alloc(%length) : memref<?xi32>
  affine.for %i = 0 to %length {
    %x = affine.load %flat[%i] : memref<?xi32>
    affine.store %x, %b[%i] : memref<?xi32>
  }
  memref.dealloc %t : memref<?x4xi32>
  return %b : memref<?xi32>
}

// -----

// Nothing is affine behind this reshape, but both nests go through it.
func.func @dynamic_reshape(%a: memref<?x?xi32>, %k: i32) {
  %c0 = arith.constant 0 : index
  %flat = memref.collapse_shape %a [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  %length = memref.dim %flat, %c0 : memref<?xi32>
  affine.for %i = 0 to %length {
    affine.store %k, %flat[%i] : memref<?xi32>
  }
  affine.for %i = 0 to %length {
    %x = affine.load %flat[%i] : memref<?xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %flat[%i] : memref<?xi32>
  }
  return
}

// -----

// The first two nests fuse, which replaces `%n`, the bound of the last two.
func.func @bound_from_a_fused_loop(%a: memref<4xi32>, %b: memref<16xi32>, %c: memref<16xi32>, %k: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %n = affine.for %i = 0 to 4 iter_args(%count = %c1) -> index {
    affine.store %k, %a[%i] : memref<4xi32>
    %next = arith.addi %count, %c1 : index
    affine.yield %next : index
  }
  %sum = affine.for %i = 0 to 4 iter_args(%s = %k) -> i32 {
    %x = affine.load %a[%i] : memref<4xi32>
    %y = arith.addi %s, %x : i32
    affine.yield %y : i32
  }
  affine.for %i = 0 to %n {
    %x = affine.load %c[%i] : memref<16xi32>
    affine.store %x, %b[%i] : memref<16xi32>
  }
  affine.for %i = 0 to %n {
    %x = affine.load %b[%i + 1] : memref<16xi32>
    affine.store %x, %c[%i] : memref<16xi32>
  }
  return %sum : i32
}

// -----

func.func @no_iterations(%a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>) {
  affine.for %i = 5 to 2 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %b[%i] : memref<8xi32>
    affine.store %x, %c[%i] : memref<8xi32>
  }
  return
}

// -----

// The second nest is in bounds whatever the first asserts.
func.func @assertion_guards_nothing(%a: memref<?xi32>, %k: i32) -> memref<?xi32> {
  %c0 = arith.constant 0 : index
  %size = memref.dim %a, %c0 : memref<?xi32>
  %b = memref.alloc(%size) : memref<?xi32>
  affine.for %i = 0 to %size {
    %is_same = arith.cmpi eq, %k, %k : i32
    cf.assert %is_same, "differs"
    affine.store %k, %a[%i] : memref<?xi32>
  }
  affine.for %i = 0 to %size {
    %x = affine.load %a[%i] : memref<?xi32>
    affine.store %x, %b[%i] : memref<?xi32>
  }
  return %b : memref<?xi32>
}

// -----

// The assertion between the nests always holds, so it does not have to run between them.
func.func @sizes_that_agree(%a: memref<?xi32>, %b: memref<?xi32>, %k: i32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %size = memref.dim %a, %c0 : memref<?xi32>
  affine.for %i = 0 to %size {
    vector.print %i : index
    affine.store %k, %a[%i] : memref<?xi32>
  }
  %flat = arith.muli %size, %c4 : index
  %rows = arith.divsi %flat, %c4 : index
  %agree = arith.cmpi eq, %rows, %size : index
  cf.assert %agree, "mismatched size"
  affine.for %i = 0 to %rows {
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// -----

// A size is never negative, so a loop to `%size + 2` holds the iterations of both.
func.func @constant_and_symbolic_bound(%a: memref<?xi32>, %b: memref<2xi32>, %c: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %size = memref.dim %a, %c0 : memref<?xi32>
  affine.for %i = 0 to 2 {
    %x = affine.load %c[0] : memref<1xi32>
    affine.store %x, %b[%i] : memref<2xi32>
  }
  affine.for %i = 0 to %size {
    %x = affine.load %b[0] : memref<2xi32>
    %y = affine.load %c[0] : memref<1xi32>
    %z = affine.load %a[%i] : memref<?xi32>
    %0 = arith.muli %x, %y : i32
    %1 = arith.addi %0, %z : i32
    %2 = arith.muli %1, %1 : i32
    %3 = arith.addi %2, %x : i32
    affine.store %3, %a[%i] : memref<?xi32>
  }
  return
}
