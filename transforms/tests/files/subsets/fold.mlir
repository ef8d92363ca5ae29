// RUN: fold-tensor-subset-ops

// The second read may be padded where the slice ends, so it stays.
func.func @read(%t: tensor<4x6x8xf32>, %pad: f32) -> (vector<2xf32>, vector<4xf32>) {
  %c1 = arith.constant 1 : index
  %part = tensor.extract_slice %t[1, 2, 3] [3, 1, 4] [1, 1, 1] : tensor<4x6x8xf32> to tensor<3x4xf32>
  %column = vector.transfer_read %part[%c1, %c1], %pad {in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>}
    : tensor<3x4xf32>, vector<2xf32>
  %padded = vector.transfer_read %part[%c1, %c1], %pad : tensor<3x4xf32>, vector<4xf32>
  return %column, %padded : vector<2xf32>, vector<4xf32>
}

// -----

// The second write leaves a part of its tensor as it was, so it stays.
func.func @write(%v: vector<4xf32>, %part: tensor<4xf32>, %longer: tensor<5xf32>, %t: tensor<6x6xf32>) -> tensor<6x6xf32> {
  %c0 = arith.constant 0 : index
  %all = vector.transfer_write %v, %part[%c0] {in_bounds = [true]} : vector<4xf32>, tensor<4xf32>
  %u = tensor.insert_slice %all into %t[1, 2] [4, 1] [1, 1] : tensor<4xf32> into tensor<6x6xf32>
  %some = vector.transfer_write %v, %longer[%c0] {in_bounds = [true]} : vector<4xf32>, tensor<5xf32>
  %w = tensor.insert_slice %some into %u[0, 0] [1, 5] [1, 1] : tensor<5xf32> into tensor<6x6xf32>
  return %w : tensor<6x6xf32>
}

// -----

func.func @insert(%row: tensor<4xf32>, %part: tensor<1x4xf32>, %t: tensor<6x8xf32>) -> tensor<6x8xf32> {
  %all = tensor.insert_slice %row into %part[0, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<1x4xf32>
  %u = tensor.insert_slice %all into %t[2, 0] [1, 4] [1, 2] : tensor<1x4xf32> into tensor<6x8xf32>
  return %u : tensor<6x8xf32>
}
