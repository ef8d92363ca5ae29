// RUN: remarks scf-parallel-loop-fusion{assume-distinct-arguments}
// Scratch of one iteration and a reduction are no obstacle. A shifted read is.
func.func @chain(%in: memref<8xi64>, %out: memref<8xi64>) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %zero = arith.constant 0 : i64
  %mid = memref.alloc() : memref<8xi64>
  linalg.fill ins(%zero : i64) outs(%mid : memref<8xi64>)
  scf.parallel (%i) = (%c0) to (%c7) step (%c1) {
    %cell = memref.alloc() : memref<i64>
    %x = memref.load %in[%i] : memref<8xi64>
    memref.store %x, %cell[] : memref<i64>
    %y = memref.load %cell[] : memref<i64>
    %next = arith.addi %i, %c1 : index
    memref.store %y, %mid[%next] : memref<8xi64>
    memref.dealloc %cell : memref<i64>
  }
  %seven = arith.constant 7 : index
  %sum = scf.parallel (%i) = (%c0) to (%seven) step (%c1) init (%zero) -> i64 {
    %next = affine.apply affine_map<(i) -> (i + 1)>(%i)
    %x = memref.load %mid[%next] : memref<8xi64>
    scf.reduce(%x : i64) {
    ^bb0(%a: i64, %b: i64):
      %c = arith.addi %a, %b : i64
      scf.reduce.return %c : i64
    }
  }
  scf.parallel (%i) = (%c0) to (%c7) step (%c1) {
    %x = memref.load %mid[%i] : memref<8xi64>
    memref.store %x, %out[%i] : memref<8xi64>
  }
  memref.dealloc %mid : memref<8xi64>
  return %sum : i64
}
// -----
// Equal subscripts are not enough if several iterations have them.
func.func @shared_row(%row: memref<4xi64>, %out: memref<4x4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i64
  scf.parallel (%i, %j) = (%c0, %c0) to (%c4, %c4) step (%c1, %c1) {
    %x = memref.load %row[%j] : memref<4xi64>
    memref.store %x, %out[%i, %j] : memref<4x4xi64>
  }
  scf.parallel (%i, %j) = (%c0, %c0) to (%c4, %c4) step (%c1, %c1) {
    %is_first = arith.cmpi eq, %i, %c0 : index
    scf.if %is_first {
      memref.store %zero, %row[%j] : memref<4xi64>
    }
  }
  return
}

// -----

// The division is defined only because the assertion before it has held.
func.func @assertion_before_division(%out: memref<4xi32>, %divisor: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %is_safe = arith.cmpi ne, %divisor, %zero : i32
    cf.assert %is_safe, "division by zero"
  }
  %quotient = arith.divsi %zero, %divisor : i32
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    memref.store %quotient, %out[%i] : memref<4xi32>
  }
  return
}
