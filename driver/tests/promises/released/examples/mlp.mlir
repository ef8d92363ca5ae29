// A perceptron with one hidden layer, 4 -> 3 -> 2, on a batch of two inputs.
//
//   tessir-run examples/mlp.mlir
//   tessir-opt examples/mlp.mlir --tensor-to-cfg-pipeline

#each = affine_map<(row, unit) -> (row, unit)>
#per_unit = affine_map<(row, unit) -> (unit)>

func.func @mlp(%input: tensor<2x4xf32>) -> tensor<2x2xf32> {
  %zero = arith.constant 0.0 : f32
  %weights1 = arith.constant dense<[[0.5, -1.0, 0.25], [1.0, 0.5, -0.5], [-0.25, 0.75, 1.0], [0.5, 0.25, -1.0]]> : tensor<4x3xf32>
  %bias1 = arith.constant dense<[0.5, -0.25, 1.0]> : tensor<3xf32>
  %weights2 = arith.constant dense<[[1.0, -0.5], [0.25, 2.0], [-1.0, 0.5]]> : tensor<3x2xf32>
  %bias2 = arith.constant dense<[0.125, -1.0]> : tensor<2xf32>

  // hidden = relu(input * weights1 + bias1)
  %empty1 = tensor.empty() : tensor<2x3xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty1 : tensor<2x3xf32>) -> tensor<2x3xf32>
  %product = linalg.matmul ins(%input, %weights1 : tensor<2x4xf32>, tensor<4x3xf32>)
                           outs(%zeros : tensor<2x3xf32>) -> tensor<2x3xf32>
  %hidden = linalg.generic {indexing_maps = [#each, #per_unit, #each], iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias1 : tensor<2x3xf32>, tensor<3xf32>) outs(%empty1 : tensor<2x3xf32>) {
  ^bb0(%x: f32, %bias: f32, %unused: f32):
    %sum = arith.addf %x, %bias : f32
    %relu = arith.maximumf %sum, %zero : f32
    linalg.yield %relu : f32
  } -> tensor<2x3xf32>

  // output = bias2 + hidden * weights2
  %empty2 = tensor.empty() : tensor<2x2xf32>
  %biases = linalg.broadcast ins(%bias2 : tensor<2xf32>) outs(%empty2 : tensor<2x2xf32>) dimensions = [0]
  %output = linalg.matmul ins(%hidden, %weights2 : tensor<2x3xf32>, tensor<3x2xf32>)
                          outs(%biases : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %output : tensor<2x2xf32>
}

func.func @main() {
  %input = arith.constant dense<[[1.0, 2.0, 3.0, 4.0], [-1.0, 0.5, 2.0, -2.0]]> : tensor<2x4xf32>
  %output = call @mlp(%input) : (tensor<2x4xf32>) -> tensor<2x2xf32>
  affine.for %row = 0 to 2 {
    affine.for %unit = 0 to 2 {
      %value = tensor.extract %output[%row, %unit] : tensor<2x2xf32>
      vector.print %value : f32
    }
  }
  return
}
