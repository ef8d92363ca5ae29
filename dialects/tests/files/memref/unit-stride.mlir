// The map of strided<[1]> is the identity, so ops take it as they take no layout.
func.func @f(%one: memref<1xi8, strided<[1]>>, %many: memref<?xi8, strided<[1]>>, %sizes: memref<1xindex>, %n: index) {
  %0 = memref.collapse_shape %one [] : memref<1xi8, strided<[1]>> into memref<i8>
  %1 = memref.expand_shape %many [[0, 1]] output_shape [2, %n] : memref<?xi8, strided<[1]>> into memref<2x?xi8>
  %2 = memref.reshape %many(%sizes) : (memref<?xi8, strided<[1]>>, memref<1xindex>) -> memref<?xi8, strided<[1]>>
  %3 = memref.view %many[%n][] : memref<?xi8, strided<[1]>> to memref<2xi32, strided<[1]>>
  %4 = memref.realloc %many : memref<?xi8, strided<[1]>> to memref<8xi8, strided<[1]>>
  return
}
// -----
func.func @f(%m: memref<2xi8, strided<[1]>>) {
  %0 = memref.expand_shape %m [[0, 1]] output_shape [1, 2] : memref<2xi8, strided<[1]>> into memref<1x2xi8, strided<[2, 1]>>
  return
}
