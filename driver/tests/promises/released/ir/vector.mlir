#map = affine_map<(d0, d1) -> (d1, d0)>
module {
  %0:5 = "source"() : () -> (memref<?x8xf32>, tensor<4x8xf32>, index, f32, vector<3x2xi1>)
  %1 = vector.load %0#0[%0#2, %0#2] {nontemporal = true} : memref<?x8xf32>, vector<4xf32>
  vector.store %1, %0#0[%0#2, %0#2] {alignment = 16 : i64} : memref<?x8xf32>, vector<4xf32>
  %2 = vector.broadcast %1 : vector<4xf32> to vector<2x4xf32>
  %3 = vector.extract %2[%0#2, 3] : f32 from vector<2x4xf32>
  %4 = vector.insert %1, %2 [1] : vector<4xf32> into vector<2x4xf32>
  %5 = vector.reduction <maximumf>, %1, %3 fastmath<nnan> : vector<4xf32> into f32
  %6 = vector.transfer_read %0#1[%0#2, %0#2], %0#3 : tensor<4x8xf32>, vector<4xf32>
  %7 = vector.transfer_read %0#0[%0#2, %0#2], %0#3, %0#4 {permutation_map = #map} : memref<?x8xf32>, vector<2x3xf32>
  %8 = vector.transfer_write %4, %0#1[%0#2, %0#2] {in_bounds = [true, false]} : vector<2x4xf32>, tensor<4x8xf32>
  vector.transfer_write %6, %0#0[%0#2, %0#2] : vector<4xf32>, memref<?x8xf32>
  vector.print %5 : f32
  vector.print %1 : vector<4xf32> punctuation <comma>
  vector.print str "done\0A"
  vector.print
}
