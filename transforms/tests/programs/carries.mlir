// Loops and recursion that swap, duplicate and drop the tensors that they carry, for no trip and for several.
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

func.func private @rotate(%a: tensor<8xi32>, %b: tensor<8xi32>, %n: index) -> (tensor<8xi32>, tensor<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%p = %a, %q = %b, %s = %a) -> (tensor<8xi32>, tensor<8xi32>, tensor<8xi32>) {
    %x = tensor.extract %s[%c0] : tensor<8xi32>
    %new = tensor.insert %x into %q[%i] : tensor<8xi32>
    %sum = linalg.add ins(%p, %s : tensor<8xi32>, tensor<8xi32>) outs(%p : tensor<8xi32>) -> tensor<8xi32>
    scf.yield %new, %s, %sum : tensor<8xi32>, tensor<8xi32>, tensor<8xi32>
  }
  return %r#0, %r#1 : tensor<8xi32>, tensor<8xi32>
}

// The second trip sees one buffer under two names.
func.func private @duplicate(%a: tensor<8xi32>, %b: tensor<8xi32>, %n: index) -> (tensor<8xi32>, tensor<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^head(%c0, %a, %b : index, tensor<8xi32>, tensor<8xi32>)
^head(%i: index, %p: tensor<8xi32>, %q: tensor<8xi32>):
  %goes_on = arith.cmpi ult, %i, %n : index
  cf.cond_br %goes_on, ^body, ^done
^body:
  %doubled = linalg.add ins(%p, %p : tensor<8xi32>, tensor<8xi32>) outs(%p : tensor<8xi32>) -> tensor<8xi32>
  %x = tensor.extract %q[%i] : tensor<8xi32>
  %new = tensor.insert %x into %doubled[%c0] : tensor<8xi32>
  %next = arith.addi %i, %c1 : index
  cf.br ^head(%next, %new, %new : index, tensor<8xi32>, tensor<8xi32>)
^done:
  return %p, %q : tensor<8xi32>, tensor<8xi32>
}

func.func private @recurse(%a: tensor<8xi32>, %b: tensor<8xi32>, %n: index) -> (tensor<8xi32>, tensor<8xi32>) {
  %c1 = arith.constant 1 : index
  %is_done = arith.cmpi ult, %n, %c1 : index
  %r:2 = scf.if %is_done -> (tensor<8xi32>, tensor<8xi32>) {
    %digits = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : tensor<8xi32>
    scf.yield %digits, %a : tensor<8xi32>, tensor<8xi32>
  } else {
    %less = arith.subi %n, %c1 : index
    %p, %q = func.call @recurse(%b, %a, %less) : (tensor<8xi32>, tensor<8xi32>, index) -> (tensor<8xi32>, tensor<8xi32>)
    %x = tensor.extract %b[%less] : tensor<8xi32>
    %new = tensor.insert %x into %p[%n] : tensor<8xi32>
    scf.yield %q, %new : tensor<8xi32>, tensor<8xi32>
  }
  return %r#0, %r#1 : tensor<8xi32>, tensor<8xi32>
}

func.func @main() {
  affine.for %n = 0 to 4 {
    %ten = arith.constant 10 : i32
    %twenty = arith.constant 20 : i32
    %a = func.call @count_from(%ten) : (i32) -> tensor<8xi32>
    %b = func.call @count_from(%twenty) : (i32) -> tensor<8xi32>
    %c:2 = func.call @rotate(%a, %b, %n) : (tensor<8xi32>, tensor<8xi32>, index) -> (tensor<8xi32>, tensor<8xi32>)
    %d:2 = func.call @duplicate(%c#0, %c#1, %n) : (tensor<8xi32>, tensor<8xi32>, index) -> (tensor<8xi32>, tensor<8xi32>)
    %e:2 = func.call @recurse(%d#0, %d#1, %n) : (tensor<8xi32>, tensor<8xi32>, index) -> (tensor<8xi32>, tensor<8xi32>)
    func.call @show(%d#1) : (tensor<8xi32>) -> ()
    func.call @show(%e#0) : (tensor<8xi32>) -> ()
    func.call @show(%e#1) : (tensor<8xi32>) -> ()
  }
  return
}
