#loc2 = loc("mlp.mlir":9:16)
#loc10 = loc("mlp.mlir":18:24)
#loc12 = loc("mlp.mlir":19:28)
#loc14 = loc("mlp.mlir":23:8)
#loc15 = loc("mlp.mlir":23:17)
#loc16 = loc("mlp.mlir":23:29)
#loc22 = loc("mlp.mlir":31:30)
#loc24 = loc("mlp.mlir":32:27)
#loc30 = loc("mlp.mlir":40:14)
#loc32 = loc("mlp.mlir":41:16)
#map = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d1)>
#map5 = affine_map<() -> (0)>
#map6 = affine_map<() -> (2)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2x4xf32>) -> tensor<2x2xf32>, sym_name = "mlp"}> ({
  ^bb0(%arg2: tensor<2x4xf32> loc("mlp.mlir":9:16)):
    %3 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32 loc(#loc3)
    %4 = "arith.constant"() <{value = dense<[[5.000000e-01, -1.000000e+00, 2.500000e-01], [1.000000e+00, 5.000000e-01, -5.000000e-01], [-2.500000e-01, 7.500000e-01, 1.000000e+00], [5.000000e-01, 2.500000e-01, -1.000000e+00]]> : tensor<4x3xf32>}> : () -> tensor<4x3xf32> loc(#loc4)
    %5 = "arith.constant"() <{value = dense<[5.000000e-01, -2.500000e-01, 1.000000e+00]> : tensor<3xf32>}> : () -> tensor<3xf32> loc(#loc5)
    %6 = "arith.constant"() <{value = dense<[[1.000000e+00, -5.000000e-01], [2.500000e-01, 2.000000e+00], [-1.000000e+00, 5.000000e-01]]> : tensor<3x2xf32>}> : () -> tensor<3x2xf32> loc(#loc6)
    %7 = "arith.constant"() <{value = dense<[1.250000e-01, -1.000000e+00]> : tensor<2xf32>}> : () -> tensor<2xf32> loc(#loc7)
    %8 = "tensor.empty"() : () -> tensor<2x3xf32> loc(#loc8)
    %9 = "linalg.fill"(%3, %8) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg14: f32 loc("mlp.mlir":18:24), %arg15: f32 loc("mlp.mlir":18:24)):
      "linalg.yield"(%arg14) : (f32) -> () loc(#loc10)
    }) : (f32, tensor<2x3xf32>) -> tensor<2x3xf32> loc(#loc9)
    %10 = "linalg.matmul"(%arg2, %4, %9) <{indexing_maps = [#map, #map1, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg11: f32 loc("mlp.mlir":19:28), %arg12: f32 loc("mlp.mlir":19:28), %arg13: f32 loc("mlp.mlir":19:28)):
      %19 = "arith.mulf"(%arg11, %arg12) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc12)
      %20 = "arith.addf"(%arg13, %19) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc12)
      "linalg.yield"(%20) : (f32) -> () loc(#loc12)
    }) : (tensor<2x4xf32>, tensor<4x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32> loc(#loc11)
    %11 = "linalg.generic"(%10, %5, %8) <{indexing_maps = [#map3, #map4, #map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg8: f32 loc("mlp.mlir":23:8), %arg9: f32 loc("mlp.mlir":23:17), %arg10: f32 loc("mlp.mlir":23:29)):
      %17 = "arith.addf"(%arg8, %arg9) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc17)
      %18 = "arith.maximumf"(%17, %3) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc18)
      "linalg.yield"(%18) : (f32) -> () loc(#loc19)
    }) : (tensor<2x3xf32>, tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32> loc(#loc13)
    %12 = "tensor.empty"() : () -> tensor<2x2xf32> loc(#loc20)
    %13 = "linalg.broadcast"(%7, %12) <{dimensions = array<i64: 0>}> ({
    ^bb0(%arg6: f32 loc("mlp.mlir":31:30), %arg7: f32 loc("mlp.mlir":31:30)):
      "linalg.yield"(%arg6) : (f32) -> () loc(#loc22)
    }) : (tensor<2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc(#loc21)
    %14 = "linalg.matmul"(%11, %6, %13) <{indexing_maps = [#map, #map1, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg3: f32 loc("mlp.mlir":32:27), %arg4: f32 loc("mlp.mlir":32:27), %arg5: f32 loc("mlp.mlir":32:27)):
      %15 = "arith.mulf"(%arg3, %arg4) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc24)
      %16 = "arith.addf"(%arg5, %15) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc24)
      "linalg.yield"(%16) : (f32) -> () loc(#loc24)
    }) : (tensor<2x3xf32>, tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc(#loc23)
    "func.return"(%14) : (tensor<2x2xf32>) -> () loc(#loc25)
  }) : () -> () loc(#loc1)
  "func.func"() <{function_type = () -> (), sym_name = "main"}> ({
    %0 = "arith.constant"() <{value = dense<[[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00], [-1.000000e+00, 5.000000e-01, 2.000000e+00, -2.000000e+00]]> : tensor<2x4xf32>}> : () -> tensor<2x4xf32> loc(#loc27)
    %1 = "func.call"(%0) <{callee = @mlp}> : (tensor<2x4xf32>) -> tensor<2x2xf32> loc(#loc28)
    "affine.for"() <{lowerBoundMap = #map5, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map6}> ({
    ^bb0(%arg0: index loc("mlp.mlir":40:14)):
      "affine.for"() <{lowerBoundMap = #map5, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map6}> ({
      ^bb0(%arg1: index loc("mlp.mlir":41:16)):
        %2 = "tensor.extract"(%1, %arg0, %arg1) : (tensor<2x2xf32>, index, index) -> f32 loc(#loc33)
        "vector.print"(%2) <{punctuation = #vector.punctuation<newline>}> : (f32) -> () loc(#loc34)
        "affine.yield"() : () -> () loc(#loc31)
      }) : () -> () loc(#loc31)
      "affine.yield"() : () -> () loc(#loc29)
    }) : () -> () loc(#loc29)
    "func.return"() : () -> () loc(#loc35)
  }) : () -> () loc(#loc26)
}) : () -> () loc(#loc)
#loc = loc("mlp.mlir":0:0)
#loc1 = loc("mlp.mlir":9:1)
#loc3 = loc("mlp.mlir":10:11)
#loc4 = loc("mlp.mlir":11:15)
#loc5 = loc("mlp.mlir":12:12)
#loc6 = loc("mlp.mlir":13:15)
#loc7 = loc("mlp.mlir":14:12)
#loc8 = loc("mlp.mlir":17:13)
#loc9 = loc("mlp.mlir":18:12)
#loc11 = loc("mlp.mlir":19:14)
#loc13 = loc("mlp.mlir":21:13)
#loc17 = loc("mlp.mlir":24:12)
#loc18 = loc("mlp.mlir":25:13)
#loc19 = loc("mlp.mlir":26:5)
#loc20 = loc("mlp.mlir":30:13)
#loc21 = loc("mlp.mlir":31:13)
#loc23 = loc("mlp.mlir":32:13)
#loc25 = loc("mlp.mlir":34:3)
#loc26 = loc("mlp.mlir":37:1)
#loc27 = loc("mlp.mlir":38:12)
#loc28 = loc("mlp.mlir":39:13)
#loc29 = loc("mlp.mlir":40:3)
#loc31 = loc("mlp.mlir":41:5)
#loc33 = loc("mlp.mlir":42:16)
#loc34 = loc("mlp.mlir":43:7)
#loc35 = loc("mlp.mlir":46:3)

