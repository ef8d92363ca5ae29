// RUN: lower-vector-multi-reduction

func.func @columns(%v: vector<2x3xf32>, %start: vector<3xf32>, %mask: vector<2x3xi1>) -> (vector<3xf32>, vector<3x2xf32>) {
  %sums = vector.multi_reduction <add>, %v, %start [0] : vector<2x3xf32> to vector<3xf32>
  %masked = vector.mask %mask {
    vector.multi_reduction <mul>, %v, %sums [0] : vector<2x3xf32> to vector<3xf32>
  } : vector<2x3xi1> -> vector<3xf32>
  %other = vector.transpose %v, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
  return %masked, %other : vector<3xf32>, vector<3x2xf32>
}
