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
// -----
// Each result may be any operand, so the second operand must stay as it is while the last result is in use.
func.func @several(%x: i32, %i: index) -> (i32, i32) {
  %a = tensor.splat %x : tensor<4xi32>
  %b = tensor.from_elements %x, %x : tensor<2xi32>
  %given:2 = "other.pick"(%a, %b) : (tensor<4xi32>, tensor<2xi32>) -> (tensor<4xi32>, tensor<2xi32>)
  %new = tensor.insert %x into %b[%i] : tensor<2xi32>
  %y = tensor.extract %given#1[%i] : tensor<2xi32>
  %z = tensor.extract %new[%i] : tensor<2xi32>
  return %y, %z : i32, i32
}
// -----
// The first op of the module goes, and the globals stand where it was.
%unused = arith.constant dense<[1, 2]> : tensor<2xi32>
%used = arith.constant dense<[3, 4]> : tensor<2xi32>
"other.use"(%used) : (tensor<2xi32>) -> ()
func.func @constant(%i: index) -> i32 {
  %t = arith.constant dense<[5, 6]> : tensor<2xi32>
  %x = tensor.extract %t[%i] : tensor<2xi32>
  return %x : i32
}
