// RUN: sroa

func.func @constant_indices(%x: f32, %y: f32, %i: i1) -> (f32, f32) {
  %c1 = arith.constant 1 : index
  %split = memref.alloca() : memref<100x2xf32>
  affine.store %x, %split[7, 1] : memref<100x2xf32>
  memref.store %y, %split[%c1, %c1] : memref<100x2xf32>
  %a = affine.load %split[%c1 + 6, %c1] : memref<100x2xf32>

  %whole = memref.alloca() : memref<2xf32>
  %index = arith.index_castui %i : i1 to index
  memref.store %x, %whole[%index] : memref<2xf32>
  %b = memref.load %whole[%index] : memref<2xf32>
  return %a, %b : f32, f32
}
