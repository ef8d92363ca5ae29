// RUN: linalg-fold-unit-extent-dims

// Only one operand states that the first loop has size 1.
func.func @dynamic(%a: tensor<?x3xindex>, %b: tensor<1x1xindex>, %out: tensor<?x3xindex>) -> tensor<?x3xindex> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, 0)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : tensor<?x3xindex>, tensor<1x1xindex>) outs(%out : tensor<?x3xindex>) {
  ^bb0(%x: index, %y: index, %old: index):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %sum = affine.apply affine_map<(x, y, i, j) -> (x + y * 10 + i * 100 + j * 1000)>(%x, %y, %i, %j)
    linalg.yield %sum : index
  } -> tensor<?x3xindex>
  return %0 : tensor<?x3xindex>
}

func.func @call(%a: tensor<1x3xindex>, %b: tensor<1x1xindex>) -> tensor<?x3xindex> {
  %vague = tensor.cast %a : tensor<1x3xindex> to tensor<?x3xindex>
  %0 = call @dynamic(%vague, %b, %vague) : (tensor<?x3xindex>, tensor<1x1xindex>, tensor<?x3xindex>) -> tensor<?x3xindex>
  return %0 : tensor<?x3xindex>
}

// -----

// Without its loop, the window would claim that the signal has 3 elements.
func.func @window(%signal: memref<5x1xi32>, %weight: memref<1xi32>, %out: memref<3xi32>) {
  linalg.generic {indexing_maps = [affine_map<(i, k) -> (i + k, 0)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%signal, %weight : memref<5x1xi32>, memref<1xi32>) outs(%out : memref<3xi32>) {
  ^bb0(%x: i32, %w: i32, %old: i32):
    %product = arith.muli %x, %w : i32
    linalg.yield %product : i32
  }
  return
}
