// RUN: llvm-request-c-wrappers,outline-parallel-loops,outline-alloca-scopes,convert-scf-to-cf{keep-tasks}
func.func @every_third(%m: memref<8xindex>, %value: index) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  scf.parallel (%i) = (%c1) to (%c8) step (%c3) {
    %sum = arith.addi %value, %i : index
    memref.store %sum, %m[%i] : memref<8xindex>
  } {tessir.threads = 2}
  return
}
// -----
func.func private @scope(%which: i1, %x: f32) -> f32 {
  %0 = memref.alloca_scope -> f32 {
    %m = memref.alloca() : memref<f32>
    memref.store %x, %m[] : memref<f32>
    scf.if %which {
      %negated = arith.negf %x : f32
      memref.store %negated, %m[] : memref<f32>
    }
    %1 = memref.load %m[] : memref<f32>
    memref.alloca_scope.return %1 : f32
  }
  return %0 : f32
}

func.func @caller(%which: i1, %x: f32) -> f32 {
  %0 = call @scope(%which, %x) : (i1, f32) -> f32
  return %0 : f32
}
// -----
// Unlike MLIR, which does not know the attribute.
func.func @two_dimensions(%n: index) {
  scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {
  } {tessir.threads = 2}
  return
}
