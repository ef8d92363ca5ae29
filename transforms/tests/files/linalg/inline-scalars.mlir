// RUN: linalg-inline-scalar-operands

#all = affine_map<(i) -> (i)>
func.func @scale(%factor: tensor<2xf32>, %t: tensor<4xf32>, %shift: f32) -> tensor<4xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (1)>, #all, affine_map<(i) -> ()>, #all], iterator_types = ["parallel"]}
      ins(%factor, %t, %shift : tensor<2xf32>, tensor<4xf32>, f32) outs(%t : tensor<4xf32>) {
  ^bb0(%a: f32, %x: f32, %b: f32, %old: f32):
    %product = arith.mulf %a, %x : f32
    %sum = arith.addf %product, %b : f32
    linalg.yield %sum : f32
  } -> tensor<4xf32>
  return %r : tensor<4xf32>
}
