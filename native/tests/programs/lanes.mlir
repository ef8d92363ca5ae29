// Lanes move within and between registers, and through masks.

memref.global @floats : memref<12xf32> = dense<[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0]>
memref.global @three : memref<index> = dense<3>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  %cell = memref.get_global @three : memref<index>
  %three = memref.load %cell[] : memref<index>
  %floats = memref.get_global @floats : memref<12xf32>
  %v = vector.load %floats[%c0] : memref<12xf32>, vector<10xf32>
  %w = vector.load %floats[%three] : memref<12xf32>, vector<8xf32>

  %mixed = vector.shuffle %v, %w [4, 5, 6, 7, 3, 10, 1, 12, 0, 4, 9, 17, 8] : vector<10xf32>, vector<8xf32>
  vector.print %mixed : vector<13xf32>
  %lane = vector.extract %w[%three] : f32 from vector<8xf32>
  %put = vector.insert %lane, %v[%three] : f32 into vector<10xf32>
  %twice = vector.insert %lane, %put[9] : f32 into vector<10xf32>
  vector.print %twice : vector<10xf32>
  %doubles = arith.extf %w : vector<8xf32> to vector<8xf64>
  %swapped = vector.shuffle %doubles, %doubles [1, 0, 2, 7, 5] : vector<8xf64>, vector<8xf64>
  vector.print %swapped : vector<5xf64>

  %bytes = vector.bitcast %w : vector<8xf32> to vector<32xi8>
  vector.print %bytes : vector<32xi8>
  %words = vector.bitcast %w : vector<8xf32> to vector<4xi64>
  vector.print %words : vector<4xi64>

  // The lanes that are masked off lie beyond the buffer.
  %mask = vector.create_mask %three : vector<8xi1>
  %tail = vector.maskedload %floats[%c9], %mask, %w : memref<12xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  vector.print %tail : vector<8xf32>
  %indices = arith.constant dense<[11, 2, 5, 9000, 9000, 9000, 9000, 9000]> : vector<8xi32>
  %picked = vector.gather %floats[%c0] [%indices], %mask, %w
      : memref<12xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  vector.print %picked : vector<8xf32>
  vector.maskedstore %floats[%c9], %mask, %w : memref<12xf32>, vector<8xi1>, vector<8xf32>
  vector.scatter %floats[%c0] [%indices], %mask, %tail : memref<12xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32>
  %all = vector.load %floats[%c0] : memref<12xf32>, vector<12xf32>
  vector.print %all : vector<12xf32>
  %sum = vector.reduction <add>, %all : vector<12xf32> into f32
  vector.print %sum : f32
  return
}
