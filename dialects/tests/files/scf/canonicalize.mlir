// RUN: canonicalize
func.func @no_or_one_iteration(%x: index) -> (index, index) {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %never = scf.for %i = %c3 to %c2 step %c2 iter_args(%y = %x) -> index {
    scf.yield %i : index
  }
  %once = scf.for %i = %c2 to %c3 step %c2 iter_args(%y = %x) -> index {
    %next = arith.muli %y, %i : index
    scf.yield %next : index
  }
  return %never, %once : index, index
}

func.func @carried_values(%n: index, %x: f32) -> (f32, f32, f32) {
  %0:4 = scf.for %i = %n to %n step %n iter_args(%a = %x, %b = %x, %c = %x, %d = %x) -> (f32, f32, f32, f32) {
    scf.yield %a, %b, %c, %d : f32, f32, f32, f32
  }
  %c0 = arith.constant 0 : index
  %1:3 = scf.for %i = %c0 to %n step %n iter_args(%same = %x, %sum = %x, %twin = %x) -> (f32, f32, f32) {
    %next = arith.addf %twin, %same : f32
    scf.yield %same, %next, %next : f32, f32, f32
  }
  return %0#0, %1#0, %1#2 : f32, f32, f32
}

func.func @outer_values_are_selected(%which: i1, %a: f32, %b: f32) -> f32 {
  %0 = scf.if %which -> f32 {
    scf.yield %a : f32
  } else {
    scf.yield %b : f32
  }
  return %0 : f32
}

func.func @neighbours_and_nests_merge(%outer: i1, %inner: i1, %x: f32) {
  scf.if %outer {
    vector.print %x : f32
  }
  scf.if %outer {
    vector.print %outer : i1
  }
  scf.if %inner {
    scf.if %outer {
      vector.print %x : f32
    }
  }
  return
}

func.func @invariant_while_argument(%start: i32, %limit: i32) -> i32 {
  %0:2 = scf.while (%x = %start, %bound = %limit) : (i32, i32) -> (i32, i32) {
    %goes_on = arith.cmpi slt, %x, %bound : i32
    scf.condition(%goes_on) %x, %bound : i32, i32
  } do {
  ^bb0(%y: i32, %same: i32):
    %next = arith.addi %y, %y : i32
    scf.yield %next, %same : i32, i32
  }
  return %0#0 : i32
}

func.func @known_case_and_plain_region(%a: f32, %b: f32) -> f32 {
  %c7 = arith.constant 7 : index
  %0 = scf.index_switch %c7 -> f32
  case 7 {
    %1 = scf.execute_region -> f32 {
      scf.yield %a : f32
    }
    scf.yield %1 : f32
  }
  default {
    scf.yield %b : f32
  }
  return %0 : f32
}

func.func @unit_dimensions(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%c1, %n) step (%c1, %c1) {
    "test.use"(%i, %j) : (index, index) -> ()
  }
  scf.forall (%i, %j) in (%n, %c1) {
    "test.use"(%i, %j) : (index, index) -> ()
  }
  return
}
// -----
// Both carried tensors lose their casts.
func.func @two_cast_tensors(%a: tensor<4xf32>, %b: tensor<2xf32>, %n: index) -> (tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = tensor.cast %a : tensor<4xf32> to tensor<?xf32>
  %1 = tensor.cast %b : tensor<2xf32> to tensor<?xf32>
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %0, %y = %1) -> (tensor<?xf32>, tensor<?xf32>) {
    %next:2 = "step"(%x, %y) : (tensor<?xf32>, tensor<?xf32>) -> (tensor<4xf32>, tensor<2xf32>)
    %2 = tensor.cast %next#0 : tensor<4xf32> to tensor<?xf32>
    %3 = tensor.cast %next#1 : tensor<2xf32> to tensor<?xf32>
    scf.yield %2, %3 : tensor<?xf32>, tensor<?xf32>
  }
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xf32>
}
