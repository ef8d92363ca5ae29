// RUN: one-shot-bufferize{allow-unknown-ops unknown-type-conversion=identity-layout-map}
// What an unknown op gives is never written, and functions stay on tensors.
func.func @around(%t: tensor<4xi32>, %x: i32, %i: index) -> tensor<4xi32> {
  %given = "other.make"(%t) : (tensor<4xi32>) -> tensor<4xi32>
  %new = tensor.insert %x into %given[%i] : tensor<4xi32>
  "other.use"(%new) : (tensor<4xi32>) -> ()
  return %new : tensor<4xi32>
}
// -----
// The unknown op may give a view of the shared output, which the insertion would overlap.
func.func @within_parallel_loop(%t: tensor<8xi32>) -> tensor<8xi32> {
  %r = scf.forall (%i) = (0) to (8) step (4) shared_outs(%out = %t) -> tensor<8xi32> {
    %tile = "other.view"(%out, %i) : (tensor<8xi32>, index) -> tensor<4xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %out[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
