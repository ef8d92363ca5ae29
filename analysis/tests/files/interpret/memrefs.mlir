// RUN: interpret
memref.global "private" constant @table : memref<2x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8]]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1 : i32
  %table = memref.get_global @table : memref<2x4xi32>
  %buffer = memref.alloc() : memref<2x4xi32>
  memref.copy %table, %buffer : memref<2x4xi32> to memref<2x4xi32>
  %column = memref.subview %buffer[0, 2] [2, 1] [1, 1] : memref<2x4xi32> to memref<2xi32, strided<[4], offset: 2>>
  %old = memref.atomic_rmw addi %pad, %column[%c1] : (i32, memref<2xi32, strided<[4], offset: 2>>) -> i32
  %flat = memref.collapse_shape %buffer [[0, 1]] : memref<2x4xi32> into memref<8xi32>
  %all = vector.load %flat[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %all : vector<8xi32>
  %turned = vector.transfer_read %buffer[%c0, %c1], %pad {permutation_map = affine_map<(i, j) -> (j, i)>}
    : memref<2x4xi32>, vector<4x2xi32>
  vector.print %turned : vector<4x2xi32>
  %mask = arith.constant dense<[true, false]> : vector<2xi1>
  %pair = vector.extract %turned[2] : vector<2xi32> from vector<4x2xi32>
  vector.transfer_write %pair, %flat[%c0], %mask : vector<2xi32>, memref<8xi32>
  %first = vector.load %flat[%c0] : memref<8xi32>, vector<2xi32>
  %product = vector.reduction <mul>, %first, %old : vector<2xi32> into i32
  vector.print %product : i32
  %base, %offset, %size, %stride = memref.extract_strided_metadata %column
    : memref<2xi32, strided<[4], offset: 2>> -> memref<i32>, index, index, index
  vector.print %offset : index
  memref.dealloc %base : memref<i32>
  return
}
// -----
// A view lays wider elements over bytes, least significant first.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c7 = arith.constant 7 : index
  %one = arith.constant 1.0 : f32
  %bytes = memref.alloc() : memref<8xi8>
  %floats = memref.view %bytes[%c4][] : memref<8xi8> to memref<1xf32>
  memref.store %one, %floats[%c0] : memref<1xf32>
  %longer = memref.realloc %bytes : memref<8xi8> to memref<16xi8>
  %top = memref.load %longer[%c7] : memref<16xi8>
  vector.print %top : i8
  memref.dealloc %longer : memref<16xi8>
  return
}
// -----
// What is retained is not freed, and what is returned does not leak.
func.func @main() -> (memref<i8>, i1) {
  %true = arith.constant true
  %a = memref.alloc() : memref<i8>
  %b = bufferization.clone %a : memref<i8> to memref<i8>
  %owned = bufferization.dealloc (%a, %a, %b : memref<i8>, memref<i8>, memref<i8>) if (%true, %true, %true)
    retain (%b : memref<i8>)
  return %b, %owned : memref<i8>, i1
}
