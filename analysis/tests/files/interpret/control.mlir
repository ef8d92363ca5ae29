// RUN: interpret
func.func @factorial(%n: i64) -> i64 {
  %one = arith.constant 1 : i64
  %done = arith.cmpi sle, %n, %one : i64
  cf.cond_br %done, ^end(%one : i64), ^more
^more:
  %less = arith.subi %n, %one : i64
  %self = func.constant @factorial : (i64) -> i64
  %rest = func.call_indirect %self(%less) : (i64) -> i64
  %product = arith.muli %n, %rest : i64
  cf.switch %n : i64, [default: ^end(%product : i64), 13: ^end(%n : i64)]
^end(%result: i64):
  return %result : i64
}
func.func @main() {
  %n = arith.constant 14 : i64
  %0 = func.call @factorial(%n) : (i64) -> i64
  vector.print %0 : i64
  return
}
// -----
// The last step of this unsigned loop would wrap.
func.func @main() {
  %lower = arith.constant 100 : i8
  %upper = arith.constant 250 : i8
  %step = arith.constant 70 : i8
  scf.for unsigned %i = %lower to %upper step %step : i8 {
    vector.print %i : i8
  }
  return
}
// -----
func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %power = scf.while (%x = %c2) : (index) -> index {
    %more = arith.cmpi ult, %x, %c5 : index
    scf.condition(%more) %x : index
  } do {
  ^bb0(%x: index):
    %twice = arith.muli %x, %c2 : index
    scf.yield %twice : index
  }
  %chosen = scf.index_switch %power -> index
  case 8 { scf.yield %c5 : index }
  default { scf.yield %c0 : index }
  %sum = scf.parallel (%i, %j) = (%c0, %c2) to (%c5, %chosen) step (%c2, %c2) init (%power) -> index {
    %term = arith.muli %i, %j : index
    scf.reduce(%term : index) {
    ^bb0(%a: index, %b: index):
      %total = arith.addi %a, %b : index
      scf.reduce.return %total : index
    }
  }
  vector.print %sum : index
  return
}
// -----
func.func @main() {
  %n = arith.constant 7 : index
  %zero = arith.constant 0 : i64
  %digits = affine.for %i = max affine_map<()[s] -> (-9, -s)>()[%n] to 0 step 3 iter_args(%sum = %zero) -> i64 {
    %digit = affine.apply affine_map<(i) -> (i mod 5 + i floordiv 4)>(%i)
    %term = arith.index_cast %digit : index to i64
    %next = affine.if affine_set<(i) : (i + 4 == 0)>(%i) -> i64 {
      affine.yield %sum : i64
    } else {
      %more = arith.addi %sum, %term : i64
      affine.yield %more : i64
    }
    affine.yield %next : i64
  }
  vector.print %digits : i64
  %total = affine.parallel (%i) = (0) to (symbol(%n)) step (2) reduce ("addi") -> i64 {
    %row, %column = affine.delinearize_index %i into (3, 4) : index, index
    %transposed = affine.linearize_index [%column, %row] by (4, 3) : index
    %term = arith.index_cast %transposed : index to i64
    affine.yield %term : i64
  }
  vector.print %total : i64
  return
}
