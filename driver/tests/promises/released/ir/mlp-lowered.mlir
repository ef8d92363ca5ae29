module {
  memref.global "private" constant @__constant_4x3xf32 : memref<4x3xf32> = dense<[[5.000000e-01, -1.000000e+00, 2.500000e-01], [1.000000e+00, 5.000000e-01, -5.000000e-01], [-2.500000e-01, 7.500000e-01, 1.000000e+00], [5.000000e-01, 2.500000e-01, -1.000000e+00]]> {alignment = 64 : i64}
  memref.global "private" constant @__constant_3xf32 : memref<3xf32> = dense<[5.000000e-01, -2.500000e-01, 1.000000e+00]> {alignment = 64 : i64}
  memref.global "private" constant @__constant_3x2xf32 : memref<3x2xf32> = dense<[[1.000000e+00, -5.000000e-01], [2.500000e-01, 2.000000e+00], [-1.000000e+00, 5.000000e-01]]> {alignment = 64 : i64}
  memref.global "private" constant @__constant_2xf32 : memref<2xf32> = dense<[1.250000e-01, -1.000000e+00]> {alignment = 64 : i64}
  memref.global "private" constant @__constant_2x4xf32 : memref<2x4xf32> = dense<[[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00], [-1.000000e+00, 5.000000e-01, 2.000000e+00, -2.000000e+00]]> {alignment = 64 : i64}
  func.func @mlp(%arg0: memref<2x4xf32>) -> memref<2x2xf32> {
    %cst = arith.constant dense<0.000000e+00> : vector<3xf32>
    %c4 = arith.constant 4 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %cst_0 = arith.constant 0.000000e+00 : f32
    %0 = memref.get_global @__constant_4x3xf32 : memref<4x3xf32>
    %1 = memref.get_global @__constant_3xf32 : memref<3xf32>
    %2 = memref.get_global @__constant_3x2xf32 : memref<3x2xf32>
    %3 = memref.get_global @__constant_2xf32 : memref<2xf32>
    cf.br ^bb1(%c0, %cst, %cst : index, vector<3xf32>, vector<3xf32>)
  ^bb1(%4: index, %5: vector<3xf32>, %6: vector<3xf32>):  // 2 preds: ^bb0, ^bb2
    %7 = arith.cmpi slt, %4, %c4 : index
    cf.cond_br %7, ^bb2, ^bb3
  ^bb2:  // pred: ^bb1
    %8 = memref.load %arg0[%c0, %4] : memref<2x4xf32>
    %9 = vector.load %0[%4, %c0] : memref<4x3xf32>, vector<3xf32>
    %10 = vector.broadcast %8 : f32 to vector<3xf32>
    %11 = arith.mulf %10, %9 : vector<3xf32>
    %12 = arith.addf %5, %11 : vector<3xf32>
    %13 = memref.load %arg0[%c1, %4] : memref<2x4xf32>
    %14 = vector.broadcast %13 : f32 to vector<3xf32>
    %15 = arith.mulf %14, %9 : vector<3xf32>
    %16 = arith.addf %6, %15 : vector<3xf32>
    %17 = arith.addi %4, %c1 : index
    cf.br ^bb1(%17, %12, %16 : index, vector<3xf32>, vector<3xf32>)
  ^bb3:  // pred: ^bb1
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<2x3xf32>
    vector.store %5, %alloc[%c0, %c0] : memref<2x3xf32>, vector<3xf32>
    vector.store %6, %alloc[%c1, %c0] : memref<2x3xf32>, vector<3xf32>
    cf.br ^bb4(%c0 : index)
  ^bb4(%18: index):  // 2 preds: ^bb3, ^bb8
    %19 = arith.cmpi slt, %18, %c2 : index
    cf.cond_br %19, ^bb5, ^bb9
  ^bb5:  // pred: ^bb4
    cf.br ^bb6(%c0 : index)
  ^bb6(%20: index):  // 2 preds: ^bb5, ^bb7
    %21 = arith.cmpi slt, %20, %c3 : index
    cf.cond_br %21, ^bb7, ^bb8
  ^bb7:  // pred: ^bb6
    %22 = memref.load %alloc[%18, %20] : memref<2x3xf32>
    %23 = memref.load %1[%20] : memref<3xf32>
    %24 = arith.addf %22, %23 : f32
    %25 = arith.maximumf %24, %cst_0 : f32
    memref.store %25, %alloc[%18, %20] : memref<2x3xf32>
    %26 = arith.addi %20, %c1 : index
    cf.br ^bb6(%26 : index)
  ^bb8:  // pred: ^bb6
    %27 = arith.addi %18, %c1 : index
    cf.br ^bb4(%27 : index)
  ^bb9:  // pred: ^bb4
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<2x2xf32>
    cf.br ^bb10(%c0 : index)
  ^bb10(%28: index):  // 2 preds: ^bb9, ^bb14
    %29 = arith.cmpi slt, %28, %c2 : index
    cf.cond_br %29, ^bb11, ^bb15
  ^bb11:  // pred: ^bb10
    cf.br ^bb12(%c0 : index)
  ^bb12(%30: index):  // 2 preds: ^bb11, ^bb13
    %31 = arith.cmpi slt, %30, %c2 : index
    cf.cond_br %31, ^bb13, ^bb14
  ^bb13:  // pred: ^bb12
    %32 = memref.load %3[%30] : memref<2xf32>
    memref.store %32, %alloc_1[%28, %30] : memref<2x2xf32>
    %33 = arith.addi %30, %c1 : index
    cf.br ^bb12(%33 : index)
  ^bb14:  // pred: ^bb12
    %34 = arith.addi %28, %c1 : index
    cf.br ^bb10(%34 : index)
  ^bb15:  // pred: ^bb10
    %35 = vector.load %alloc_1[%c0, %c0] : memref<2x2xf32>, vector<2xf32>
    %36 = vector.load %alloc_1[%c1, %c0] : memref<2x2xf32>, vector<2xf32>
    cf.br ^bb16(%c0, %35, %36 : index, vector<2xf32>, vector<2xf32>)
  ^bb16(%37: index, %38: vector<2xf32>, %39: vector<2xf32>):  // 2 preds: ^bb15, ^bb17
    %40 = arith.cmpi slt, %37, %c3 : index
    cf.cond_br %40, ^bb17, ^bb18
  ^bb17:  // pred: ^bb16
    %41 = memref.load %alloc[%c0, %37] : memref<2x3xf32>
    %42 = vector.load %2[%37, %c0] : memref<3x2xf32>, vector<2xf32>
    %43 = vector.broadcast %41 : f32 to vector<2xf32>
    %44 = arith.mulf %43, %42 : vector<2xf32>
    %45 = arith.addf %38, %44 : vector<2xf32>
    %46 = memref.load %alloc[%c1, %37] : memref<2x3xf32>
    %47 = vector.broadcast %46 : f32 to vector<2xf32>
    %48 = arith.mulf %47, %42 : vector<2xf32>
    %49 = arith.addf %39, %48 : vector<2xf32>
    %50 = arith.addi %37, %c1 : index
    cf.br ^bb16(%50, %45, %49 : index, vector<2xf32>, vector<2xf32>)
  ^bb18:  // pred: ^bb16
    memref.dealloc %alloc : memref<2x3xf32>
    vector.store %38, %alloc_1[%c0, %c0] : memref<2x2xf32>, vector<2xf32>
    vector.store %39, %alloc_1[%c1, %c0] : memref<2x2xf32>, vector<2xf32>
    return %alloc_1 : memref<2x2xf32>
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c0 = arith.constant 0 : index
    %0 = memref.get_global @__constant_2x4xf32 : memref<2x4xf32>
    %1 = call @mlp(%0) : (memref<2x4xf32>) -> memref<2x2xf32>
    cf.br ^bb1(%c0 : index)
  ^bb1(%2: index):  // 2 preds: ^bb0, ^bb5
    %3 = arith.cmpi slt, %2, %c2 : index
    cf.cond_br %3, ^bb2, ^bb6
  ^bb2:  // pred: ^bb1
    cf.br ^bb3(%c0 : index)
  ^bb3(%4: index):  // 2 preds: ^bb2, ^bb4
    %5 = arith.cmpi slt, %4, %c2 : index
    cf.cond_br %5, ^bb4, ^bb5
  ^bb4:  // pred: ^bb3
    %6 = memref.load %1[%2, %4] : memref<2x2xf32>
    vector.print %6 : f32
    %7 = arith.addi %4, %c1 : index
    cf.br ^bb3(%7 : index)
  ^bb5:  // pred: ^bb3
    %8 = arith.addi %2, %c1 : index
    cf.br ^bb1(%8 : index)
  ^bb6:  // pred: ^bb1
    memref.dealloc %1 : memref<2x2xf32>
    return
  }
}

