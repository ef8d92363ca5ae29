// RUN: lower-vector-ops,canonicalize,cse

func.func @past_the_end(%m: memref<?x8xf32>, %i: index, %pad: f32) -> vector<2x4xf32> {
  %0 = vector.transfer_read %m[%i, %i], %pad : memref<?x8xf32>, vector<2x4xf32>
  return %0 : vector<2x4xf32>
}

// -----

func.func @type_cast(%m: memref<2x2xi32>) {
  %whole = vector.type_cast %m : memref<2x2xi32> to memref<vector<2x2xi32>>
  %0 = memref.load %whole[] : memref<vector<2x2xi32>>
  %1 = vector.transpose %0, [1, 0] : vector<2x2xi32> to vector<2x2xi32>
  memref.store %1, %whole[] : memref<vector<2x2xi32>>
  return
}

// -----

func.func @scalable(%v: vector<[4]xi32>) -> vector<[8]xi32> {
  %0 = vector.interleave %v, %v : vector<[4]xi32> -> vector<[8]xi32>
  return %0 : vector<[8]xi32>
}

// -----

func.func private @huge(%v: vector<100000x100000xi32>) -> vector<100000x100000xi32> {
  %0 = vector.transpose %v, [1, 0] : vector<100000x100000xi32> to vector<100000x100000xi32>
  return %0 : vector<100000x100000xi32>
}

// -----

func.func private @bytes_as_words(%m: memref<8xi8>, %i: index, %pad: i8) -> vector<2xi32> {
  %0 = vector.transfer_read %m[%i], %pad : memref<8xi8>, vector<2xi32>
  return %0 : vector<2xi32>
}
