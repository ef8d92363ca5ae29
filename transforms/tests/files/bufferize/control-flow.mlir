// RUN: remarks one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map buffer-alignment=0}
// The carried buffer's type fits both the init and the yield, and the loop keeps its attribute.
func.func @joined_layouts(%t: tensor<8xi32>, %init: tensor<4xi32>, %n: index, %i: index) -> i32 {
  %r = scf.for %k = %i to %n step %i iter_args(%carried = %init) -> tensor<4xi32> {
    %slice = tensor.extract_slice %t[%k] [4] [1] : tensor<8xi32> to tensor<4xi32>
    scf.yield %slice : tensor<4xi32>
  } {kept}
  %x = tensor.extract %r[%i] : tensor<4xi32>
  return %x : i32
}
// -----
func.func @swap_in_while(%a: tensor<4xi32>, %b: tensor<4xi32>, %x: i32, %i: index) -> tensor<4xi32> {
  %r:2 = scf.while (%p = %a, %q = %b) : (tensor<4xi32>, tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
    %first = tensor.extract %p[%i] : tensor<4xi32>
    %goes_on = arith.cmpi ne, %first, %x : i32
    scf.condition(%goes_on) %p, %q : tensor<4xi32>, tensor<4xi32>
  } do {
  ^body(%p: tensor<4xi32>, %q: tensor<4xi32>):
    %new = tensor.insert %x into %p[%i] : tensor<4xi32>
    scf.yield %q, %new : tensor<4xi32>, tensor<4xi32>
  }
  return %r#1 : tensor<4xi32>
}
// -----
// The argument is read after the loop, so it is copied once, before.
func.func @branch_loop(%t: tensor<4xi32>, %x: i32, %i: index, %c: i1) -> (tensor<4xi32>, tensor<4xi32>) {
  cf.br ^loop(%t : tensor<4xi32>)
^loop(%carried: tensor<4xi32>):
  %new = tensor.insert %x into %carried[%i] : tensor<4xi32>
  cf.cond_br %c, ^loop(%new : tensor<4xi32>), ^done
^done:
  return %new, %t : tensor<4xi32>, tensor<4xi32>
}
// -----
func.func @tiles(%t: tensor<8xi32>, %x: i32) -> tensor<8xi32> {
  %r = scf.forall (%i) = (0) to (8) step (4) shared_outs(%out = %t) -> tensor<8xi32> {
    %tile = tensor.extract_slice %out[%i] [4] [1] : tensor<8xi32> to tensor<4xi32>
    %filled = linalg.fill ins(%x : i32) outs(%tile : tensor<4xi32>) -> tensor<4xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %filled into %out[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
// -----
// The callee needs the identity layout, so the slice goes there and back.
func.func private @update(%t: tensor<4xi32>, %x: i32, %i: index) -> tensor<4xi32> {
  %new = tensor.insert %x into %t[%i] : tensor<4xi32>
  return %new : tensor<4xi32>
}
func.func @caller(%t: tensor<8xi32>, %x: i32, %i: index) -> tensor<8xi32> {
  %odd = tensor.extract_slice %t[1] [4] [2] : tensor<8xi32> to tensor<4xi32>
  %new = call @update(%odd, %x, %i) : (tensor<4xi32>, i32, index) -> tensor<4xi32>
  %r = tensor.insert_slice %new into %t[1] [4] [2] : tensor<4xi32> into tensor<8xi32>
  return %r : tensor<8xi32>
}
