// RUN: canonicalize{test-convergence}
// The stored buffer keeps the type of the element, and a vector access keeps the cast that promises it a unit stride.
func.func @casts(%list: memref<1xmemref<?xf32>>, %short: memref<2xf32>, %any: memref<4xf32, strided<[?]>>) -> vector<4xf32> {
  %loose = memref.cast %short : memref<2xf32> to memref<?xf32>
  affine.store %loose, %list[0] : memref<1xmemref<?xf32>>
  %dense = memref.cast %any : memref<4xf32, strided<[?]>> to memref<4xf32, strided<[1]>>
  %v = affine.vector_load %dense[0] : memref<4xf32, strided<[1]>>, vector<4xf32>
  return %v : vector<4xf32>
}
// -----
func.func @guarded_copy(%never: i1, %a: memref<2xf32>, %b: memref<3xf32>) {
  %from = memref.cast %a : memref<2xf32> to memref<?xf32>
  %to = memref.cast %b : memref<3xf32> to memref<?xf32>
  scf.if %never {
    memref.copy %from, %to : memref<?xf32> to memref<?xf32>
  }
  return
}
// -----
func.func @guarded_modulus(%never: i1, %i: index) {
  %c3 = arith.constant 3 : index
  scf.if %never {
    %0 = affine.apply affine_map<()[s0, s1] -> (s0 mod (s1 - 3))>()[%i, %c3]
    %1 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%0]
    vector.print %1 : index
  }
  return
}
// -----
// Only the first map puts the digits together again.
func.func @digits(%n: index) -> (index, index) {
  %d:3 = affine.delinearize_index %n into (2, 3, 4) : index, index, index
  %0 = affine.apply affine_map<()[s0, s1, s2] -> (s0 * 12 + s1 * 4 + s2 + 1)>()[%d#0, %d#1, %d#2]
  %1 = affine.apply affine_map<()[s0, s1] -> (s0 * 5 + s1)>()[%d#1, %d#2]
  return %0, %1 : index, index
}
// -----
// Under a stride of 0 both elements land on one.
func.func @written_twice(%part: tensor<2xi32>, %whole: tensor<4xi32>) -> tensor<2xi32> {
  %0 = tensor.insert_slice %part into %whole[1] [2] [0] : tensor<2xi32> into tensor<4xi32>
  %1 = tensor.extract_slice %0[1] [2] [0] : tensor<4xi32> to tensor<2xi32>
  return %1 : tensor<2xi32>
}
// -----
func.func @libraries_differ() -> (f64, f64) {
  %cube = arith.constant 27.0 : f64
  %zero = arith.constant 0.0 : f64
  %0 = math.cbrt %cube : f64
  %1 = math.exp %zero : f64
  return %0, %1 : f64, f64
}
