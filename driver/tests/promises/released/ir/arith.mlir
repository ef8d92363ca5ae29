module {
  %c-7_i32 = arith.constant -7 : i32
  %c3 = arith.constant 3 : index
  %true = arith.constant true
  %c170141183460469231731687303715884105727_i128 = arith.constant 170141183460469231731687303715884105727 : i128
  %cst = arith.constant {tag} 5.000000e-01 : f32
  %cst_0 = arith.constant dense<[1, 2]> : vector<2xi32>
  %0 = ub.poison : tensor<?xf16>
  %1 = arith.addi %c-7_i32, %c-7_i32 overflow<nsw, nuw> : i32
  %2 = arith.shrui %cst_0, %cst_0 exact : vector<2xi32>
  %3 = arith.floordivsi %c3, %c3 {tag} : index
  %4 = arith.mulf %cst, %cst fastmath<nnan,ninf> : f32
  %5 = arith.negf %0 fastmath<fast> : tensor<?xf16>
  %sum, %overflow = arith.addui_extended %cst_0, %cst_0 : vector<2xi32>, vector<2xi1>
  %low, %high = arith.mulsi_extended %c-7_i32, %c-7_i32 : i32
  %6 = arith.cmpi ule, %cst_0, %cst_0 : vector<2xi32>
  %7 = arith.cmpf une, %cst, %cst : f32
  %8 = arith.select %6, %cst_0, %2 : vector<2xi1>, vector<2xi32>
  %9 = arith.select %true, %0, %5 : tensor<?xf16>
  %10 = arith.trunci %c-7_i32 overflow<nsw> : i32 to i8
  %11 = arith.truncf %cst toward_zero fastmath<contract> : f32 to bf16
  %12 = arith.extf %0 : tensor<?xf16> to tensor<?xf64>
  %13 = arith.index_castui %cst_0 : vector<2xi32> to vector<2xindex>
  %14 = arith.scaling_truncf %cst, %cst upward : f32, f32 to f4E2M1FN
  %15 = arith.bitcast %cst : f32 to i32
}
