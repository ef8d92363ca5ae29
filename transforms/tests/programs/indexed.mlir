// Gathers and scatters, with and without their unit dimensions, into a tensor that is still needed.
func.func private @show(%t: tensor<8xi32>) {
  affine.for %i = 0 to 8 {
    %element = tensor.extract %t[%i] : tensor<8xi32>
    vector.print %element : i32
  }
  return
}

func.func private @count_from(%first: i32) -> tensor<8xi32> {
  %t = tensor.generate {
  ^element(%i: index):
    %offset = arith.index_cast %i : index to i32
    %element = arith.addi %first, %offset : i32
    tensor.yield %element : i32
  } : tensor<8xi32>
  return %t : tensor<8xi32>
}

func.func @main() {
  %x = arith.constant 30 : i32
  %t = call @count_from(%x) : (i32) -> tensor<8xi32>
  %grid = tensor.expand_shape %t [[0, 1]] output_shape [4, 2] : tensor<8xi32> into tensor<4x2xi32>
  %rows = arith.constant dense<[[3], [1]]> : tensor<2x1xi32>
  %columns = arith.constant dense<[[1], [0]]> : tensor<2x1xindex>
  %two = tensor.gather %grid[%rows] gather_dims([0]) : (tensor<4x2xi32>, tensor<2x1xi32>) -> tensor<2x1x2xi32>
  %moved = tensor.scatter %two into %grid[%columns] scatter_dims([0]) unique
      : (tensor<2x1x2xi32>, tensor<4x2xi32>, tensor<2x1xindex>) -> tensor<4x2xi32>
  %turned = tensor.gather %moved[%columns] gather_dims([1]) : (tensor<4x2xi32>, tensor<2x1xindex>) -> tensor<2x4xi32>
  %flat = tensor.collapse_shape %turned [[0, 1]] : tensor<2x4xi32> into tensor<8xi32>
  call @show(%flat) : (tensor<8xi32>) -> ()
  call @show(%t) : (tensor<8xi32>) -> ()
  return
}
