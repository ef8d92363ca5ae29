// RUN: scf-forall-to-parallel

func.func @grid(%m: memref<4x6xindex>) {
  scf.forall (%i, %j) = (0, 1) to (4, 6) step (1, 2) {
    memref.store %j, %m[%i, %j] : memref<4x6xindex>
  }
  return
}
