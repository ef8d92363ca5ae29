// RUN: linalg-generalize-named-ops,linalg-specialize-generic-ops

func.func @round_trip(%a: tensor<2x3xf32>, %b: tensor<3x2xf32>, %v: tensor<3xf32>, %x: f32, %cube: tensor<2x3x4xi32>)
    -> (tensor<2x2xf32>, tensor<2xf32>, tensor<3x4x2xi32>) {
  %empty = tensor.empty() : tensor<2x2xf32>
  %filled = linalg.fill ins(%x : f32) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
  %product = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<3x2xf32>) outs(%filled : tensor<2x2xf32>) -> tensor<2x2xf32>
  %less = linalg.sub ins(%product, %filled : tensor<2x2xf32>, tensor<2x2xf32>) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
  %size = linalg.abs ins(%less : tensor<2x2xf32>) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
  %copy = linalg.copy ins(%size : tensor<2x2xf32>) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
  %zeros = arith.constant dense<0.0> : tensor<2xf32>
  %column = linalg.matvec ins(%a, %v : tensor<2x3xf32>, tensor<3xf32>) outs(%zeros : tensor<2xf32>) -> tensor<2xf32>
  %row = linalg.vecmat ins(%v, %b : tensor<3xf32>, tensor<3x2xf32>) outs(%column : tensor<2xf32>) -> tensor<2xf32>
  %place = tensor.empty() : tensor<3x4x2xi32>
  %turned = linalg.transpose ins(%cube : tensor<2x3x4xi32>) outs(%place : tensor<3x4x2xi32>) permutation = [1, 2, 0]
  return %copy, %row, %turned : tensor<2x2xf32>, tensor<2xf32>, tensor<3x4x2xi32>
}

// -----

// The operands are the other way round.
#all = affine_map<(i) -> (i)>
func.func @swapped(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = ["parallel"]}
      ins(%a, %b : tensor<4xf32>, tensor<4xf32>) outs(%a : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %z = arith.subf %y, %x : f32
    linalg.yield %z : f32
  } -> tensor<4xf32>
  return %r : tensor<4xf32>
}
