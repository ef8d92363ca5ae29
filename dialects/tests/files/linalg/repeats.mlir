// An op that nearly repeats a valid one is still checked. Here it uses its own result.
#same = affine_map<(i) -> (i)>
func.func @f(%a: tensor<4xf32>) {
  %good = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) {
  ^body(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    %twice = arith.addf %sum, %sum : f32
    linalg.yield %twice : f32
  } -> tensor<4xf32>
  %bad = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%bad : tensor<4xf32>) outs(%a : tensor<4xf32>) {
  ^body(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    %twice = arith.addf %sum, %sum : f32
    linalg.yield %twice : f32
  } -> tensor<4xf32>
  return
}
// -----
// Its body uses a value too early.
#same = affine_map<(i) -> (i)>
func.func @f(%a: tensor<4xf32>) {
  %good = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) {
  ^body(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    %twice = arith.addf %sum, %sum : f32
    linalg.yield %twice : f32
  } -> tensor<4xf32>
  %bad = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) {
  ^body(%x: f32, %y: f32):
    %sum = arith.addf %x, %twice : f32
    %twice = arith.addf %sum, %sum : f32
    linalg.yield %twice : f32
  } -> tensor<4xf32>
  return
}
// -----
// Its body yields too much.
#same = affine_map<(i) -> (i)>
func.func @f(%a: tensor<4xf32>) {
  %good = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) {
  ^body(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    %twice = arith.addf %sum, %sum : f32
    linalg.yield %twice : f32
  } -> tensor<4xf32>
  %bad = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) {
  ^body(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    %twice = arith.addf %sum, %sum : f32
    linalg.yield %twice, %sum : f32, f32
  } -> tensor<4xf32>
  return
}
// -----
// Unlike MLIR, which accepts a body that is not the one that the name stands for.
func.func @f(%a: tensor<4xf32>) {
  %good = linalg.sub ins(%a, %a : tensor<4xf32>, tensor<4xf32>) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  %bad = "linalg.sub"(%a, %a, %a) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^body(%x: f32, %y: f32, %old: f32):
    %difference = arith.subf %y, %x : f32
    linalg.yield %difference : f32
  }) : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}
