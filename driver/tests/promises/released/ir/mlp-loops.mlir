#set = affine_set<(d0) : (-d0 + 2 >= 0)>
#set1 = affine_set<(d0) : (d0 - 2 >= 0)>
module {
  memref.global "private" constant @__constant_4x3xf32 : memref<4x3xf32> = dense<[[5.000000e-01, -1.000000e+00, 2.500000e-01], [1.000000e+00, 5.000000e-01, -5.000000e-01], [-2.500000e-01, 7.500000e-01, 1.000000e+00], [5.000000e-01, 2.500000e-01, -1.000000e+00]]> {alignment = 64 : i64}
  memref.global "private" constant @__constant_3xf32 : memref<3xf32> = dense<[5.000000e-01, -2.500000e-01, 1.000000e+00]> {alignment = 64 : i64}
  memref.global "private" constant @__constant_3x2xf32 : memref<3x2xf32> = dense<[[1.000000e+00, -5.000000e-01], [2.500000e-01, 2.000000e+00], [-1.000000e+00, 5.000000e-01]]> {alignment = 64 : i64}
  memref.global "private" constant @__constant_2xf32 : memref<2xf32> = dense<[1.250000e-01, -1.000000e+00]> {alignment = 64 : i64}
  memref.global "private" constant @__constant_2x4xf32 : memref<2x4xf32> = dense<[[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00], [-1.000000e+00, 5.000000e-01, 2.000000e+00, -2.000000e+00]]> {alignment = 64 : i64}
  func.func @mlp(%arg0: memref<2x4xf32, strided<[?, ?], offset: ?>>) -> memref<2x2xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %0 = memref.get_global @__constant_4x3xf32 : memref<4x3xf32>
    %1 = memref.get_global @__constant_3xf32 : memref<3xf32>
    %2 = memref.get_global @__constant_3x2xf32 : memref<3x2xf32>
    %3 = memref.get_global @__constant_2xf32 : memref<2xf32>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<2x2xf32>
    %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<3xf32>
    affine.for %arg1 = 0 to 2 {
      affine.for %arg2 = 0 to 4 {
        affine.if #set(%arg2) {
          affine.store %cst, %alloc_0[%arg2] : memref<3xf32>
          affine.for %arg3 = 0 to 4 {
            %8 = affine.load %arg0[%arg1, %arg3] : memref<2x4xf32, strided<[?, ?], offset: ?>>
            %9 = affine.load %0[%arg3, %arg2] : memref<4x3xf32>
            %10 = affine.load %alloc_0[%arg2] : memref<3xf32>
            %11 = arith.mulf %8, %9 : f32
            %12 = arith.addf %10, %11 : f32
            affine.store %12, %alloc_0[%arg2] : memref<3xf32>
          }
          %4 = affine.load %alloc_0[%arg2] : memref<3xf32>
          %5 = affine.load %1[%arg2] : memref<3xf32>
          %6 = arith.addf %4, %5 : f32
          %7 = arith.maximumf %6, %cst : f32
          affine.store %7, %alloc_0[%arg2] : memref<3xf32>
        }
        affine.if #set1(%arg2) {
          %4 = affine.load %3[%arg2 - 2] : memref<2xf32>
          affine.store %4, %alloc[%arg1, %arg2 - 2] : memref<2x2xf32>
          affine.for %arg3 = 0 to 3 {
            %5 = affine.load %alloc_0[%arg3] : memref<3xf32>
            %6 = affine.load %2[%arg3, %arg2 - 2] : memref<3x2xf32>
            %7 = affine.load %alloc[%arg1, %arg2 - 2] : memref<2x2xf32>
            %8 = arith.mulf %5, %6 : f32
            %9 = arith.addf %7, %8 : f32
            affine.store %9, %alloc[%arg1, %arg2 - 2] : memref<2x2xf32>
          }
        }
      }
    }
    memref.dealloc %alloc_0 : memref<3xf32>
    return %alloc : memref<2x2xf32>
  }
  func.func @main() {
    %0 = memref.get_global @__constant_2x4xf32 : memref<2x4xf32>
    %cast = memref.cast %0 : memref<2x4xf32> to memref<2x4xf32, strided<[?, ?], offset: ?>>
    %1 = call @mlp(%cast) : (memref<2x4xf32, strided<[?, ?], offset: ?>>) -> memref<2x2xf32>
    affine.for %arg0 = 0 to 2 {
      affine.for %arg1 = 0 to 2 {
        %2 = memref.load %1[%arg0, %arg1] : memref<2x2xf32>
        vector.print %2 : f32
      }
    }
    memref.dealloc %1 : memref<2x2xf32>
    return
  }
}

