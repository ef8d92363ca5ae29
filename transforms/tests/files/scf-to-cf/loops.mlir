// RUN: convert-scf-to-cf
func.func @carried(%n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %power = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %x) -> f32 {
    %next = arith.mulf %so_far, %x : f32
    scf.yield %next : f32
  } {test.unroll = 4}
  return %power : f32
}
// -----
// The last step may pass 255, so the loop tests the distance to the bound.
func.func @unsigned_bytes(%from: i8, %to: i8, %step: i8) {
  scf.for unsigned %i = %from to %to step %step : i8 {
    vector.print %i : i8
  }
  return
}
// -----
func.func @while_loop(%start: i32, %limit: i32) -> i64 {
  %last = scf.while (%x = %start) : (i32) -> i64 {
    %goes_on = arith.cmpi slt, %x, %limit : i32
    %wide = arith.extsi %x : i32 to i64
    scf.condition(%goes_on) %wide : i64
  } do {
  ^bb0(%y: i64):
    %twice = arith.addi %y, %y : i64
    %next = arith.trunci %twice : i64 to i32
    scf.yield %next : i32
  } attributes {test.hot}
  return %last : i64
}
// -----
func.func @do_while(%start: i32, %limit: i32) -> i32 {
  %last = scf.while (%x = %start) : (i32) -> i32 {
    %next = arith.addi %x, %x : i32
    %goes_on = arith.cmpi slt, %next, %limit : i32
    scf.condition(%goes_on) %next : i32
  } do {
  ^bb0(%y: i32):
    scf.yield %y : i32
  }
  return %last : i32
}
// -----
func.func @two_reductions(%from: index, %to: index, %step: index) -> (index, index) {
  %0:2 = scf.parallel (%i, %j) = (%from, %from) to (%to, %to) step (%step, %step) init (%from, %step) -> (index, index) {
    scf.reduce(%i, %j : index, index) {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %a, %b : index
      scf.reduce.return %sum : index
    }, {
    ^bb0(%a: index, %b: index):
      %less = arith.cmpi slt, %a, %b : index
      %greater = scf.if %less -> index {
        scf.yield %b : index
      } else {
        scf.yield %a : index
      }
      scf.reduce.return %greater : index
    }
  }
  return %0#0, %0#1 : index, index
}
// -----
func.func @forall(%n: index) {
  scf.forall (%i) in (%n) {
    vector.print %i : index
  }
  return
}
