// RUN: sccp
// The first carried value stays 1, and the second does not stay 0.
func.func @carried() -> (i32, i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c5 = arith.constant 5 : i32
  %r:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%x = %c1, %sum = %c0) -> (i32, i32) : i32 {
    %square = arith.muli %x, %x : i32
    %next = arith.addi %sum, %square : i32
    scf.yield %square, %next : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}
// -----
// The block that would change the value runs only once the value has changed.
func.func @never_taken(%n: i8) -> i8 {
  %c1 = arith.constant 1 : i8
  cf.br ^head(%c1, %n : i8, i8)
^head(%x: i8, %left: i8):
  %is_other = arith.cmpi ne, %x, %c1 : i8
  cf.cond_br %is_other, ^change, ^tail(%x : i8)
^change:
  cf.br ^tail(%n : i8)
^tail(%y: i8):
  %fewer = arith.subi %left, %c1 : i8
  %more = arith.cmpi sgt, %fewer, %c1 : i8
  cf.cond_br %more, ^head(%y, %fewer : i8, i8), ^done
^done:
  return %y : i8
}
// -----
func.func private @pick(%case: index, %x: i32) -> i32 {
  %c7 = arith.constant 7 : i32
  %r = scf.index_switch %case -> i32
  case 2 {
    scf.yield %c7 : i32
  }
  default {
    scf.yield %x : i32
  }
  return %r : i32
}
// Unseen callers may pass anything.
func.func @public(%x: i32) -> i32 {
  %c2 = arith.constant 2 : index
  %0 = call @pick(%c2, %x) : (index, i32) -> i32
  %1 = arith.addi %0, %x : i32
  return %1 : i32
}
func.func @main() -> i32 {
  %c3 = arith.constant 3 : i32
  %0 = call @public(%c3) : (i32) -> i32
  return %0 : i32
}
// -----
// The position is 0 only on the first trip, and that guess must not stay in the op.
func.func @first_trip(%v: vector<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.while (%i = %c0) : (index) -> index {
    %x = vector.extract %v[%i] : i32 from vector<2xi32>
    vector.print %x : i32
    %more = arith.cmpi eq, %i, %c0 : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%j: index):
    %next = arith.addi %j, %c1 : index
    scf.yield %next : index
  }
  return
}
