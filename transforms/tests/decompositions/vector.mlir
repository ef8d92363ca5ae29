// Each function runs on seeded inputs, before and after its vector ops are lowered.

#ik = affine_map<(i, j, k) -> (k, i)>
#kj = affine_map<(i, j, k) -> (j, k)>
#ij = affine_map<(i, j, k) -> (j, i)>
#k = affine_map<(k) -> (k)>
#product = {indexing_maps = [#ik, #kj, #ij], iterator_types = ["parallel", "parallel", "reduction"]}
#dot = {indexing_maps = [#k, #k, affine_map<(k) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<maxsi>}

func.func @rearrange(%a: vector<2x3x4xi32>, %b: vector<2x2xi32>, %c: vector<i32>) {
  %0 = vector.transpose %a, [2, 0, 1] : vector<2x3x4xi32> to vector<4x2x3xi32>
  %1 = vector.insert_strided_slice %b, %0 {offsets = [2, 0, 1], strides = [1, 1]} : vector<2x2xi32> into vector<4x2x3xi32>
  %2 = vector.extract_strided_slice %1 {offsets = [1], sizes = [2], strides = [1]} : vector<4x2x3xi32> to vector<2x2x3xi32>
  %3 = vector.shuffle %2, %0 [5, 1, 0] : vector<2x2x3xi32>, vector<4x2x3xi32>
  %even, %odd = vector.deinterleave %a : vector<2x3x4xi32> -> vector<2x3x2xi32>
  %4 = vector.interleave %odd, %even : vector<2x3x2xi32> -> vector<2x3x4xi32>
  %5 = vector.bitcast %b : vector<2x2xi32> to vector<2x8xi8>
  %6 = vector.shuffle %c, %c [1, 0] : vector<i32>, vector<i32>
  %7 = vector.extract %b[1, 0] : vector<1xi32> from vector<2x2xi32>
  vector.print %3 : vector<3x2x3xi32>
  vector.print %4 : vector<2x3x4xi32>
  vector.print %5 : vector<2x8xi8>
  vector.print %6 : vector<2xi32> punctuation <comma>
  vector.print %7 : vector<1xi32>
  vector.print %c : vector<i32>
  return
}

func.func @masks(%n: index) -> (vector<5x3xi1>, vector<i1>) {
  %c2 = arith.constant 2 : index
  %0 = vector.create_mask %n, %c2 : vector<5x3xi1>
  %1 = vector.create_mask %n : vector<i1>
  return %0, %1 : vector<5x3xi1>, vector<i1>
}

