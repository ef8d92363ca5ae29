// RUN: in-place
// The old contents are read after the write.
func.func @later_read(%t: tensor<8xi32>, %x: i32, %i: index, %j: index) -> (tensor<8xi32>, i32) {
  %new = tensor.insert %x into %t[%i] : tensor<8xi32>
  %old = tensor.extract %t[%j] : tensor<8xi32>
  return %new, %old : tensor<8xi32>, i32
}
// -----
// The read is of another element.
func.func @other_element(%t: tensor<8xi32>, %x: i32, %i: index) -> (tensor<8xi32>, i32) {
  %j = affine.apply affine_map<(i) -> (i + 1)>(%i)
  %new = tensor.insert %x into %t[%i] : tensor<8xi32>
  %old = tensor.extract %t[%j] : tensor<8xi32>
  return %new, %old : tensor<8xi32>, i32
}
// -----
// Two halves are taken, updated and put back in any order.
func.func @disjoint_slices(%t: tensor<8xi32>, %x: i32) -> tensor<8xi32> {
  %even = tensor.extract_slice %t[0] [4] [2] : tensor<8xi32> to tensor<4xi32>
  %odd = tensor.extract_slice %t[1] [4] [2] : tensor<8xi32> to tensor<4xi32>
  %sum = linalg.add ins(%even, %even : tensor<4xi32>, tensor<4xi32>) outs(%even : tensor<4xi32>) -> tensor<4xi32>
  %product = linalg.mul ins(%odd, %odd : tensor<4xi32>, tensor<4xi32>) outs(%odd : tensor<4xi32>) -> tensor<4xi32>
  %half = tensor.insert_slice %product into %t[1] [4] [2] : tensor<4xi32> into tensor<8xi32>
  %whole = tensor.insert_slice %sum into %half[0] [4] [2] : tensor<4xi32> into tensor<8xi32>
  return %whole : tensor<8xi32>
}
// -----
// The read lies in the branch that does not write.
func.func @other_branch(%t: tensor<8xi32>, %x: i32, %i: index, %c: i1) -> tensor<8xi32> {
  %r = scf.if %c -> tensor<8xi32> {
    %new = tensor.insert %x into %t[%i] : tensor<8xi32>
    scf.yield %new : tensor<8xi32>
  } else {
    scf.yield %t : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}
// -----
// The same, in blocks.
func.func @other_block(%t: tensor<8xi32>, %x: i32, %i: index, %c: i1) -> tensor<8xi32> {
  cf.cond_br %c, ^write, ^keep
^write:
  %new = tensor.insert %x into %t[%i] : tensor<8xi32>
  cf.br ^done(%new : tensor<8xi32>)
^keep:
  cf.br ^done(%t : tensor<8xi32>)
^done(%r: tensor<8xi32>):
  return %r : tensor<8xi32>
}
// -----
// The next iteration reads what this one would overwrite.
func.func @next_iteration(%t: tensor<8xi32>, %x: i32, %n: index) {
  affine.for %i = 0 to %n {
    %new = tensor.insert %x into %t[%i] : tensor<8xi32>
    %first = tensor.extract %new[%n] : tensor<8xi32>
    vector.print %first : i32
  }
  return
}
// -----
func.func @constant(%x: i32, %i: index) -> (tensor<8xi32>, tensor<8xi32>) {
  %zeros = arith.constant dense<0> : tensor<8xi32>
  %digits = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7]> : tensor<8xi32>
  %a = tensor.insert %x into %zeros[%i] : tensor<8xi32>
  %b = tensor.insert %x into %digits[%i] : tensor<8xi32>
  return %a, %b : tensor<8xi32>, tensor<8xi32>
}
// -----
func.func @two_outputs(%t: tensor<8xi32>, %x: i32, %y: i32) -> (tensor<8xi32>, tensor<8xi32>) {
  %a, %b = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%t, %t : tensor<8xi32>, tensor<8xi32>) {
  ^body(%old_a: i32, %old_b: i32):
    linalg.yield %x, %y : i32, i32
  } -> (tensor<8xi32>, tensor<8xi32>)
  return %a, %b : tensor<8xi32>, tensor<8xi32>
}
// -----
// Each iteration needs scratch space of its own.
func.func @race(%x: i32) {
  %scratch = tensor.empty() : tensor<8xi32>
  scf.forall (%i) in (8) {
    %filled = linalg.fill ins(%x : i32) outs(%scratch : tensor<8xi32>) -> tensor<8xi32>
    %element = tensor.extract %filled[%i] : tensor<8xi32>
    vector.print %element : i32
  }
  return
}
// -----
// The two buffers change places, but are never the same one.
func.func @double_buffering(%a: tensor<8xi32>, %b: tensor<8xi32>, %n: index) -> tensor<8xi32> {
  %r:2 = affine.for %i = 0 to %n iter_args(%old = %a, %spare = %b) -> (tensor<8xi32>, tensor<8xi32>) {
    %new = linalg.add ins(%old, %old : tensor<8xi32>, tensor<8xi32>) outs(%spare : tensor<8xi32>) -> tensor<8xi32>
    affine.yield %new, %old : tensor<8xi32>, tensor<8xi32>
  }
  return %r#0 : tensor<8xi32>
}
// -----
// The fill gives way to the insertion, as its new buffer needs no copy.
func.func @cheaper_side(%t: tensor<8xi32>, %x: i32, %i: index) -> (tensor<8xi32>, tensor<8xi32>) {
  %new = tensor.insert %x into %t[%i] : tensor<8xi32>
  %filled = linalg.fill ins(%x : i32) outs(%t : tensor<8xi32>) -> tensor<8xi32>
  return %new, %filled : tensor<8xi32>, tensor<8xi32>
}
// -----
// In a loop it does not give way to the init, which is copied just once.
func.func @fill_in_loop(%t: tensor<8xi32>, %x: i32, %n: index) -> (tensor<8xi32>, tensor<8xi32>) {
  %r = affine.for %i = 0 to %n iter_args(%carried = %t) -> tensor<8xi32> {
    %filled = linalg.fill ins(%x : i32) outs(%carried : tensor<8xi32>) -> tensor<8xi32>
    affine.yield %filled : tensor<8xi32>
  }
  return %r, %t : tensor<8xi32>, tensor<8xi32>
}
// -----
func.func @required_write(%t: tensor<8xi32>, %source: tensor<8xi32>) -> (tensor<8xi32>, tensor<8xi32>) {
  %r = bufferization.materialize_in_destination %source in %t : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
  return %r, %t : tensor<8xi32>, tensor<8xi32>
}
