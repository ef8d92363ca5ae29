// RUN: remarks affine-loop-fusion{assume-distinct-arguments}

// The second nest reads the last element first, and overwrites what the first has yet to read.
func.func @reversal(%a: memref<8xi32>, %b: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %b[7 - %i] : memref<8xi32>
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}

// -----

func.func @selected(%a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>, %which: i1) {
  %either = arith.select %which, %a, %b : memref<8xi32>
  affine.for %i = 0 to 8 {
    %x = affine.load %c[%i] : memref<8xi32>
    affine.store %x, %a[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %either[7 - %i] : memref<8xi32>
    affine.store %x, %c[%i] : memref<8xi32>
  }
  return
}

// -----

memref.global "private" @table : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
func.func @two_names_of_a_global(%a: memref<8xi32>) {
  %one = memref.get_global @table : memref<8xi32>
  %other = memref.get_global @table : memref<8xi32>
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %one[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %other[7 - %i] : memref<8xi32>
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}

// -----

func.func private @kernel(%a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %c[7 - %i] : memref<8xi32>
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}
func.func @caller_overlaps_arguments(%a: memref<8xi32>, %b: memref<8xi32>) {
  call @kernel(%a, %b, %b) : (memref<8xi32>, memref<8xi32>, memref<8xi32>) -> ()
  return
}

// -----

// Each row of the window shares an element with the next.
func.func @layout_overlaps_itself(%a: memref<9xi32>, %b: memref<8xi32>) {
  %window = memref.reinterpret_cast %a to offset: [0], sizes: [8, 2], strides: [1, 1] : memref<9xi32> to memref<8x2xi32, strided<[1, 1]>>
  affine.for %i = 0 to 8 {
    %x = affine.load %b[%i] : memref<8xi32>
    affine.store %x, %window[%i, 0] : memref<8x2xi32, strided<[1, 1]>>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %window[%i, 1] : memref<8x2xi32, strided<[1, 1]>>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

// -----

func.func private @clear(%m: memref<8xi32>) {
  %zero = arith.constant 0 : i32
  affine.store %zero, %m[3] : memref<8xi32>
  return
}
func.func @call_between(%a: memref<8xi32>, %b: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  call @clear(%b) : (memref<8xi32>) -> ()
  affine.for %i = 0 to 8 {
    %x = affine.load %b[%i] : memref<8xi32>
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}

// -----

// All divisors are checked before the first is used.
func.func @assertion_guards_a_division(%a: memref<8xi32>, %b: memref<8xi32>, %least: i32) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    %is_fine = arith.cmpi ne, %x, %least : i32
    cf.assert %is_fine, "a divisor would be zero"
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %a[7 - %i] : memref<8xi32>
    %divisor = arith.subi %x, %least : i32
    %y = arith.divui %x, %divisor : i32
    affine.store %y, %b[%i] : memref<8xi32>
  }
  return
}

// -----

func.func @result_feeds_the_second(%a: memref<8xi32>, %k: i32) {
  %sum = affine.for %i = 0 to 8 iter_args(%s = %k) -> i32 {
    %x = affine.load %a[%i] : memref<8xi32>
    %y = arith.addi %s, %x : i32
    affine.yield %y : i32
  }
  affine.for %i = 0 to 8 {
    affine.store %sum, %a[%i] : memref<8xi32>
  }
  return
}

// -----

func.func @disjoint_ranges(%a: memref<16xi32>, %b: memref<16xi32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<16xi32>
    affine.store %x, %b[%i] : memref<16xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %b[7] : memref<16xi32>
    affine.store %x, %a[%i + 8] : memref<16xi32>
  }
  return
}

// -----

// If `%b` is too short, the first nest stops the program before the second runs.
func.func @assertion_guards_a_subscript(%a: memref<8xi32>, %b: memref<?xi32>, %k: i32) {
  %c0 = arith.constant 0 : index
  %size = memref.dim %b, %c0 : memref<?xi32>
  affine.for %i = 0 to 8 {
    %fits = arith.cmpi slt, %i, %size : index
    cf.assert %fits, "too short"
    affine.store %k, %a[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %b[7 - %i] : memref<?xi32>
  }
  return
}