func.func @contract(%a: vector<4x2xf16>, %b: vector<3x4xf16>, %c: vector<3x2xf32>, %k: vector<2x3x4xi1>, %d: vector<5xi8>, %e: i32)
    -> (vector<3x2xf32>, i32) {
  %0 = vector.contract #product %a, %b, %c : vector<4x2xf16>, vector<3x4xf16> into vector<3x2xf32>
  %1 = vector.mask %k { vector.contract #product %a, %b, %0 : vector<4x2xf16>, vector<3x4xf16> into vector<3x2xf32> } : vector<2x3x4xi1> -> vector<3x2xf32>
  %2 = vector.contract #dot %d, %d, %e : vector<5xi8>, vector<5xi8> into i32
  return %1, %2 : vector<3x2xf32>, i32
}

func.func @reduce(%a: vector<2x3x4xf32>, %x: vector<3xf32>, %y: vector<4xf32>, %s: f32, %k: vector<3xi1>, %all: vector<2x3x4xi1>)
    -> (vector<3xf32>, f32, f32, vector<2x3x4xf32>, vector<3x4xf32>) {
  %0 = vector.multi_reduction <add>, %a, %x [0, 2] : vector<2x3x4xf32> to vector<3xf32>
  %1 = vector.outerproduct %x, %s, %0 : vector<3xf32>, f32
  %2 = vector.mask %all { vector.multi_reduction <maximumf>, %a, %s [0, 1, 2] : vector<2x3x4xf32> to f32 } : vector<2x3x4xi1> -> f32
  %whole = vector.reduction <add>, %x : vector<3xf32> into f32
  %part = vector.mask %k { vector.reduction <add>, %x : vector<3xf32> into f32 } : vector<3xi1> -> f32
  %3 = arith.subf %whole, %part : f32
  %4 = vector.outerproduct %x, %y : vector<3xf32>, vector<4xf32>
  %5, %last = vector.scan <mul>, %a, %4 {inclusive = false, reduction_dim = 0} : vector<2x3x4xf32>, vector<3x4xf32>
  return %1, %2, %3, %5, %last : vector<3xf32>, f32, f32, vector<2x3x4xf32>, vector<3x4xf32>
}

func.func @memory(%m: memref<4x8xi32>, %k: vector<2x3xi1>, %v: vector<2x3xi32>, %row: vector<4xi32>, %set: vector<4xi1>) -> vector<4xi32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %at = arith.constant dense<[[0, 9, -1], [4, 2, 17]]> : vector<2x3xi32>
  %0 = vector.maskedload %m[%c1, %c2], %k, %v : memref<4x8xi32>, vector<2x3xi1>, vector<2x3xi32> into vector<2x3xi32>
  %1 = vector.gather %m[%c1, %c1] [%at], %k, %0 : memref<4x8xi32>, vector<2x3xi32>, vector<2x3xi1>, vector<2x3xi32> into vector<2x3xi32>
  vector.scatter %m[%c1, %c2] [%at], %k, %1 : memref<4x8xi32>, vector<2x3xi32>, vector<2x3xi1>, vector<2x3xi32>
  vector.maskedstore %m[%c2, %c1], %k, %v : memref<4x8xi32>, vector<2x3xi1>, vector<2x3xi32>
  vector.compressstore %m[%c1, %c1], %set, %row : memref<4x8xi32>, vector<4xi1>, vector<4xi32>
  %2 = vector.expandload %m[%c2, %c1], %set, %row : memref<4x8xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  %column = memref.subview %m[0, 3] [4, 1] [1, 1] : memref<4x8xi32> to memref<4xi32, strided<[8], offset: 3>>
  %c0 = arith.constant 0 : index
  %3 = vector.maskedload %column[%c0], %set, %2 : memref<4xi32, strided<[8], offset: 3>>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  return %3 : vector<4xi32>
}

func.func @masked_tensors(%t: tensor<4xi32>, %k: vector<4xi1>, %v: vector<4xi32>) -> (tensor<4xi32>, tensor<4xi32>, vector<4xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 7 : i32
  %at = arith.constant dense<[3, 1, 1, 0]> : vector<4xindex>
  %0 = vector.mask %k { vector.transfer_write %v, %t[%c0] : vector<4xi32>, tensor<4xi32> } : vector<4xi1> -> tensor<4xi32>
  %1 = vector.scatter %0[%c0] [%at], %k, %v : tensor<4xi32>, vector<4xindex>, vector<4xi1>, vector<4xi32> -> tensor<4xi32>
  %2 = vector.mask %k, %v { vector.transfer_read %t[%c0], %pad : tensor<4xi32>, vector<4xi32> } : vector<4xi1> -> vector<4xi32>
  %3 = vector.gather %t[%c0] [%at], %k, %2 : tensor<4xi32>, vector<4xindex>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %3 : vector<4xi32>
  return %0, %1, %3 : tensor<4xi32>, tensor<4xi32>, vector<4xi32>
}

func.func @memref_of_vectors(%v: vector<3x2xi32>) -> vector<4x2xi32> {
  %c1 = arith.constant 1 : index
  %pad = arith.constant dense<5> : vector<2xi32>
  %m = memref.alloca() : memref<4xvector<2xi32>>
  vector.transfer_write %v, %m[%c1] : vector<3x2xi32>, memref<4xvector<2xi32>>
  %0 = vector.transfer_read %m[%c1], %pad : memref<4xvector<2xi32>>, vector<4x2xi32>
  return %0 : vector<4x2xi32>
}
