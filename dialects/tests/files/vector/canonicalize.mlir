// RUN: canonicalize
%x, %v = "source"() : () -> (i32, vector<2x2xi32>)
%c1 = arith.constant 1 : index
%table = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
%row = vector.extract %table[%c1] : vector<2xi32> from vector<2x2xi32>
%0 = vector.insert %x, %v[%c1, 0] : i32 into vector<2x2xi32>
%1 = vector.extract %0[1, 0] : i32 from vector<2x2xi32>
%2 = vector.broadcast %x : i32 to vector<2xi32>
%3 = vector.broadcast %2 : vector<2xi32> to vector<2x2xi32>
"use"(%row, %1, %3) : (vector<2xi32>, i32, vector<2x2xi32>) -> ()
// -----
// Only the rows are certain to be in bounds, which shows once the cast is gone.
%m, %pad = "source"() : () -> (memref<4x8xf32>, f32)
%c2 = arith.constant 2 : index
%cast = memref.cast %m : memref<4x8xf32> to memref<?x?xf32>
%0 = vector.transfer_read %cast[%c2, %c2], %pad : memref<?x?xf32>, vector<2x7xf32>
"use"(%0) : (vector<2x7xf32>) -> ()

// -----

func.func @lanes(%v: vector<2xi32>, %w: vector<2xi32>, %x: i32) -> (vector<2xi32>, vector<2x2xi32>, vector<2xi32>, vector<2xi32>, i32) {
  %c = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
  %second = vector.shuffle %v, %w [2, 3] : vector<2xi32>, vector<2xi32>
  %constant = vector.transpose %c, [1, 0] : vector<2x2xi32> to vector<2x2xi32>
  %column = vector.shape_cast %v : vector<2xi32> to vector<2x1xi32>
  %back = vector.shape_cast %column : vector<2x1xi32> to vector<2xi32>
  %splat = vector.from_elements %x, %x : vector<2xi32>
  %parts:2 = vector.to_elements %w : vector<2xi32>
  %swapped = vector.from_elements %parts#1, %parts#0 : vector<2xi32>
  %again:2 = vector.to_elements %swapped : vector<2xi32>
  return %second, %constant, %back, %splat, %again#0 : vector<2xi32>, vector<2x2xi32>, vector<2xi32>, vector<2xi32>, i32
}

// -----

func.func @uniform_masks(%m: memref<8xi32>, %i: index, %v: vector<4xi32>) -> vector<4xi32> {
  %many = arith.constant 9 : index
  %all = vector.create_mask %many : vector<4xi1>
  %none = vector.constant_mask [0] : vector<4xi1>
  %0 = vector.maskedload %m[%i], %all, %v : memref<8xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  %1 = vector.gather %m[%i] [%v], %none, %0 : memref<8xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.maskedstore %m[%i], %none, %v : memref<8xi32>, vector<4xi1>, vector<4xi32>
  vector.maskedstore %m[%i], %all, %v : memref<8xi32>, vector<4xi1>, vector<4xi32>
  return %1 : vector<4xi32>
}
// -----
// Two words take eight bytes, so the read is not in bounds.
func.func @words_from_bytes(%bytes: memref<4xi8>, %padding: i8) -> vector<2xi32> {
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_read %bytes[%c0], %padding : memref<4xi8>, vector<2xi32>
  return %0 : vector<2xi32>
}
