// RUN: convert-scf-to-cf
func.func @within_a_single_block(%which: i1) {
  affine.for %i = 0 to 4 {
    scf.if %which {
      vector.print %i : index
    }
  }
  return
}
// -----
func.func @shared_tensor(%t: tensor<4xf32>) -> tensor<4xf32> {
  %0 = scf.forall (%i) in (4) shared_outs(%shared = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {}
  }
  return %0 : tensor<4xf32>
}
// -----
func.func @within_a_generic(%m: memref<4xi32>, %which: i1) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%m : memref<4xi32>) {
  ^bb0(%x: i32):
    scf.if %which {
      vector.print %x : i32
    }
    linalg.yield %x : i32
  }
  return
}
