// RUN: arith-expand{include-bf16}
func.func @divisions(%a: i8, %b: vector<2xindex>) -> (i8, i8, vector<2xindex>) {
  %minus_three = arith.constant -3 : i8
  %five = arith.constant dense<5> : vector<2xindex>
  %0 = arith.ceildivsi %a, %minus_three : i8
  %1 = arith.floordivsi %a, %minus_three : i8
  %2 = arith.ceildivui %b, %five : vector<2xindex>
  return %0, %1, %2 : i8, i8, vector<2xindex>
}
// -----
func.func private @extremes(%a: vector<5xf32>, %b: vector<5xf32>) {
  %0 = arith.maximumf %a, %b : vector<5xf32>
  %1 = arith.minnumf %a, %b : vector<5xf32>
  vector.print %0 : vector<5xf32>
  vector.print %1 : vector<5xf32>
  return
}

func.func @main() {
  %a = arith.constant dense<[0.0, -0.0, 0x7FC00000, 1.0, 2.0]> : vector<5xf32>
  %b = arith.constant dense<[-0.0, 0.0, 1.0, 0x7FC00000, 3.0]> : vector<5xf32>
  call @extremes(%a, %b) : (vector<5xf32>, vector<5xf32>) -> ()
  return
}
// -----
func.func @bf16(%a: tensor<3xf32>, %i: i32, %j: i32) -> (tensor<3xf32>, i32) {
  %0 = arith.truncf %a : tensor<3xf32> to tensor<3xbf16>
  %1 = arith.extf %0 : tensor<3xbf16> to tensor<3xf32>
  %2 = arith.minui %i, %j : i32
  return %1, %2 : tensor<3xf32>, i32
}

// -----

// Unlike MLIR, whose expansion is not valid: a symbol within a loop cannot come from a comparison.
func.func @inner_symbol(%n: index) {
  %limit = arith.constant 2 : index
  affine.for %i = 0 to 2 {
    %bound = arith.minui %n, %limit : index
    affine.for %j = 0 to %bound {
      vector.print %j : index
    }
  }
  return
}
