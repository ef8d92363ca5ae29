%0 = arith.constant 1 : ui8
// -----
%0 = arith.constant "text" : i32
// -----
%0 = arith.constant dense<[1, 2]> : vector<[2]xi32>
// -----
%x = ub.poison : f32
%0 = arith.addi %x, %x : f32
// -----
%a = ub.poison : i32
%0 = arith.extsi %a : i32 to i32
// -----
%a = ub.poison : i32
%0 = arith.index_cast %a : i32 to i64
// -----
%a = ub.poison : tensor<?xf32>
%0 = arith.truncf %a : tensor<?xf32> to tensor<4xf16>
// -----
%a = ub.poison : f32
%0 = arith.bitcast %a : f32 to i64
// -----
%c = ub.poison : tensor<?xi1>
%a = ub.poison : tensor<4xf32>
%0 = arith.select %c, %a, %a : tensor<?xi1>, tensor<4xf32>
// -----
%a = ub.poison : tensor<8xi32, 1>
%0 = arith.extsi %a : tensor<8xi32, 1> to tensor<8xi64>
