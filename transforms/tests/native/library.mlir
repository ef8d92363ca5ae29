// Adds one to each element, `rounds` times, with a parallel loop for each round.
func.func @count(%m: memref<?xi64>, %rounds: index) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i64
  %size = memref.dim %m, %c0 : memref<?xi64>
  %has_elements = arith.cmpi sgt, %size, %c0 : index
  cf.assert %has_elements, "there is nothing to count"
  scf.for %round = %c0 to %rounds step %c1 {
    scf.parallel (%i) = (%c0) to (%size) step (%c1) {
      %old = memref.load %m[%i] : memref<?xi64>
      %new = arith.addi %old, %one : i64
      memref.store %new, %m[%i] : memref<?xi64>
    } {tessir.threads = 3}
  }
  return
}
