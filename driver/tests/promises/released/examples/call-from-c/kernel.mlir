// One dense layer, relu(x * weights + bias), for any number of rows. main.c calls it.

#each = affine_map<(row, column) -> (row, column)>
#per_column = affine_map<(row, column) -> (column)>

func.func @layer(%x: tensor<?x3xf32>) -> tensor<?x2xf32> attributes {llvm.emit_c_interface} {
  %weights = arith.constant dense<[[2.0, -1.0], [1.0, 0.0], [1.0, -2.0]]> : tensor<3x2xf32>
  %bias = arith.constant dense<[0.5, 1.0]> : tensor<2xf32>
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x3xf32>
  %empty = tensor.empty(%rows) : tensor<?x2xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x2xf32>) -> tensor<?x2xf32>
  %product = linalg.matmul ins(%x, %weights : tensor<?x3xf32>, tensor<3x2xf32>)
      outs(%zeros : tensor<?x2xf32>) -> tensor<?x2xf32>
  %y = linalg.generic {indexing_maps = [#each, #per_column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<?x2xf32>, tensor<2xf32>) outs(%empty : tensor<?x2xf32>) {
  ^bb0(%p: f32, %b: f32, %unused: f32):
    %sum = arith.addf %p, %b : f32
    %rectified = arith.maximumf %sum, %zero : f32
    linalg.yield %rectified : f32
  } -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}
