func.func @f() {
  %0 = memref.alloc() : memref<?xf32>
  return
}
// -----
func.func @f() {
  %0 = memref.alloc() : memref<4xf32, strided<[?], offset: ?>>
  return
}
// -----
func.func @f() {
  %0 = memref.alloc() {alignment = 12} : memref<4xf32>
  return
}
// -----
%0 = memref.alloca() : memref<4xf32>
// -----
func.func @f(%m: memref<4xf32>, %i: index) {
  %0 = memref.realloc %m(%i) : memref<4xf32> to memref<8xf32>
  return
}
// -----
func.func @f(%m: memref<4xf32>) {
  %0 = memref.realloc %m : memref<4xf32> to memref<8xf32, 2>
  return
}
// -----
func.func @f(%m: memref<4xf32, strided<[2]>>) {
  %0 = memref.realloc %m : memref<4xf32, strided<[2]>> to memref<8xf32>
  return
}
// -----
func.func @f(%i: index) {
  %0 = memref.alloca_scope -> (f32) {
    memref.alloca_scope.return %i : index
  }
  return
}
// -----
func.func @f(%m: memref<4x6xf32>, %i: index) {
  %0 = memref.load %m[%i] : memref<4x6xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>, %i: index) {
  memref.prefetch %m[%i, %i], read, locality<4>, data : memref<4x6xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>, %i: index) {
  memref.prefetch %m[%i, %i], peek, locality<1>, data : memref<4x6xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>, %n: memref<4x5xf32>) {
  memref.copy %m, %n : memref<4x6xf32> to memref<4x5xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>, %i: index, %x: f32) {
  %0 = memref.atomic_rmw ori %x, %m[%i, %i] : (f32, memref<4x6xf32>) -> f32
  return
}
// -----
func.func @f(%m: memref<4x6xf32>, %i: index) {
  %0 = memref.generic_atomic_rmw %m[%i, %i] : memref<4x6xf32> {
  ^bb0(%x: f32):
    memref.store %x, %m[%i, %i] : memref<4x6xf32>
    memref.atomic_yield %x : f32
  }
  return
}
// -----
func.func @f(%m: memref<4x6xf32>, %i: index) {
  "memref.dma_start"(%m, %i, %m) : (memref<4x6xf32>, index, memref<4x6xf32>) -> ()
  return
}
// -----
func.func @f(%m: memref<4x6xf32>, %i: index) {
  memref.dma_start %m[%i, %i], %m[%i, %i], %i, %m[%i, %i], %i : memref<4x6xf32>, memref<4x6xf32>, memref<4x6xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.cast %m : memref<4x6xf32> to memref<4x?xf32, strided<[8, 1]>>
  return
}
// -----
func.func @f(%m: memref<1x6xf32>) {
  %0 = memref.cast %m : memref<1x6xf32> to memref<1x6xf32, strided<[8, 1]>>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.memory_space_cast %m : memref<4x6xf32> to memref<?x6xf32, 1>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.assume_alignment %m, 24 : memref<4x6xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.subview %m[0] [2] [1] : memref<4x6xf32> to memref<2xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.subview %m[4, 0] [1, 6] [1, 1] : memref<4x6xf32> to memref<6xf32, strided<[1], offset: 24>>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.subview %m[4, 0] [0, 6] [1, 1] : memref<4x6xf32> to memref<0x6xf32, strided<[6, 1], offset: 24>>
  return
}
// -----
func.func @f(%m: memref<0xf32>) {
  %0 = memref.subview %m[0] [0] [1] : memref<0xf32> to memref<0xf32, strided<[1]>>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.subview %m[0, 1] [4, 3] [1, 3] : memref<4x6xf32> to memref<4x3xf32, strided<[6, 3], offset: 1>>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.subview %m[0, 1] [4, 3] [1, -1] : memref<4x6xf32> to memref<4x3xf32, strided<[6, -1], offset: 1>>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.subview %m[-1, 0] [1, 6] [1, 1] : memref<4x6xf32> to memref<6xf32, strided<[1], offset: -6>>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.subview %m[0, 0] [2, 3] [1, 1] : memref<4x6xf32> to memref<3xf32, strided<[1]>>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.subview %m[1, 0] [2, 3] [1, 1] : memref<4x6xf32> to memref<2x3xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.collapse_shape %m [[1, 0]] : memref<4x6xf32> into memref<24xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.collapse_shape %m [[0]] : memref<4x6xf32> into memref<4xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.collapse_shape %m [] : memref<4x6xf32> into memref<f32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32, strided<[8, 1]>>) {
  %0 = memref.collapse_shape %m [[0, 1]] : memref<4x6xf32, strided<[8, 1]>> into memref<24xf32, strided<[1]>>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.expand_shape %m [[0], [1, 2]] output_shape [4, 2, 4] : memref<4x6xf32> into memref<4x2x4xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.expand_shape %m [[0], [1, 2]] output_shape [4, 3, 2] : memref<4x6xf32> into memref<4x2x3xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>, %s: memref<3xindex>) {
  %0 = memref.reshape %m(%s) : (memref<4x6xf32>, memref<3xindex>) -> memref<?x?xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.reinterpret_cast %m to offset: [2], sizes: [8], strides: [1] : memref<4x6xf32> to memref<8xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<4x6xf32> to memref<6x4xf32>
  return
}
// -----
func.func @f(%m: memref<64xi8>, %i: index) {
  %0 = memref.view %m[%i][] : memref<64xi8> to memref<?xf32>
  return
}
// -----
func.func @f(%m: memref<4x6xf32>) {
  %0:4 = memref.extract_strided_metadata %m : memref<4x6xf32> -> memref<f32>, index, index, index
  return
}
// -----
memref.global @g : memref<?xf32>
// -----
"memref.global"() <{sym_name = "g", type = memref<2xf32>, initial_value = dense<1> : tensor<2xi32>}> : () -> ()
// -----
func.func @f() {
  %0 = memref.get_global @f : memref<2xf32>
  return
}
