// RUN: linalg-fold-constant-transposes,canonicalize
func.func @weights(%x: tensor<2x3xi32>) -> (tensor<3x2xi32>, tensor<3x2xi32>) {
  %weights = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %empty = tensor.empty() : tensor<3x2xi32>
  %folded = linalg.transpose ins(%weights : tensor<2x3xi32>) outs(%empty : tensor<3x2xi32>) permutation = [1, 0]
  %kept = linalg.transpose ins(%x : tensor<2x3xi32>) outs(%empty : tensor<3x2xi32>) permutation = [1, 0]
  return %folded, %kept : tensor<3x2xi32>, tensor<3x2xi32>
}

func.func @rotated_flags() -> tensor<2x1x2xi1> {
  %flags = arith.constant dense<[[[true], [true]], [[false], [true]]]> : tensor<2x2x1xi1>
  %empty = tensor.empty() : tensor<2x1x2xi1>
  %0 = linalg.transpose ins(%flags : tensor<2x2x1xi1>) outs(%empty : tensor<2x1x2xi1>) permutation = [1, 2, 0]
  return %0 : tensor<2x1x2xi1>
}
