%m, %i = "source"() : () -> (memref<8xf32, strided<[2]>>, index)
%0 = vector.load %m[%i] : memref<8xf32, strided<[2]>>, vector<4xf32>
// -----
%v = ub.poison : vector<3xf32>
%0 = vector.broadcast %v : vector<3xf32> to vector<3x4xf32>
// -----
%v = ub.poison : vector<3xf32>
%0 = vector.extract %v[3] : f32 from vector<3xf32>
// -----
%v = ub.poison : vector<3xf32>
%0 = vector.reduction <xor>, %v : vector<3xf32> into f32
// -----
%m, %i, %x = "source"() : () -> (memref<8xf32>, index, f32)
%0 = vector.transfer_read %m[%i], %x : memref<8xf32>, vector<2x2xf32>
// -----
%m, %i, %v = "source"() : () -> (memref<8xf32>, index, vector<2xf32>)
vector.transfer_write %v, %m[%i] {permutation_map = affine_map<(d0) -> (0)>} : vector<2xf32>, memref<8xf32>
