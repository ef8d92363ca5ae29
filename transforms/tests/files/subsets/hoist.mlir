// RUN: loop-invariant-subset-hoisting

// A vector and a slice that share no element leave both loops.
func.func @two_parts(%t: tensor<8xf32>, %x: f32) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%outer = %t) -> tensor<8xf32> {
    %s = scf.for %j = %c0 to %c2 step %c1 iter_args(%u = %outer) -> tensor<8xf32> {
      %v = vector.transfer_read %u[%c1], %x {in_bounds = [true]} : tensor<8xf32>, vector<3xf32>
      %twice = arith.addf %v, %v : vector<3xf32>
      %w = vector.transfer_write %twice, %u[%c1] {in_bounds = [true]} : vector<3xf32>, tensor<8xf32>
      %part = tensor.extract_slice %w[4] [2] [1] : tensor<8xf32> to tensor<2xf32>
      %square = arith.mulf %part, %part : tensor<2xf32>
      %next = tensor.insert_slice %square into %w[4] [2] [1] : tensor<2xf32> into tensor<8xf32>
      scf.yield %next : tensor<8xf32>
    }
    scf.yield %s : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// -----

// Another read overlaps the part.
func.func @overlap(%t: tensor<8xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%u = %t) -> tensor<8xf32> {
    %part = tensor.extract_slice %u[0] [2] [1] : tensor<8xf32> to tensor<2xf32>
    %shifted = tensor.extract_slice %u[1] [2] [1] : tensor<8xf32> to tensor<2xf32>
    %sum = arith.addf %part, %shifted : tensor<2xf32>
    %next = tensor.insert_slice %sum into %u[0] [2] [1] : tensor<2xf32> into tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// -----

// If the loop does not run, the part may be out of bounds.
func.func @may_not_run(%t: tensor<?xf32>, %count: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %count step %c1 iter_args(%u = %t) -> tensor<?xf32> {
    %part = tensor.extract_slice %u[0] [2] [1] : tensor<?xf32> to tensor<2xf32>
    %sum = arith.addf %part, %part : tensor<2xf32>
    %next = tensor.insert_slice %sum into %u[0] [2] [1] : tensor<2xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
