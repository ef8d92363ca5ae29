// RUN: affine-expand-index-ops
func.func @plain(%n: index) -> index {
  %d:2 = affine.delinearize_index %n into (3, 4) : index, index
  %r = affine.linearize_index [%d#1, %d#0] by (4, 3) : index
  return %r : index
}
// -----
// Unlike MLIR, which cannot read two results of one op as subscripts.
func.func @subscripts(%m: memref<3x4xi32>, %x: i32) {
  affine.for %i = 0 to 12 {
    %d:2 = affine.delinearize_index %i into (3, 4) : index, index
    affine.store %x, %m[%d#0, %d#1] : memref<3x4xi32>
  }
  return
}
