// RUN: remove-dead-values

// The second argument only feeds itself and a result that no caller needs.
func.func private @count_down(%n: i32, %idle: i32 {a.b}, %sum: i32 {c.d}) -> (i32, i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %is_done = arith.cmpi sle, %n, %c0 : i32
  cf.cond_br %is_done, ^end(%idle, %sum : i32, i32), ^again
^again:
  %less = arith.subi %n, %c1 : i32
  %twice = arith.addi %idle, %idle : i32
  %more = arith.addi %sum, %n : i32
  %r:2 = call @count_down(%less, %twice, %more) : (i32, i32, i32) -> (i32, i32)
  cf.br ^end(%r#0, %r#1 : i32, i32)
^end(%a: i32, %b: i32):
  return %a, %b : i32, i32
}

func.func @keeps_its_signature(%unused: f32, %x: i32) -> i32 {
  %c3 = arith.constant 3 : i32
  %square = arith.muli %x, %x : i32
  %r:2 = call @count_down(%c3, %square, %x) : (i32, i32, i32) -> (i32, i32)
  return %r#1 : i32
}

// -----

// Two tensors change places, and nothing reads either.
func.func @ring(%t: tensor<4xf32>, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %filled = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %r:3 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %t, %b = %filled, %sum = %x)
      -> (tensor<4xf32>, tensor<4xf32>, f32) {
    %next = tensor.insert %sum into %b[%i] : tensor<4xf32>
    %more = arith.addf %sum, %x : f32
    scf.yield %next, %a, %more : tensor<4xf32>, tensor<4xf32>, f32
  }
  return %r#2 : f32
}
