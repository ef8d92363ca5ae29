// RUN: scf-parallel-loop-tiling{parallel-loop-tile-sizes=2,3 no-min-max-bounds}

// The tiles divide the rows, but not the columns.
func.func @strided(%m: memref<4x11xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c11 = arith.constant 11 : index
  scf.parallel (%i, %j) = (%c0, %c1) to (%c4, %c11) step (%c1, %c2) {
    memref.store %j, %m[%i, %j] : memref<4x11xindex>
  }
  return
}
