// Parallel loops whose shared outputs meet each other, other iterations, or tensors that are still needed.
func.func private @show(%t: tensor<8xi32>) {
  affine.for %i = 0 to 8 {
    %element = tensor.extract %t[%i] : tensor<8xi32>
    vector.print %element : i32
  }
  return
}

func.func private @count_from(%first: i32) -> tensor<8xi32> {
  %t = tensor.generate {
  ^element(%i: index):
    %offset = arith.index_cast %i : index to i32
    %element = arith.addi %first, %offset : i32
    tensor.yield %element : i32
  } : tensor<8xi32>
  return %t : tensor<8xi32>
}

// One of the two results is unused, and the other must not get its elements.
func.func private @one_init_twice(%t: tensor<8xi32>, %x: i32) -> tensor<8xi32> {
  %r:2 = scf.forall (%i) = (0) to (8) step (4) shared_outs(%a = %t, %b = %t) -> (tensor<8xi32>, tensor<8xi32>) {
    %tile = tensor.splat %x : tensor<4xi32>
    %other = arith.addi %tile, %tile : tensor<4xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %a[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
      tensor.parallel_insert_slice %other into %b[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
    }
  }
  return %r#0 : tensor<8xi32>
}

func.func private @output_without_insertion(%t: tensor<8xi32>, %x: i32) -> tensor<8xi32> {
  %r:2 = scf.forall (%i) = (0) to (8) step (4) shared_outs(%a = %t, %b = %t) -> (tensor<8xi32>, tensor<8xi32>) {
    %tile = tensor.splat %x : tensor<4xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %a[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
    }
  }
  return %r#1 : tensor<8xi32>
}

// Every iteration works in the first half of an output that starts with no contents.
func.func private @scratch_in_another_tile() -> tensor<8xi32> {
  %empty = tensor.empty() : tensor<8xi32>
  %r = scf.forall (%i) = (0) to (8) step (4) shared_outs(%out = %empty) -> tensor<8xi32> {
    %x = arith.index_cast %i : index to i32
    %first = tensor.extract_slice %out[0] [4] [1] : tensor<8xi32> to tensor<4xi32>
    %filled = linalg.fill ins(%x : i32) outs(%first : tensor<4xi32>) -> tensor<4xi32>
    %tile = arith.addi %filled, %filled : tensor<4xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %out[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

func.func private @in_a_branch(%t: tensor<8xi32>, %x: i32, %c: i1) -> (tensor<8xi32>, tensor<8xi32>) {
  %r = scf.if %c -> tensor<8xi32> {
    %new = scf.forall (%i) in (1) shared_outs(%out = %t) -> tensor<8xi32> {
      %tile = tensor.splat %x : tensor<4xi32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %tile into %out[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
      }
    }
    scf.yield %new : tensor<8xi32>
  } else {
    scf.yield %t : tensor<8xi32>
  }
  return %r, %t : tensor<8xi32>, tensor<8xi32>
}

func.func @main() {
  %x = arith.constant 70 : i32
  %true = arith.constant true
  %t = call @count_from(%x) : (i32) -> tensor<8xi32>
  %a = call @one_init_twice(%t, %x) : (tensor<8xi32>, i32) -> tensor<8xi32>
  %b = call @output_without_insertion(%t, %x) : (tensor<8xi32>, i32) -> tensor<8xi32>
  %c = call @scratch_in_another_tile() : () -> tensor<8xi32>
  %d:2 = call @in_a_branch(%t, %x, %true) : (tensor<8xi32>, i32, i1) -> (tensor<8xi32>, tensor<8xi32>)
  call @show(%a) : (tensor<8xi32>) -> ()
  call @show(%b) : (tensor<8xi32>) -> ()
  call @show(%c) : (tensor<8xi32>) -> ()
  call @show(%d#0) : (tensor<8xi32>) -> ()
  call @show(%d#1) : (tensor<8xi32>) -> ()
  return
}
