// RUN: affine-simplify-structures

func.func @maps_and_sets(%a: memref<8xi32>, %k: i32) {
  affine.for %i = 0 to 8 {
    %same = affine.apply affine_map<(i) -> ((i * 4 + 3) floordiv 4)>(%i)
    affine.store %k, %a[%same] : memref<8xi32>
    affine.if affine_set<(i) : (i * 2 - 3 == 0)>(%i) {
      affine.store %k, %a[0] : memref<8xi32>
    }
  }
  return
}
