func.func @histogram(%empty: tensor<4xi32>, %key: index) -> tensor<4xi32> {
  %seven = arith.constant 7 : index
  %known = tally.bucket %seven of 4
  %unknown = tally.bucket %key of 4
  %once = tally.bump %empty[%known] : tensor<4xi32>
  %twice = tally.bump %once[%unknown] : tensor<4xi32>
  return %twice : tensor<4xi32>
}
