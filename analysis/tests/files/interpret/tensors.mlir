// RUN: interpret
// An update leaves the old value whole, also when the old value is used again by a loop.
func.func @main() -> (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %nine = arith.constant 9 : i32
  %one = arith.constant 1 : i32
  %ones = tensor.splat %one : tensor<3xi32>
  %old = tensor.insert %nine into %ones[%c0] : tensor<3xi32>
  %empty = tensor.empty() : tensor<3xi32>
  %last, %some = scf.for %i = %c1 to %c3 step %c1 iter_args(%unused = %old, %t = %empty) -> (tensor<3xi32>, tensor<3xi32>) {
    %fresh = tensor.insert %nine into %ones[%i] : tensor<3xi32>
    %grown = tensor.insert %nine into %t[%i] : tensor<3xi32>
    scf.yield %fresh, %grown : tensor<3xi32>, tensor<3xi32>
  }
  return %old, %last, %some : tensor<3xi32>, tensor<3xi32>, tensor<3xi32>
}
// -----
func.func @main() -> (tensor<3xi32>, tensor<2x2x2xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<4xi32>) {
  %t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %row = tensor.extract_slice %t[1, 0] [1, 3] [1, 1] : tensor<2x3xi32> to tensor<3xi32>
  %padded = tensor.pad %row low[1] high[1] {
  ^bb0(%i: index):
    %place = arith.index_cast %i : index to i32
    tensor.yield %place : i32
  } : tensor<3xi32> to tensor<5xi32>
  %joined = tensor.concat dim(0) %padded, %row : (tensor<5xi32>, tensor<3xi32>) -> tensor<8xi32>
  %cube = tensor.expand_shape %joined [[0, 1, 2]] output_shape [2, 2, 2] : tensor<8xi32> into tensor<2x2x2xi32>
  %rows = arith.constant dense<[[1], [0]]> : tensor<2x1xindex>
  %swapped = tensor.gather %t[%rows] gather_dims([0]) : (tensor<2x3xi32>, tensor<2x1xindex>) -> tensor<2x3xi32>
  %restored = tensor.scatter %swapped into %swapped[%rows] scatter_dims([0]) unique
    : (tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x1xindex>) -> tensor<2x3xi32>
  %sparse = arith.constant sparse<[[3]], [8]> : tensor<4xi32>
  %filled = scf.forall (%i) in (2) shared_outs(%out = %sparse) -> tensor<4xi32> {
    %part = tensor.extract_slice %row[%i] [1] [1] : tensor<3xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  return %row, %cube, %swapped, %restored, %filled
    : tensor<3xi32>, tensor<2x2x2xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<4xi32>
}
// -----
func.func @main() -> (tensor<2x2xf32>, tensor<4xindex>) {
  %a = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %product = linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%a : tensor<2x2xf32>) -> tensor<2x2xf32>
  %table = arith.constant dense<[10, 20]> : tensor<2xindex>
  %empty = tensor.empty() : tensor<4xindex>
  %repeated = linalg.generic {
    indexing_maps = [affine_map<(i) -> (i mod 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]
  } ins(%table : tensor<2xindex>) outs(%empty : tensor<4xindex>) {
  ^bb0(%entry: index, %unused: index):
    %i = linalg.index 0 : index
    %sum = arith.addi %entry, %i : index
    linalg.yield %sum : index
  } -> tensor<4xindex>
  return %product, %repeated : tensor<2x2xf32>, tensor<4xindex>
}
