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

// -----

func.func @masked(%m: memref<4x8xf32>, %t: tensor<8xf32>, %i: index, %v: vector<4xf32>, %at: vector<4xi32>) -> tensor<8xf32> {
  %k = vector.create_mask %i : vector<4xi1>
  %c = vector.constant_mask [2] : vector<4xi1>
  %0 = vector.maskedload %m[%i, %i], %k, %v : memref<4x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i, %i], %c, %0 {alignment = 4} : memref<4x8xf32>, vector<4xi1>, vector<4xf32>
  %1 = vector.gather %m[%i, %i] [%at], %k, %v : memref<4x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%i, %i] [%at], %k, %1 : memref<4x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %2 = vector.expandload %m[%i, %i], %k, %v : memref<4x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.compressstore %m[%i, %i], %k, %2 : memref<4x8xf32>, vector<4xi1>, vector<4xf32>
  %3 = vector.scatter %t[%i] [%at], %k, %1 : tensor<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<8xf32>
  return %3 : tensor<8xf32>
}

// -----

func.func @lanes(%v: vector<4xf32>, %w: vector<2x4xf32>, %s: vector<[4]xf32>) {
  %0 = vector.fma %v, %v, %v : vector<4xf32>
  %1 = vector.shuffle %v, %0 [7, -1, 0] : vector<4xf32>, vector<4xf32>
  %2:3 = vector.to_elements %1 : vector<3xf32>
  %3 = vector.from_elements %2#2, %2#0 : vector<2xf32>
  %4 = vector.bitcast %3 : vector<2xf32> to vector<4xi16>
  %5 = vector.shape_cast %4 : vector<4xi16> to vector<2x2xi16>
  %6 = vector.step : vector<4xindex>
  %7 = vector.interleave %v, %0 : vector<4xf32> -> vector<8xf32>
  %8, %9 = vector.deinterleave %w : vector<2x4xf32> -> vector<2x2xf32>
  %10 = vector.transpose %w, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %11 = vector.extract_strided_slice %w {offsets = [1], sizes = [1], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
  %12 = vector.insert_strided_slice %3, %w {offsets = [1, 2], strides = [1]} : vector<2xf32> into vector<2x4xf32>
  %13 = vector.scalable.extract %s[2] : vector<2xf32> from vector<[4]xf32>
  %14 = vector.scalable.insert %13, %s[0] : vector<2xf32> into vector<[4]xf32>
  %15 = vector.vscale
  return
}
