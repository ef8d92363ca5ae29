%m, %t, %i, %x, %mask = "source"() : () -> (memref<?x8xf32>, tensor<4x8xf32>, index, f32, vector<3x2xi1>)
%0 = vector.load %m[%i, %i] {nontemporal = true} : memref<?x8xf32>, vector<4xf32>
vector.store %0, %m[%i, %i] {alignment = 16} : memref<?x8xf32>, vector<4xf32>
%1 = vector.broadcast %0 : vector<4xf32> to vector<2x4xf32>
%2 = vector.extract %1[%i, 3] : f32 from vector<2x4xf32>
%3 = vector.insert %0, %1[1] : vector<4xf32> into vector<2x4xf32>
%4 = vector.reduction <maximumf>, %0, %2 fastmath<nnan> : vector<4xf32> into f32
%5 = vector.transfer_read %t[%i, %i], %x {in_bounds = [false]} : tensor<4x8xf32>, vector<4xf32>
%6 = vector.transfer_read %m[%i, %i], %x, %mask {permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : memref<?x8xf32>, vector<2x3xf32>
%7 = vector.transfer_write %3, %t[%i, %i] {in_bounds = [true, false]} : vector<2x4xf32>, tensor<4x8xf32>
vector.transfer_write %5, %m[%i, %i] : vector<4xf32>, memref<?x8xf32>
vector.print %4 : f32
vector.print %0 : vector<4xf32> punctuation <comma>
vector.print str "done\n"
vector.print
