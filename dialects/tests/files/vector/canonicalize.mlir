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
