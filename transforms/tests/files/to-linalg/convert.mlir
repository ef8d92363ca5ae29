// RUN: convert-elementwise-to-linalg,convert-tensor-to-linalg,linalg-generalize-named-ops

func.func @elementwise(%a: tensor<?x2xf32>, %pick: tensor<?x2xi1>) -> tensor<?x2xi1> {
  %0 = math.exp %a : tensor<?x2xf32>
  %1 = arith.select %pick, %0, %a : tensor<?x2xi1>, tensor<?x2xf32>
  %2 = arith.cmpf olt, %1, %a : tensor<?x2xf32>
  return %2 : tensor<?x2xi1>
}

// -----

func.func @uniform_pad(%a: tensor<?x2xi32>, %low: index, %value: i32) -> tensor<?x5xi32> {
  %0 = tensor.pad %a low[%low, 1] high[1, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %value : i32
  } : tensor<?x2xi32> to tensor<?x5xi32>
  return %0 : tensor<?x5xi32>
}

// -----

// Within the source, the body would divide by zero.
func.func @computed_pad(%a: tensor<1xindex>) -> tensor<3xindex> {
  %c1 = arith.constant 1 : index
  %0 = tensor.pad %a low[1] high[1] {
  ^bb0(%i: index):
    %distance = arith.subi %i, %c1 : index
    %sign = arith.divsi %c1, %distance : index
    tensor.yield %sign : index
  } : tensor<1xindex> to tensor<3xindex>
  return %0 : tensor<3xindex>
}

// -----

func.func @named(%a: tensor<2x3xi8>, %b: tensor<3xi8>, %c: tensor<2xi32>) -> tensor<2xi32> {
  %0 = linalg.matvec ins(%a, %b : tensor<2x3xi8>, tensor<3xi8>) outs(%c : tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
