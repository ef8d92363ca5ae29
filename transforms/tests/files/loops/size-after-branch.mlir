// RUN: resolve-carried-sizes
// The size comes from the result of the branch, as the loop cannot see %changed.
func.func @after_a_branch(%t: tensor<?xi32>, %x: i32, %which: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %chosen = scf.if %which -> tensor<?xi32> {
    %changed = tensor.insert %x into %t[%c0] : tensor<?xi32>
    scf.yield %changed : tensor<?xi32>
  } else {
    scf.yield %t : tensor<?xi32>
  }
  %last = scf.for %i = %c0 to %c1 step %c1 iter_args(%carried = %chosen) -> tensor<?xi32> {
    %size = tensor.dim %carried, %c0 : tensor<?xi32>
    vector.print %size : index
    scf.yield %carried : tensor<?xi32>
  }
  return
}
