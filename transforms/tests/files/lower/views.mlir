// RUN: memref-expand,expand-strided-metadata,cse
func.func @chain(%m: memref<4x6xf32>, %odd: i1) -> (f32, index) {
  %c1 = arith.constant 1 : index
  %row = arith.index_castui %odd : i1 to index
  %0 = memref.subview %m[%row, 2] [2, 4] [2, 1] : memref<4x6xf32> to memref<2x4xf32, strided<[12, 1], offset: ?>>
  %1 = memref.expand_shape %0 [[0], [1, 2]] output_shape [2, 2, 2]
      : memref<2x4xf32, strided<[12, 1], offset: ?>> into memref<2x2x2xf32, strided<[12, 2, 1], offset: ?>>
  %2 = memref.load %1[%c1, %c1, %c1] : memref<2x2x2xf32, strided<[12, 2, 1], offset: ?>>
  %base, %offset, %sizes:3, %strides:3 = memref.extract_strided_metadata %1
      : memref<2x2x2xf32, strided<[12, 2, 1], offset: ?>> -> memref<f32>, index, index, index, index, index, index, index
  %3 = arith.addi %offset, %strides#0 : index
  return %2, %3 : f32, index
}
// -----
// The stride of a dimension of size one means nothing.
func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %m = memref.alloc(%c3) : memref<?x4xindex>
  memref.store %c3, %m[%c1, %c1] : memref<?x4xindex>
  %column = memref.subview %m[0, 1] [%c3, %c1] [1, 1] : memref<?x4xindex> to memref<?x?xindex, strided<[4, 1], offset: 1>>
  %flat = memref.collapse_shape %column [[0, 1]]
      : memref<?x?xindex, strided<[4, 1], offset: 1>> into memref<?xindex, strided<[?], offset: 1>>
  %0 = memref.load %flat[%c1] : memref<?xindex, strided<[?], offset: 1>>
  vector.print %0 : index
  memref.dealloc %m : memref<?x4xindex>
  return
}
// -----
func.func @reshape(%m: memref<6xf32>) -> f32 {
  %c1 = arith.constant 1 : index
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %shape = memref.alloca() : memref<2xi32>
  affine.store %two, %shape[0] : memref<2xi32>
  affine.store %three, %shape[1] : memref<2xi32>
  %0 = memref.reshape %m(%shape) : (memref<6xf32>, memref<2xi32>) -> memref<2x?xf32>
  %1 = memref.load %0[%c1, %c1] : memref<2x?xf32>
  return %1 : f32
}
