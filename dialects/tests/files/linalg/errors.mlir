func.func @unknown_iterator(%m: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["sideways"]}
      outs(%m : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}
// -----
func.func @too_few_maps(%m: memref<4xf32>) {
  linalg.generic {indexing_maps = [], iterator_types = ["parallel"]}
      outs(%m : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}
// -----
func.func @loop_without_size(%m: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]}
      outs(%m : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}
// -----
func.func @past_the_end(%m: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%m : memref<4xf32>) outs(%m : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}
// -----
func.func @before_the_start(%m: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i - 1)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%m : memref<4xf32>) outs(%m : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}
// -----
func.func @wrong_yield(%m: memref<4xf32>, %n: i8) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%m : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %n : i8
  }
  return
}
// -----
func.func @no_such_loop(%m: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%m : memref<4xf32>) {
  ^bb0(%x: f32):
    %j = linalg.index 1 : index
    linalg.yield %x : f32
  }
  return
}
// -----
func.func @loose_index() {
  %i = linalg.index 0 : index
  return
}
// -----
func.func @tensor_into_buffer(%t: tensor<4xf32>, %m: memref<4xf32>) {
  linalg.copy ins(%t : tensor<4xf32>) outs(%m : memref<4xf32>)
  return
}
// -----
func.func @missing_result(%t: tensor<4xf32>) {
  linalg.exp ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>)
  return
}
// -----
func.func @missing_input(%m: memref<4xf32>) {
  linalg.add ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)
  return
}
// -----
func.func @exp_of_integers(%m: memref<4xi8>) {
  linalg.exp ins(%m : memref<4xi8>) outs(%m : memref<4xi8>)
  return
}
// -----
func.func @fill_converts(%x: f64, %m: memref<4xf32>) {
  linalg.fill ins(%x : f64) outs(%m : memref<4xf32>)
  return
}
// -----
func.func @sizes_disagree(%a: memref<4xf32>, %b: memref<5xf32>, %c: memref<f32>) {
  linalg.dot ins(%a, %b : memref<4xf32>, memref<5xf32>) outs(%c : memref<f32>)
  return
}
// -----
func.func @two_strides_for_a_signal(%a: memref<1x4x1xf32>, %w: memref<1xf32>) {
  linalg.pooling_nwc_sum {strides = dense<1> : tensor<2xi64>}
      ins(%a, %w : memref<1x4x1xf32>, memref<1xf32>) outs(%a : memref<1x4x1xf32>)
  return
}
// -----
func.func @matmul_that_is_none(%a: memref<4x4xf32>) {
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%a : memref<4x4xf32>)
  return
}
// -----
func.func @no_permutation(%a: memref<4x4xf32>) {
  linalg.transpose ins(%a : memref<4x4xf32>) outs(%a : memref<4x4xf32>) permutation = [1, 1]
  return
}
// -----
func.func @broadcast_resizes(%v: memref<4xf32>, %a: memref<4x5xf32>) {
  linalg.broadcast ins(%v : memref<4xf32>) outs(%a : memref<4x5xf32>) dimensions = [0]
  return
}
// -----
func.func @reduce_beyond_rank(%v: memref<4xf32>, %a: memref<4x5xf32>) {
  linalg.reduce {arith.addf} ins(%a : memref<4x5xf32>) outs(%v : memref<4xf32>) dimensions = [2]
  return
}
