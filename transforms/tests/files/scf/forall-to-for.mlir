// RUN: scf-forall-to-for

func.func @grid(%m: memref<4x6xindex>) {
  scf.forall (%i, %j) = (0, 1) to (4, 6) step (1, 2) {
    memref.store %j, %m[%i, %j] : memref<4x6xindex>
  }
  return
}

// -----

func.func @on_tensors(%t: tensor<4xf32>) -> tensor<4xf32> {
  %r = scf.forall (%i) in (4) shared_outs(%out = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {}
  }
  return %r : tensor<4xf32>
}
