// RUN: linalg-fold-unit-extent-dims{use-rank-reducing-slices}

func.func @tensors(%a: tensor<1x?x1xi32>, %out: tensor<1x1xi32>) -> tensor<1x1xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, k, j) -> (i, k, j)>, affine_map<(i, k, j) -> (j, i)>], iterator_types = ["parallel", "reduction", "parallel"]}
      ins(%a : tensor<1x?x1xi32>) outs(%out : tensor<1x1xi32>) {
  ^bb0(%x: i32, %old: i32):
    %sum = arith.addi %x, %old : i32
    linalg.yield %sum : i32
  } -> tensor<1x1xi32>
  return %0 : tensor<1x1xi32>
}

// -----

func.func @buffers(%out: memref<2x1xi32>, %x: i32) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%out : memref<2x1xi32>) {
  ^bb0(%old: i32):
    linalg.yield %x : i32
  }
  return
}
