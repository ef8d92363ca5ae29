// RUN: in-place
func.func @accesses(%unused: tensor<8xi32>, %read: tensor<8xi32>, %written: tensor<8xi32>, %both: tensor<8xi32>, %i: index) -> (tensor<8xi32>, tensor<8xi32>, tensor<4xi32>) {
  %x = tensor.extract %read[%i] : tensor<8xi32>
  %filled = linalg.fill ins(%x : i32) outs(%written : tensor<8xi32>) -> tensor<8xi32>
  %updated = tensor.insert %x into %both[%i] : tensor<8xi32>
  %half = tensor.extract_slice %read[0] [4] [1] : tensor<8xi32> to tensor<4xi32>
  return %filled, %updated, %half : tensor<8xi32>, tensor<8xi32>, tensor<4xi32>
}
// -----
// The caller must not write one result while it needs the other.
func.func private @twice(%x: i32) -> (tensor<8xi32>, tensor<8xi32>) {
  %t = tensor.splat %x : tensor<8xi32>
  return %t, %t : tensor<8xi32>, tensor<8xi32>
}
func.func @caller(%x: i32, %i: index) -> (tensor<8xi32>, tensor<8xi32>) {
  %a, %b = call @twice(%x) : (i32) -> (tensor<8xi32>, tensor<8xi32>)
  %new = tensor.insert %x into %a[%i] : tensor<8xi32>
  return %new, %b : tensor<8xi32>, tensor<8xi32>
}
// -----
func.func private @table() -> tensor<4xi32> {
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  return %t : tensor<4xi32>
}
func.func @caller(%x: i32, %i: index) -> tensor<4xi32> {
  %t = call @table() : () -> tensor<4xi32>
  %new = tensor.insert %x into %t[%i] : tensor<4xi32>
  return %new : tensor<4xi32>
}
// -----
func.func @several_returns(%a: tensor<8xi32>, %b: tensor<8xi32>, %c: i1) -> (tensor<8xi32>, tensor<8xi32>) {
  cf.cond_br %c, ^same, ^other
^same:
  return %a, %a : tensor<8xi32>, tensor<8xi32>
^other:
  return %a, %b : tensor<8xi32>, tensor<8xi32>
}
// -----
// The write reaches the second argument only through the swap in the recursive call.
func.func @recursive(%a: tensor<8xi32>, %b: tensor<8xi32>, %x: i32, %i: index, %c: i1) -> tensor<8xi32> {
  cf.cond_br %c, ^done, ^again
^done:
  %new = tensor.insert %x into %a[%i] : tensor<8xi32>
  return %new : tensor<8xi32>
^again:
  %r = call @recursive(%b, %a, %x, %i, %c) : (tensor<8xi32>, tensor<8xi32>, i32, index, i1) -> tensor<8xi32>
  return %r : tensor<8xi32>
}
// -----
func.func private @declared(tensor<8xi32>, tensor<8xi32> {bufferization.access = "read"}) -> (tensor<8xi32>, tensor<8xi32>)
func.func @not_writable(%t: tensor<8xi32> {bufferization.writable = false}) {
  %r:2 = call @declared(%t, %t) : (tensor<8xi32>, tensor<8xi32>) -> (tensor<8xi32>, tensor<8xi32>)
  return
}
